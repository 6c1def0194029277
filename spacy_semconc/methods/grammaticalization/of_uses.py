"""Measures of grammaticalization that are means over uses, and their intervals.

Uses are summed in blocks of documents. A measure comes as replicates (words x 1 + blocks): its
value on all uses, then without each block in turn. Their scatter is the jackknife's error.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from .. import vmf
from ..blockwise import MIN_BLOCKS, ratio, side_of
from ..significance import LEVEL

# The mean of fewer uses of a verb than this says more of them than of the verb.
FEWEST_FORMS = 10


def _replicates(by_block: np.ndarray) -> np.ndarray:
    total = by_block.sum(1, keepdims=True)
    return np.concatenate([total, total - by_block], 1)


@dataclass(frozen=True)
class Sums:
    """`n` uses (words x blocks), and the sums of their unit vectors (the same x width)."""

    n: np.ndarray
    sums: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Sums":
        return Sums(self.n[rows], self.sums[rows])

    def part(self, columns: slice) -> "Sums":
        return Sums(self.n, self.sums[..., columns])

    def total(self) -> "Sums":
        return Sums(self.n.sum(0, keepdims=True), self.sums.sum(0, keepdims=True))

    def others(self) -> "Sums":
        """For each word, the sums of all the rest."""
        return Sums(self.n.sum(0) - self.n, self.sums.sum(0) - self.sums)

    def means(self) -> np.ndarray:
        return ratio(_replicates(self.sums), _replicates(self.n)[..., None])

    def l2(self) -> np.ndarray:
        """The squared length of the mean, without the bias of a small sample."""
        side = side_of((self.n, self.sums[:, :, None]), 0)
        return np.column_stack([side.l2, side.l2_without])


def likeness(uses: Sums, function: Sums, content: Sums) -> np.ndarray:
    """Where the uses lie on the line from the content words' mean, 0, to the function words', 1.

    (u - c) . (f - c) / |f - c|^2. It is linear in u, so a sample of any size has the same mean.
    """
    axis = function.means() - content.means()
    return ratio(((uses.means() - content.means()) * axis).sum(2), (axis**2).sum(2))


def divergence(uses: Sums, forms: Sums) -> np.ndarray:
    """1 - the cosine between the mean of the uses and that of their verb's other forms."""
    lengths = np.sqrt(np.maximum(uses.l2(), 0) * np.maximum(forms.l2(), 0))
    cosines = ratio((uses.means() * forms.means()).sum(2), lengths)
    return np.where(forms.n.sum(1, keepdims=True) >= FEWEST_FORMS, 1 - cosines, np.nan)


def inverse_kappa(uses: Sums, corrected: bool) -> np.ndarray:
    """Section 3.2 of the paper."""
    return 1 / vmf.kappa(uses.l2() if corrected else (uses.means() ** 2).sum(2), uses.sums.shape[2])


def spread(complements: np.ndarray, blocks: np.ndarray) -> float:
    """The chance that two uses from different blocks have different complements."""
    counts = pd.Series(1, [complements, blocks]).groupby(level=[0, 1]).sum()
    pairs = counts.sum() ** 2 - (counts.groupby(level=1).sum() ** 2).sum()
    alike = (counts.groupby(level=0).sum() ** 2).sum() - (counts**2).sum()
    return 1 - alike / pairs if pairs else np.nan


def _error(replicates: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The jackknife's variance, and Student's t for as many equal blocks as `n` is worth."""
    without = replicates[:, 1:]
    variance = without.var(1) * (without.shape[1] - 1)
    freedom = np.maximum(ratio(n.sum(1) ** 2, (n**2).sum(1)) - 1, 1)
    t = special.stdtrit(freedom, (1 + LEVEL) / 2)
    return np.where((n > 0).sum(1) >= MIN_BLOCKS, variance, np.nan), t


def with_interval(replicates: np.ndarray, n: np.ndarray) -> dict[str, np.ndarray]:
    variance, t = _error(replicates, n)
    value, margin = replicates[:, 0], t * np.sqrt(variance)
    return {"grammaticalization": value, "low": value - margin, "high": value + margin}


def share_interval(tagged: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's, for as many independent uses as the blocks' differences leave (Korn, Graubard)."""
    shares = ratio(_replicates(tagged), _replicates(n))
    (variance, t), p = _error(shares, n), shares[:, 0]
    size = np.fmin(ratio(p * (1 - p), variance), n.sum(1))
    pull = np.where(np.isnan(variance), np.nan, ratio(t**2, size))
    middle, margin = p + pull / 2, np.sqrt(pull * p * (1 - p) + pull**2 / 4)
    return (middle - margin).clip(0) / (1 + pull), ((middle + margin) / (1 + pull)).clip(max=1)
