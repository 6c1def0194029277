"""Running a command, and turning what goes wrong into one message."""

import atexit
import errno
import gc
import io
import logging
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any

import spacy_semconc

from ..errors import SemconcError, SemconcWarning, logger
from .arguments import parse

# PyTorch, on each device, and C++ libraries say so in a plain RuntimeError.
_NO_MEMORY = re.compile(
    r"out of memory|not enough memory|(can't|cannot|could not) allocate memory|bad_alloc"
    r"|CUBLAS_STATUS_ALLOC_FAILED",
    re.IGNORECASE,
)
_LESS_MEMORY = (
    "Close other programs, or ask for less: a smaller --model, fewer --workers, --targets or, "
    "in place of a GPU, --device cpu. Earlier output is unchanged, and the same command resumes."
)


@contextmanager
def _messages(quiet: bool) -> Iterator[None]:
    """Notes and warnings go to standard error, as plain lines."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler, level = logging.StreamHandler(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)

    def show(message: Warning | str, *details: Any, **more: Any) -> None:
        logger.warning("Warning: %s", message)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", SemconcWarning)
            warnings.showwarning = show
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """A scheduler's SIGTERM must not leave corpus text behind in a scratch folder."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _explained(error: Exception) -> str | None:
    """The message for a failure that the user can mend. Any other is a bug, with a traceback."""
    said, number = str(error).strip(), getattr(error, "errno", None)
    if isinstance(error, SemconcError):
        return said
    if (
        isinstance(error, MemoryError)
        or number == errno.ENOMEM
        or (isinstance(error, RuntimeError) and _NO_MEMORY.search(said))
    ):
        detail = f" ({said.splitlines()[0]})" if said else ""
        return f"Out of memory{detail}. {_LESS_MEMORY}"
    if isinstance(error, BrokenExecutor):
        return f"A worker process was ended, most likely for lack of memory. {_LESS_MEMORY}"
    if number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{said}. The disk is full: make room, and the same command resumes."
    return (said or type(error).__name__) if isinstance(error, OSError) else None


def main(argv: Sequence[str] | None = None, prog: str = "semconc") -> int:
    if argv is None:  # The process is ours.
        # The libraries make a million lasting objects, and searching them for garbage takes most
        # of a second: while they load, and again at the end.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        # oneDNN keeps a kernel for each shape of batch: by default 1,024, in up to a gigabyte.
        for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(name, "192")
    arguments = list(sys.argv[1:] if argv is None else argv)
    if os.name == "nt":  # There, `spacy project run` leaves the quotes around paths.
        arguments = [argument.strip('"') for argument in arguments]
    options = parse(arguments, prog)
    command = options.pop("command")
    with _messages(options.pop("quiet", False)), _terminate_as_interrupt():
        try:
            result = getattr(spacy_semconc, command)(**options)
            from .display import show

            show(command, result, options.get("output", "."), prog)
            sys.stdout.flush()
        except BrokenPipeError:  # The reader, such as `head`, has what it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except Exception as error:
            if (message := _explained(error)) is None:
                raise
            logger.error("Error: %s", message)
            return 1
        except KeyboardInterrupt:
            logger.error("Interrupted. Earlier output is unchanged, and the same command resumes.")
            return 130
    return 0
