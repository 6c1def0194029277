"""Sentences through a network, in batches, to a vector for each token."""

from collections.abc import Sequence
from contextlib import nullcontext
from threading import Lock

import numpy as np
import torch

from ..lists import Lists, firsts_of, ranges
from .backends import Padded, float_backend
from .files import ModelFiles
from .hardware import batch_budget, keep_to_allotted_cores, run_streams, sums_on
from .pieces import batch_windows, range_means, split_pieces, windows_of
from .prepared import load_int8
from .rows import Rows, beside, combine, fetch, room_for, sent


class Network:
    """Token vectors for each of `views`, where a view is the mean of some layers."""

    def __init__(
        self,
        files: ModelFiles,
        views: Sequence[Sequence[int]],
        width: int,
        device: torch.device,
        precision: str,
        reference: Sequence[Sequence[str]],
    ) -> None:
        self.views, self.device = views, device
        keep_to_allotted_cores()
        layers = {n for view in views for n in view}
        if precision == "int8":
            splitter, self.backend = load_int8(files, layers, reference)
        else:
            from .loading import load

            splitter, model = load(files)
            try:
                self.backend = float_backend(model, layers, device, precision == "bf16")
            except torch.OutOfMemoryError:
                raise MemoryError(
                    f"The model does not fit on {device}. Use --device cpu."
                ) from None
        self.splitter, self.width = splitter, width
        probe = splitter.tokenizer.encode("a")
        body = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix = np.array(probe.ids[: body[0]], np.int64)
        self.suffix = np.array(probe.ids[body[-1] + 1 :], np.int64)
        self.specials = len(self.prefix) + len(self.suffix)
        self.window = splitter.limit - self.specials
        self.budget = batch_budget(device)
        self.resident = sums_on(device)
        # A GPU takes one batch at a time, so that only one's activations are in its memory.
        self._turn = nullcontext() if device.type == "cpu" else Lock()

    def __call__(self, sentences: Lists, normalize: bool, stay: bool) -> tuple[Rows, np.ndarray]:
        """Vectors (tokens x views x width) and each token's number of pieces, 0 if unknown.

        With `stay`, a card that has room keeps the vectors.
        """
        pieces = split_pieces(self.splitter, sentences, normalize, self.device.type == "cuda")
        windows = windows_of(pieces.sentence_sizes, self.window)
        padded = isinstance(self.backend, Padded)
        batches = list(batch_windows(windows, self.budget, self.specials, padded))
        like = np.empty((0, len(self.views), self.width), np.float32)
        with self._turn:
            like = sent(like, self.device) if stay and self.resident else like
            states = room_for(len(pieces.ids), like)
            run_streams(lambda batch: self._fill(states, pieces.ids, batch), batches, self.device)

        unknown = np.concatenate([[0], np.cumsum(pieces.ids == self.splitter.unknown_id)])
        last = np.where(unknown[pieces.last] > unknown[pieces.first], pieces.first, pieces.last)
        return combine(range_means(pieces.first, last, len(states)), states), last - pieces.first

    @torch.inference_mode()
    def _states(self, ids: np.ndarray, lengths: np.ndarray, kept: np.ndarray) -> torch.Tensor:
        """The views of the pieces `kept`."""
        layers = self.backend(ids, lengths)
        states = torch.zeros(len(ids), len(self.views), self.width, device=self.device)
        for i, view in enumerate(self.views):
            for number in view:
                states[:, i].add_(layers[number], alpha=1 / len(view))
        return states[sent(kept, self.device)]

    def _fill(self, out: Rows, ids: np.ndarray, batch: np.ndarray) -> None:
        start, end, keep_start, keep_end = batch.T
        sizes, counts = end - start, keep_end - keep_start
        lengths = sizes + self.specials
        bodies = firsts_of(lengths) + len(self.prefix)
        read = np.empty(lengths.sum(), np.int64)
        read[bodies[:, None] + np.arange(-len(self.prefix), 0)] = self.prefix
        read[ranges(bodies, sizes)] = ids[ranges(start, sizes)]
        read[(bodies + sizes)[:, None] + np.arange(len(self.suffix))] = self.suffix
        try:
            states = self._states(read, lengths, ranges(bodies + keep_start - start, counts))
        except torch.OutOfMemoryError:
            states = None  # Out here, the error no longer holds the batch's tensors.
        if states is None:
            if len(batch) == 1:
                raise MemoryError(f"One sentence does not fit on {self.device}. Use --device cpu.")
            self.budget = min(self.budget, len(read) // 2)
            for half in np.array_split(batch, 2):
                self._fill(out, ids, half)
            return
        places = beside(out, ranges(keep_start, counts))
        out[places] = fetch(states) if isinstance(out, np.ndarray) else states
