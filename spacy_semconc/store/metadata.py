"""From places in a stored text to concordance lines, with tags and the documents' metadata."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from ..cores import in_threads
from ..corpus.fields import find_value
from ..lists import firsts_of, ranges, sizes_of, strings
from .corpus import Corpus
from .files import read_table
from .text import Text, split_address

# DWUG's dates are years. `find_value` takes the year from a date that has one.
_DATES = ("year", "date", "decade")
_READ = ["document", "words", "spaces", "starts", "ends", "pos"]
ANNOTATIONS = ["pos", "date"]
CONCORDANCE = ["left", "word", "right", "document", "date", "pos"]

Spans = tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True)
class Places:
    """Those that lie in one file. `asked` says which they are among all that were asked for.

    `tokens` and `spaces` are the file's, end to end. There, a use runs from `start` to `end`,
    and its sentence from `first` to `last`.
    """

    asked: np.ndarray
    tokens: pa.Array
    spaces: np.ndarray
    first: np.ndarray
    start: np.ndarray
    end: np.ndarray
    last: np.ndarray
    documents: np.ndarray
    pos: pa.Array

    @cached_property
    def _spaced(self) -> pa.Array:
        return pc.binary_join_element_wise(self.tokens, pc.if_else(self.spaces, " ", ""), "")

    def written(self, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        """Runs of tokens as text, each with the space that follows it."""
        sizes = ends - starts
        offsets = np.append(0, np.cumsum(sizes)).astype(np.int32)
        runs = pa.ListArray.from_arrays(offsets, self._spaced.take(ranges(starts, sizes)))
        return pc.binary_join(runs, "")


def on_one_line(texts: pa.Array) -> pa.Array:
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts)), " ")


def _items(lists: pa.ChunkedArray, rows: np.ndarray, places: np.ndarray) -> pa.Array:
    """An item of each row's list: null if the row has no list."""
    whole = lists.combine_chunks()
    missing = whole.is_null().to_numpy(zero_copy_only=False)[rows]
    return whole.values.take(pa.array(whole.offsets.to_numpy()[rows] + places, mask=missing))


def locate(
    texts: Sequence[Text], numbers: ArrayLike, addresses: ArrayLike, spans: Spans | None = None
) -> Iterator[Places]:
    """Read each file that holds one of the places, once. Those without a text are passed over."""
    places: Any = np.asarray(addresses).astype(np.int64, copy=False)
    given = spans and [np.asarray(x, np.int64) for x in spans]

    def read(number: int, asked: np.ndarray) -> Places:
        files, own, nths = map(np.asarray, split_address(places[asked]))
        # Format 1 has no `pos`, and Parquet then leaves it out.
        table = texts[number].table(files[0], _READ)
        if given:
            start, end = (x[asked] for x in given)
        else:
            start, end = (_items(table[x], own, nths).to_numpy() for x in ("starts", "ends"))
        pos = pa.nulls(len(own), pa.string())
        if "pos" in table.column_names:
            pos = _items(table["pos"], own, start)
        sizes = sizes_of(table["words"])
        first = firsts_of(sizes)[own]
        tokens, spaces = (table[x].combine_chunks().flatten() for x in ("words", "spaces"))
        return Places(
            asked,
            tokens,
            spaces.to_numpy(zero_copy_only=False),
            first,
            first + start,
            first + end,
            first + sizes[own],
            table["document"].to_numpy()[own],
            pos.fill_null(""),
        )

    keys = np.asarray(numbers, np.int64) << 32 | split_address(places)[0]
    order = np.argsort(keys, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    jobs = [(keys[asked[0]] >> 32, asked) for asked in groups if len(asked)]
    return in_threads(read, (job for job in jobs if 0 <= job[0] < len(texts)))


def documents_of(texts: Sequence[Text], numbers: np.ndarray, documents: np.ndarray) -> pd.DataFrame:
    """`document date meta` for documents given by number. One under 0 is not known."""
    ids, dates = (np.full(len(documents), "", object) for _ in range(2))
    meta = np.full(len(documents), {}, object)
    for number in np.unique(numbers[documents >= 0]):
        own = (numbers == number) & (documents >= 0)
        distinct, into = np.unique(documents[own], return_inverse=True)
        table = read_table(texts[number].folder / "documents.parquet").take(distinct)
        fields = [json.loads(x) for x in table["meta"].to_pylist()]
        found = [next(filter(None, (find_value(x, y) for y in _DATES)), "") for x in fields]
        for column, values in ((ids, table["id"].to_pylist()), (dates, found), (meta, fields)):
            column[own] = np.array(values, object)[into]
    return pd.DataFrame({"document": ids, "date": dates, "meta": meta})


def concordance(
    corpus: Corpus | Sequence[Text],
    texts: ArrayLike,
    addresses: ArrayLike,
    *,
    spans: Spans | None = None,
    metadata: bool = False,
) -> pd.DataFrame:
    """A line for each place, in the order given. What is unknown is empty.

    An address names one of its sentence's uses, unless `spans` gives each one's first token and
    the one after its last. `metadata` adds `meta`, with the document's fields.
    """
    parts = corpus.texts if isinstance(corpus, Corpus) else corpus
    count = len(np.asarray(addresses))
    lines = {name: np.full(count, "", object) for name in ("left", "word", "right", "pos")}
    documents = np.full(count, -1)
    for x in locate(parts, texts, addresses, spans):
        runs = {"left": (x.first, x.start), "word": (x.start, x.end), "right": (x.end, x.last)}
        for name, run in runs.items():
            lines[name][x.asked] = strings(on_one_line(x.written(*run)))
        lines["pos"][x.asked], documents[x.asked] = strings(x.pos), x.documents
    table = pd.DataFrame(lines).join(documents_of(parts, np.broadcast_to(texts, count), documents))
    return table[CONCORDANCE + ["meta"] * metadata]
