"""A class for each word of a table, to filter by."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..corpus.word_classes import word_classes as universal
from ..store.corpus import Corpus
from ..store.metadata import concordance
from ..store.store import Store
from .tables import Spec, choice, option

# The tag of a word without senses is the commonest of this many uses in each corpus.
_TAGGED_USES = 3
_BATCH = 512
_NAMES = {
    "ADJ": "adjective",
    "ADP": "adposition",
    "ADV": "adverb",
    "AUX": "auxiliary",
    "CCONJ": "conjunction",
    "DET": "determiner",
    "INTJ": "interjection",
    "NUM": "number",
    "PART": "particle",
    "PRON": "pronoun",
    "PROPN": "proper noun",
    "SCONJ": "subordinator",
} | {tag: tag.lower() for tag in ("NOUN", "VERB")}
TAGGED = "A word's class is its commonest part of speech."
UNTAGGED = (
    "No parts of speech are known here, so a name is a word that is mostly capitalized, and a "
    "frequent word one of the few that make up half of the text. A run with "
    "--pipeline gives nouns, verbs and the rest."
)


def _tags(corpus: Corpus, words: Sequence[str]) -> pd.DataFrame:
    """`word` and `pos` of a few uses of each word."""
    words = sorted(corpus.words.index.intersection(words))
    places = [
        (word, text, address)
        for start in range(0, len(words), _BATCH)
        for batch in [words[start : start + _BATCH]]
        for word, kept in zip(batch, corpus.kept(batch), strict=True)
        for text, address in zip(kept.texts[:_TAGGED_USES], kept.addresses, strict=False)
    ]
    uses = pd.DataFrame(places, columns=["word", "text", "address"])
    return uses.assign(pos=concordance(corpus, uses["text"], uses["address"])["pos"], uses=1)


def _commonest(uses: pd.DataFrame) -> pd.Series:
    counted = uses[uses["pos"] != ""].groupby(["word", "pos"], as_index=False)["uses"].sum()
    return counted.sort_values("uses").groupby("word")["pos"].last()


def _by_spelling(store: Store, words: pd.Series) -> np.ndarray:
    totals = pd.concat([x.words["freq"] for x in store.corpora.values()]).groupby(level=0).sum()
    totals = totals.sort_values(ascending=False, kind="stable")
    frequent = totals.index[totals.cumsum() - totals < totals.sum() / 2]
    counts: pd.DataFrame = sum(x.words.reindex(words, fill_value=0) for x in store.corpora.values())
    kinds = {
        "frequent word": words.isin(frequent).to_numpy(),
        "name": (counts["capitalized"] > 0.8 * counts["freq"]).to_numpy(),
    }
    return np.select(list(kinds.values()), list(kinds), "other word")


def word_classes(
    store: Store, words: pd.Series, senses: pd.DataFrame | None
) -> tuple[np.ndarray, Spec, str]:
    """Each word's class, a filter on the column `class`, and what the classes are."""
    corpora = [corpus for corpus in store.corpora.values() if corpus.has_text]
    known = pd.Series(dtype=object) if senses is None else _commonest(senses)
    if store.spec.key == "lemma_pos":
        known = pd.Series(words.str.rpartition("_")[2].str.upper().to_numpy(), words)
    elif tagged := [x for x in corpora if (_tags(x, words[:20])["pos"] != "").any()]:
        rest = words[~words.isin(known.index)]
        known = pd.concat([known, _commonest(pd.concat(_tags(x, rest) for x in tagged))])
    if len(known):
        names = {tag: _NAMES.get(x or "", tag) for tag, x in universal(known.unique()).items()}
        classes = words.map(known).map(names).fillna("").to_numpy(object)
    else:
        classes = _by_spelling(store, words)
    options = map(option, sorted(set(classes.tolist()) - {""}))
    return (
        classes,
        choice("class", "word class", "class", options),
        TAGGED if len(known) else UNTAGGED,
    )
