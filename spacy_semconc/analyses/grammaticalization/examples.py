"""The candidates' uses, as counts and as examples."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...errors import SemconcError, some
from ...store.metadata import Annotations
from ...store.text import Text, Use, address
from .survey import KINDS, PREPOSITIONAL

EXAMPLE_COLUMNS = ["word", "kind", "label", "left", "text", "right", "document", "pos", "date"]
_EXAMPLES = 10
_SHORT = 40
# From this many uses, having next to none tagged is the rule's doing and not chance.
_TELLING = 20


def count_uses(hits: pd.DataFrame, candidates: Sequence[str], least: int) -> pd.DataFrame:
    """`note` says why a candidate gets no degree."""
    words = pd.Index(candidates, name="word")
    uses = hits["word"].value_counts().reindex(words, fill_value=0)
    freq = hits["word"][hits["kind"] == PREPOSITIONAL].value_counts().reindex(words, fill_value=0)
    labels = hits.groupby("word")["label"].agg(
        lambda x: Counter(x.sort_values()).most_common(1)[0][0]
    )

    def note(word: str) -> str:
        if not uses[word]:
            return "not in the corpus"
        if freq[word] >= least:
            return ""
        if uses[word] >= _TELLING and freq[word] < 0.02 * uses[word]:
            share = f"{freq[word]:,} of {uses[word]:,} uses"
            return f"the rule cannot tag it: {share}, most being {labels[word]}"
        return f"too rare: {freq[word]:,} tagged uses, and {least:,} are needed"

    share = freq / uses.where(uses > 0)
    return pd.DataFrame({"freq": freq, "uses": uses, "share": share, "note": words.map(note)})


def require_uses(counts: pd.DataFrame, tokens: int, least: int) -> None:
    if (counts["note"] == "").any():
        return
    found = counts[counts["uses"] > 0].sort_values(["freq", "uses"], ascending=False)
    if found.empty:
        raise SemconcError(
            f"None of the {len(counts)} candidates ({some(counts.index, 3)}) occurs in the "
            f"{tokens:,} tokens of the corpus: 0 hits. Check --candidates and the language."
        )
    most = some(f"{x.Index} {x.freq:,} of {x.uses:,}" for x in found.itertuples())
    raise SemconcError(
        f"No candidate has {least} tagged uses. Tagged, of all uses: {most}. "
        "Use a larger corpus, other --labels or a lower --min-uses."
    )


def examples(texts: Sequence[Text], hits: pd.DataFrame) -> pd.DataFrame:
    short_first = hits.iloc[np.argsort(hits["length"] > _SHORT, kind="stable")]
    chosen, rows = short_first.groupby(["word", "kind"]).head(_EXAMPLES), []
    for number, group in chosen.groupby("text"):
        places = [int(address(x.file, x.row, 0)) for x in group.itertuples()]
        dated = group.assign(
            date=Annotations(texts[number]).at(places, group["start"])["date"].array
        )
        for x, (name, sentence, _) in zip(
            dated.itertuples(), texts[number].at(places), strict=True
        ):
            use = Use(name, sentence, x.start, x.end)
            rows.append((x.word, x.kind, x.label, *use.concordance(), name, x.pos, x.date))
    rows.sort(key=lambda row: (row[0], KINDS.index(row[1])))
    return pd.DataFrame(rows, columns=EXAMPLE_COLUMNS)
