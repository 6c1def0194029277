"""Writing so that a failure leaves what was there before."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import SemconcError


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder whose entries replace their namesakes in `folder`: all of them, or none.

    Other entries of `folder` stay. Each entry arrives whole, by a rename.
    """
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".semconc-", dir=folder))
    except OSError as error:
        raise SemconcError(
            f"Cannot write in {folder}: {error.strerror}. Choose another output folder."
        ) from error
    new, old = scratch / "new", scratch / "old"
    moves: list[tuple[Path, Path]] = []
    try:
        new.mkdir()
        old.mkdir()
        yield new
        names = sorted(path.name for path in new.iterdir())
        planned = [(folder / name, old / name) for name in names if (folder / name).exists()]
        for source, destination in planned + [(new / name, folder / name) for name in names]:
            moves.append((source, destination))
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(moves):
            if destination.exists() and not source.exists():
                destination.rename(source)
        shutil.rmtree(scratch, ignore_errors=True)
        for path in created:
            with suppress(OSError):
                path.rmdir()
        raise
    shutil.rmtree(scratch, ignore_errors=True)
