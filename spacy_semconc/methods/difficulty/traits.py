"""What is known of each word: its centre, its uses around it, and what `best` predicts from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from ..vmf import unit_vectors
from .region import Cloud


@dataclass(frozen=True)
class Described:
    """Some words. One without a use has zeros. `l2` is the mean dot product of two unit vectors."""

    cloud: Cloud
    centres: np.ndarray
    means: np.ndarray
    l2: np.ndarray


def describe(vectors: np.ndarray, word: np.ndarray, freq: np.ndarray) -> Described:
    """`vectors` are in the order of `word`, and become offsets from their word's centre.

    The centre is the use nearest the centroid, which may itself lie between a word's senses.
    """
    sampled = np.bincount(word, minlength=len(freq))
    centres, means = np.zeros((2, len(freq), vectors.shape[1]), np.float32)
    l2, end = np.zeros(len(freq)), 0
    for i in np.flatnonzero(sampled).tolist():
        n = sampled[i]
        own, end = vectors[end : end + n], end + n
        means[i] = own.mean(0)
        centres[i] = own[((own - means[i]) ** 2).sum(1).argmin()]
        total = unit_vectors(own.copy()).sum(0)
        l2[i] = (total @ total - n) / max(n * (n - 1), 1)
        own -= centres[i]
    weight = freq / np.maximum(sampled, 1)
    tensors = (torch.tensor(x, dtype=torch.float32) for x in (weight, freq))
    return Described(
        Cloud(torch.from_numpy(vectors), torch.tensor(word), *tensors), centres, means, l2
    )


def spelling(words: pd.DataFrame) -> np.ndarray:
    """The traits that need no corpus. `words` has `pieces`."""
    length, pieces = words.index.str.len().to_numpy(float), words["pieces"].to_numpy()
    columns = [np.log(length), np.minimum(length, 20), pieces == 1, np.log1p(pieces)]
    return np.column_stack(columns).astype(np.float32)


def traits(words: pd.DataFrame, l2: np.ndarray) -> np.ndarray:
    """A row for each of `words`, which has `freq`, `documents` and `pieces`."""
    freq = words["freq"].to_numpy()
    concentration = np.where(freq > 1, -np.log1p(-np.clip(l2, 0, 0.99)), 0)
    columns = [np.log1p(freq), freq == 0, freq == 1, np.log1p(words["documents"]), concentration]
    return np.column_stack([*columns, spelling(words)]).astype(np.float32)
