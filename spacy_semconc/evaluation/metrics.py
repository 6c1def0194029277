"""Agreement of measures with gold values, with bootstrap intervals over words."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

RESAMPLES = 2000
DEFAULT_MEASURE = "apd"
_MIN_WORDS = 3

# Rows are samples of words; one value comes back for each row.
Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]


def measures(scores: pd.DataFrame) -> pd.DataFrame:
    """Each ranks words by how much they changed. The last four are the paper's Table 1."""
    change, direction = scores["change_score"], 1 - scores["mean_cosine"]
    ratio = 1 - np.exp(-change.abs())  # The erratum's 1 - min(kappa) / max(kappa).
    return pd.DataFrame(
        {
            "sense_change": scores["sense_change"],
            "apd": scores["apd"],
            "shift": scores["shift"],
            "abs_change_score": change.abs(),
            "change_score": change,
            "kappa_ratio": ratio,
            "mean_direction": direction,
            "direction_and_kappa": (direction + ratio) / 2,
        }
    )


def pearson(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = (v - v.mean(-1, keepdims=True) for v in (x, y))
    spread = np.sqrt((x**2).sum(-1) * (y**2).sum(-1))
    return (x * y).sum(-1) / np.where(spread > 1e-20, spread, np.nan)


def spearman(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return pearson(rankdata(x, axis=-1), rankdata(y, axis=-1))


def two_means(x: np.ndarray) -> np.ndarray:
    """Whether each value is in the higher of two clusters. On a line, every cut can be tried."""
    ordered = np.sort(x, axis=-1)
    sizes = np.arange(1, x.shape[-1])
    lower = np.cumsum(ordered - ordered.mean(-1, keepdims=True), -1)[..., :-1]
    best = np.argmax(lower**2 / (sizes * sizes[::-1]), -1)
    return x > np.take_along_axis(ordered, best[..., None], -1)


def accuracy(x: np.ndarray, changed: np.ndarray) -> np.ndarray:
    return (two_means(x) == (changed > 0.5)).mean(-1)


def estimate(metric: Metric, values: pd.Series, gold: pd.Series, seed: int) -> dict[str, Any]:
    """The metric over the words that have both, with its 95% percentile interval."""
    both = pd.concat([values, gold], axis=1).dropna().to_numpy(float)
    result: dict[str, Any] = {"value": None, "low": None, "high": None, "words": len(both)}
    if len(both) >= _MIN_WORDS and np.isfinite(value := metric(both[:, 0], both[:, 1])):
        draws = both[np.random.default_rng(seed).integers(len(both), size=(RESAMPLES, len(both)))]
        low, high = np.nanquantile(metric(draws[..., 0], draws[..., 1]), [0.025, 0.975])
        result |= {"value": float(value), "low": float(low), "high": float(high)}
    return result


def agreement(
    values: pd.DataFrame, gold: pd.DataFrame, ari: pd.Series, seed: int
) -> dict[str, Any]:
    """The contents of metrics.json. `ari` is of the words that have gold senses."""
    metrics = {
        "spearman": (spearman, "graded"),
        "accuracy": (accuracy, "binary"),
        "entropy_pearson": (pearson, "entropy_gain"),
    }
    table = {
        str(name): {k: estimate(f, column, gold[g], seed) for k, (f, g) in metrics.items()}
        for name, column in values.items()
    }
    headline = {name: table[DEFAULT_MEASURE][name] for name in ("spearman", "accuracy")}
    broader = -values["change_score"]
    headline["breadth_pearson"] = estimate(pearson, broader, gold["entropy_gain"], seed)
    headline["ari"] = estimate(lambda x, _: x.mean(-1), ari, ari, seed)
    return {
        **{name: found["value"] for name, found in headline.items()},
        "intervals": {name: [found["low"], found["high"]] for name, found in headline.items()},
        "default_measure": DEFAULT_MEASURE,
        "measures": table,
    }
