"""The vectors that Docs bring to `add`, held on disk until the builder asks for them."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np

from ..encoder.encoder import SentenceEncoder
from ..encoder.spec import VectorSpec
from ..lists import firsts_of
from ..store.blocks import digest

Found = tuple[np.ndarray, np.ndarray]


def _name(words: Sequence[str]) -> int:
    return digest("\0".join(words))


class DocVectors:
    """An encoder that knows the sentences it was given. It hands others to `encoder`."""

    spec: VectorSpec
    # Tokens for one call. Small arrays are used again, where large ones are fresh pages.
    step = 4096

    def __init__(self, path: Path, encoder: SentenceEncoder | None) -> None:
        self.path, self.encoder, self._lock = path, encoder, Lock()
        self._starts: dict[int, list[int]] = defaultdict(list)
        path.write_bytes(b"")

    def __bool__(self) -> bool:
        return bool(self._starts)

    def add(
        self, sentences: Sequence[Sequence[str]], vectors: np.ndarray, pieces: np.ndarray
    ) -> None:
        """Rather than take over half of the free disk, it lets sentences be encoded again."""
        start = self.path.stat().st_size
        if self.encoder and start > shutil.disk_usage(self.path.parent).free:
            return
        rows = np.column_stack([pieces, vectors.reshape(len(pieces), -1)]).astype(np.float32)
        with self.path.open("ab") as file:
            file.write(rows.data)
        firsts = firsts_of(np.array([len(words) for words in sentences])) * rows[:1].nbytes
        for words, first in zip(sentences, firsts.tolist(), strict=True):
            self._starts[_name(words)].append(start + first)

    def _read(self, words: Sequence[str]) -> Found | None:
        with self._lock:
            if not (starts := self._starts.get(_name(words))):
                return None
            starts.append(start := starts.pop(0))  # Repeats may have had other contexts.
        shape = len(words), len(self.spec.views), self.spec.width
        count = shape[0] * (1 + shape[1] * shape[2])
        rows = np.fromfile(self.path, np.float32, count, offset=start).reshape(len(words), -1)
        return rows[:, 1:].reshape(shape), rows[:, 0].astype(np.int64)

    def __call__(self, sentences: Sequence[Sequence[str]]) -> Found:
        known = [self._read(words) for words in sentences]
        todo = [words for words, found in zip(sentences, known, strict=True) if found is None]
        fresh = self.encoder(todo) if self.encoder and todo else ()
        cuts = np.cumsum([len(words) for words in todo])[:-1]
        parts = zip(*(np.split(column, cuts) for column in fresh), strict=True)
        vectors, pieces = map(np.concatenate, zip(*(x or next(parts) for x in known), strict=True))
        return vectors, pieces
