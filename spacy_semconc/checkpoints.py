"""Work in small tasks whose results are saved, so that a run can resume."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import starmap
from pathlib import Path
from shutil import rmtree
from typing import Any

import numpy as np
import pyarrow as pa

Tables = dict[str, pa.Table]
# Calls a function on each tuple of arguments, here or elsewhere, and yields the results in order.
Mapper = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]
in_process: Mapper = starmap
# Set in the processes of a local pool. They save their results themselves, which a caller at work
# would be slow to take from a pipe.
on_callers_disk = False


def fingerprint(*facts: object) -> str:
    """A name for work that depends on these facts, so that other work never takes its place."""
    return hashlib.sha256(repr(facts).encode(errors="backslashreplace")).hexdigest()[:24]


@contextmanager
def completing(path: Path) -> Iterator[Path]:
    """Where to build a file or folder that must appear at `path` whole or not at all."""
    draft = path.with_name(f"draft-{path.name}")
    rmtree(draft, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    yield draft
    draft.replace(path)


def save_tables(tables: Tables, path: Path) -> None:
    arrays: dict[str, Any] = {}
    for name, table in tables.items():
        sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4")
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        arrays[name] = np.frombuffer(sink.getvalue(), np.uint8)
    with completing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def load_tables(path: Path, *names: str) -> Tables:
    with np.load(path) as arrays:
        return {x: pa.ipc.open_stream(pa.py_buffer(arrays[x])).read_all() for x in names or arrays}


def _run(task: Callable[..., Tables], path: Path, *values: Any) -> Tables | None:
    if not on_callers_disk:
        return task(*values)
    save_tables(task(*values), path)
    return None


def fill(
    mapper: Mapper, task: Callable[..., Tables], jobs: Iterable[tuple[Path, tuple[Any, ...]]]
) -> None:
    """Run the task for each path that has no result yet."""
    waiting: deque[Path] = deque()

    def arguments() -> Iterator[tuple[Any, ...]]:
        for path, values in jobs:
            if not path.exists() and path not in waiting:
                waiting.append(path)
                yield task, path.absolute(), *values

    for tables in mapper(_run, arguments()):
        path = waiting.popleft()
        if tables is not None:
            save_tables(tables, path)
