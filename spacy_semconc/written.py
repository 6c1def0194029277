"""Which files of a folder a run wrote. Only those may be replaced, or passed over in a corpus.

A name proves nothing. A store lists its files in store.json, and a run lists its results in
run.json, each with a hash: a table that was edited since is the user's.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

RUN_RECORD = "run.json"
STORE_MANIFEST = "store.json"

# What each command writes in its output folder, beside run.json.
RESULTS = {
    command: [*names.split(), "report.html"]
    for command, names in {
        "compare": "scores.tsv senses.tsv one_sided.tsv unscored_targets.tsv repeats.tsv "
        "source.semconc target.semconc",
        "timeline": "timeline.tsv senses.tsv repeats.tsv periods.semconc",
        "evaluate": "scores.tsv metrics.json",
        "grammaticalize": "grammaticalization.tsv prepositions.tsv disagreements.tsv periods.tsv "
        "examples.tsv complements.tsv metrics.json vectors",
        "difficulty": "difficulty.tsv senses.tsv learners.tsv uses.tsv metrics.json model",
    }.items()
}
# A run.json without hashes leaves a result to be known by how it starts, or by its whole name.
_STARTS = {
    ".tsv": rb"(\xef\xbb\xbf)?(word\t|learner\t|corpus\tkind\t)",
    ".html": rb"(?s)<!doctype html>.*content=\"default-src 'none'; script-src 'unsafe-inline'",
    ".json": rb'\{\n  "',
}
_PARTS = (
    r"vectors/seed-\d+\.bin"
    r"|model/((model|levels)\.json|(learners|senses|words)\.parquet)"
    r"|model/((sense_)?centres|projection|weights)\.npy"
)
# What file managers leave in any folder that they show.
_LITTER = r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini"


def _object(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        if path.is_file() and isinstance(value := json.loads(path.read_bytes()), dict):
            return value
    return {}


def last_run(folder: Path) -> dict[str, Any]:
    """The record of the run that wrote a folder; empty if there is none."""
    record = _object(folder / RUN_RECORD)
    versions = record.get("versions")
    ours = isinstance(versions, dict) and "spacy-semconc" in versions
    return record if ours and isinstance(record.get("command"), str) else {}


def store_files(folder: Path) -> set[str]:
    """The files of the store in a folder, by their paths from there; empty if it is no store."""
    manifest = _object(folder / STORE_MANIFEST)
    if manifest.get("format") != "spacy-semconc store":
        return set()
    sizes = manifest.get("sizes")
    return {STORE_MANIFEST, *(sizes if isinstance(sizes, dict) else ())}


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def files_in(entry: Path) -> Iterator[Path]:
    """A file, or all files under a folder. A link counts as a file, whatever it leads to."""
    if entry.is_dir() and not entry.is_symlink():
        for path in sorted(entry.iterdir()):
            if path.is_dir() or not re.fullmatch(_LITTER, path.name):
                yield from files_in(path)
    elif os.path.lexists(entry):
        yield entry


def strangers(entry: Path, root: Path, ours: Callable[[str], object]) -> Iterator[Path]:
    """The files at or under `entry` that `ours` does not know by their paths from `root`."""
    for path in files_in(entry):
        if path.is_symlink() or not (path.is_file() and ours(path.relative_to(root).as_posix())):
            yield path


def not_written(entry: Path, record: dict[str, Any]) -> Iterator[Path]:
    """What would be lost with an entry of an output folder, whose `last_run` is `record`."""
    folder, hashes = entry.parent, record.get("files")
    if stored := store_files(entry):
        return strangers(entry, entry, stored.__contains__)

    def ours(name: str) -> object:
        if name == RUN_RECORD:
            return record
        if isinstance(hashes, dict):
            return name in hashes and hashes[name] == file_hash(folder / name)
        if entry.name not in RESULTS.get(record.get("command", ""), ()):
            return False
        if name != entry.name or entry.suffix not in _STARTS:
            return re.fullmatch(_PARTS, name)
        with entry.open("rb") as file:
            return re.match(_STARTS[entry.suffix], file.read(1000))

    if entry.is_dir() and entry.suffix in _STARTS:  # A folder named scores.tsv, even if empty.
        return iter([entry])
    return strangers(entry, folder, ours)


def hashes_of(entry: Path) -> dict[str, str]:
    """What run.json says of a result. A store speaks for itself."""
    files = () if store_files(entry) else files_in(entry)
    return {path.relative_to(entry.parent).as_posix(): file_hash(path) for path in files}


def written_by_run(folder: Path) -> set[str]:
    """The names of a folder's entries that hold nothing but what a run wrote there.

    They are its results and run.json or, in a store, the store's own files.
    """
    stored, record = store_files(folder), last_run(folder)
    names = {name.partition("/")[0] for name in stored} - {"", ".."}
    found = {x for x in names if not any(strangers(folder / x, folder, stored.__contains__))}
    for entry in folder.iterdir() if record else ():
        if any(files_in(entry)) and not any(not_written(entry, record)):
            found.add(entry.name)
    return found
