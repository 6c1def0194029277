"""Word pieces: which belong to each token, and how they are cut into windows and batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from ..corpus.normal import render


@dataclass(frozen=True)
class Splitter:
    """A model's tokenizer, and the most pieces that the model reads at once."""

    tokenizer: Tokenizer
    unknown_id: int | None
    limit: int

    def __post_init__(self) -> None:
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a corpus is text.


@dataclass(frozen=True)
class Pieces:
    """The pieces of some sentences, end to end. Token i overlaps pieces `first[i]:last[i]`."""

    ids: np.ndarray
    sentence_ends: np.ndarray
    first: np.ndarray
    last: np.ndarray


@dataclass(frozen=True)
class Window:
    """The encoder reads pieces `start:end`, and the vectors of `keep_start:keep_end` are used."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def split_pieces(
    tokenizer: Tokenizer, sentences: Sequence[Sequence[str]], normalize: bool
) -> Pieces:
    """Tokenise each sentence as a whole, and align pieces with tokens by their characters."""
    ids, offsets, starts, ends, lengths = [], [], [], [], []
    for words in sentences:
        text, token_starts, token_ends = render(words, normalize)
        # Not encode_batch: its thread pool does not survive the fork of nlp.pipe(n_process=2).
        encoding = tokenizer.encode(text, add_special_tokens=False)
        ids.append(encoding.ids)
        offsets.append(list(chain.from_iterable(encoding.offsets)))
        starts.append(token_starts)
        ends.append(token_ends)
        lengths.append(len(text) + 1)
    base = np.cumsum(lengths) - lengths

    def flat(rows: list[list[int]], shift: np.ndarray | int) -> np.ndarray:
        shifts = np.repeat(np.broadcast_to(shift, len(rows)), [len(row) for row in rows])
        return np.fromiter(chain.from_iterable(rows), np.int64) + shifts

    spans = flat(offsets, base).reshape(-1, 2)
    first = np.searchsorted(np.maximum.accumulate(spans[:, 1]), flat(starts, base), side="right")
    last = np.searchsorted(np.maximum.accumulate(spans[:, 0]), flat(ends, base), side="left")
    sentence_ends = np.cumsum([len(row) for row in ids])
    return Pieces(flat(ids, 0), sentence_ends, first, np.maximum(first, last))


def cut_windows(start: int, end: int, size: int) -> Iterator[Window]:
    """Cover a sentence so that each piece is kept once, with context on both sides."""
    margin = size // 8
    keep_start = start
    while keep_start < end:
        left = max(start, min(keep_start - margin, end - size))
        right = min(end, left + size)
        keep_end = end if right == end else right - margin
        yield Window(left, right, keep_start, keep_end)
        keep_start = keep_end


def batch_windows(windows: list[Window], budget: int, specials: int) -> Iterator[list[Window]]:
    """Longest first, as many as fit in `budget` pieces even if padded to the longest."""
    ordered = sorted(windows, key=lambda w: w.start - w.end)
    start = 0
    while start < len(ordered):
        size = max(1, budget // (ordered[start].end - ordered[start].start + specials))
        yield ordered[start : start + size]
        start += size


def range_means(first: np.ndarray, last: np.ndarray, columns: int) -> csr_array:
    """A matrix whose row i averages rows `first[i]:last[i]` of what it multiplies."""
    counts = last - first
    pointers = np.concatenate([[0], np.cumsum(counts)])
    indices = np.arange(pointers[-1]) + np.repeat(first - pointers[:-1], counts)
    weights = np.repeat(1 / np.maximum(counts, 1), counts).astype(np.float32)
    return csr_array((weights, indices, pointers), shape=(len(first), columns))
