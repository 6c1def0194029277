"""What a run says of every word, sense and use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...methods.difficulty.region import Region
from ...store.metadata import concordance
from ...store.text import Text, cut_rows
from .fitting import Fitted
from .levels import Levels
from .model import Model
from .senses import Counted, labels_of
from .uses import Uses, sentence_addresses

COLUMNS = ["word", "freq", "adjusted_freq", "difficulty", "documents", "answers", "known"]
COLUMNS += ["level", "senses", "counted_senses", "forms"]
SENSE_COLUMNS = ["word", "sense", "label", "uses", "share", "counted"]
USE_COLUMNS = ["word", "distance", "counted", "x", "y", "left", "text", "right", "document"]
USE_COLUMNS += ["pos", "date", "sense"]
_SLICE = 16_384
# Of a word that was not asked or listed: the uses shown from either end, and from each sense.
_FROM_ENDS, _FROM_SENSES = 10, 3


@dataclass(frozen=True)
class Result:
    """The tables of the output folder. Without responses, `learners` has no rows.

    The `x y` of `uses` lie in the learned plane, whose circle has the radius `plane_radius`.
    """

    table: pd.DataFrame
    senses: pd.DataFrame
    metrics: dict[str, Any]
    learners: pd.DataFrame
    uses: pd.DataFrame
    model: Model
    plane_radius: float


def _slice(
    uses: Uses,
    first: int,
    last: int,
    lone: np.ndarray,
    fitted: Fitted | None,
    levels: Levels | None,
) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame]:
    rows, table = np.arange(first, last), uses.table[uses.bounds[first] : uses.bounds[last]]
    words, (part, features) = uses.words.iloc[rows], uses.described(rows, table, lone)
    scores = pd.DataFrame(index=words.index)
    scores["graded"] = levels.difficulty(words, lone[rows]) if levels else np.nan
    region, x, y = Region(None).requires_grad_(False), np.nan, np.nan
    if fitted:
        tested = fitted.words.index.get_indexer(words.index)
        region = fitted.region.for_words(tested)
        x, y = fitted.plane.for_words(tested).places(part.cloud).numpy().T
        own = fitted.words["own"].reindex(words.index, fill_value=0)
        scores["difficulty"] = fitted.best.difficulty(features).double().numpy() + own
    else:
        scores["difficulty"] = scores["graded"]
    distances = region.distances(part.cloud)
    scores["adjusted_freq"] = region.counts(part.cloud, distances)[:, 0].round().long().numpy()
    in_region = fitted and fitted.metrics["projection"]
    centres = region.centres(part.centres)[:, : None if in_region else 0].copy()
    centres[uses.sampled[rows] == 0] = np.nan
    counted = (distances <= region.log_radius.exp()).numpy()
    return scores, centres, table.assign(distance=distances.numpy(), counted=counted, x=x, y=y)


def score_words(
    uses: Uses, lone: np.ndarray, fitted: Fitted | None, levels: Levels | None
) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame]:
    """The words with their scores, the centres of their regions, and where their uses lie.

    `graded` is the difficulty by the model of levels.
    """
    cuts = cut_rows(uses.sampled + 1, _SLICE)
    scores, centres, placed = zip(
        *(_slice(uses, a, b, lone, fitted, levels) for a, b in cuts), strict=True
    )
    words = uses.words.join(pd.concat(scores))
    words["level"] = levels.level(words["graded"]) if levels else ""
    words = words.join(fitted.words) if fitted else words.assign(answers=0, known=np.nan)
    words["answers"] = words["answers"].fillna(0).astype(np.int64)
    return words, np.concatenate(centres), pd.concat(placed)


def score_senses(
    counted: Counted,
    uses: Uses,
    lone: np.ndarray,
    fitted: Fitted | None,
    texts: Sequence[Text] | None,
) -> pd.DataFrame:
    """`word` is still a number. Without `texts`, senses have no labels."""
    tally = counted.tally(np.arange(len(uses.words)), lone)
    rule = fitted and fitted.rule
    return counted.table.assign(
        label=labels_of(counted, uses, texts) if texts else "",
        share=tally.shares,
        counted=rule.counted(tally) if rule else True if fitted else tally.usual(),
    )


def with_senses(words: pd.DataFrame, senses: pd.DataFrame, by_sense: bool) -> pd.DataFrame:
    """The words with their number of senses and, if the count is `by_sense`, those that count."""
    words = words.assign(senses=np.bincount(senses["word"], minlength=len(words)))
    if not by_sense:
        return words.assign(counted_senses="")
    counted = senses[senses["counted"]]
    parts: list[list[str]] = [[] for _ in range(len(words))]
    for word, sense, label, n in counted[["word", "sense", "label", "uses"]].to_numpy():
        parts[word].append(f"{sense}: {label} ({n})" if label else f"{sense} ({n})")
    totals = np.bincount(counted["word"], counted["uses"], len(words)).astype(np.int64)
    told = np.where(totals < words["freq"], list(map("; ".join, parts)), "")
    return words.assign(adjusted_freq=totals, counted_senses=told)


def list_shown(
    placed: pd.DataFrame, words: pd.Index, explained: Sequence[str], texts: Sequence[Text] | None
) -> pd.DataFrame:
    """All uses of the `explained` words and some of the others', nearest first."""
    placed = placed.sort_values(["word", "distance"], ignore_index=True)
    by_word = placed.groupby("word")
    shown = np.minimum(by_word.cumcount(), by_word.cumcount(ascending=False)) < _FROM_ENDS
    shown |= placed.groupby(["word", "sense"]).cumcount() < _FROM_SENSES
    placed = placed[shown | words.isin(explained)[placed["word"]]].reset_index(drop=True)
    table = placed.drop(columns="text").assign(word=words[placed["word"]])
    if texts:
        places = sentence_addresses(placed)
        lines = concordance(texts, placed["text"], places, spans=(placed["start"], placed["end"]))
        table = table.join(lines.rename(columns={"word": "text"}))
    return table.reindex(columns=USE_COLUMNS, fill_value="")
