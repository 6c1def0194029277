"""Estimates that rest on the dot products of a word's block sums, for many words at once.

Uses in one block (a few documents) resemble each other; uses in different blocks are
independent. So lengths are estimated from pairs of uses in different blocks, and errors by
leaving out one block at a time.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# Some words' uses in each block (words x blocks), and their sums (the same x views x width).
# A block without uses is padding.
Cells = tuple[np.ndarray, np.ndarray]

# Leaving one block out must leave a pair of blocks.
MIN_BLOCKS = 3
_MIN_PAIRS = 20
_NARROW = 0.9


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """above / below, and NaN where below is not positive."""
    return above / np.where(below > 0, below, np.nan)


@dataclass(frozen=True)
class Side:
    """Words in one corpus: `n` is words x blocks, `gram` words x blocks x blocks, zero-padded."""

    n: np.ndarray
    gram: np.ndarray

    @cached_property
    def freq(self) -> np.ndarray:
        return self.n.sum(1)

    @cached_property
    def blocks(self) -> np.ndarray:
        return (self.n > 0).sum(1)

    @cached_property
    def effective_blocks(self) -> np.ndarray:
        """Kish's number: how many equal blocks would tell as much as these unequal ones."""
        return self.freq**2 / (self.n**2).sum(1)

    @cached_property
    def plain_l2(self) -> np.ndarray:
        """The squared length of the mean, as the paper takes it."""
        return self.gram.sum((1, 2)) / self.freq**2

    @cached_property
    def pairs_within(self) -> np.ndarray:
        return (self.n**2).sum(1) - self.freq

    @cached_property
    def l2_within(self) -> np.ndarray:
        """The mean dot product of two different uses in one block."""
        return ratio(np.einsum("wbb->w", self.gram) - self.freq, self.pairs_within)

    @cached_property
    def _across(self) -> tuple[np.ndarray, np.ndarray]:
        """For each block: the sum of its uses' dot products with other blocks', and how many."""
        dots = self.gram.sum(2) - np.einsum("wbb->wb", self.gram)
        return dots, self.n * (self.freq[:, None] - self.n)

    @cached_property
    def l2(self) -> np.ndarray:
        """The mean dot product of uses in different blocks, or of any two if there is one block."""
        dots, pairs = self._across
        return np.where(self.blocks > 1, ratio(dots.sum(1), pairs.sum(1)), self.l2_within)

    @cached_property
    def l2_without(self) -> np.ndarray:
        """`l2` with each block left out in turn."""
        dots, pairs = (x.sum(1, keepdims=True) - 2 * x for x in self._across)
        return ratio(dots, pairs)

    def jackknife(self, without: np.ndarray) -> np.ndarray:
        """The variance of an estimate, from its values with each block left out."""
        present = self.n > 0
        mean = np.where(present, without, 0).sum(1) / self.blocks
        squares = np.where(present, (without - mean[:, None]) ** 2, 0).sum(1)
        return np.where(self.blocks >= MIN_BLOCKS, squares * (1 - 1 / self.blocks), np.nan)


def comparable_l2(side: Side, other: Side) -> np.ndarray:
    """`l2`, but within blocks where the other side has just one, which makes any word narrow."""
    alone = (other.blocks == 1) & (side.pairs_within >= _MIN_PAIRS)
    return np.where(alone, side.l2_within, side.l2)


@dataclass(frozen=True)
class Pair:
    """Words in two corpora; `cross` holds the dot products of source with target blocks."""

    source: Side
    target: Side
    cross: np.ndarray

    @cached_property
    def dot(self) -> np.ndarray:
        """The dot product of the two means."""
        return self.cross.sum((1, 2)) / (self.source.freq * self.target.freq)


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """In double precision from here on: the estimates are differences of these."""
    return (left @ right.transpose(0, 2, 1)).astype(np.float64)


def side_of(cells: Cells, view: int) -> Side:
    n, sums = cells[0].astype(np.float64), cells[1][:, :, view]
    gram = _dots(sums, sums)
    # Kappa rests on 1 - l2. Where that is small, single precision would show in it.
    narrow = gram.sum((1, 2)) > _NARROW * n.sum(1) ** 2
    exact = sums[narrow].astype(np.float64)
    gram[narrow] = _dots(exact, exact)
    return Side(n, gram)


def pair_of(source: Cells, target: Cells, view: int) -> Pair:
    cross = _dots(source[1][:, :, view], target[1][:, :, view])
    return Pair(side_of(source, view), side_of(target, view), cross)
