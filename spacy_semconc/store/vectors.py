"""A corpus's vectors on disk: each word's kept uses, and sums for each word and block."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from ..lists import firsts_of, ranges
from ..methods.blockwise import Cells
from ..methods.vmf import unit_vectors
from .blocks import coarsen
from .files import RowFile, read_rows, read_table

# A word keeps the vectors of this many uses in each corpus: those with the lowest draws.
KEPT_USES = 256
PLACES = "places.parquet"
_ROW_GROUP = 32_768
# How each column packs best. Blocks recur, and so take a dictionary.
_PACKED = {"draw": "DELTA_BINARY_PACKED", "address": "BYTE_STREAM_SPLIT"}


@dataclass(frozen=True)
class Kept:
    """A word's kept uses in one corpus. They are in random order: any first few are a fair sample.

    `vectors` has a unit vector for each. `blocks` names its document, or its `--unit`, or in a
    corpus of few documents its run of sentences. It stands in `corpus.texts[texts[i]]` at
    `addresses[i]`. Without text, `texts` is -1.
    """

    vectors: np.ndarray
    blocks: np.ndarray
    texts: np.ndarray
    addresses: np.ndarray

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: slice | np.ndarray) -> "Kept":
        return Kept(*(column[rows] for column in vars(self).values()))


def from_int8(rows: np.ndarray) -> np.ndarray:
    return unit_vectors(rows.astype(np.float32))


def gather_cells(
    words: np.ndarray, blocks: np.ndarray, n: np.ndarray | None = None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Distinct cells in order, and for each given row the cell that it falls in."""
    # By hashing, which needs less memory than a sort, since there are few of them.
    codes, distinct = pd.factorize(blocks, sort=True)
    codes += words.astype(np.int64) * len(distinct)
    into, keys = pd.factorize(codes, sort=True)
    words, codes = np.divmod(keys, max(len(distinct), 1))
    totals = np.bincount(into, n).astype(np.int64)
    return pd.DataFrame({"word": words, "block": distinct[codes], "n": totals}), into


