"""The encoder pass: spooled sentences to sums, in chunks that any process can take."""

import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..corpus.documents import Sentence
from ..encoder.encoder import CHUNK, SentenceEncoder, chunked
from ..encoder.pieces import range_means
from ..vmf import unit_vectors
from .atomic import link_tree
from .blocks import BLOCKS, coarsen
from .checkpoints import Mapper, completing, in_process
from .intake import Spool
from .runs import Arrays, Runs, Summed
from .store import HASHES, VOCABULARY, Corpus, CorpusInfo, StoreSpec, count_documents
from .sums import SAMPLE_SCALE, add_rows, gather_cells
from .text import address, cut_rows, lengths, to_sentences

# Each word keeps the vectors of about this many uses, for reports, if it has the fewest given.
SAMPLE_USES = 32
_FEWEST_SAMPLED = 5
_INFO = "corpus.json"
_COLUMNS = ["block", "words", "spaces", "keys", "starts", "ends"]


def encode_uses(
    sentences: Sequence[Sentence], encoder: SentenceEncoder | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each use's vectors (uses x views x width) and pieces, and each token's pieces.

    A use of several tokens is their mean, and has 0 pieces if one of them is masked.
    """
    counts: list[list[np.ndarray]] = []
    end = 0
    for part in chunked(sentences, getattr(encoder, "step", CHUNK)):
        vectors, *pieces = _encode_part(part, encoder)
        if not counts:
            uses = np.empty((sum(len(s.keys) for s in sentences), *vectors.shape[1:]), np.float32)
        uses[end : (end := end + len(vectors))] = vectors
        counts.append(pieces)
    of_uses, of_tokens = map(np.concatenate, zip(*counts, strict=True))
    return uses, of_uses, of_tokens


def _encode_part(
    sentences: Sequence[Sentence], encoder: SentenceEncoder | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    todo = [s.words for s in sentences if s.encoded is None]
    fresh = encoder(todo) if encoder and todo else None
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
    flat = vectors.reshape(len(vectors), vectors.shape[1] * vectors.shape[2])
    uses = (means @ flat).reshape(len(starts), *vectors.shape[1:])
    masked = means @ (pieces == 0).astype(np.float32) > 0
    total = np.concatenate([[0], np.cumsum(pieces)])
    return uses, np.where(masked, 0, total[ends] - total[starts]), pieces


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


def _samples(uses: pd.DataFrame, vectors: np.ndarray) -> Arrays:
    """A cell for each use, with its address for a block."""
    words = uses.assign(freq=1).groupby("word", sort=True)[["freq"]].sum()
    cells, into = _cells(uses, words, uses["address"].to_numpy(np.uint64))
    rows = vectors[uses.index[np.argsort(into)], :1]
    return words, cells, np.rint(rows * SAMPLE_SCALE).astype(np.int8)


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
        vectors, pieces, token_pieces = encode_uses(sentences, encoder)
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


def _parts(table: pa.Table) -> list[tuple[np.ndarray, int]]:
    """The rows and tokens of a file's chunks. Sentences of one length batch best together."""
    rows, sizes = np.flatnonzero(lengths(table, "ends")), lengths(table, "spaces")
    rows = rows[np.argsort(sizes[rows], kind="stable")]
    # Of equal sizes, so that no file ends in a scrap.
    size = -(-sizes[rows].sum() // max(round(sizes[rows].sum() / CHUNK), 1))
    return [
        (rows[a:b], int(sizes[rows[a:b]].sum())) for a, b in cut_rows(sizes[rows], max(size, 1))
    ]


def _plan(spool: Spool) -> list[tuple[int, int, int]]:
    """Each chunk's file, number there and tokens. Files of one block follow each other."""
    chunks = []
    for number in range(len(spool.text)):
        table = spool.text.table(number, ["block", "spaces", "ends"])
        [block] = coarsen(table["block"][:1].to_numpy(), BLOCKS + 1)
        chunks += [(block, number, i, tokens) for i, (_, tokens) in enumerate(_parts(table))]
    return [chunk[1:] for chunk in sorted(chunks)]


def _chunks(spool: Spool, plan: Sequence[tuple[int, int, int]], floor: int) -> Iterator[Chunk]:
    counts = spool.frequencies
    counts = counts[counts >= (min(floor, _FEWEST_SAMPLED) if floor > 1 else _FEWEST_SAMPLED)]
    known, index = np.append(counts.to_numpy(), 1), counts.index.astype(object)
    for number, own in groupby(plan, lambda chunk: chunk[0]):
        whole = spool.text.table(number, _COLUMNS)
        parts = _parts(whole)
        for rows in (parts[i][0] for _, i, _ in own):
            table = whole.take(rows)
            sizes = lengths(table, "keys")
            freq = known[
                index.get_indexer(pd.Index(pc.list_flatten(table["keys"]).to_numpy(), object))
            ]
            places = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
            addresses = address(number, np.repeat(rows, sizes), places)
            drawn = pd.util.hash_array(addresses) % freq.astype(np.uint64) < SAMPLE_USES
            drawn &= freq >= max(floor, _FEWEST_SAMPLED)
            yield Chunk(table, freq >= floor, np.where(drawn, addresses.astype(np.int64), -1))


def finish(
    spool: Spool, runs: Runs, spec: StoreSpec, folder: Path, floor: int, shard: tuple[int, int]
) -> Corpus:
    """The corpus in `folder`. Of shards, the first has the text and what was counted in it."""
    if not len(runs):
        empty = pa.table(
            {"block": pa.array([], pa.uint64()), "keys": pa.array([], pa.list_(pa.string()))}
        )
        runs.add(sum_chunk(Chunk(empty), None, spec, spool.units, []), spool.units)
    counts = runs.merge_into(folder, spool.units)
    if shard[0] == 1:
        counts = spool.counts | counts
        for name in ("text", VOCABULARY, *(f"{kind}.npy" for kind in HASHES)):
            link_tree(spool.folder / name, folder / name)
    corpus = Corpus.describe(folder, counts, floor, texts=int(shard[0] == 1))
    if shard[1] == 1:
        count_documents(folder)
    return corpus


def reduce_spool(
    spool: Spool,
    spec: StoreSpec,
    encoder: SentenceEncoder,
    folder: Path,
    *,
    floor: int = 1,
    shard: tuple[int, int] = (1, 1),
    turn: int = 0,
    mapper: Mapper = in_process,
    progress: Callable[[int], object] = lambda tokens: None,
) -> Corpus:
    """Sum a corpus, or shard I of N of it, under `folder`, and go on with what lies there.

    Words with under `floor` uses in the whole corpus keep their counts and no sums. `turn`
    numbers the corpora of a run, so that the small ones do not all fall to one shard.
    """
    plan = _plan(spool)
    part = (shard[0] - 1 + turn) % shard[1]
    plan = plan[len(plan) * part // shard[1] : len(plan) * (part + 1) // shard[1]]
    tokens, done = deque(chunk[-1] for chunk in plan), folder / "corpus"
    if not done.exists():
        runs = Runs(folder / "runs")
        progress(sum(tokens.popleft() for _ in plan[: len(runs)]))
        chunks = _chunks(spool, plan[len(runs) :], floor)
        for summed in mapper(sum_chunk, ((x, encoder, spec, spool.units) for x in chunks)):
            runs.add(summed, spool.units)
            progress(tokens.popleft())
        with completing(done) as draft:
            info = finish(spool, runs, spec, draft, floor, shard).info
            (folder / _INFO).write_text(info.model_dump_json())
    progress(sum(tokens))
    shutil.rmtree(folder / "runs", ignore_errors=True)
    return Corpus(done, CorpusInfo.model_validate_json((folder / _INFO).read_bytes()))
