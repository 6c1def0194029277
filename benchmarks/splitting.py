"""Corpora in memory, made of uses that were encoded once and can be split again and again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from spacy.tokens import Doc

from spacy_semconc.corpus.documents import token_keys
from spacy_semconc.lists import ranges
from spacy_semconc.methods.blockwise import Cells
from spacy_semconc.methods.vmf import unit_vectors
from spacy_semconc.pipeline.annotations import VECTORS
from spacy_semconc.store.blocks import BLOCKS, coarsen
from spacy_semconc.store.corpus import Corpus, CorpusInfo
from spacy_semconc.store.vectors import KEPT_USES, Kept, add_rows, gather_cells


@dataclass(frozen=True)
class Uses:
    """`table` has the `word`, `document` and `run` of each use, and its `row` in `vectors`.

    `vectors` is uses x views x width. The words are a sorted categorical. The table is in their
    order, and within a word in random order.
    """

    table: pd.DataFrame
    vectors: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, vectors: np.ndarray) -> "Uses":
        table = table.assign(word=table["word"].astype("category"), row=np.arange(len(table)))
        table = table.sample(frac=1, random_state=0).sort_values("word", kind="stable")
        return cls(table, unit_vectors(vectors))

    @classmethod
    def of_docs(cls, docs: Iterable[Doc]) -> "Uses":
        tables, vectors = [], []
        for number, doc in enumerate(docs):
            stored, words = doc.user_data[VECTORS], pd.Series(token_keys(doc, "lower"))
            rows = np.flatnonzero(words.fillna("").astype(bool) & (stored["pieces"] > 0))
            sentences = np.searchsorted(stored["starts"], rows, "right") - 1
            runs = sentences * BLOCKS // len(stored["starts"])
            tables.append(pd.DataFrame({"word": words[rows], "document": number, "run": runs}))
            vectors.append(stored["vectors"][rows])
        return cls.of(pd.concat(tables, ignore_index=True), np.concatenate(vectors))

    def corpus(self, documents: Sequence[int], seed: int = 0) -> "InMemory":
        """`seed` stands for the hash that deals documents to blocks."""
        table = self.table[self.table["document"].isin(documents)]
        units = np.random.default_rng(seed).integers(2**55, size=max(documents) + 1) << 8
        blocks = (units[table["document"]] + table["run"]).astype(np.uint64)
        counts = {"documents": len(documents), "tokens": len(table), "uses": len(table)}
        counts |= {"repeated_documents": 0, "repeated_sentences": 0}
        info = CorpusInfo(counts=counts, floor=1, texts=0, cap=KEPT_USES, units=len(documents))
        return InMemory(Path(), info, held=Uses(table.assign(block=blocks), self.vectors))


@dataclass(frozen=True, kw_only=True)
class InMemory(Corpus):
    """It stands in for a store's files, so that the analyses run as they do for users."""

    held: Uses

    @cached_property
    def vectors(self) -> "_Vectors":
        return _Vectors(self.held, self.info.units)

    def hashes(self, name: str) -> np.ndarray:
        return np.arange(self.info.units, dtype=np.uint64)


class _Vectors:
    def __init__(self, uses: Uses, units: int) -> None:
        self.units, self.all = units, uses.vectors
        self.rows, self.block = (uses.table[name].to_numpy() for name in ("row", "block"))
        groups = uses.table.groupby("word", observed=True)["document"]
        words = groups.agg(freq="size", documents="nunique").assign(capitalized=0)
        self.words = words.assign(kept=words["freq"].clip(upper=KEPT_USES))
        self.words.index = self.words.index.astype(str)
        self.starts = self.words["freq"].cumsum() - self.words["freq"]

    def _spans(self, words: Sequence[str], column: str) -> list[np.ndarray]:
        columns = self.starts, self.words[column]
        return [x.reindex(words, fill_value=0).to_numpy() for x in columns]

    def blocks(self, units: int) -> np.ndarray:
        return np.unique(coarsen(self.block, units))

    def kept(self, words: Sequence[str]) -> list[Kept]:
        blocks, found = coarsen(self.block, min(self.units, BLOCKS)), []
        for start, size in zip(*self._spans(words, "kept"), strict=True):
            own, nowhere = slice(start, start + size), np.full(size, -1)
            found.append(Kept(self.all[self.rows[own], 0], blocks[own], nowhere, nowhere))
        return found

    def block_sums(self, words: Sequence[str], units: int) -> Cells:
        starts, sizes = self._spans(words, "freq")
        uses, numbers = ranges(starts, sizes), np.arange(len(words))
        cells, into = gather_cells(np.repeat(numbers, sizes), coarsen(self.block[uses], units))
        sizes = np.bincount(cells["word"], minlength=len(words))
        shape = len(words), sizes.max(initial=0)
        into = ranges(numbers * shape[1], sizes)[into]
        counts = np.bincount(into, minlength=shape[0] * shape[1])
        sums = add_rows(into, self.all[self.rows[uses]], len(counts))
        return counts.reshape(shape), sums.reshape(*shape, *sums.shape[1:])
