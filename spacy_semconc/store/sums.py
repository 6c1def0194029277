"""Sums of unit vectors for each word and block, on disk, and the one way of merging them."""

from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError
from functools import cached_property
from itertools import pairwise
from math import prod
from pathlib import Path
from threading import Event

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from ..cores import in_threads
from ..encoder.rows import Rows, combine, fetch
from ..lists import firsts_of
from .blocks import FEW_UNITS, coarsen
from .reading import damaged, map_array, read_table

# Bytes that a thread merges at a time. The allocator holds on to many times as much.
_SLICE = 6 << 20
# Single uses' unit vectors lie in a folder of this name, as whole numbers on this scale.
SAMPLES = "samples"
SAMPLE_SCALE = 127

# Some words' uses in each block (words x blocks), and their sums (the same x views x width).
# A block without uses is padding.
Cells = tuple[np.ndarray, np.ndarray]


class Sums:
    """A folder that never changes once written.

    `words` has a row of counts for each word, in code point order. `cells` has a row (word,
    block, n) for each word and block that met, sorted; row i of sums.npy is its vector sum.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def words(self) -> pd.DataFrame:
        return read_table(self.folder / "words.parquet").to_pandas().set_index("word")

    @cached_property
    def cells(self) -> pd.DataFrame:
        return read_table(self.folder / "cells.parquet").to_pandas()

    @cached_property
    def pointers(self) -> np.ndarray:
        """Word i has cells `pointers[i]:pointers[i + 1]`."""
        return np.searchsorted(self.cells["word"], np.arange(len(self.words) + 1))

    def vectors(self) -> np.ndarray:
        """All sums (cells x views x width), as a map of the file."""
        return map_array(self.folder / "sums.npy")

    def spans(self, words: Sequence[str]) -> np.ndarray:
        """For each word, its first cell and its number of cells."""
        rows = self.words.index.get_indexer(words)
        starts, stops = (self.pointers[x] * (rows >= 0) for x in (rows, rows + 1))
        return np.column_stack([starts, stops - starts])

    @cached_property
    def _layout(self) -> tuple[np.ndarray, int, int]:
        """An empty array like the file's, the bytes of a row, and where the first starts."""
        mapped, path = self.vectors(), self.folder / "sums.npy"
        first = getattr(mapped, "offset", 0)
        if len(mapped) != len(self.cells) or first + mapped.nbytes != path.stat().st_size:
            raise damaged(path)
        return np.array(mapped[:0]), mapped[:1].nbytes, first

    @property
    def like(self) -> np.ndarray:
        """No vectors, with the type and shape of the file's."""
        return self._layout[0]

    def fill(self, arrays: Iterable[tuple[int, np.ndarray]]) -> None:
        """Read into each array from its cell on. A map would bring in megabytes for each."""
        _, row, first = self._layout
        with (self.folder / "sums.npy").open("rb") as file:
            for start, array in arrays:
                file.seek(first + row * start)
                file.readinto(array.reshape(-1).data)

    def read(self, spans: np.ndarray) -> np.ndarray:
        """Each span's vectors, padded with zeros."""
        like, (starts, sizes) = self.like, spans.T.tolist()
        found = np.empty((len(spans), max(sizes, default=0), *like.shape[1:]), like.dtype)
        self.fill((at, own[:size]) for at, size, own in zip(starts, sizes, found, strict=True))
        found[np.arange(found.shape[1]) >= spans[:, 1:]] = 0
        return found

    def column(self, name: str, spans: np.ndarray) -> np.ndarray:
        """A column of `cells`, laid out as `read` lays out the vectors."""
        steps, values = np.arange(spans[:, 1].max(initial=0)), self.cells[name].to_numpy()
        return values.take(spans[:, :1] + steps, mode="clip") * (steps < spans[:, 1:])

    def blocks(self, spans: np.ndarray, whole_units: bool = False) -> Cells:
        """`whole_units` joins a document's runs of sentences."""
        n, sums = self.column("n", spans), self.read(spans)
        if not whole_units:
            return n, sums
        units = coarsen(self.column("block", spans), FEW_UNITS)
        member = (np.unique(units[n > 0])[:, None] == units[:, None]).astype(sums.dtype)
        return (member.astype(int) * n[:, None]).sum(2), np.einsum("wub,wb...->wu...", member, sums)


