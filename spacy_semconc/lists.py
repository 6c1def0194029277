"""Many short lists as one flat array, so that no Python code runs for each token."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Lists: TypeAlias = pa.Array | pa.ChunkedArray


def word_lists(sentences: Sequence[Sequence[str]]) -> pa.Array:
    return pa.array(sentences, pa.list_(pa.string()))


def sizes_of(lists: Lists) -> np.ndarray:
    return pc.list_value_length(lists).to_numpy().astype(np.int64)


def widths_of(items: pa.Array) -> np.ndarray:
    """In characters."""
    return pc.utf8_length(items).to_numpy().astype(np.int64)


def firsts_of(sizes: np.ndarray) -> np.ndarray:
    """Where each list starts."""
    return np.cumsum(sizes) - sizes


def relisted(items: Lists | np.ndarray, sizes: np.ndarray) -> pa.Array:
    """A flat array as lists of these sizes."""
    whole = items.combine_chunks() if isinstance(items, pa.ChunkedArray) else items
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(sizes)).astype(np.int32), whole)


def ranges(starts: np.ndarray | int, sizes: np.ndarray) -> np.ndarray:
    """`range(start, start + size)` for each pair, end to end."""
    return np.arange(sizes.sum()) + np.repeat(starts - firsts_of(sizes), sizes)


def coded(lists: Lists) -> tuple[pa.Array, np.ndarray]:
    """The distinct strings, and for each item its place among them."""
    return coded_items(pc.list_flatten(lists))


def coded_items(items: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    whole = items.combine_chunks() if isinstance(items, pa.ChunkedArray) else items
    encoded = whole.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)


def strings(array: pa.Array) -> list[str]:
    """As `to_pylist`, which makes an Arrow scalar of every item on the way."""
    return array.to_numpy(zero_copy_only=False).tolist()


def mapped(rule: Callable[[str], object], items: pa.Array, for_letters: pa.Array) -> pa.Array:
    """The rule's result for each string. Those of ASCII letters alone get theirs `for_letters`."""
    others = pc.invert(pc.ascii_is_alpha(items))
    found = pa.array(list(map(rule, strings(items.filter(others)))), for_letters.type)
    return pc.replace_with_mask(for_letters, others, found)


def to_lists(column: pa.ChunkedArray) -> list:
    """As `to_pylist`, for a column of lists."""
    if column.null_count:
        return [None] * len(column) if column.null_count == len(column) else column.to_pylist()
    items = pc.list_flatten(column).to_numpy().tolist()
    ends = np.cumsum(sizes_of(column)).tolist()
    return [items[a:b] for a, b in pairwise([0, *ends])]


def with_columns(table: pa.Table, **columns: Lists) -> pa.Table:
    return pa.table({name: table[name] for name in table.column_names} | columns)


def holds_for(test: Callable[[str], bool], items: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """The test's result for each string. It runs once for equal ones."""
    distinct, codes = coded_items(items)
    return np.fromiter(map(test, strings(distinct)), bool, len(distinct))[codes]
