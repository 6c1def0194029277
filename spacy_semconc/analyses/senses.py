"""Words' senses in corpora or periods, their shares, and which sense came or went."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ..build.workers import Workers
from ..cores import one_blas_thread
from ..encoder.spec import VectorSpec
from ..errors import SemconcError, some
from ..methods.senses import Inventory
from ..store.corpus import Corpus
from ..store.text import cut_rows
from .labels import label_senses, to_label
from .sense_edits import edits_by_word, sense_id
from .sense_scores import score_table
from .word_senses import Change, stretches_of, word_senses

TABLE_COLUMNS = [
    *["word", "sense", "corpus", "uses", "share", "share_low", "share_high", "per_million"],
    *["label", "phrase", "pos", "first_seen", "last_seen", "sentence", "document", "sense_id"],
]
_DESCRIBED = ["label", "phrase", "pos", "sentence", "document"]
# The numbers in one task's vectors: 32 MB.
_BATCH = 8_000_000


@dataclass(frozen=True)
class Senses:
    """`table` is senses.tsv, and `scores` has a row for each word. `edited` lists words."""

    table: pd.DataFrame
    scores: pd.DataFrame
    inventories: dict[str, Inventory]
    edited: list[str]

    def ordered(self, words: Iterable[str]) -> pd.DataFrame:
        """The table's rows for these words, in their order."""
        places = pd.Index(list(words)).unique().get_indexer(self.table["word"])
        order = np.argsort(places, kind="stable")[(places < 0).sum() :]
        return self.table.iloc[order].reset_index(drop=True)


def _stacked(words: np.ndarray, parts: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    sizes = [len(part["sense"]) for part in parts]
    return pd.DataFrame({"word": np.repeat(words, sizes).astype(np.int32)} | columns)


def _named(numbers: pd.Series, names: Sequence[str] | pd.Index) -> pd.Series:
    """Rows share their strings, since a timeline has millions."""
    return pd.Series(np.array(names, object)[numbers], dtype=object)


def _described(
    senses: pd.DataFrame,
    uses: Sequence[pd.DataFrame],
    corpora: Mapping[str, Corpus],
    words: pd.Index,
) -> pd.DataFrame:
    """`senses` with each one's label, sentence and id."""
    if uses:
        rows = pd.concat(uses, ignore_index=True)
        rows["word"] = pd.Categorical.from_codes(rows["word"], words)
        rows["corpus"] = pd.Categorical.from_codes(rows["corpus"], pd.Index(list(corpora)))
        labels = label_senses(corpora, rows)[["word", "sense", *_DESCRIBED]]
        labels["word"] = words.get_indexer(labels["word"])
        senses = senses.merge(labels, how="left", on=["word", "sense"])
    texts = senses.reindex(columns=_DESCRIBED).astype(object).fillna("")
    named = senses["name"] != ""
    texts["label"] = texts["label"].mask(named, senses["name"])
    ids = list(map(sense_id, senses["sense"], senses["clusters"], texts["label"], named))
    seen = {name: _named(senses[name], list(corpora)) for name in ("first_seen", "last_seen")}
    texts = texts.assign(sense_id=ids, **seen).astype(object)
    return pd.concat([senses[["word", "sense"]], texts], axis=1)


def _analyse(
    corpora: Sequence[Corpus],
    words: list[str],
    numbers: np.ndarray,
    edited: Mapping[str, pd.DataFrame],
    plain: bool,
    describe: bool,
) -> tuple[Any, ...]:
    """Some words' rows of three tables, their inventories and their changes."""
    stretches = np.array([stretches_of(corpus) for corpus in corpora], np.uint64)
    kept = zip(words, zip(*(corpus.kept(words) for corpus in corpora), strict=True), strict=True)
    found = [word_senses(word, uses, stretches, plain, edited.get(word)) for word, uses in kept]
    return (
        _stacked(numbers, [x.senses for x in found]),
        _stacked(numbers, [x.shares for x in found]),
        to_label(_stacked(numbers, [x.uses for x in found])) if describe else None,
        {word: (x.inventory, x.change) for word, x in zip(words, found, strict=True)},
    )


def find_senses(
    corpora: Mapping[str, Corpus],
    words: Iterable[str],
    vectors: VectorSpec,
    *,
    edits: pd.DataFrame | None = None,
    describe: bool = True,
) -> Senses:
    """Each word's senses in all the corpora together, which come in the order of time.

    `edits` is from `read_edits`. Without `describe`, no text is read for labels and sentences.
    """
    if old := [name for name, corpus in corpora.items() if not corpus.keeps_uses]:
        raise SemconcError(
            f"Senses need the vectors of single uses, which the store of {some(old)} is too old "
            "to have. Encode that corpus again from its text."
        )
    index = pd.Index(list(words), dtype=str).unique()
    names, stored, edited = list(corpora), corpora.values(), {}
    if edits is not None:
        edited = edits_by_word(edits, lambda word: any(word in x.words.index for x in stored))
    counts = [corpus.words[["kept", "freq"]].reindex(index, fill_value=0) for corpus in stored]
    sizes = np.sum([x["kept"] for x in counts], axis=0)
    describe = describe and any(corpus.texts for corpus in stored)
    inventories = dict.fromkeys(index, Inventory(np.zeros((0, vectors.width)), np.zeros(0, int)))
    changes: dict[str, Change | None] = {}

    order = index.argsort()
    order = order[sizes[order] > 0]
    if not len(order):
        none = pd.DataFrame(columns=TABLE_COLUMNS)
        return Senses(none, score_table(index, {}, {}, names), inventories, [])
    batches = [order[a:b] for a, b in cut_rows(sizes[order], _BATCH // vectors.width)]
    # The work is mostly the interpreter's, so threads would gain nothing.
    with Workers(needs=__name__) as workers, one_blas_thread():
        given = edited, vectors.adapter is None, describe
        tasks = (([*stored], index[x].tolist(), x, *given) for x in batches)
        senses, shares, uses, parts = zip(*workers.reading(_analyse, tasks), strict=True)
    for word, (inventory, change) in chain.from_iterable(map(dict.items, parts)):
        inventories[word], changes[word] = inventory, change
    about = _described(pd.concat(senses, ignore_index=True), uses * describe, corpora, index)
    table = pd.concat(shares).sort_values("word", kind="stable").merge(about, on=["word", "sense"])
    tokens = np.array([max(corpus.info.counts["tokens"], 1) for corpus in stored])
    rates = np.column_stack([x["freq"] for x in counts]) * 1e6 / tokens
    table["per_million"] = table["share"] * rates[table["word"], table["corpus"]]
    table["word"], table["corpus"] = _named(table["word"], index), _named(table["corpus"], names)
    labels = defaultdict(list)
    for word, label in zip(_named(about["word"], index), about["label"], strict=True):
        labels[word].append(label)
    return Senses(
        table[TABLE_COLUMNS],
        score_table(index, changes, labels, names),
        inventories,
        [word for word in edited if word in index],
    )
