"""One chunk of sentences to the vectors of its uses, and to their sums."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from ..corpus.documents import Sentence
from ..encoder.encoder import CHUNK, SentenceEncoder, chunked
from ..encoder.pieces import range_means
from ..encoder.rows import Rows, beside, combine, fetch, room_for
from ..vmf import unit_vectors
from .blocks import coarsen
from .runs import Arrays, Summed
from .store import StoreSpec
from .sums import SAMPLE_SCALE, add_rows, gather_cells
from .text import lengths, to_sentences


def encode_uses(
    sentences: Sequence[Sentence], encoder: SentenceEncoder | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each use's vectors (uses x views x width) and pieces, and each token's pieces.

    A use of several tokens is their mean, and has 0 pieces if one of them is masked.
    """
    vectors, of_uses, of_tokens = _uses_on_device(sentences, encoder)
    return fetch(vectors), of_uses, of_tokens


def _uses_on_device(
    sentences: Sequence[Sentence], encoder: SentenceEncoder | None
) -> tuple[Rows, np.ndarray, np.ndarray]:
    # Vectors that came with some sentences are in memory, and the others' must join them there.
    fresh = all(s.encoded is None for s in sentences)
    encode = getattr(encoder, "on_device", encoder) if fresh else encoder
    counts: list[list[np.ndarray]] = []
    end = 0
    for part in chunked(sentences, getattr(encoder, "step", CHUNK)):
        vectors, *pieces = _encode_part(part, encode)
        if not counts:
            uses = room_for(sum(len(s.keys) for s in sentences), vectors)
        uses[end : (end := end + len(vectors))] = vectors
        counts.append(pieces)
    of_uses, of_tokens = map(np.concatenate, zip(*counts, strict=True))
    return uses, of_uses, of_tokens


def _encode_part(
    sentences: Sequence[Sentence], encode: Callable[..., tuple[Rows, np.ndarray]] | None
) -> tuple[Rows, np.ndarray, np.ndarray]:
    todo = [s.words for s in sentences if s.encoded is None]
    fresh = encode(todo) if encode and todo else None
    if fresh and len(todo) == len(sentences):
        vectors, pieces = fresh
    else:
        cuts = np.cumsum([len(words) for words in todo], dtype=np.int64)[:-1]
        parts = zip(*(np.split(array, cuts) for array in fresh or ()), strict=True)
        encoded = [s.encoded or next(parts) for s in sentences]
        vectors, pieces = (np.concatenate(column) for column in zip(*encoded, strict=True))
    sizes = np.array([len(s.words) for s in sentences], np.int64)
    base = np.repeat(np.cumsum(sizes) - sizes, np.array([len(s.keys) for s in sentences], np.int64))
    starts = base + np.fromiter(chain.from_iterable(s.starts for s in sentences), np.int64)
    ends = base + np.fromiter(chain.from_iterable(s.ends for s in sentences), np.int64)
    means = range_means(starts, ends, len(pieces))
    masked = means @ (pieces == 0).astype(np.float32) > 0
    total = np.concatenate([[0], np.cumsum(pieces)])
    return combine(means, vectors), np.where(masked, 0, total[ends] - total[starts]), pieces


@dataclass(frozen=True)
class Chunk:
    """Sentences with their blocks. For each use: whether to sum it, and its address if sampled."""

    table: pa.Table
    summed: np.ndarray | bool = True
    sampled: np.ndarray | int = -1


def _cells(
    uses: pd.DataFrame, words: pd.DataFrame, blocks: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    rows = {"word": words.index.get_indexer(uses["word"]), "block": blocks, "n": 1}
    return gather_cells(pd.DataFrame(rows))


def _samples(uses: pd.DataFrame, vectors: Rows) -> Arrays:
    """A cell for each use, with its address for a block."""
    words = uses.assign(freq=1).groupby("word", sort=True)[["freq"]].sum()
    cells, into = _cells(uses, words, uses["address"].to_numpy(np.uint64))
    rows = vectors[beside(vectors, uses.index.to_numpy()[np.argsort(into)]), :1]
    return words, cells, np.rint(fetch(rows) * SAMPLE_SCALE).astype(np.int8)


def sum_chunk(
    chunk: Chunk,
    encoder: SentenceEncoder | None,
    spec: StoreSpec,
    units: int,
    sentences: Sequence[Sentence] | None = None,
) -> Summed:
    """`sentences` are the chunk's, if they are at hand: they may have their vectors already."""
    sentences = to_sentences(chunk.table) if sentences is None else sentences
    vectors = np.zeros((0, len(spec.vectors.views), spec.vectors.width), np.float32)
    pieces = token_pieces = np.zeros(0, int)
    if sentences:
        vectors, pieces, token_pieces = _uses_on_device(sentences, encoder)
    unit_vectors(vectors)
    written = [s.words[i] for s in sentences for i in s.starts]
    uses = pd.DataFrame(
        {
            "word": pd.Series([key for s in sentences for key in s.keys], dtype=str),
            "block": np.repeat(chunk.table["block"].to_numpy(), lengths(chunk.table, "keys")),
            "capitalized": np.array([word[:1].isupper() for word in written], np.int64),
            "summed": chunk.summed,
            "address": chunk.sampled,
        }
    )
    counted = pieces > 0
    if spec.simple_words:
        counted = (pieces == 1) & np.array([word.isalpha() for word in written], bool)
    counts = {
        "unknown_tokens": int((token_pieces == 0).sum()),
        "uses": int(counted.sum()),
        "uses_left_out": int((~counted).sum()),
    }
    uses = uses[counted]
    words = uses.assign(freq=1).groupby("word", sort=True)[["freq", "capitalized"]].sum()
    summed = uses[uses["summed"]]
    cells, into = _cells(summed, words, coarsen(summed["block"].to_numpy(), units))
    sums = add_rows(into, vectors, len(cells), summed.index.to_numpy())
    return Summed((words, cells, sums), _samples(uses[uses["address"] >= 0], vectors), counts)
