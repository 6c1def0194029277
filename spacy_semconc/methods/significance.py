"""Intervals, p-values and q-values. docs/method.md derives them."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .blockwise import MIN_BLOCKS, Pair, Side, ratio
from .vmf import L2_MARGIN, log_concentration

LEVEL = 0.95
FDR = 0.05
# The shift test weighs a block as if its uses were this much correlated, so that one long
# document does not drown the rest. On planted words, it found more than a weight of 0 did.
_WITHIN_BLOCK = 0.3
_PRIOR_WORDS = 100
_MOST_PRIOR_FREEDOM = 20
# A few uses in a rare sense make most of a word's spread. With such tails (a kurtosis of 7), a
# variance has a third of the degrees of freedom that it would have in normal data.
_HEAVY_TAILS = 3
# Centring on the pooled mean takes this many blocks' worth from the shift test's variance.
_CENTRING = 3


@dataclass(frozen=True)
class Error:
    """The variance of an estimate, and the degrees of freedom of that variance."""

    variance: np.ndarray
    freedom: np.ndarray

    def __add__(self, other: "Error") -> "Error":
        """Of a sum or difference of independent estimates (Welch and Satterthwaite)."""
        total = self.variance + other.variance
        spread = self.variance**2 / self.freedom + other.variance**2 / other.freedom
        return Error(total, total**2 / spread)

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the interval."""
        return special.stdtrit(self.freedom, (1 + LEVEL) / 2) * np.sqrt(self.variance)

    def p_value(self, estimate: np.ndarray) -> np.ndarray:
        return 2 * special.stdtr(self.freedom, -np.abs(estimate) / np.sqrt(self.variance))


def jackknife_error(side: Side, without: np.ndarray) -> Error:
    # Rounding makes differences of this size even between identical uses.
    variance = np.maximum(side.jackknife(without), L2_MARGIN**2)
    return Error(variance, np.maximum(side.effective_blocks - 1, MIN_BLOCKS - 1))


def concentration_error(side: Side) -> Error:
    """Of the logarithm of kappa."""
    return jackknife_error(side, log_concentration(side.l2_without))


def moderate(error: Error, freq: np.ndarray) -> Error:
    """Shrink each word's variance towards that of words with as many uses and blocks.

    This is Smyth's empirical Bayes estimate, with a trend. A variance from a few blocks is
    noisy, and the vocabulary shows by how much variances truly differ.
    """
    usable = error.variance > (10 * L2_MARGIN) ** 2
    if usable.sum() < _PRIOR_WORDS:
        return error
    traits = np.log(np.column_stack([np.full(len(freq), np.e), freq, error.freedom + 1]))
    half = error.freedom[usable] / 2
    logs = np.log(error.variance[usable]) - special.digamma(half) + np.log(half)
    trend = traits @ np.linalg.lstsq(traits[usable], logs)[0]
    excess = np.var(logs - trend[usable]) - special.polygamma(1, half).mean()
    # The prior's degrees of freedom solve trigamma(d / 2) = excess.
    grid = np.geomspace(_MOST_PRIOR_FREEDOM, 0.01, 500)
    weight = np.interp(excess, special.polygamma(1, grid / 2), grid)
    prior = np.exp(trend + special.digamma(weight / 2) - np.log(weight / 2))
    freedom = error.freedom + weight
    return Error((weight * prior + error.freedom * error.variance) / freedom, freedom)


