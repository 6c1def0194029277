"""The row that sums up each word's senses, with its finding in words."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..methods.significance import q_values
from ..methods.verdicts import NEARLY_ABSENT
from .word_senses import Change, Move

SCORE_COLUMNS = [
    *["senses", "sense_change", "sense_change_low", "sense_p", "sense_q", "finding"],
    *["finding_sense", "share_before", "share_after", "sense_breadth"],
    *["changed_after", "changed_by"],
]
_TYPES: dict[str, type] = dict.fromkeys(SCORE_COLUMNS, float)
_TYPES |= dict.fromkeys(["senses", "finding_sense"], int)
_TYPES |= dict.fromkeys(["finding", "changed_after", "changed_by"], str)
_UNKNOWN = {name: {float: np.nan, int: 0, str: ""}[kind] for name, kind in _TYPES.items()}


def _in_words(move: Move, label: str, only_in: str | None) -> str:
    """`only_in` names a period that differs from those on both sides of it."""
    sense, before, after = move
    name = f"sense {sense} ({label})" if label else f"sense {sense}"
    if only_in is not None:
        return f"{name} has {after:.0%} in {only_in} and {before:.0%} elsewhere"
    if f"{before:.0%}" == f"{after:.0%}":
        return f"{name} stayed at {after:.0%}"
    verb = "rose" if after > before else "fell"
    if min(before, after) <= min(NEARLY_ABSENT, max(before, after) / 4):
        verb = "was gained," if after > before else "was lost,"
    return f"{name} {verb} from {before:.0%} to {after:.0%}"


def _row(change: Change, labels: Sequence[str], corpora: Sequence[str]) -> dict[str, object]:
    row: dict[str, object] = {
        "sense_change": change.size,
        "sense_change_low": change.low,
        "sense_p": change.p,
        "sense_breadth": change.breadth,
    }
    if change.moves:
        first, last = (corpora[x] for x in change.span)
        # A word that broadened is told by the sense that came, and any other by the one that went.
        told = sorted(change.moves, key=lambda x: x.after - x.before, reverse=change.breadth > 0)
        only_in = last if change.passing else None
        row["finding"] = "; ".join(_in_words(x, labels[x.sense - 1], only_in) for x in told)
        row["finding_sense"], row["share_before"], row["share_after"] = change.moves[0]
        row["changed_after"], row["changed_by"] = first, last
    return row


def score_table(
    words: pd.Index,
    changes: Mapping[str, Change | None],
    labels: Mapping[str, Sequence[str]],
    corpora: Sequence[str],
) -> pd.DataFrame:
    """`labels` has one for each sense. A word that is in under two corpora has no change."""
    rows = []
    for word in words.tolist():
        own, change = labels.get(word, ()), changes.get(word)
        found = _row(change, own, corpora) if change else {}
        rows.append(_UNKNOWN | {"senses": len(own), "sense_change_low": 0.0} | found)
    table = pd.DataFrame(rows, words.rename("word"), SCORE_COLUMNS).astype(_TYPES)
    # A word of one sense cannot be a finding, and counting it would only raise the others' q.
    p, several = table["sense_p"], table["senses"] > 1
    return table.assign(sense_q=p.mask(several, q_values(p.where(several).to_numpy())))
