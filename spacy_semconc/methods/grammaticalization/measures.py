"""Degrees of grammaticalization from word vectors: section 3.1 of the paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ..significance import LEVEL
from ..vmf import unit_vectors

# Fewer words than this do not make a pole.
FEWEST_POLE_WORDS = 3


class Measure(NamedTuple):
    title: str
    meaning: str


# By column. Each is the higher, the further a word has gone.
MEASURES = {
    "overall": Measure(
        "likeness and share",
        "The mean of its likeness to function words as a word, that by its slot, and its share of "
        "tagged uses: 0 is a content word's, and 1 a function word's.",
    ),
    "function_likeness": Measure(
        "likeness to function words",
        "The mean of its likeness as a word and by its slot: 0 is a content word's, and 1 a "
        "function word's.",
    ),
    "word_likeness": Measure(
        "likeness as a word",
        "Where the contextual vectors of its uses lie between those of the content words, at 0, "
        "and those of the function words, at 1.",
    ),
    "slot_likeness": Measure(
        "likeness by its slot", "The same, for the vectors of the tokens before and after its uses."
    ),
    "divergence": Measure(
        "distance from its verb",
        "How far its uses lie from those of its verb's other forms: 1 less the cosine of their "
        "mean contextual vectors.",
    ),
    "inverse_kappa": Measure("1 / kappa", "How widely the contextual vectors of its uses scatter."),
    "share": Measure("tagged share", "The share of its uses that are tagged."),
    "spread": Measure(
        "spread of complements",
        "The chance that two of its uses, from different documents, have different complements.",
    ),
    "combined": Measure("word2vec, both poles", "The mean of the two measures of word2vec."),
    "preposition": Measure(
        "word2vec, like function words", "Its cosine with the function words' mean in word2vec."
    ),
    "verb": Measure(
        "word2vec, unlike content words",
        "Its cosine with the content words' mean in word2vec, negated.",
    ),
}


def overall(function_likeness: pd.Series, share: pd.Series | float) -> pd.Series:
    """The mean of the two likenesses and the share. Of their bounds, it is a cautious bound."""
    return (2 * function_likeness + share) / 3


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


def over_halves(middle: pd.Series, pairs: Sequence[Sequence[pd.DataFrame]]) -> dict[str, pd.Series]:
    """An interval from runs on complementary halves of the documents (repeated replication).

    A half varies twice as much as the whole, so a pair's squared difference is four variances.
    """
    squares = pd.concat([(a["combined"] - b["combined"]) ** 2 / 4 for a, b in pairs], axis=1)
    margin = special.stdtrit(squares.count(axis=1), (1 + LEVEL) / 2) * squares.mean(axis=1) ** 0.5
    return {"low": middle - margin, "high": middle + margin}
