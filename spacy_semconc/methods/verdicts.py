"""Which differences are findings, and in what order. docs/verdicts.md gives the rules."""

import numpy as np
import pandas as pd

from .change import IDENTICAL
from .like_words import FEWEST_WORDS, median_of, usual_shift
from .significance import FDR, q_values

VERDICTS = ("broader", "narrower", "shifted")
SENSE_COLUMNS = ["senses", "sense_change", "sense_p", "sense_q", "finding"]
# A sense's share has to move by this much.
LEAST_MOVE = 0.2
# It came or went if its odds changed this many times.
CAME_OR_WENT = 10
# Otherwise the word's shift has to be this part of its spread. The uses of an auxiliary lie on a
# continuum of constructions, so its shares move while the word stays where it was.
LEAST_SHIFT_IN_SPREAD = 0.3
# A sense whose share moved by this much took the word over, or gave it up.
REPLACED = 0.75
# A sense was gained or lost if its share on one side is at most this.
NEARLY_ABSENT = 0.05
# In bits of entropy: a second sense with a twelfth of the uses.
LEAST_BREADTH = 0.4
# Without senses, the shift has to exceed that of like words by this much.
LEAST_EXCESS = 0.02


def _named(found: pd.Series, broader: pd.Series, narrower: pd.Series) -> np.ndarray:
    return np.select([found & broader, found & narrower, found], VERDICTS, "")


def by_senses(table: pd.DataFrame) -> pd.DataFrame:
    """`verdict` and `least_change`, from the scores of senses beside rows of `measures`."""
    before, after = table["share_before"], table["share_after"]
    less, more = np.minimum(before, after), np.maximum(before, after)
    came_or_went = more * (1 - less) >= CAME_OR_WENT * less * (1 - more)
    apart = table["shift"] >= LEAST_SHIFT_IN_SPREAD * table["spread"]
    large = ((more - less).round(9) >= LEAST_MOVE) & (came_or_went | apart)
    # Neither direction may contradict the words of `finding`, or the sign of the change score.
    breadth = table["sense_breadth"].where(more - less < REPLACED)
    broader = (breadth >= LEAST_BREADTH) & (after > NEARLY_ABSENT) & ~(table["change_score"] > 0)
    narrower = (breadth <= -LEAST_BREADTH) & (before > NEARLY_ABSENT) & ~(table["change_score"] < 0)
    return table.assign(
        verdict=_named((table["sense_q"] < FDR) & large, broader, narrower),
        least_change=table["sense_change_low"].where(table["sense_p"].notna()),
    )


def beside_like_words(table: pd.DataFrame, whole_vocabulary: bool) -> pd.DataFrame:
    """The tested rows of two corpora get their `excess` of shift, and the `middle` change."""
    return table.assign(
        excess=table["shift_low"] - usual_shift(table, whole_vocabulary),
        middle=median_of(table["corrected_change"], whole_vocabulary, FEWEST_WORDS) or 0.0,
    )


def by_sums(table: pd.DataFrame) -> pd.DataFrame:
    """`verdict` and `least_change`, from rows of `beside_like_words` with their q-values."""
    found = (table["shift_q"] < FDR) & (table["excess"] >= LEAST_EXCESS)
    sure = table["change_q"] < FDR
    broader = sure & (table["change_high"] < table["middle"].clip(upper=0))
    narrower = sure & (table["change_low"] > table["middle"].clip(lower=0))
    return table.assign(
        verdict=_named(found, broader, narrower), least_change=table["excess"].clip(lower=0)
    )


def with_q(table: pd.DataFrame, *tests: str) -> pd.DataFrame:
    return table.assign(**{f"{x}_q": q_values(table[f"{x}_p"].to_numpy(float)) for x in tests})


def judged(table: pd.DataFrame, senses: pd.DataFrame | None, from_senses: bool) -> pd.DataFrame:
    """A row for each word, with its verdict and the scores of its senses, if there are any."""
    if senses is None:
        senses = pd.DataFrame(np.nan, table.index, SENSE_COLUMNS)
    table = table.join(senses)
    table = by_senses(table) if from_senses else by_sums(table)
    said = (table["verdict"] != "") & (table["sense_q"] < FDR)
    finding = table["finding"].astype(object).where(said, "").astype(str)
    return table.assign(senses=table["senses"].astype("Int64"), finding=finding)


def _falling(table: pd.DataFrame, *keys: pd.Series) -> pd.DataFrame:
    return table.iloc[np.lexsort([-key.to_numpy(float) for key in reversed(keys)])]


def ordered(table: pd.DataFrame) -> pd.DataFrame:
    """Findings first, by the least change that the data support. Untested words come last."""
    least, shift = table["least_change"].fillna(-1), table["shift_low"].fillna(-1)
    return _falling(table, table["verdict"] != "", least, shift, table["shift"].fillna(-1))


def in_papers_order(table: pd.DataFrame) -> pd.DataFrame:
    return _falling(table, table["note"] != IDENTICAL, table["change_score"])


def findings(table: pd.DataFrame) -> pd.DataFrame:
    """Of scores.tsv or timeline.tsv: a row for each word with a verdict, the largest first."""
    rows = table[table["verdict"].isin(VERDICTS)].drop_duplicates("word")
    return rows.sort_values("least_change", ascending=False, kind="stable")


def count_verdicts(table: pd.DataFrame) -> dict[str, int]:
    """How many words have each verdict. Whatever shows a count takes it from here."""
    verdicts = findings(table)["verdict"]
    return {name: int((verdicts == name).sum()) for name in VERDICTS}
