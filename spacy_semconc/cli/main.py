"""Running a command, and turning what goes wrong into one message."""

import errno
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import spacy_semconc

from ..errors import SemconcError, SemconcWarning, logger
from .arguments import make_parser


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


def main(argv: Sequence[str] | None = None, prog: str = "semconc") -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if os.name == "nt":  # There, `spacy project run` leaves the quotes around paths.
        arguments = [argument.strip('"') for argument in arguments]
    options = vars(make_parser(prog).parse_args(arguments))
    command = options.pop("command")
    with _messages(options.pop("quiet", False)), _terminate_as_interrupt():
        try:
            result = getattr(spacy_semconc, command)(**options)
            from .display import show

            show(command, result, options.get("output", "."), prog)
            sys.stdout.flush()
        except BrokenPipeError:  # The reader, such as `head`, has what it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (SemconcError, OSError, MemoryError) as error:
            full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            advice = ". The disk is full: make room, and the same command goes on." * full
            logger.error("Error: %s%s", error, advice)
            return 1
        except KeyboardInterrupt:
            logger.error("Interrupted. Earlier output is unchanged, and the same command goes on.")
            return 130
    return 0
