"""Sentences through a network, in batches, to a vector for each token."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch

from .backends import float_backend
from .files import ModelFiles
from .hardware import keep_to_allotted_cores, run_streams, sums_on
from .pieces import Window, batch_windows, cut_windows, range_means, split_pieces
from .prepared import load_int8
from .rows import Rows, beside, combine, room_for

# Pieces in a batch. On a CPU, larger batches fall out of the cache.
_BUDGET = {"cpu": 768, "cuda": 16384, "mps": 4096}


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
            self.backend = float_backend(model, layers, device, precision == "bf16")
        self.tokenizer, self.unknown_id, self.width = splitter.tokenizer, splitter.unknown_id, width
        probe = self.tokenizer.encode("a")
        body = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix = np.array(probe.ids[: body[0]], np.int64)
        self.suffix = np.array(probe.ids[body[-1] + 1 :], np.int64)
        self.specials = len(self.prefix) + len(self.suffix)
        self.window = splitter.limit - self.specials
        self.budget = _BUDGET[device.type]
        self.resident = sums_on(device)

    def __call__(
        self, sentences: Sequence[Sequence[str]], normalize: bool
    ) -> tuple[Rows, np.ndarray]:
        """Vectors (tokens x views x width) and each token's number of pieces, 0 if unknown."""
        pieces = split_pieces(self.tokenizer, sentences, normalize)
        ends = pieces.sentence_ends.tolist()
        windows = [
            window
            for start, end in zip([0, *ends], ends, strict=False)
            for window in cut_windows(start, end, self.window)
        ]
        like = torch.empty(0, len(self.views), self.width, dtype=torch.float32, device=self.device)
        states = room_for(len(pieces.ids), self._kept(like))
        batches = list(batch_windows(windows, self.budget, self.specials))
        run_streams(lambda batch: self._fill(states, pieces.ids, batch), batches, self.device)

        unknown = np.concatenate([[0], np.cumsum(pieces.ids == self.unknown_id)])
        last = np.where(unknown[pieces.last] > unknown[pieces.first], pieces.first, pieces.last)
        return combine(range_means(pieces.first, last, len(states)), states), last - pieces.first

    def _kept(self, states: torch.Tensor) -> Rows:
        return states if self.resident else states.cpu().numpy()

    @torch.inference_mode()
    def _states(self, rows: list[np.ndarray], kept: np.ndarray) -> Rows:
        """The views of the pieces `kept`, counted through all rows."""
        layers = self.backend(rows)
        states = torch.zeros(sum(map(len, rows)), len(self.views), self.width, device=self.device)
        for i, view in enumerate(self.views):
            for number in view:
                states[:, i].add_(layers[number], alpha=1 / len(view))
        states = self._kept(states)
        return states[beside(states, kept)]

    def _fill(self, out: Rows, ids: np.ndarray, batch: list[Window]) -> None:
        rows = [np.concatenate([self.prefix, ids[w.start : w.end], self.suffix]) for w in batch]
        places = [np.arange(w.keep_start, w.keep_end) for w in batch]
        starts = accumulate(map(len, rows), initial=len(self.prefix))
        kept = [own + start - w.start for own, start, w in zip(places, starts, batch, strict=False)]
        try:
            states = self._states(rows, np.concatenate(kept))
        except torch.OutOfMemoryError:
            states = None  # Out here, the error no longer holds the batch's tensors.
        if states is None:
            if len(batch) == 1:
                raise MemoryError(f"One sentence does not fit on {self.device}. Use --device cpu.")
            self.budget = min(self.budget, sum(map(len, rows)) // 2)
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                self._fill(out, ids, half)
            return
        out[beside(out, np.concatenate(places))] = states
