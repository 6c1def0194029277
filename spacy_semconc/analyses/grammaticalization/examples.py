"""The candidates' uses as a reader sees them: sentences, and the words that fill their slots."""

from collections.abc import Sequence

import pandas as pd

from ...store.metadata import concordance
from ...store.text import Text, address
from .rule import KINDS, MEASURED

EXAMPLE_COLUMNS = [
    *["word", "kind", "label", "left", "text", "right", "document", "pos", "date"],
    *["labelled_by", "reason", "period"],
]
_SHORT = 40
_COMPLEMENTS = 10


def examples(texts: Sequence[Text], hits: pd.DataFrame, most: int) -> pd.DataFrame:
    """`most` of each kind, from each period in turn, and all that the user has labelled.

    With those, the table can be corrected further and given back in place of the last.
    """
    hits = hits.assign(long=hits["length"] > _SHORT).sort_values(["long", "draw"])
    hits["turn"] = hits.groupby(["word", "kind", "period"]).cumcount()
    hits = hits.sort_values("turn", kind="stable")
    chosen = hits[(hits.groupby(["word", "kind"]).cumcount() < most) | (hits["key"] != "")]
    if chosen.empty:
        return pd.DataFrame(columns=EXAMPLE_COLUMNS)
    chosen = chosen.assign(order=chosen["kind"].map(KINDS.index))
    chosen = chosen.sort_values(["word", "order"], kind="stable", ignore_index=True)
    places = [int(address(x.file, x.row, 0)) for x in chosen.itertuples()]
    spans = chosen["start"].to_numpy(int), chosen["end"].to_numpy(int)
    lines = concordance(texts, chosen["text"].to_numpy(), places, spans=spans)
    shown = {name: lines[name] for name in ("left", "right", "document", "date")}
    return chosen.assign(text=lines["word"], **shown)[EXAMPLE_COLUMNS]


def complements(hits: pd.DataFrame) -> pd.DataFrame:
    """The commonest in each `period` of `hits`."""
    filled = hits[hits["kind"].isin(MEASURED) & hits["complement"].str.contains(r"\w")]
    counts = filled.groupby(["word", "period", "complement"]).size().reset_index(name="n")
    counts = counts.sort_values(["word", "period", "n"], ascending=[True, True, False])
    return counts.groupby(["word", "period"]).head(_COMPLEMENTS).reset_index(drop=True)