def adding(into: np.ndarray, rows: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """A matrix that adds row `rows[i]` of what it multiplies to row `into[i]` of the product."""
    return csr_array((np.ones(len(into), np.float32), (into, rows)), shape=shape)


def add_rows(into: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    flat = rows.reshape(len(rows), int(np.prod(rows.shape[1:])))
    matrix = adding(into, np.arange(len(rows)), (count, len(rows)))
    return (matrix @ flat).reshape(count, *rows.shape[1:]).astype(rows.dtype, copy=False)


class Vectors:
    """A folder that never changes once written. docs/store.md describes its files.

    Unless `sums_hold_all`, the sums are only of the uses that were not kept.
    """

    def __init__(self, folder: Path, sums_hold_all: bool = True) -> None:
        self.folder, self.sums_hold_all = folder, sums_hold_all

    @cached_property
    def words(self) -> pd.DataFrame:
        table = read_table(self.folder / "words.parquet").to_pandas().set_index("word")
        return table if "kept" in table else table.assign(kept=0)

    @cached_property
    def cells(self) -> pd.DataFrame:
        return read_table(self.folder / "cells.parquet").to_pandas()

    @cached_property
    def sums(self) -> RowFile:
        return RowFile(self.folder / "sums.npy", len(self.cells))

    @cached_property
    def uses(self) -> RowFile:
        return RowFile(self.folder / "uses.npy", int(self.words["kept"].sum()))

    @cached_property
    def cell_bounds(self) -> np.ndarray:
        """Word i has the cells from `cell_bounds[i]` up to `cell_bounds[i + 1]`."""
        return np.searchsorted(self.cells["word"], np.arange(len(self.words) + 1))

    @cached_property
    def use_bounds(self) -> np.ndarray:
        return np.append(0, np.cumsum(self.words["kept"].to_numpy()))

    def spans(self, words: Sequence[str], bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each word, its first row and its number of rows."""
        rows = self.words.index.get_indexer(words)
        return bounds[rows] * (rows >= 0), (bounds[rows + 1] - bounds[rows]) * (rows >= 0)

    def of_uses(self, rows: np.ndarray, *columns: str) -> list[np.ndarray]:
        """Of `draw` and `block`."""
        if not len(rows):
            return [np.zeros(0, np.uint32 if x == "draw" else np.uint64) for x in columns]
        return read_rows(self.folder / "uses.parquet", rows, columns)

    def places(self, rows: np.ndarray) -> list[np.ndarray]:
        """The uses' texts and addresses."""
        if len(rows) and (self.folder / PLACES).exists():
            return read_rows(self.folder / PLACES, rows, ("text", "address"))
        return [np.full(len(rows), -1, np.int32), np.zeros(len(rows), np.int64)]

    def kept(self, words: Sequence[str]) -> list[Kept]:
        starts, sizes = self.spans(words, self.use_bounds)
        rows, none = ranges(starts, sizes), self.sums.like[:, 0]
        vectors = from_int8(self.uses.read(starts, sizes) if len(rows) else none)
        found = Kept(vectors, *self.of_uses(rows, "block"), *self.places(rows))
        return [found[a : a + n] for a, n in zip(firsts_of(sizes), sizes, strict=True)]

    def blocks(self, units: int) -> np.ndarray:
        """All that there are, in a corpus of so many units."""
        [kept] = self.of_uses(np.arange(self.use_bounds[-1]), "block")
        return np.unique(coarsen(np.append(pd.unique(kept), self.cells["block"].unique()), units))

    def block_sums(self, words: Sequence[str], units: int) -> Cells:
        """Of all uses, kept or not, in the blocks of a corpus of so many units."""
        starts, sizes = self.spans(words, self.cell_bounds)
        rows, numbers = ranges(starts, sizes), np.arange(len(words))
        blocks, n = (self.cells[name].to_numpy()[rows] for name in ("block", "n"))
        parts = [(np.repeat(numbers, sizes), blocks, n, self.sums.read(starts, sizes))]
        if not self.sums_hold_all:
            starts, sizes = self.spans(words, self.use_bounds)
            [blocks] = self.of_uses(ranges(starts, sizes), "block")
            vectors = from_int8(self.uses.read(starts, sizes))[:, None]
            parts.append((np.repeat(numbers, sizes), blocks, np.ones(len(blocks), int), vectors))
        owners, blocks, n, vectors = map(np.concatenate, zip(*parts, strict=True))
        cells, into = gather_cells(owners, coarsen(blocks, units), n)
        sizes = np.bincount(cells["word"], minlength=len(words))
        shape = len(words), sizes.max(initial=0)
        into = ranges(numbers * shape[1], sizes)[into]
        counts = np.bincount(into, n, shape[0] * shape[1]).astype(np.int64)
        sums = add_rows(into, vectors, len(counts))
        return counts.reshape(shape), sums.reshape(*shape, *sums.shape[1:])


def _write_table(path: Path, columns: dict[str, np.ndarray | pa.Array]) -> None:
    """Without the metadata that `to_parquet` would build in Python for each small file."""
    packed = {name: how for name, how in _PACKED.items() if name in columns}
    others = [name for name in columns if name not in (*packed, "word")]
    pq.write_table(
        pa.table(columns),
        path,
        _ROW_GROUP,
        compression="zstd",
        use_dictionary=others,
        column_encoding=packed or None,
        write_statistics=False,
    )


def write_words(folder: Path, words: pd.DataFrame) -> None:
    columns = {name: words[name].to_numpy() for name in words}
    names = pa.array(words.index, pa.large_string())
    _write_table(folder / "words.parquet", {"word": names} | columns)


@contextmanager
def writing_vectors(
    folder: Path,
    words: pd.DataFrame,
    cells: pd.DataFrame,
    uses: dict[str, np.ndarray],
    like: np.ndarray,
) -> Iterator[Callable[[np.ndarray, np.ndarray], None]]:
    """Write the tables, and give a function that takes the next rows of sums and of kept uses.

    `uses` has `draw block text address`. `like` has the type and the shape of the sums.
    """
    folder.mkdir(parents=True, exist_ok=True)
    write_words(folder, words)
    _write_table(folder / "cells.parquet", {name: cells[name].to_numpy() for name in cells})
    _write_table(folder / "uses.parquet", {name: uses[name] for name in ("draw", "block")})
    if (uses["text"] >= 0).any():
        _write_table(folder / PLACES, {name: uses[name] for name in ("text", "address")})
    kinds = like.dtype.newbyteorder("<"), np.dtype(np.int8)
    shapes = (len(cells), *like.shape[1:]), (len(uses["draw"]), like.shape[-1])
    with (folder / "sums.npy").open("wb") as first, (folder / "uses.npy").open("wb") as second:
        for file, kind, shape in zip((first, second), kinds, shapes, strict=True):
            header = {"descr": kind.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)

        def write(sums: np.ndarray, kept: np.ndarray) -> None:
            for file, kind, rows in zip((first, second), kinds, (sums, kept), strict=True):
                file.write(np.ascontiguousarray(rows, kind).reshape(-1).data)

        yield write
