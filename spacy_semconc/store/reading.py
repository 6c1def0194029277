"""Reading a store's files, which may have been damaged on their way here."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import SemconcError


def damaged(path: Path) -> SemconcError:
    return SemconcError(f"{path} is damaged. Copy its store again, or make it again.")


def read_table(path: Path, **options: Any) -> pa.Table:
    try:
        if "filters" in options:
            return pq.read_table(path, **options)
        with pq.ParquetFile(path) as file:
            return file.read(**options)
    except (pa.ArrowException, OSError) as error:
        raise damaged(path) from error


def map_array(path: Path) -> np.ndarray:
    """Drop the map soon: the pages that were read count as memory while it lives."""
    try:
        return np.load(path, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise damaged(path) from error
