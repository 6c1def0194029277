"""Boilerplate: sentences that recur in many documents with only their numbers changed.

A sentence's template is a hash of it with every number made the same, or 0 if it has none.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..lists import strings
from .blocks import digest
from .corpus import Corpus, hashes_of

MANY_DOCUMENTS = 5
# Contents have no spaces or punctuation, so 1,024.5 and 3/4/1999 are one run of digits.
_NUMBER = r"(\p{Nd}+(st|nd|rd|th)?)+"


def among(hashes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """How often each hash stands in a sorted array."""
    return np.searchsorted(known, hashes, "right") - np.searchsorted(known, hashes)


def numbered(contents: pa.Array, marks: pa.Array, sizes: list[int]) -> pa.Table:
    """The sentences that have both words and numbers. `sizes` are the documents' sentences."""
    rows = pc.indices_nonzero(pc.match_substring_regex(contents, r"\p{Nd}")).to_numpy()
    masked = strings(pc.replace_substring_regex(contents.take(rows), _NUMBER, "#"))
    rows = rows[np.array([x != "#" for x in masked], bool)].astype(np.int64)
    return pa.table(
        {
            "row": rows,
            "document": np.searchsorted(np.cumsum(sizes), rows, "right"),
            "mark": marks.take(rows),
            "template": pa.array([digest(x) for x in masked if x != "#"], pa.uint64()),
        }
    )


class Census:
    """Counts the documents that bring each template with new numbers.

    `earlier` is what the corpus holds already.
    """

    def __init__(self, earlier: Corpus | None = None) -> None:
        self._sentences = hashes_of(earlier, "sentences")
        self._found = [np.zeros((3, 0), np.uint64)]
        self._documents = 0

    def add(self, table: pa.Table, more: bool = False) -> None:
        """Count what `numbered` found. With `more`, the next table goes on with its document."""
        documents = table["document"].to_numpy() + self._documents
        columns = [table["mark"].to_numpy(), table["template"].to_numpy(), documents]
        self._found.append(np.array(columns, np.uint64))
        if not more:
            self._documents = int(documents.max(initial=self._documents)) + 1

    def templates(self) -> np.ndarray:
        """Sorted, each once for every document."""
        found = np.concatenate(self._found, 1)
        marks, firsts = np.unique(found[0], return_index=True)
        pairs = found[1:, firsts[among(marks, self._sentences) == 0]]
        pairs = pairs[:, np.lexsort(pairs[::-1])]
        return np.append(pairs[0, :1], pairs[0, 1:][np.diff(pairs).any(0)])
