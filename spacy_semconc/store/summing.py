"""One chunk of sentences to the vectors of its uses, and to their sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..corpus.documents import Sentence
from ..encoder.encoder import CHUNK, SentenceEncoder
from ..encoder.pieces import range_means
from ..encoder.rows import Rows, as_int8, beside, combine, fetch, room_for, where_there_is_room
from ..lists import Lists, coded, firsts_of, holds_for, sizes_of
from ..vmf import unit_vectors
from .blocks import coarsen
from .runs import Arrays, Summed
from .store import StoreSpec
from .sums import SAMPLE_SCALE, add_rows, gather_cells
from .text import cut_rows, lengths, to_table

# Tokens whose known vectors are gathered at a time, in memory that is used again.
_STEP = 2048
# For each sentence, what an encoder has returned for it already. Empty if there is nothing.
Known = Sequence[tuple[np.ndarray, np.ndarray] | None]


def encode_uses(
    sentences: Sequence[Sentence], encoder: SentenceEncoder | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each use's vectors (uses x views x width) and pieces, and each token's pieces.

    A use of several tokens is their mean, and has 0 pieces if one of them is masked.
    """
    work = partial(_uses_on_device, to_table(sentences), encoder, [s.encoded for s in sentences])
    vectors, of_uses, of_tokens = where_there_is_room(work)
    return fetch(vectors), of_uses, of_tokens


def _tokens(table: pa.Table, column: str) -> np.ndarray:
    """The uses' `starts` or `ends`, counted through all sentences."""
    firsts = np.repeat(firsts_of(lengths(table)), lengths(table, column))
    return firsts + pc.list_flatten(table[column]).to_numpy()


def _encode(
    words: Lists, encoder: SentenceEncoder | None, known: Known, stay: bool
) -> tuple[Rows, np.ndarray]:
    if not known and hasattr(encoder, "on_device"):
        return encoder.on_device(words, stay)  # type: ignore[union-attr]
    known = known or [None] * len(words)
    todo = words.filter([x is None for x in known])
    fresh = encoder(todo.to_pylist()) if encoder and len(todo) else ()
    parts = zip(*(np.split(x, firsts_of(sizes_of(todo))[1:]) for x in fresh), strict=True)
    vectors, pieces = map(np.concatenate, zip(*(x or next(parts) for x in known), strict=True))
    return vectors, pieces


def _uses_on_device(
    table: pa.Table, encoder: SentenceEncoder | None, known: Known, stay: bool
) -> tuple[Rows, np.ndarray, np.ndarray]:
    # Vectors that came with some sentences are in memory, and the others' must join them there.
    known = known if any(known) else ()
    counts: list[tuple[np.ndarray, np.ndarray]] = []
    count, end = lengths(table, "ends").sum(), 0
    for a, b in cut_rows(lengths(table), _STEP if known else getattr(encoder, "step", CHUNK)):
        vectors, pieces = _encode(table["words"][a:b], encoder, known[a:b], stay)
        starts, ends = (_tokens(table[a:b], column) for column in ("starts", "ends"))
        means = range_means(starts, ends, len(pieces))
        vectors = combine(means, vectors)
        if not counts:
            uses = vectors if b == len(table) else room_for(count, vectors)
        if uses is not vectors:
            uses[end : (end := end + len(vectors))] = vectors
        masked = means @ (pieces == 0).astype(np.float32) > 0
        total = np.concatenate([[0], np.cumsum(pieces)])
        counts.append((np.where(masked, 0, total[ends] - total[starts]), pieces))
    of_uses, of_tokens = map(np.concatenate, zip(*counts, strict=True))
    return uses, of_uses, of_tokens


@dataclass(frozen=True)
class Chunk:
    """Sentences with their blocks. For each use: whether to sum it, and its address if sampled."""

    table: pa.Table
    summed: np.ndarray | bool = True
    sampled: np.ndarray | int = -1


def _words(
    keys: pa.Array, codes: np.ndarray, **counts: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """The counts of the words that these uses have, in order, and each use's row there."""
    met = np.flatnonzero(np.bincount(codes))
    met = met[pc.sort_indices(keys.take(met)).to_numpy()]
    rows = np.empty(len(keys), np.int64)
    rows[met] = np.arange(len(met))
    columns = {"freq": codes} | {name: codes[holds] for name, holds in counts.items()}
    sums = {name: np.bincount(x, minlength=len(keys))[met] for name, x in columns.items()}
    return pd.DataFrame(sums, pd.Index(keys.take(met).to_pandas(), str, name="word")), rows[codes]


def _samples(keys: pa.Array, uses: pd.DataFrame, vectors: Rows) -> Arrays:
    """A cell for each use, with its address for a block."""
    words, rows = _words(keys, uses["code"].to_numpy())
    cells, into = gather_cells(rows, uses["address"].to_numpy(np.uint64))
    chosen = vectors[beside(vectors, uses.index.to_numpy()[np.argsort(into)]), :1]
    return words, cells, fetch(as_int8((chosen * SAMPLE_SCALE).round()))


def sum_chunk(
    chunk: Chunk, encoder: SentenceEncoder | None, spec: StoreSpec, units: int, known: Known = ()
) -> Summed:
    return where_there_is_room(partial(_sum, chunk, encoder, spec, units, known))


def _sum(
    chunk: Chunk,
    encoder: SentenceEncoder | None,
    spec: StoreSpec,
    units: int,
    known: Known,
    stay: bool,
) -> Summed:
    table = chunk.table
    vectors = np.zeros((0, len(spec.vectors.views), spec.vectors.width), np.float32)
    pieces = token_pieces = np.zeros(0, int)
    if len(table):
        vectors, pieces, token_pieces = _uses_on_device(table, encoder, known, stay)
    unit_vectors(vectors)
    keys, codes = coded(table["keys"])
    written = pc.list_flatten(table["words"]).take(_tokens(table, "starts"))
    uses = pd.DataFrame(
        {
            "code": codes,
            "block": np.repeat(table["block"].to_numpy(), lengths(table, "keys")),
            "capitalized": holds_for(str.isupper, pc.utf8_slice_codeunits(written, 0, 1)),
            "summed": chunk.summed,
            "address": chunk.sampled,
        }
    )
    counted = pieces > 0
    if spec.simple_words:
        counted = (pieces == 1) & holds_for(str.isalpha, written)
    counts = {
        "unknown_tokens": int((token_pieces == 0).sum()),
        "uses": int(counted.sum()),
        "uses_left_out": int((~counted).sum()),
    }
    uses = uses[counted]
    words, rows = _words(keys, uses["code"].to_numpy(), capitalized=uses["capitalized"].to_numpy())
    summed = uses["summed"].to_numpy()
    cells, into = gather_cells(rows[summed], coarsen(uses["block"].to_numpy()[summed], units))
    sums = add_rows(into, vectors, len(cells), uses.index.to_numpy()[summed])
    return Summed((words, cells, sums), _samples(keys, uses[uses["address"] >= 0], vectors), counts)
