"""The hidden folder in which a command saves its progress."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..atomic import making
from ..errors import SemconcError, logger

WORK = ".semconc-work"
_STEPS = "steps"
# Bad input that shows within this time leaves nothing behind.
_WORTH_KEEPING = 60
# It holds corpus text. But on Windows, the results would take that privacy with them.
_MODE = 0o777 if os.name == "nt" else 0o700


def _is_work(folder: Path) -> bool:
    ours = re.compile(rf"lock|{_STEPS}|tmp\w{{8}}|\..*").fullmatch
    return folder.is_dir() and all(ours(path.name) for path in folder.iterdir())


@contextmanager
def working(folder: Path, output: Path) -> Iterator[Path]:
    """One process at a time. The folder goes when the command succeeds, and else it stays.

    Each thing in it is named by a hash of all that it depends on, so a run with other input
    or settings finds nothing of an earlier one's that it should not use.
    """
    with making(folder.parent):
        fresh, start = not folder.exists(), time.monotonic()
        if os.path.lexists(folder) and not _is_work(folder):
            raise SemconcError(
                f"{folder} is in the way, and no run made it. Move it, or change -o."
            )
        folder.mkdir(mode=_MODE, exist_ok=True)
        lock = FileLock(folder / "lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise SemconcError(
                f"Another run is writing {output}. Wait for it, or give -o another folder."
            ) from None
        if not fresh:
            logger.info("Resuming from what an earlier run left in %s, where it fits.", folder)
        finished = False
        try:
            (folder / _STEPS).mkdir(exist_ok=True)
            yield folder / _STEPS
            finished = True
        except SemconcError:
            finished = fresh and time.monotonic() - start < _WORTH_KEEPING
            raise
        finally:
            if finished:
                _discard(folder)
            lock.release()
            if finished and os.name == "nt":  # There, an open lock file cannot be deleted.
                shutil.rmtree(folder, ignore_errors=True)


def _discard(folder: Path) -> None:
    """By a rename first: a kill in the midst of deleting must not leave half of a saved step."""
    if (folder / _STEPS).exists():
        (folder / _STEPS).rename(Path(tempfile.mkdtemp(dir=folder), _STEPS))
    shutil.rmtree(folder, ignore_errors=True)
