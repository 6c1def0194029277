"""Sums of unit vectors for each word and block, on disk, and the one way of merging them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..encoder.rows import Rows, combine, fetch
from .blocks import FEW_UNITS, coarsen
from .reading import map_array, read_table

# Cells in memory at a time while merging: 50 MB for two views of bert-base.
_SLICE = 8192
# Single uses' unit vectors lie in a folder of this name, as whole numbers on this scale.
SAMPLES = "samples"
SAMPLE_SCALE = 127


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

    def spans(self, words: Sequence[str]) -> list[slice]:
        """The cells of each word."""
        rows = self.words.index.get_indexer(words)
        starts, stops = ((self.pointers[x] * (rows >= 0)).tolist() for x in (rows, rows + 1))
        return list(map(slice, starts, stops))

    @cached_property
    def _layout(self) -> tuple[np.ndarray, int, int]:
        """An empty array like the file's, the bytes of a row, and where the first starts."""
        mapped = self.vectors()
        return np.array(mapped[:0]), mapped[:1].nbytes, getattr(mapped, "offset", 0)

    def read(self, spans: Sequence[slice]) -> list[np.ndarray]:
        """The vectors of these cells. Scattered rows of a map would bring in megabytes each."""
        like, row, first = self._layout
        bounds = [0, *accumulate(span.stop - span.start for span in spans)]
        whole = np.empty((bounds[-1], *like.shape[1:]), like.dtype)
        rows = [whole[start:stop] for start, stop in pairwise(bounds)]
        with (self.folder / "sums.npy").open("rb") as file:
            for span, own in zip(spans, rows, strict=True):
                file.seek(first + row * span.start)
                file.readinto(own.reshape(-1).data)
        return rows

    def of_words(
        self, words: Sequence[str], whole_units: bool = False
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each word, its blocks' counts and sums. `whole_units` joins a document's runs."""
        counts, spans = self.cells["n"].to_numpy(), self.spans(words)
        found = [(counts[span], sums) for span, sums in zip(spans, self.read(spans), strict=True)]
        if not whole_units:
            return found
        blocks, joined = self.cells["block"].to_numpy(), []
        for span, arrays in zip(spans, found, strict=True):
            firsts = np.unique(coarsen(blocks[span], FEW_UNITS), return_index=True)[1]
            n, sums = (np.add.reduceat(array, firsts) for array in arrays)
            joined.append((n, sums))
        return joined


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

    def slices() -> Iterator[np.ndarray]:
        owners = cells["word"].to_numpy()
        cuts = [*np.unique(owners[::_SLICE]), len(words)]
        for bounds in pairwise(cuts):
            start, stop = np.searchsorted(owners, bounds)
            total = np.zeros((stop - start, *like.shape[1:]), like.dtype)
            for part, table, place in zip(parts, renamed, places, strict=True):
                span = slice(*np.searchsorted(table["word"].to_numpy(), bounds))
                rows, inverse = np.unique(place[span], return_inverse=True)
                vectors = part.vectors()[span]
                if len(rows) == len(inverse):
                    total[place[span] - start] += vectors
                else:
                    total[rows - start] += add_rows(inverse, vectors, len(rows))
            yield total

    return write_sums(folder, words, cells, like, slices())