def _write_table(path: Path, table: pd.DataFrame, **first: pa.Array) -> None:
    """Without the metadata that `to_parquet` would build in Python for each small file."""
    pq.write_table(pa.table(first | {name: table[name].to_numpy() for name in table}), path)


def write_words(folder: Path, words: pd.DataFrame) -> None:
    _write_table(folder / "words.parquet", words, word=pa.array(words.index, pa.large_string()))


def write_sums(
    folder: Path,
    words: pd.DataFrame,
    cells: pd.DataFrame,
    like: np.ndarray,
    slices: Iterable[np.ndarray],
) -> Sums:
    """`like` gives the type of the vectors, and the shape of each."""
    folder.mkdir(parents=True, exist_ok=True)
    write_words(folder, words)
    _write_table(folder / "cells.parquet", cells)
    kind = like.dtype.newbyteorder("<")
    header = {"descr": kind.str, "fortran_order": False, "shape": (len(cells), *like.shape[1:])}
    with (folder / "sums.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for rows in slices:
            file.write(np.ascontiguousarray(rows, kind).reshape(-1).data)
    return Sums(folder)


def gather_cells(
    words: np.ndarray, blocks: np.ndarray, n: np.ndarray | None = None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Distinct cells in order, and for each given row the cell that it falls in."""
    distinct, codes = np.unique(blocks, return_inverse=True)
    keys, into = np.unique(words * len(distinct) + codes, return_inverse=True)
    words, codes = np.divmod(keys, max(len(distinct), 1))
    totals = np.bincount(into, n).astype(np.int64)
    return pd.DataFrame({"word": words, "block": distinct[codes], "n": totals}), into


def add_rows(
    into: np.ndarray, rows: Rows, count: int, chosen: np.ndarray | None = None
) -> np.ndarray:
    """`count` sums, where row i, or row `chosen[i]`, is added to sum `into[i]`."""
    places = (into, np.arange(len(into)) if chosen is None else chosen)
    ones = np.ones(len(into), rows.dtype if isinstance(rows, np.ndarray) else np.float32)
    matrix = csr_array((ones, places), shape=(count, len(rows)))
    return fetch(combine(matrix, rows))


def merge_sums(
    parts: Sequence[Sums], folder: Path, units: int | None, stopped: Event | None = None
) -> Sums:
    """Add up `parts` in bounded memory. Blocks become those of a corpus of `units` units."""
    groups = pd.concat([part.words for part in parts]).groupby(level=0, sort=True)
    words, cuts = groups.sum(), np.cumsum([len(part.words) for part in parts])[:-1]
    places = np.split(groups.ngroup().to_numpy(), cuts)
    owners = [own[x.cells["word"].to_numpy()] for x, own in zip(parts, places, strict=True)]
    blocks, n = (np.concatenate([x.cells[name] for x in parts]) for name in ("block", "n"))
    blocks, everyone = blocks if units is None else coarsen(blocks, units), np.concatenate(owners)
    cells, into = gather_cells(everyone, blocks, n)
    places = np.split(into, np.cumsum([len(own) for own in owners])[:-1])

    like = parts[0].like
    for part in parts:
        if (part.like.shape, part.like.dtype) != (like.shape, like.dtype):
            raise damaged(part.folder / "sums.npy")
    # A slice is whole words, so its rows lie together in each part.
    step = max(_SLICE // max(like.itemsize * prod(like.shape[1:]), 1), 1)
    bounds = [*np.unique(np.sort(everyone)[::step]), len(words)]
    edges = np.array([np.searchsorted(own, bounds) for own in owners]).T

    def added(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        if stopped and stopped.is_set():
            raise CancelledError
        sizes = stops - starts
        rows, targets = np.empty((sizes.sum(), *like.shape[1:]), like.dtype), []
        for part, place, start, own in zip(
            parts, places, starts, np.split(rows, firsts_of(sizes)[1:]), strict=True
        ):
            if len(own):
                part.fill([(start, own)])
                targets.append(place[start : start + len(own)])
        into = np.concatenate(targets)
        return add_rows(into - into.min(), rows, np.ptp(into) + 1)

    return write_sums(folder, words, cells, like, in_threads(added, pairwise(edges)))
