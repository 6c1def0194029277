"""Vectors where they lie: a NumPy array, or a tensor that stays on a GPU until it is summed."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

Rows = Any
T = TypeVar("T")


def is_out_of_memory(error: RuntimeError) -> bool:
    """CUDA's error has a class of its own. That of MPS can be told only by its words."""
    import torch

    return isinstance(error, torch.OutOfMemoryError) or "backend out of memory" in str(error)


def where_there_is_room(work: Callable[[bool], T]) -> T:
    """`work(True)` may keep vectors on a GPU. If they do not fit, `work(False)` does not."""
    try:
        return work(True)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
    return work(False)  # Out here, the error no longer holds the tensors.


def sent(array: np.ndarray, device: Any) -> Any:
    """From pinned memory, the copy does not wait for the work that CUDA has queued."""
    import torch

    if device.type != "cuda":
        return torch.tensor(array, device=device)
    kind = getattr(torch, array.dtype.name)
    pinned = torch.empty(array.shape, dtype=kind, pin_memory=True)
    pinned.numpy()[...] = array
    return pinned.to(device, non_blocking=True)


def beside(rows: Rows, array: np.ndarray) -> Rows:
    """`array`, where `rows` lie."""
    return array if isinstance(rows, np.ndarray) else sent(array, rows.device)


def fetch(rows: Rows) -> np.ndarray:
    """From CUDA into pinned memory, which is many times faster."""
    if isinstance(rows, np.ndarray):
        return rows
    if not rows.is_cuda:
        return rows.cpu().numpy()
    import torch

    found, copied = rows.to("cpu", non_blocking=True), torch.cuda.Event(blocking=True)
    copied.record(torch.cuda.current_stream(rows.device))
    copied.synchronize()
    return found.numpy()


def room_for(count: int, like: Rows) -> Rows:
    shape = (count, *like.shape[1:])
    return np.empty(shape, like.dtype) if isinstance(like, np.ndarray) else like.new_empty(shape)


def rounded(rows: Rows) -> Rows:
    """Each vector's direction as whole numbers from -127 to 127, still in floating point."""
    sizes = abs(rows)
    if isinstance(rows, np.ndarray):
        largest = sizes.max(-1, keepdims=True, initial=0)
    else:
        largest = sizes.amax(-1, keepdim=True)
    return (rows * (127 / (largest + (largest == 0)))).round()


def as_int8(rows: Rows) -> Rows:
    return rows.astype(np.int8) if isinstance(rows, np.ndarray) else rows.char()


def combine(weights: csr_array, rows: Rows) -> Rows:
    """`weights @ rows`, for rows of any shape."""
    flat = rows.reshape(len(rows), int(np.prod(rows.shape[1:])))
    if isinstance(rows, np.ndarray):
        sums = weights @ flat
    elif not weights.nnz:  # As when all of a chunk's uses are kept. CUDA gets no empty kernel.
        sums = flat.new_zeros(weights.shape[0], flat.shape[1])
    else:
        from torch.nn.functional import embedding_bag

        # Unlike index_add, it adds in a fixed order, so that a run repeats exactly.
        sums = embedding_bag(
            beside(rows, weights.indices.astype(np.int64)),
            flat,
            beside(rows, weights.indptr[:-1].astype(np.int64)),
            mode="sum",
            per_sample_weights=beside(rows, weights.data),
        )
    return sums.reshape(weights.shape[0], *rows.shape[1:])
