"""The encoder pass: sentences to sums, a chunk at a time."""

import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ..corpus.documents import Sentence
from ..encoder.encoder import CHUNK, SentenceEncoder
from ..encoder.pieces import range_means
from ..vmf import unit_vectors
from .blocks import coarsen
from .intake import Intake
from .store import Corpus, StoreSpec
from .sums import Sums, add_rows, gather_cells, merge_sums, write_sums
from .text import Entry

# Runs of one size are merged once there are this many, so each sum is rewritten few times.
_FAN_IN = 16


def encode_uses(
    sentences: Sequence[Sentence], encoder: SentenceEncoder | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each use's unit vectors (uses x views x width) and pieces, and each token's pieces.

    A use of several tokens is their mean, and has 0 pieces if one of them is masked.
    """
    todo = [s.words for s in sentences if s.encoded is None]
    fresh = encoder(todo) if todo and encoder else None
    if fresh and len(todo) == len(sentences):
        vectors, pieces = fresh
    else:
        cuts = np.cumsum([len(words) for words in todo])[:-1]
        parts = zip(*(np.split(array, cuts) for array in fresh or ()), strict=True)
        encoded = [s.encoded or next(parts) for s in sentences]
        vectors, pieces = (np.concatenate(column) for column in zip(*encoded, strict=True))
    lengths = [len(s.words) for s in sentences]
    base = np.repeat(np.cumsum(lengths) - lengths, [len(s.keys) for s in sentences])
    starts = base + np.fromiter(chain.from_iterable(s.starts for s in sentences), np.int64)
    ends = base + np.fromiter(chain.from_iterable(s.ends for s in sentences), np.int64)
    means = range_means(starts, ends, len(pieces))
    uses = (means @ vectors.reshape(len(vectors), -1)).reshape(-1, *vectors.shape[1:])
    masked = means @ (pieces == 0).astype(np.float32) > 0
    total = np.concatenate([[0], np.cumsum(pieces)])
    return unit_vectors(uses), np.where(masked, 0, total[ends] - total[starts]), pieces


class Reducer:
    """Sums the sentences that an Intake lets through. It holds one chunk's vectors at a time.

    `floor` drops the sums, not the counts, of words with fewer uses in the whole corpus, and
    so needs the text pass to be over.
    """

    def __init__(
        self,
        intake: Intake,
        spec: StoreSpec,
        encoder: SentenceEncoder | None,
        floor: int = 1,
        progress: Callable[[int], object] = lambda tokens: None,
    ) -> None:
        self.intake, self.spec, self.encoder = intake, spec, encoder
        self.floor, self.progress = floor, progress
        self._counts: Counter[str] = Counter()
        self._pending: list[Entry] = []
        self._tokens = self._written = 0
        self._runs: list[tuple[int, Path]] = []
        self._open_document: tuple[int, Collection[str]] = (-1, ())

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.sentence.keys:
                self._pending.append(entry)
                self._tokens += len(entry.sentence.words)
                if self._tokens >= CHUNK:
                    self._flush()

    def finish(self) -> Corpus:
        """The corpus in the Intake's folder."""
        self._flush()
        folder = self.intake.folder
        self._merge(len(self._runs), folder)
        shutil.rmtree(folder / "runs")
        counts = {**self.intake.counts, **self._counts}
        return Corpus.describe(folder, counts, self.floor, texts=1)

    def _uses(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The pending uses that count, with the row of each in the array of vectors."""
        entries, spec = self._pending, self.spec
        sentences = [entry.sentence for entry in entries]
        vectors = np.zeros((0, len(spec.vectors.views), spec.vectors.width), np.float32)
        pieces = token_pieces = np.zeros(0, int)
        if sentences:
            vectors, pieces, token_pieces = encode_uses(sentences, self.encoder)
        sizes = [len(s.keys) for s in sentences]
        written = pd.Series([s.words[i] for s in sentences for i in s.starts], dtype=object)
        uses = pd.DataFrame(
            {
                "word": pd.Series([key for s in sentences for key in s.keys], dtype=str),
                "document": np.repeat(np.array([e.document for e in entries], np.int64), sizes),
                "block": np.repeat(np.array([e.block for e in entries], np.uint64), sizes),
                "capitalized": np.array([word[:1].isupper() for word in written], np.int64),
            }
        )
        counted = pieces > 0
        if spec.simple_words:
            counted = (pieces == 1) & written.map(str.isalpha).to_numpy(bool)
        self._counts.update(
            unknown_tokens=int((token_pieces == 0).sum()),
            uses=int(counted.sum()),
            uses_left_out=int((~counted).sum()),
        )
        return uses[counted], vectors

    def _word_counts(self, uses: pd.DataFrame) -> pd.DataFrame:
        """A document that spans two chunks counts once for each of its words."""
        number, seen = self._open_document
        new = ~uses.duplicated(["word", "document"])
        new &= ~((uses["document"] == number) & uses["word"].isin(seen))
        if self._pending:
            last = self._pending[-1].document
            words = set(uses["word"][uses["document"] == last])
            self._open_document = (last, words.union(seen) if last == number else words)
        counts = uses.assign(freq=1, documents=new.astype(np.int64)).groupby("word", sort=True)
        return counts[["freq", "documents", "capitalized"]].sum()

    def _flush(self) -> None:
        uses, vectors = self._uses()
        words = self._word_counts(uses)
        kept = [word for word in words.index if self.intake.frequencies[word] >= self.floor]
        uses = uses[uses["word"].isin(kept)]
        blocks = coarsen(uses["block"].to_numpy(), len(self.intake.units))
        rows = {"word": words.index.get_indexer(uses["word"]), "block": blocks, "n": 1}
        cells, into = gather_cells(pd.DataFrame(rows))
        sums = add_rows(into, vectors[uses.index], len(cells))
        run = write_sums(self._new_run(), words, cells, vectors.shape[1:], [sums])
        self._runs.append((0, run.folder))
        self.progress(self._tokens)
        self._pending, self._tokens = [], 0
        while len(self._runs) >= _FAN_IN and self._runs[-_FAN_IN][0] == self._runs[-1][0]:
            level, folder = self._runs[-1][0] + 1, self._new_run()
            self._merge(_FAN_IN, folder)
            self._runs.append((level, folder))

    def _new_run(self) -> Path:
        self._written += 1
        return self.intake.folder / "runs" / str(self._written)

    def _merge(self, count: int, folder: Path) -> None:
        runs = [path for _, path in self._runs[-count:]]
        merge_sums([Sums(path) for path in runs], folder, len(self.intake.units))
        for path in runs:
            shutil.rmtree(path)
        del self._runs[-count:]
