"""Word pieces: which belong to each token, and how they are cut into windows and batches."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from tokenizers import Encoding, Tokenizer
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from ..cores import allotted_cores
from ..corpus.rendering import render
from ..lists import Lists, coded, firsts_of, ranges, sizes_of, strings, widths_of

_WORDS_A_LINE = 64
_FEW_TOKENS = 200
# The ids of some lines' pieces, their starts and ends in one text, and each line's number of them.
_Found = tuple[np.ndarray, np.ndarray, np.ndarray]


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

    @cached_property
    def ignores_neighbours(self) -> bool:
        """Whether it is known that a word's pieces depend on nothing beyond its spaces."""
        return (
            isinstance(self.tokenizer.normalizer, BertNormalizer)
            and isinstance(self.tokenizer.pre_tokenizer, BertPreTokenizer)
            and all(x.special for x in self.tokenizer.get_added_tokens_decoder().values())
        )

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The special pieces before and after a sentence."""
        probe = self.tokenizer.encode("a")
        body = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        return probe.ids[: body[0]], probe.ids[body[-1] + 1 :]

    @property
    def specials(self) -> int:
        return sum(map(len, self.frame))

    def framed(
        self, ids: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each `ids[start:end]` in its frame, end to end; their lengths; where each body starts."""
        (prefix, suffix), sizes = self.frame, end - start
        lengths = sizes + self.specials
        bodies = firsts_of(lengths) + len(prefix)
        read = np.empty(lengths.sum(), np.int64)
        read[bodies[:, None] + np.arange(-len(prefix), 0)] = prefix
        read[ranges(bodies, sizes)] = ids[ranges(start, sizes)]
        read[(bodies + sizes)[:, None] + np.arange(len(suffix))] = suffix
        return read, lengths, bodies


@dataclass(frozen=True)
class Pieces:
    """The pieces of some sentences, end to end. Token i overlaps pieces `first[i]:last[i]`."""

    ids: np.ndarray
    sentence_sizes: np.ndarray
    first: np.ndarray
    last: np.ndarray


class Window(NamedTuple):
    """The encoder reads pieces `start:end`, and the vectors of `keep_start:keep_end` are used."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def _encodings(tokenizer: Tokenizer, texts: list[str], threads: bool) -> list[Encoding]:
    if not threads:
        return [tokenizer.encode(text, add_special_tokens=False) for text in texts]
    os.environ.setdefault("RAYON_NUM_THREADS", str(allotted_cores()))
    return tokenizer.encode_batch(texts, add_special_tokens=False)


def _line_by_line(tokenizer: Tokenizer, lines: pa.Array, threads: bool) -> _Found:
    encodings = _encodings(tokenizer, strings(lines), threads)
    sizes = np.fromiter(map(len, encodings), np.int64, len(encodings))
    ids = np.fromiter(chain.from_iterable(x.ids for x in encodings), np.int64, sizes.sum())
    pairs = chain.from_iterable(x.offsets for x in encodings)
    spans = np.fromiter(chain.from_iterable(pairs), np.int64, 2 * len(ids)).reshape(-1, 2).T
    return ids, spans + np.repeat(firsts_of(widths_of(lines) + 1), sizes), sizes


def _word_by_word(tokenizer: Tokenizer, lines: pa.Array, threads: bool) -> _Found:
    """As `_line_by_line`, but each distinct string between spaces is tokenised once."""
    words = pc.split_pattern(lines, " ")
    distinct, codes = coded(words)
    bounds = np.append(np.arange(0, len(distinct), _WORDS_A_LINE), len(distinct))
    joined = pc.binary_join(pa.ListArray.from_arrays(bounds, distinct), " ")
    ids, spans, _ = _line_by_line(tokenizer, joined, threads)
    steps = widths_of(distinct) + 1
    starts = firsts_of(steps)
    firsts = np.searchsorted(spans[0], starts)
    counts = np.diff(firsts, append=len(ids))[codes]
    places = ranges(firsts[codes], counts)
    moved = spans[:, places] + np.repeat(firsts_of(steps[codes]) - starts[codes], counts)
    return ids[places], moved, np.add.reduceat(counts, firsts_of(sizes_of(words)))


def split_pieces(splitter: Splitter, sentences: Lists, normalize: bool, threads: bool) -> Pieces:
    """Tokenise each sentence as a whole, and align pieces with tokens by their characters.

    The tokenizer's own `threads` do not survive a fork, such as that of nlp.pipe(n_process=2).
    """
    lines, starts, ends = render(sentences, normalize)
    words_recur = len(ends) > _FEW_TOKENS
    split = _word_by_word if words_recur and splitter.ignores_neighbours else _line_by_line
    ids, spans, sizes = split(splitter.tokenizer, lines, threads)
    spans = np.maximum.accumulate(spans, axis=1)
    first, last = np.searchsorted(spans[1], starts, "right"), np.searchsorted(spans[0], ends)
    return Pieces(ids, sizes, first, np.maximum(first, last))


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


def windows_of(sizes: np.ndarray, size: int) -> np.ndarray:
    """A Window in each row, for sentences of these sizes. Few are too long for one."""
    spans = np.column_stack([firsts_of(sizes), np.cumsum(sizes)])
    cut = [x for span in spans[sizes > size].tolist() for x in cut_windows(span[0], span[1], size)]
    return np.vstack([np.tile(spans[(sizes > 0) & (sizes <= size)], 2), *cut])


def batch_windows(
    windows: np.ndarray, budget: int, specials: int, padded: bool
) -> Iterator[np.ndarray]:
    """Longest first, as many as fit in `budget` pieces, if need be `padded` to the longest."""
    ordered = windows[np.argsort(windows[:, 0] - windows[:, 1], kind="stable")]
    sizes = ordered[:, 1] - ordered[:, 0] + specials
    totals, start = np.cumsum(sizes), 0
    while start < len(ordered):
        stop = int(np.searchsorted(totals, totals[start] - sizes[start] + budget, "right"))
        stop = max(start + 1, start + budget // sizes[start] if padded else stop)
        yield ordered[start:stop]
        start = stop


def range_means(first: np.ndarray, last: np.ndarray, columns: int) -> csr_array:
    """A matrix whose row i averages rows `first[i]:last[i]` of what it multiplies."""
    counts = last - first
    pointers = np.concatenate([[0], np.cumsum(counts)])
    weights = np.repeat(1 / np.maximum(counts, 1), counts).astype(np.float32)
    return csr_array((weights, ranges(first, counts), pointers), shape=(len(first), columns))
