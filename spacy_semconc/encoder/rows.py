"""Vectors where they lie: a NumPy array, or a tensor that stays on a GPU until it is summed."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

Rows = Any


def beside(rows: Rows, array: np.ndarray) -> Rows:
    """`array`, where `rows` lie. The copy does not wait for the work that a GPU has queued."""
    if isinstance(rows, np.ndarray):
        return array
    import torch

    return torch.tensor(array).to(rows.device, non_blocking=True)


def fetch(rows: Rows) -> np.ndarray:
    return rows if isinstance(rows, np.ndarray) else rows.cpu().numpy()


def room_for(count: int, like: Rows) -> Rows:
    shape = (count, *like.shape[1:])
    return np.empty(shape, like.dtype) if isinstance(like, np.ndarray) else like.new_empty(shape)


def combine(weights: csr_array, rows: Rows) -> Rows:
    """`weights @ rows`, for rows of any shape."""
    flat = rows.reshape(len(rows), int(np.prod(rows.shape[1:])))
    if isinstance(rows, np.ndarray):
        sums = weights @ flat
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
