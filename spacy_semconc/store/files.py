"""Reading a store's tables and arrays, in part where they are large."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import SemconcError
from ..lists import firsts_of


def damaged(path: Path) -> SemconcError:
    return SemconcError(f"{path} is damaged. Copy its store again, or make it again.")


def read_table(path: Path, **options: Any) -> pa.Table:
    try:
        if "filters" in options:
            return pq.read_table(path, **options)
        with pq.ParquetFile(path) as file:
            return file.read(**options)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise damaged(path) from error


def read_rows(path: Path, rows: np.ndarray, columns: Sequence[str]) -> list[np.ndarray]:
    """Some rows of a table whose row groups are equal, but for the last. Only theirs are read."""
    with pq.ParquetFile(path) as file:
        groups, places = np.divmod(rows, size := file.metadata.row_group(0).num_rows)
        needed = np.bincount(groups) > 0
        table = file.read_row_groups(np.flatnonzero(needed), list(columns), use_threads=False)
    places += firsts_of(needed * size)[groups]
    return [table[name].to_numpy()[places] for name in columns]


def map_array(path: Path) -> np.ndarray:
    """Drop the map soon: the pages that were read count as memory while it lives."""
    try:
        return np.load(path, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise damaged(path) from error


class RowFile:
    """An array of `count` rows. It is read and not mapped, since a map brings in megabytes."""

    def __init__(self, path: Path, count: int) -> None:
        mapped, self.path, self.count = map_array(path), path, count
        self._first = getattr(mapped, "offset", 0)
        if len(mapped) != count or self._first + mapped.nbytes != path.stat().st_size:
            raise damaged(path)
        # No rows, with the file's type and shape.
        self.like = np.array(mapped[:0])
        self.row_bytes = mapped.itemsize * int(np.prod(mapped.shape[1:]))

    def read(self, starts: Any, sizes: Any) -> np.ndarray:
        """So many rows from each start, end to end."""
        found, end = np.empty((int(np.sum(sizes)), *self.like.shape[1:]), self.like.dtype), 0
        with self.path.open("rb") as file:
            for start, size in zip(map(int, starts), map(int, sizes), strict=True):
                file.seek(self._first + self.row_bytes * start)
                file.readinto(found[end : (end := end + size)].reshape(-1).data)
        return found
