"""Many short lists as one flat array, so that no Python code runs for each token."""

from collections.abc import Callable, Sequence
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
    return _coded(pc.list_flatten(lists))


def _coded(items: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    whole = items.combine_chunks() if isinstance(items, pa.ChunkedArray) else items
    encoded = whole.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)


def strings(array: pa.Array) -> list[str]:
    """As `to_pylist`, which makes an Arrow scalar of every item on the way."""
    return array.to_numpy(zero_copy_only=False).tolist()


def holds_for(test: Callable[[str], bool], items: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """The test's result for each string. It runs once for equal ones."""
    distinct, codes = _coded(items)
    return np.fromiter(map(test, strings(distinct)), bool, len(distinct))[codes]
