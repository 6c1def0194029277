"""Sentences through a network, in batches, to a vector for each token."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from threading import Lock

import numpy as np
import torch
from torch.nn import functional as F

from ..errors import SemconcError, SemconcWarning
from ..lists import Lists, ranges, word_lists
from .backends import Padded, float_backend, home
from .files import ModelFiles
from .hardware import batch_budget, even_budget, keep_to_allotted_cores, run_streams, sums_on
from .on_device import Rows, beside, combine, fetch, is_out_of_memory, room_for, sent
from .pieces import batch_windows, range_means, split_pieces, windows_of
from .prepared import load_int8

# The most that an accelerator's vectors may be off the CPU's, on average, as a share of length.
_TOLERANCE = {"fp32": 0.01, "bf16": 0.2}
_CHECKED_SENTENCES = 4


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
        self.projection = files.adapter and [x.to(home(device)) for x in files.adapter.projection()]
        keep_to_allotted_cores()
        layers = {n for view in views for n in view}
        if precision == "int8":
            splitter, self.backend = load_int8(files, layers, reference)
        else:
            from .loading import load

            splitter, model = load(files)
            try:
                self.backend = float_backend(model, layers, device, precision == "bf16")
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                raise MemoryError(
                    f"The model does not fit on {device}. Use --device cpu."
                ) from None
        self.splitter, self.width = splitter, width
        self.budget = batch_budget(device)
        self.resident = sums_on(device)
        # A GPU takes one batch at a time, so that only one's activations are in its memory.
        self._turn = nullcontext() if device.type == "cpu" else Lock()

    def __call__(self, sentences: Lists, normalize: bool, stay: bool) -> tuple[Rows, np.ndarray]:
        """Vectors (tokens x views x width) and each token's number of pieces, 0 if unknown.

        With `stay`, a GPU that has room keeps the vectors.
        """
        pieces = split_pieces(self.splitter, sentences, normalize, self.device.type == "cuda")
        specials = self.splitter.specials
        windows = windows_of(pieces.sentence_sizes, self.splitter.limit - specials)
        budget, padded = self.budget, isinstance(self.backend, Padded)
        if self.device.type == "cpu":
            sizes = windows[:, 1] - windows[:, 0] + specials
            budget = even_budget(budget, sizes, torch.get_num_threads())
        batches = list(batch_windows(windows, budget, specials, padded))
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
        first = next(iter(layers.values()))
        states = first.new_zeros(len(ids), len(self.views), first.shape[1], dtype=torch.float32)
        for i, view in enumerate(self.views):
            for number in view:
                states[:, i].add_(layers[number], alpha=1 / len(view))
        states = F.linear(states, *self.projection) if self.projection else states
        return states[sent(kept, states.device)]

    def _fill(self, out: Rows, ids: np.ndarray, batch: np.ndarray) -> None:
        start, end, keep_start, keep_end = batch.T
        counts = keep_end - keep_start
        read, lengths, bodies = self.splitter.framed(ids, start, end)
        try:
            states = self._states(read, lengths, ranges(bodies + keep_start - start, counts))
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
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


def trusted_network(
    make: Callable[[torch.device, str], Network],
    device: torch.device,
    precision: str,
    reference: Sequence[Sequence[str]],
    may_move: bool,
) -> Network:
    """An accelerator must first agree with the CPU. If not, the work `may_move` to the CPU."""
    if device.type == "cpu":
        return make(device, precision)
    on_cpu = make(torch.device("cpu"), "fp32")
    # Of several lengths, and two of one, since kernels differ by shape.
    sample = word_lists([*reference[:_CHECKED_SENTENCES], reference[0], reference[1][:3]])
    expected = on_cpu(sample, True, False)[0]
    try:
        network = make(device, precision)
        errors = np.linalg.norm(fetch(network(sample, True, True)[0]) - expected, axis=-1)
    except (RuntimeError, AttributeError) as error:
        fault = "fails (" + str(error).strip().partition("\n")[0] + ")"
    else:
        if errors.mean() <= _TOLERANCE[precision] * np.linalg.norm(expected, axis=-1).mean():
            return network
        fault = "gives other vectors than the CPU"
    fault = f"With PyTorch {torch.__version__}, the device {device} {fault}."
    if not may_move:
        raise SemconcError(f"{fault} Use --device cpu, or another release of PyTorch.")
    warnings.warn(f"{fault} The CPU is used instead.", SemconcWarning, stacklevel=2)
    return on_cpu
