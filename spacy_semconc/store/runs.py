"""Sums that arrive a chunk at a time, kept on disk in few runs that outlast the process."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from threading import Event

import numpy as np
import pandas as pd

from .checkpoints import completing
from .sums import SAMPLES, Sums, merge_sums, write_sums

# Runs of one rank are merged once there are this many, so each sum is rewritten few times.
_FAN_IN = 16
_COUNTS = "counts.json"

# The words, cells and vectors of a `Sums`, in memory.
Arrays = tuple[pd.DataFrame, pd.DataFrame, np.ndarray]


@dataclass(frozen=True)
class Summed:
    """What one chunk adds."""

    sums: Arrays
    samples: Arrays
    counts: dict[str, int]


def _rank(span: tuple[int, int]) -> int:
    return len(np.base_repr(span[1] - span[0], _FAN_IN))


class Runs:
    """The folder `A-B` holds chunks A up to B. Their grouping does not depend on timing.

    One thread may add while another merges, until that is `stopped`.
    """

    def __init__(self, folder: Path, stopped: Event | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.stopped = folder, stopped
        self._spans: list[tuple[int, int]] = []
        found = (re.fullmatch(r"(\d+)-(\d+)", path.name) for path in folder.iterdir())
        spans = [(int(x[1]), int(x[2])) for x in found if x]
        for span in sorted(spans, key=lambda span: (span[0], -span[1])):
            if span[0] == len(self):
                self._spans.append(span)
            else:  # It was merged into a longer run, and the process died before it was removed.
                shutil.rmtree(self._path(span))

    def __len__(self) -> int:
        """The number of chunks that were added."""
        return self._spans[-1][1] if self._spans else 0

    def _path(self, span: tuple[int, int]) -> Path:
        return self.folder / f"{span[0]}-{span[1]}"

    def add(self, summed: Summed, chunks: int = 1) -> None:
        span = (len(self), len(self) + chunks)
        with completing(self._path(span)) as draft:
            for (words, cells, rows), name in [(summed.sums, "."), (summed.samples, SAMPLES)]:
                write_sums(draft / name, words, cells, rows, [rows])
            (draft / _COUNTS).write_text(json.dumps(summed.counts))
        self._spans.append(span)

    def _first_to_merge(self, until: float) -> int | None:
        ranks = [_rank(span) for span in self._spans[:] if span[1] <= until]
        starts = range(len(ranks) - _FAN_IN + 1)
        return next((i for i in starts if len(set(ranks[i : i + _FAN_IN])) == 1), None)

    def compact(self, units: int, until: float = inf) -> None:
        """Merge among the first `until` chunks, as if that had been done after each `add`."""
        while (first := self._first_to_merge(until)) is not None:
            merged = self._spans[first : first + _FAN_IN]
            span = (merged[0][0], merged[-1][1])
            with completing(self._path(span)) as draft:
                counts = self._merge(merged, draft, units)
                (draft / _COUNTS).write_text(json.dumps(counts))
            self._spans[first : first + _FAN_IN] = [span]
            for old in merged:
                shutil.rmtree(self._path(old))

    def _merge(self, spans: Sequence[tuple[int, int]], folder: Path, units: int) -> dict[str, int]:
        paths = [self._path(span) for span in spans]
        merge_sums([Sums(path) for path in paths], folder, units, self.stopped)
        merge_sums([Sums(path / SAMPLES) for path in paths], folder / SAMPLES, None, self.stopped)
        counts: Counter[str] = Counter()
        for path in paths:
            counts.update(json.loads((path / _COUNTS).read_bytes()))
        return dict(counts)

    def merge_into(self, folder: Path, units: int) -> dict[str, int]:
        """Write the total, and return its counts."""
        return self._merge(self._spans, folder, units)