def imbalance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How many times the first sample is the second. Each is words x (uses, documents).

    Of the two ratios it takes the milder, since documents of other lengths mislead either.
    """
    return np.median([*(first / second).T, np.ones(len(first))], axis=0)


def heavy_tailed(error: Error) -> Error:
    """The error of a contrast of log kappas, with the degrees of freedom that it is worth."""
    return Error(error.variance, np.maximum(error.freedom / _HEAVY_TAILS, MIN_BLOCKS - 1))


def change_error(source: Error, target: Error, sizes: np.ndarray) -> Error:
    """The larger of Welch's variance and Student's. `sizes` is the sides' `imbalance`.

    A small sample that missed one of a word's senses looks both narrow and sure of it. Student's
    pooled variance asks how often a sample of that size from the larger one would look so.
    """
    own, pooled = source + target, source.variance * sizes + target.variance / sizes
    return heavy_tailed(Error(np.maximum(own.variance, pooled), own.freedom))


def _distance(dot: np.ndarray, l2_source: np.ndarray, l2_target: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.maximum(l2_source, L2_MARGIN) * np.maximum(l2_target, L2_MARGIN))
    return 1 - dot / lengths


def shift(pair: Pair) -> tuple[np.ndarray, Error]:
    """1 - m_S . m_T / (l_S l_T): the cosine distance of the means, with unbiased lengths.

    Noise shortens neither the dot product nor these lengths, so a rare word scores no higher
    than a frequent one. Where nothing differs, the estimate may fall below 0.
    """
    source, target = pair.source, pair.target
    total = pair.cross.sum((1, 2))[:, None]
    errors = []
    for side, other, axis in ((source, target, 2), (target, source, 1)):
        pairs = (side.freq[:, None] - side.n) * other.freq[:, None]
        dots = ratio(total - pair.cross.sum(axis), pairs)
        errors.append(jackknife_error(side, _distance(dots, side.l2_without, other.l2[:, None])))
    return _distance(pair.dot, source.l2, target.l2), errors[0] + errors[1]


def _shift_terms(pair: Pair) -> tuple[np.ndarray, np.ndarray]:
    """One term for each two blocks, whose sum estimates how far the means point apart.

    The second result is the number of equal blocks that these are worth.
    """
    source, target = pair.source, pair.target
    gram = np.block([[source.gram, pair.cross], [pair.cross.transpose(0, 2, 1), target.gram]])
    n = np.hstack([source.n, target.n])
    discount = 1 / (1 + _WITHIN_BLOCK * np.maximum(n - 1, 0))
    weights = discount * n
    gram *= discount[:, :, None] * discount[:, None, :]
    # Keep what is at right angles to the mean of both corpora. The rest is kappa's business.
    along = gram.sum(2)
    gram -= ratio(along[:, :, None] * along[:, None, :], along.sum(1)[:, None, None])

    sides = slice(source.n.shape[1]), slice(source.n.shape[1], None)
    sizes = [weights[:, side].sum(1)[:, None, None] for side in sides]
    for side, other, size in zip(sides, sides[::-1], sizes, strict=True):
        pairs = size**2 - (weights[:, side] ** 2).sum(1)[:, None, None]
        gram[:, side, side] *= ratio(np.ones(1), pairs)
        gram[:, side, other] /= -sizes[0] * sizes[1]
    np.einsum("wbb->wb", gram)[:] = 0
    return gram, weights.sum(1) ** 2 / (weights**2).sum(1)


def shift_p(pair: Pair) -> np.ndarray:
    """How often a distance this large arises if each block's deviation may as well be reversed.

    A distance is a quadratic form, far from normal where nothing differs. Under random signs
    its first three cumulants are known exactly, and a chi-square that has them gives the tail.
    """
    terms, blocks = _shift_terms(pair)
    variance = np.maximum(2 * (terms**2).sum((1, 2)), L2_MARGIN**2)
    skew = 8 * ((terms @ terms) * terms).sum((1, 2)) / variance**1.5
    freedom = 8 / np.maximum(skew, 1e-3) ** 2
    variance *= blocks / np.maximum(blocks - _CENTRING, 1)
    statistic = freedom + terms.sum((1, 2)) * np.sqrt(2 * freedom / variance)
    return special.chdtrc(freedom, np.maximum(statistic, 0))


def z_of(p: np.ndarray | float) -> np.ndarray:
    """The normal deviate that has this two-sided p-value."""
    return -special.ndtri(np.maximum(p, np.finfo(float).tiny) / 2)


def tempered(p: np.ndarray, inflation: np.ndarray | float) -> np.ndarray:
    """The p-value if the variance is so many times what the test took it for."""
    return np.where(inflation == 1, p, 2 * special.ndtr(-z_of(p) / np.sqrt(inflation)))


def shift_low(distance: np.ndarray, margin: np.ndarray, p: np.ndarray) -> np.ndarray:
    """The least shift that the data support, which is above 0 just where `p` is under 0.05.

    The jackknife's `margin` holds at the estimate, and a distance's variance falls with the
    distance. So the bound is the shift from which the estimate is one margin of its own away, as
    in Wilson's interval. Near 0 the test knows better: a distance grows as the square of its z.
    """
    relative = margin / np.maximum(distance, np.finfo(np.float32).tiny)
    by_margin = (2 / (np.sqrt(relative**2 + 4) + relative)) ** 2
    by_test = 1 - (z_of(1 - LEVEL) / np.maximum(z_of(p), L2_MARGIN)) ** 2
    return np.maximum(distance, 0) * np.clip(by_test, 0, by_margin)


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's false discovery rate, over the words that have a p-value."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    q = np.full(len(p), np.nan)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q
