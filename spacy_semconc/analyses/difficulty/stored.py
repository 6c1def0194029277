"""The vectors that a store keeps already, so that those uses are not encoded again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...encoder.spec import VectorSpec
from ...lists import firsts_of, sizes_of
from ...store.corpus import Corpus
from ...store.store import Store
from ...store.text import address
from ...store.vectors import from_int8

_SPAN = ["row", "start", "end"]


class Stored:
    """One text of a corpus that keeps uses."""

    def __init__(self, corpus: Corpus, number: int) -> None:
        self.corpus, self.text = corpus, corpus.texts[number]
        texts, addresses = corpus.vectors.places(np.arange(corpus.words["kept"].sum()))
        [rows] = np.nonzero(texts == number)
        self._rows = pd.Series(rows, addresses[rows].astype(np.uint64))
        self._rates = corpus.words["kept"] / corpus.words["freq"]

    def find(self, file: int, uses: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """For `row start end` in a file: each use's chance of being kept, and its row or -1."""
        table = self.text.table(file, ["keys", "starts", "ends"])
        sizes = sizes_of(table["keys"])
        rows = np.repeat(np.arange(len(table)), sizes)
        places = address(file, rows, np.arange(len(rows)) - firsts_of(sizes)[rows])
        keys, starts, ends = (pc.list_flatten(column).to_numpy() for column in table.columns)
        own = pd.DataFrame(
            {
                **dict(zip(_SPAN, (rows, starts, ends), strict=True)),
                "rate": self._rates.reindex(keys, fill_value=0).to_numpy(),
                "kept": self._rows.reindex(places, fill_value=-1).to_numpy(),
            }
        )
        found = uses[_SPAN].merge(own.drop_duplicates(_SPAN), "left", _SPAN)
        return found["rate"].fillna(0).to_numpy(), found["kept"].fillna(-1).to_numpy(np.int64)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return from_int8(self.corpus.vectors.uses.read(rows, np.ones(len(rows), int)))


def stored_uses(
    store: Store | None, corpora: Sequence[Corpus], spec: VectorSpec
) -> dict[int, Stored]:
    """By the texts' numbers. Plain vectors are kept without the lengths that distances need."""
    if not (store and spec.adapter) or spec.conflicts(store.spec.vectors):
        return {}
    texts = [(corpus, number) for corpus in corpora for number in range(len(corpus.texts))]
    return {i: Stored(*pair) for i, pair in enumerate(texts) if pair[0].keeps_uses}
