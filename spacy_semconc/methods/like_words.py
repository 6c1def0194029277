"""What the vocabulary at large shows between two corpora: a word has to stand out from that."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from .significance import z_of

# Fewer words than this say more about themselves than about the corpora.
FEWEST_WORDS = 20
# The same for a median that is given as the corpora's own.
MEDIAN_WORDS = 100
LIKE_WORDS = 60
USUAL_QUANTILE = 0.75
# Between periods and between genres, that quantile is about this part of a word's spread.
_USUAL_PART = 1 / 3
# Stretches of this many tokens are as independent as documents.
TOPIC_TOKENS = 10_000
# What single addresses show, for a list of words that is too short to tell.
_USUAL_INFLATION = 3.0
_QUANTILES = np.array([0.5, 0.75])


def usual_shift(table: pd.DataFrame, whole_vocabulary: bool) -> np.ndarray:
    """For each row of `measures`, the upper quartile of the shifts of words that are like it.

    Style and genre move every word, by an amount that depends on its frequency and its spread.
    A list of targets is no yardstick, since they are chosen for having changed.
    """
    usual = table["spread"].to_numpy() * _USUAL_PART
    tested = table["shift_p"].notna().to_numpy()
    if whole_vocabulary and tested.sum() >= FEWEST_WORDS:
        rows = table[tested]
        rarity = 1 / rows["freq_source"] + 1 / rows["freq_target"]
        traits = np.column_stack([rarity.rank(), rows["spread"].rank()])
        like = KDTree(traits).query(traits, min(LIKE_WORDS, len(rows)))[1]
        usual[tested] = np.quantile(rows["shift"].to_numpy()[like], USUAL_QUANTILE, axis=1)
    return usual


def topic_inflation(p: np.ndarray, run_tokens: float) -> float:
    """How many times too small a variance is that takes runs of one text for documents.

    A topic spans many short runs, so their number overstates the evidence. The typical word's
    p-value shows by how much (the genomic control of Devlin and Roeder). Runs as long as a topic
    need no such allowance, and there it would only hide what is real.
    """
    p, most = p[np.isfinite(p)], TOPIC_TOKENS / run_tokens
    seen = _USUAL_INFLATION
    if len(p) >= FEWEST_WORDS:
        seen = (np.quantile(z_of(p), _QUANTILES) / z_of(1 - _QUANTILES)).max() ** 2
    return float(max(1.0, min(seen, most)))


def median_of(
    values: pd.Series, whole_vocabulary: bool, fewest: int = MEDIAN_WORDS
) -> float | None:
    """What style does to every word, if there are words enough to tell."""
    enough = whole_vocabulary and values.count() >= fewest
    return float(values.median()) if enough else None
