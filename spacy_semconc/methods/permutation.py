"""The p-value of a permutation test of two groups, far into its tail and without permuting."""

import numpy as np
from scipy import special

_STEPS = 100
_REACH = 4


def log_permutation_p(scores: np.ndarray, chosen: np.ndarray) -> float:
    """How often as many scores, drawn at random, add up to as much as the `chosen`: log mid-p.

    This is Skovgaard's (1987) double saddlepoint approximation, in Barndorff-Nielsen's form. Its
    saddlepoint is the logistic regression of `chosen` on the scores.
    """
    count = len(scores)
    share, x = np.count_nonzero(chosen) / count, scores - scores.sum() / count
    if (spread := np.sqrt(x @ x / count)) < 1e-9:
        return float(np.log(0.5))
    x, variance = x / spread, share * (1 - share)
    z = x @ chosen / np.sqrt(count * variance)
    if z < 1.3:  # Near the middle, the approximation divides 0 by 0, and the normal one will do.
        return float(special.log_ndtr(-z))
    # The largest possible sum has no saddlepoint. Just short of it, p is about half its chance.
    y = chosen + (share - chosen) * 0.5 / count
    slope, gain, information = _logistic(x, y, share)
    r, u = np.sqrt(2 * gain), slope * np.sqrt(information / (count * variance))
    return float(special.log_ndtr(-(r + np.log(u / r) / r)))


def _logistic(x: np.ndarray, y: np.ndarray, share: float) -> tuple[float, float, float]:
    """A logistic regression's slope, its gain in log likelihood, and its Hessian's determinant.

    The mean of `x` is 0, and that of `y` is `share`.
    """
    powers = np.stack([np.ones(len(x)), x, x * x])

    def likelihood(logits: np.ndarray) -> float:
        return y @ logits - np.logaddexp(0, logits).sum()

    logits, slope, widest = np.full(len(x), special.logit(share)), 0.0, np.abs(x).max()
    null = best = likelihood(logits)
    for _ in range(_STEPS):
        fitted = special.expit(logits)
        a, b, c = powers @ (fitted * (1 - fitted))
        first, second = powers[:2] @ (y - fitted)
        determinant = a * c - b * b
        step = np.array([c * first - b * second, a * second - b * first]) / determinant
        if step[0] * first + step[1] * second < 1e-5:
            break
        # Where scores are skewed, Newton's full step lands where the likelihood is flat.
        change = step @ powers[:2]
        size = min(1, (_REACH + abs(slope) * widest) / (abs(step[0]) + abs(step[1]) * widest))
        while (tried := likelihood(logits + size * change)) < best and size > 1e-9:
            size /= 2
        logits, slope, best = logits + size * change, slope + size * step[1], tried
    return slope, best - null, determinant


def log_fisher_p(table: np.ndarray) -> float:
    """How often a 2 x 2 table of these margins has as much in its first cell: log mid-p."""
    steps = np.arange(-min(table[0, 0], table[1, 1]), min(table[0, 1], table[1, 0]) + 1)
    chances = -special.gammaln(table.reshape(4, 1) + np.outer([1, -1, -1, 1], steps) + 1).sum(0)
    tail = chances[steps >= 0] + np.log(np.where(steps[steps >= 0], 1, 0.5))
    return float(np.logaddexp.reduce(tail) - np.logaddexp.reduce(chances))
