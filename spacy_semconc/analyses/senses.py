"""Words' senses in corpora or periods, their shares, and which sense came or went."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..cores import on_all_cores
from ..encoder.spec import VectorSpec
from ..errors import SemconcError, some
from ..methods.senses import Inventory
from ..methods.significance import q_values
from ..store.corpus import Corpus
from ..store.text import cut_rows
from .labels import label_senses, to_label
from .sense_edits import edits_by_word, sense_id
from .word_senses import stretches_of, word_senses

TABLE_COLUMNS = [
    *["word", "sense", "corpus", "uses", "share", "share_low", "share_high", "per_million"],
    *["label", "phrase", "pos", "first_seen", "last_seen", "sentence", "document", "sense_id"],
]
SCORE_COLUMNS = [
    *["senses", "sense_change", "sense_change_low", "sense_p", "sense_q", "finding"],
    *["finding_sense", "share_before", "share_after", "sense_breadth", "changed_after", "changed_by"],
]
# A sense was gained or lost if its share on one side is at most this, and a quarter of the other.
NEARLY_ABSENT = 0.05
_DESCRIBED = ["label", "phrase", "pos", "sentence", "document"]
# The numbers in one thread's vectors at a time: 64 MB.
_BATCH = 16_000_000


@dataclass(frozen=True)
class Senses:
    """`table` is senses.tsv, and `scores` has a row for each word. Edits changed `edited`."""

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


def _named(numbers: Any, names: Sequence[str]) -> pd.Series:
    """Rows share their strings, since a timeline has millions. What is missing is empty."""
    places = pd.Series(numbers, dtype=float).fillna(-1).to_numpy(int)
    return pd.Series(np.array([*names, ""], object)[places], dtype=object)


def finding(sense: int, label: str, before: float, after: float, only_in: str = "") -> str:
    """`only_in` names a period that differs from those on both sides of it."""
    name = f"sense {sense} ({label})" if label else f"sense {sense}"
    if only_in:
        return f"{name} has {after:.0%} in {only_in} and {before:.0%} elsewhere"
    if f"{before:.0%}" == f"{after:.0%}":
        return f"{name} stayed at {after:.0%}"
    rose = after > before
    verb = ("fell", "rose")[rose]
    if min(before, after) <= min(NEARLY_ABSENT, max(before, after) / 4):
        verb = ("was lost,", "was gained,")[rose]
    return f"{name} {verb} from {before:.0%} to {after:.0%}"


def _described(
    senses: pd.DataFrame, uses: Sequence[pd.DataFrame], corpora: Mapping[str, Corpus], words: Any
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


def _score_table(
    rows: Mapping[int, Mapping[str, float]], senses: pd.DataFrame, names: list[str], words: pd.Index
) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), list(rows), [*SCORE_COLUMNS, "passing"], float)
    table = table.reindex(range(len(words)))
    table = table.fillna({"senses": 0, "finding_sense": 0, "sense_change_low": 0, "passing": 0})
    table = table.astype({"senses": int, "finding_sense": int})
    # A word of one sense cannot be a finding, and counting it would only raise the others' q.
    several = table["senses"] > 1
    table["sense_q"] = q_values(table["sense_p"].where(several).to_numpy())
    table["sense_q"] = table["sense_q"].where(several, table["sense_p"])
    for name in ("changed_after", "changed_by"):
        table[name] = _named(table[name], names).astype(str)
    labels = dict(
        zip(zip(senses["word"], senses["sense"], strict=True), senses["label"], strict=True)
    )
    shown = table[["finding_sense", "share_before", "share_after", "changed_by", "passing"]]
    table["finding"] = [
        finding(sense, labels[word, sense], before, after, period if passing else "")
        if sense
        else ""
        for word, sense, before, after, period, passing in shown.itertuples()
    ]
    return table[SCORE_COLUMNS].set_index(words.rename("word"))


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
    index, names, stored = (
        pd.Index(list(words), dtype=str).unique(),
        list(corpora),
        corpora.values(),
    )
    edited = {}
    if edits is not None:
        edited = edits_by_word(edits, lambda word: any(word in x.words.index for x in stored))
    stretches = np.array([stretches_of(corpus) for corpus in stored], np.uint64)
    counts = [corpus.words[["kept", "freq"]].reindex(index, fill_value=0) for corpus in stored]
    sizes = np.sum([x["kept"] for x in counts], axis=0)
    describe = describe and any(corpus.texts for corpus in stored)
    inventories = dict.fromkeys(index, Inventory(np.zeros((0, vectors.width)), np.zeros(0, int)))
    scores: dict[int, Mapping[str, float]] = {}

    def analyse(numbers: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame | None]:
        some_words, found = index[numbers].tolist(), []
        kept = zip(*(corpus.kept(some_words) for corpus in stored), strict=True)
        for number, word, uses in zip(numbers.tolist(), some_words, kept, strict=True):
            one = word_senses(word, uses, stretches, vectors.adapter is None, edited.get(word))
            inventories[word], scores[number] = one.inventory, one.scores
            found.append(one)
        return (
            _stacked(numbers, [x.senses for x in found]),
            _stacked(numbers, [x.shares for x in found]),
            to_label(_stacked(numbers, [x.uses for x in found])) if describe else None,
        )

    order = index.argsort()
    order = order[sizes[order] > 0]
    if not len(order):
        none = pd.DataFrame(columns=TABLE_COLUMNS)
        return Senses(none, _score_table({}, none, names, index), inventories, [])
    batches = [(order[a:b],) for a, b in cut_rows(sizes[order], _BATCH // vectors.width)]
    senses, shares, uses = zip(*on_all_cores(analyse, batches), strict=True)
    about = _described(pd.concat(senses, ignore_index=True), uses * describe, corpora, index)
    table = pd.concat(shares).sort_values("word", kind="stable").merge(about, on=["word", "sense"])
    tokens = np.array([max(corpus.info.counts["tokens"], 1) for corpus in stored])
    rates = np.column_stack([x["freq"] for x in counts]) * 1e6 / tokens
    table["per_million"] = table["share"] * rates[table["word"], table["corpus"]]
    table["word"], table["corpus"] = _named(table["word"], index), _named(table["corpus"], names)
    return Senses(
        table[TABLE_COLUMNS],
        _score_table(scores, about, names, index),
        inventories,
        [word for word in edited if word in index],
    )
