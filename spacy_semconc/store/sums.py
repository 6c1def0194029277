"""Sums of unit vectors for each word and block, on disk, and the one way of merging them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..cores import in_threads
from ..encoder.rows import Rows, combine, fetch
from .blocks import FEW_UNITS, coarsen
from .reading import map_array, read_table

# Cells that a thread merges at a time: 25 MB for two views of bert-base.
_SLICE = 4096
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
        mapped = self.vectors()
        return np.array(mapped[:0]), mapped[:1].nbytes, getattr(mapped, "offset", 0)

    def read(self, spans: np.ndarray) -> np.ndarray:
        """Each span's vectors, padded with zeros. A map would bring in megabytes for each."""
        like, row, first = self._layout
        found = np.empty((len(spans), spans[:, 1].max(initial=0), *like.shape[1:]), like.dtype)
        with (self.folder / "sums.npy").open("rb") as file:
            for (start, size), own in zip(spans.tolist(), found, strict=True):
                file.seek(first + row * start)
                file.readinto(own[:size].reshape(-1).data)
                own[size:] = 0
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


def write_words(folder: Path, words: pd.DataFrame) -> None:
    words.rename_axis("word").reset_index().to_parquet(folder / "words.parquet")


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
    cells.to_parquet(folder / "cells.parquet", index=False)
    kind = like.dtype.newbyteorder("<")
    header = {"descr": kind.str, "fortran_order": False, "shape": (len(cells), *like.shape[1:])}
    with (folder / "sums.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for rows in slices:
            file.write(np.ascontiguousarray(rows, kind).reshape(-1).data)
    return Sums(folder)


def gather_cells(cells: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Distinct cells in order, and for each given row the cell that it falls in."""
    groups = cells.groupby(["word", "block"], sort=True)
    return groups["n"].sum().reset_index(), groups.ngroup().to_numpy()


def add_rows(
    into: np.ndarray, rows: Rows, count: int, chosen: np.ndarray | None = None
) -> np.ndarray:
    """`count` sums, where row i, or row `chosen[i]`, is added to sum `into[i]`."""
    places = (into, np.arange(len(into)) if chosen is None else chosen)
    matrix = csr_array((np.ones(len(into), np.float32), places), shape=(count, len(rows)))
    return fetch(combine(matrix, rows))


def merge_sums(parts: Sequence[Sums], folder: Path, units: int | None) -> Sums:
    """Add up `parts` in bounded memory. Blocks become those of a corpus of `units` units."""
    words = pd.concat([part.words for part in parts]).groupby(level=0, sort=True).sum()
    renamed = [
        part.cells.assign(
            word=words.index.get_indexer(part.words.index)[part.cells["word"]],
            block=lambda x: x["block"] if units is None else coarsen(x["block"].to_numpy(), units),
        )
        for part in parts
    ]
    cells, into = gather_cells(pd.concat(renamed, ignore_index=True))
    places = np.split(into, np.cumsum([len(part) for part in renamed])[:-1])
    like = np.array(parts[0].vectors()[:0])

    owners, *owned = (table["word"].to_numpy() for table in (cells, *renamed))

    def added(*bounds: int) -> np.ndarray:
        start, stop = np.searchsorted(owners, bounds)
        total = np.zeros((stop - start, *like.shape[1:]), like.dtype)
        for part, own, place in zip(parts, owned, places, strict=True):
            span = slice(*np.searchsorted(own, bounds))
            rows, inverse = np.unique(place[span], return_inverse=True)
            vectors = part.vectors()[span]
            if len(rows) == len(inverse):
                total[place[span] - start] += vectors
            else:
                total[rows - start] += add_rows(inverse, vectors, len(rows))
        return total

    slices = in_threads(added, pairwise([*np.unique(owners[::_SLICE]), len(words)]))
    return write_sums(folder, words, cells, like, slices)
