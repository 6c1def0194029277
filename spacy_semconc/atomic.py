"""Writing so that a failure leaves what was there before."""

import os
import shutil
import tempfile
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from .errors import SemconcError, SemconcWarning
from .written import RUN_RECORD

# A store's files never change, so two stores may share one. From this size it is worth it.
SHARED_FROM = 64 << 20


def _keeps_private(path: Path) -> bool:
    """On Windows a link shares its file's access rights, and a temporary file's are the owner's."""
    return os.name == "nt" and path.is_relative_to(tempfile.gettempdir())


def link_tree(source: Path, destination: Path, least: int = 0) -> None:
    """Copy a file or folder, with hard links for files of `least` bytes where there are any."""
    if source.is_dir():
        destination.mkdir(parents=True)
        for path in source.iterdir():
            link_tree(path, destination / path.name, least)
        return
    if source.stat().st_size >= least and not (least and _keeps_private(source)):
        with suppress(OSError):
            if least and os.name == "posix":
                source.chmod(source.stat().st_mode & 0o555)  # So `cp` cannot write through it.
            destination.hardlink_to(source)
            return
    shutil.copyfile(source, destination)


@contextmanager
def making(folder: Path) -> Iterator[None]:
    """Create a folder, and on a failure remove again what was created and is empty."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SemconcError(
            f"Cannot write in {folder}: {error.strerror}. Choose another output folder."
        ) from error
    try:
        yield
    except BaseException:
        for path in created:
            with suppress(OSError):
                path.rmdir()
        raise


def _beside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    free = next(name for name in names if not os.path.lexists(name))
    message = f"{path} is open in another program and is the old one. The new one is {free.name}."
    warnings.warn(message, SemconcWarning, stacklevel=2)
    return free


@contextmanager
def staging(
    folder: Path,
    scratch_in: Path | None = None,
    on_locked: Callable[[Path, Path], object] = lambda old, new: None,
) -> Iterator[Path]:
    """A scratch folder whose entries replace their namesakes in `folder`: all of them, or none.

    Other entries of `folder` stay. Each entry arrives whole, by a rename. One whose namesake
    is locked, as Excel locks a table, arrives under another name, and `on_locked` is told both
    before any entry arrives.
    """
    with making(folder):
        # Not mkdtemp: on Windows, what is made in its folder stays the owner's alone when moved.
        scratch = (scratch_in or folder) / f".semconc-{uuid.uuid4().hex[:8]}"
        scratch.mkdir()
        new, old = scratch / "new", scratch / "old"
        moves: list[tuple[Path, Path]] = []

        def move(source: Path, destination: Path) -> None:
            moves.append((source, destination))
            source.rename(destination)

        try:
            new.mkdir()
            old.mkdir()
            yield new
            # The record leaves last and arrives first, so a kill leaves no result without it.
            entries = sorted(new.iterdir(), key=lambda path: (path.name != RUN_RECORD, path))
            places = {path: folder / path.name for path in entries}
            for path in reversed(entries):
                place = places[path]
                try:
                    if place.exists():
                        move(place, old / place.name)
                except PermissionError:
                    if place.is_dir():
                        raise
                    places[path] = _beside(place)
                    on_locked(place, places[path])
            for path, place in places.items():
                move(path, place)
        except BaseException:
            for source, destination in reversed(moves):
                if destination.exists() and not source.exists():
                    destination.rename(source)
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        shutil.rmtree(scratch, ignore_errors=True)
