"""How often each candidate is used in each way, and why one gets no degree."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ...errors import SemconcError, some
from ...methods.grammaticalization.of_uses import share_interval, spread
from ...store.blocks import BLOCKS, unit_of
from .rule import MEASURED, TAGGED
from .sampling import block_numbers
from .tagging import USER, Tagger

FEWEST_USES = 5
# From this many uses, having next to none that count is no matter of chance.
_TELLING = 20


def _why(own: pd.DataFrame, tagger: Tagger, least: int, period: bool) -> tuple[str, str]:
    """A candidate's `note` and `remedy`."""
    measured = int(own["kind"].isin(MEASURED).sum())
    more = "more text, or a wider --bin" if period else "more text"
    if own.empty:
        return f"not in the {'period' if period else 'corpus'}", more
    if measured >= least:
        return "", ""
    if len(own) >= _TELLING and measured < 0.02 * len(own):
        share = f"{measured:,} of {len(own):,} uses"
        if own["word"].iloc[0] not in tagger.plain:
            return f"the pattern matches {share} of its words", f"a wider pattern, or {more}"
        if tagger.labels:
            label = own["label"].mode()[0]
            return f"the rule cannot tag it: {share}, most being {label}", "other --labels"
        kind = own["kind"].mode()[0]
        note = f"hardly a preposition here: {share}, and most are '{kind}'"
        return note, f"a pattern that says which uses count, or {more}"
    if measured:
        times = math.ceil(least / measured)
        more = f"about {times} times the text" + (", as from a wider --bin" * period)
    lower = f", or --min-uses {measured}" * (measured >= FEWEST_USES)
    return f"too rare: {measured:,} of the {least:,} measured uses that it needs", more + lower


def count_uses(
    hits: pd.DataFrame, tagger: Tagger, tokens: int, least: int, period: bool = False
) -> pd.DataFrame:
    """A row for each candidate. `note` says why it gets no degree, and `remedy` what would help."""
    hits = hits.assign(number=block_numbers(hits["block"]), tagged=hits["kind"].isin(TAGGED))
    groups, rows = dict(iter(hits.groupby("word"))), []
    written = {pattern.name: pattern.written for pattern in tagger.patterns}
    for word in tagger.candidates:
        own = groups.get(word, hits[:0])
        measured = own[own["kind"].isin(MEASURED)]
        filled = measured[measured["complement"] != ""]
        n, tagged = (np.bincount(x["number"], minlength=BLOCKS) for x in (own, own[own["tagged"]]))
        low, high = share_interval(tagged[None], n[None])
        row: dict[str, Any] = {
            "freq": tagged.sum(),
            "uses": len(own),
            "measured": len(measured),
            "share": own["tagged"].mean(),
            "share_low": low[0],
            "share_high": high[0],
            "per_million": 1e6 * tagged.sum() / max(tokens, 1),
            "documents": len({*map(unit_of, measured["block"].tolist())}),
            "corrected": (own["labelled_by"] == USER).sum(),
            "pattern": written.get(word, ""),
        }
        row["note"], row["remedy"] = _why(own, tagger, least, period)
        if not row["note"]:
            row["spread"] = spread(filled["complement"].to_numpy(), filled["number"].to_numpy())
        rows.append(row)
    return pd.DataFrame(rows, pd.Index(tagger.candidates, name="word"))


def require_uses(counts: pd.DataFrame, tokens: int, least: int) -> None:
    if (counts["note"] == "").any():
        return
    found = counts[counts["uses"] > 0].sort_values(["measured", "uses"], ascending=False)
    if found.empty:
        raise SemconcError(
            f"None of the {len(counts)} candidates ({some(counts.index, 3)}) occurs in the "
            f"{tokens:,} tokens of the corpus: 0 hits. Check --candidates and the language."
        )
    most = some(f"{x.Index} {x.measured:,} of {x.uses:,}" for x in found.itertuples())
    raise SemconcError(
        f"No candidate has {least} uses to measure. Those, of all uses: {most}. "
        f"The first needs {found['remedy'].iloc[0]}."
    )
