"""One chunk of sentences to the vectors of its uses, which are kept or summed on the device."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from ..corpus.normal import normal_form
from ..encoder.encoder import CHUNK, SentenceEncoder
from ..encoder.on_device import (
    Rows,
    as_int8,
    beside,
    combine,
    fetch,
    room_for,
    rounded,
    where_there_is_room,
)
from ..encoder.pieces import range_means
from ..lists import coded, firsts_of, holds_for, ranges, strings
from ..methods.vmf import unit_vectors
from ..store.blocks import coarsen
from ..store.spec import StoreSpec
from ..store.text import cut_rows, lengths
from ..store.vectors import adding, gather_cells


@dataclass(frozen=True)
class Chunk:
    """Sentences with their blocks.

    For each use: whether its word has vectors, its `chance` of being kept, and its address.
    """

    table: pa.Table
    stored: np.ndarray
    chance: np.ndarray
    addresses: np.ndarray


@dataclass(frozen=True)
class Encoded:
    """What one chunk adds to a corpus, in the shape of its files."""

    words: pd.DataFrame
    cells: pd.DataFrame
    sums: np.ndarray
    uses: dict[str, np.ndarray]
    kept: np.ndarray
    counts: dict[str, int]


def _tokens(table: pa.Table, column: str) -> np.ndarray:
    """The uses' `starts` or `ends`, counted through all sentences."""
    firsts = np.repeat(firsts_of(lengths(table)), lengths(table, column))
    return firsts + pc.list_flatten(table[column]).to_numpy()


def use_vectors(
    table: pa.Table, encoder: SentenceEncoder, stay: bool
) -> tuple[Rows, np.ndarray, np.ndarray]:
    """Each use's vectors (uses x views x width) and pieces, and each token's pieces.

    A use of several tokens is their mean, and has 0 pieces if one of them is masked. With `stay`,
    a GPU keeps the vectors.
    """
    counts: list[tuple[np.ndarray, np.ndarray]] = []
    count, end = lengths(table, "ends").sum(), 0
    for a, b in cut_rows(lengths(table), getattr(encoder, "step", CHUNK)):
        if hasattr(encoder, "on_device"):
            vectors, pieces = encoder.on_device(table["words"][a:b], stay)
        else:
            vectors, pieces = encoder(table["words"][a:b].to_pylist())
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


def _draws(table: pa.Table, salt: np.ndarray) -> np.ndarray:
    """A random 32-bit number for each use, from its sentence's words and block, and its place.

    It is the same however the corpus was cut up. The sentence's hash is stored nowhere and is
    mixed in twice, so draws do not show which uses stood together. `salt` sets repeats apart.
    """
    (tokens, codes), sizes = coded(table["words"]), lengths(table)
    forms = np.array([normal_form(token).lower() for token in strings(tokens)], object)
    hashes = hash_array(forms, categorize=False)[codes] + ranges(0, sizes).astype(np.uint64)
    sentences = np.add.reduceat(hash_array(hashes), firsts_of(sizes)) + table["block"].to_numpy()
    secrets = np.repeat(hash_array(sentences), lengths(table, "ends"))
    places = pc.list_flatten(table["ends"]).to_numpy().astype(np.uint64) + hash_array(salt)
    return (hash_array(hash_array(secrets + places) ^ secrets) >> np.uint64(32)).astype(np.uint32)


def _words(
    keys: pa.Array, codes: np.ndarray, **counts: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """How many uses of each word have each property, and each use's row there."""
    met = np.flatnonzero(np.bincount(codes[counts["freq"]]))
    met = met[pc.sort_indices(keys.take(met)).to_numpy()]
    rows = np.zeros(len(keys), np.int64)
    rows[met] = np.arange(len(met))
    sums = {name: np.bincount(codes[x], minlength=len(keys))[met] for name, x in counts.items()}
    return pd.DataFrame(sums, pd.Index(keys.take(met).to_pandas(), str, name="word")), rows[codes]


def sums_hold_all(spec: StoreSpec) -> bool:
    """A plain model's few outsized dimensions leave int8 too coarse for kappa."""
    return spec.vectors.adapter is None


def encode_chunk(chunk: Chunk, encoder: SentenceEncoder, spec: StoreSpec, units: int) -> Encoded:
    return where_there_is_room(partial(_encode, chunk, encoder, spec, units))


def _encode(
    chunk: Chunk, encoder: SentenceEncoder, spec: StoreSpec, units: int, stay: bool
) -> Encoded:
    table = chunk.table
    vectors = np.zeros((0, len(spec.vectors.views), spec.vectors.width), np.float32)
    pieces = token_pieces = np.zeros(0, int)
    if len(table):
        vectors, pieces, token_pieces = use_vectors(table, encoder, stay)
    written = pc.list_flatten(table["words"]).take(_tokens(table, "starts"))
    counted = (pieces == 1) & holds_for(str.isalpha, written) if spec.simple_words else pieces > 0
    capitalized = holds_for(str.isupper, pc.utf8_slice_codeunits(written, 0, 1)) & counted
    blocks = np.repeat(table["block"].to_numpy(), lengths(table, "keys"))
    draws = _draws(table, chunk.addresses * spec.keep_repeats)
    stored = counted & chunk.stored
    keep = stored & (draws < chunk.chance * 2**32)
    words, rows = _words(*coded(table["keys"]), freq=counted, capitalized=capitalized, kept=keep)

    kept = np.flatnonzero(keep)
    kept = kept[np.lexsort([draws[kept], rows[kept]])]
    singles = fetch(as_int8(rounded(vectors[beside(vectors, kept), 0])))
    uses = {"draw": draws[kept], "block": blocks[kept], "address": chunk.addresses[kept]}
    uses["text"] = np.zeros(len(kept), np.int32)

    if not sums_hold_all(spec):
        # A use adds the same to the sums, whether it is summed now or kept until a later merge.
        vectors, stored = rounded(vectors), stored & ~keep
    cells, into = gather_cells(rows[stored], coarsen(blocks[stored], units))
    matrix = adding(into, np.flatnonzero(stored), (len(cells), len(vectors)))
    counts = {
        "unknown_tokens": int((token_pieces == 0).sum()),
        "uses": int(counted.sum()),
        "uses_left_out": int((~counted).sum()),
    }
    sums = fetch(combine(matrix, unit_vectors(vectors)))
    return Encoded(words, cells, sums, uses, singles, counts)
