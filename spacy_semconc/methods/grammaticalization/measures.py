"""Degrees of grammaticalization from word vectors: section 3.1 of the paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ..significance import LEVEL
from ..vmf import unit_vectors

# Fewer words than this do not make a pole.
FEWEST_POLE_WORDS = 3


@dataclass(frozen=True)
class Poles:
    """Word types: prepositions and verb forms, or a user's function and content words."""

    function: Sequence[str]
    content: Sequence[str]


def _to_pole(vectors: np.ndarray, rows: np.ndarray, pole: np.ndarray) -> np.ndarray:
    """The cosine of each row with the mean of the pole's rows, without itself if it is one."""
    own = vectors[rows].astype(np.float64)
    others = vectors[pole].sum(0, dtype=np.float64) - np.isin(rows, pole)[:, None] * own
    return (unit_vectors(own) * unit_vectors(others)).sum(1)


def degrees(
    vectors: np.ndarray, index: Mapping[str, int], types: Sequence[str], poles: Poles
) -> pd.DataFrame:
    """A row for each of `types` that has a vector.

    `preposition` is the cosine with the function words' mean, `verb` the negated cosine with
    the content words' mean, and `combined` the mean of the two.
    """
    known = [word for word in types if word in index]
    rows, function, content = (
        np.array([index[word] for word in words if word in index], np.int64)
        for words in (known, poles.function, poles.content)
    )
    preposition, verb = _to_pole(vectors, rows, function), -_to_pole(vectors, rows, content)
    columns = {"preposition": preposition, "verb": verb, "combined": (preposition + verb) / 2}
    return pd.DataFrame(columns, pd.Index(known, dtype=str))


def over_seeds(runs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The mean of several runs. The default measure is `combined`, with Student's interval."""
    groups = pd.concat(runs).groupby(level=0)
    table, values = groups.mean(), groups["combined"]
    margin = special.stdtrit(values.size() - 1, (1 + LEVEL) / 2) * values.sem()
    middle = table["combined"]
    return table.assign(grammaticalization=middle, low=middle - margin, high=middle + margin)
