"""Finding damage in a store as it is opened, while its files still have the user's names."""

import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..cores import on_all_cores
from .files import damaged, map_array, read_table
from .vectors import Vectors

_BYTES = 4 << 20


def checksum(path: Path) -> str:
    """CRC-32, as gzip and zip have it."""
    value = 0
    with path.open("rb") as file:
        while block := file.read(_BYTES):
            value = zlib.crc32(block, value)
    return f"{value:08x}"


def _are_sums(vectors: Vectors) -> bool:
    """A sum of n unit vectors is longer than 0, and no longer than n."""
    file, n = vectors.sums, vectors.cells["n"].to_numpy()[:, None]
    step = _BYTES // max(file.row_bytes, 1) + 1
    for start in range(0, len(n), step) if file.row_bytes else ():
        own = n[start : start + step]
        rows = file.read([start], [len(own)])
        with np.errstate(all="ignore"):
            squares = np.einsum("cvw,cvw->cv", rows, rows, dtype=np.float32)
            if not ((squares > 0) & ((squares < 1.01 * own**2) | (rows.dtype == np.int8))).all():
                return False
    return True


@lru_cache(maxsize=1 << 16)
def _check(path: Path, expected: str | None, *version: int) -> None:
    """Once for each `version` of a file. Formats 1 and 2 have no checksums, so it is read."""
    if expected:
        if checksum(path) != expected:
            raise damaged(path)
    elif path.suffix == ".parquet":
        read_table(path)
    elif path.name != "sums.npy":
        map_array(path)
    elif not _are_sums(Vectors(path.parent)):
        raise damaged(path)


def check_files(folder: Path, checksums: Mapping[str, str | None]) -> None:
    def check(name: str, expected: str | None) -> None:
        state = (path := folder / name).stat()
        _check(path, expected, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)

    on_all_cores(check, checksums.items())
