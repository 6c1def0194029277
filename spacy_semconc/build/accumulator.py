"""Encoded chunks on their way to one corpus, in few folders that outlast the process."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from math import inf
from pathlib import Path
from threading import Event

from ..checkpoints import completing
from ..store.corpus import CorpusInfo
from ..store.merge_vectors import merge_vectors
from ..store.vectors import Vectors, writing_vectors
from .encoding import Encoded

# Folders of one rank are merged once there are this many, so each vector is rewritten few times.
_FAN_IN = 16
_COUNTS = "counts.json"


def _rank(span: tuple[int, int]) -> int:
    size, rank = span[1] - span[0], 0
    while size := size // _FAN_IN:
        rank += 1
    return rank


class Accumulator:
    """The folder `A-B` holds chunks A up to B. Their grouping does not depend on timing.

    One thread may add while another merges, until that is `stopped`.
    """

    def __init__(self, folder: Path, info: CorpusInfo) -> None:
        self.folder, self.info, self.stopped = folder, info, Event()
        self._spans: list[tuple[int, int]] = []
        found = (re.fullmatch(r"(\d+)-(\d+)", path.name) for path in folder.glob("*"))
        spans = [(int(x[1]), int(x[2])) for x in found if x]
        for span in sorted(spans, key=lambda span: (span[0], -span[1])):
            if span[0] == len(self):
                self._spans.append(span)
            else:  # It was merged into a longer one, and the process died before it was removed.
                shutil.rmtree(self._path(span))

    def __len__(self) -> int:
        """The number of chunks that were added."""
        return self._spans[-1][1] if self._spans else 0

    def _path(self, span: tuple[int, int]) -> Path:
        return self.folder / f"{span[0]}-{span[1]}"

    def add(self, new: Encoded, chunks: int = 1) -> None:
        span = (len(self), len(self) + chunks)
        with completing(self._path(span)) as draft:
            with writing_vectors(draft, new.words, new.cells, new.uses, new.sums) as write:
                write(new.sums, new.kept)
            (draft / _COUNTS).write_text(json.dumps(new.counts))
        self._spans.append(span)

    def _first_to_merge(self, until: float) -> int | None:
        ranks = [_rank(span) for span in self._spans[:] if span[1] <= until]
        starts = range(len(ranks) - _FAN_IN + 1)
        return next((i for i in starts if len(set(ranks[i : i + _FAN_IN])) == 1), None)

    def compact(self, until: float = inf) -> None:
        """Merge among the first `until` chunks, as if that had been done after each `add`."""
        while (first := self._first_to_merge(until)) is not None:
            merged = self._spans[first : first + _FAN_IN]
            span = (merged[0][0], merged[-1][1])
            with completing(self._path(span)) as draft:
                counts = self._merge(merged, draft)
                (draft / _COUNTS).write_text(json.dumps(counts))
            self._spans[first : first + _FAN_IN] = [span]
            for old in merged:
                shutil.rmtree(self._path(old))

    def _merge(self, spans: Sequence[tuple[int, int]], folder: Path) -> dict[str, int]:
        paths, info = [self._path(span) for span in spans], self.info
        parts = [Vectors(path, info.sums_hold_all) for path in paths]
        merge_vectors(parts, folder, info.units, info.cap, stopped=self.stopped)
        counts: Counter[str] = Counter()
        for path in paths:
            counts.update(json.loads((path / _COUNTS).read_bytes()))
        return dict(counts)

    def total(self, folder: Path) -> dict[str, int]:
        """Write all chunks as one, and return their counts."""
        return self._merge(self._spans, folder)
