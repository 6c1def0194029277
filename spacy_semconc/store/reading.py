"""Reading a store's files, which may have been damaged on their way here."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import SemconcError
from .atomic import link_tree

# For the stores that were opened, and for working copies of their files: where the user has them.
_ORIGINS: dict[Path, Path] = {}


def _origin(path: Path) -> Path | None:
    known = next((x for x in (path, *path.parents) if x in _ORIGINS), None)
    return _ORIGINS[known] / path.relative_to(known) if known else None


def note_store(folder: Path) -> None:
    _ORIGINS[folder] = folder


def copy_files(source: Path, destination: Path, least: int) -> None:
    """As `link_tree`. Damage that is found in the copy is then reported in the user's store."""
    link_tree(source, destination, least)
    if origin := _origin(source):
        _ORIGINS[destination] = origin
    else:
        _ORIGINS.pop(destination, None)


def damaged(path: Path) -> SemconcError:
    return SemconcError(
        f"{_origin(path) or path} is damaged. Copy its store again, or make it again."
    )


def read_table(path: Path, **options: Any) -> pa.Table:
    try:
        if "filters" in options:
            return pq.read_table(path, **options)
        with pq.ParquetFile(path) as file:
            return file.read(**options)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise damaged(path) from error


def map_array(path: Path) -> np.ndarray:
    """Drop the map soon: the pages that were read count as memory while it lives."""
    try:
        return np.load(path, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise damaged(path) from error
