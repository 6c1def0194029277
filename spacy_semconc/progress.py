"""Showing that a command is at work, and recording how long each step took."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from .errors import logger


def progress_bar(label: str, total: int | None = None, unit: str = "tokens") -> tqdm:
    """Shown when messages are. In a log file, a line a minute is enough."""
    return tqdm(
        desc=label,
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else 60,
        maxinterval=120,
        disable=not logger.isEnabledFor(logging.INFO),
    )


class Timings(dict[str, float]):
    @contextmanager
    def of(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self[step] = round(self.get(step, 0) + time.perf_counter() - start, 3)
