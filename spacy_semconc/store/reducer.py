"""The encoder pass: spooled sentences to sums, in chunks that any process can take."""

import shutil
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..cores import Background, in_threads
from ..encoder.encoder import CHUNK, SentenceEncoder
from ..lists import ranges
from .atomic import link_tree
from .blocks import BLOCKS, coarsen
from .checkpoints import Mapper, completing, fingerprint, in_process
from .intake import Spool
from .runs import Runs
from .store import HASH_FILES, VOCABULARY, Corpus, CorpusInfo, StoreSpec, count_documents
from .summing import Chunk, sum_chunk
from .text import address, cut_rows, lengths, to_table

# Each word keeps the vectors of about this many uses, for reports, if it has the fewest given.
SAMPLE_USES = 32
_FEWEST_SAMPLED = 5
_SMALLEST_SHARE = 1 / 16
# A GPU outruns the disk, so the runs of a corpus's last files go straight into its total.
_MERGED_ONCE = 64
# Encoding waits when this many tasks' runs have piled up behind a merge.
_AHEAD_OF_MERGES = 128
_INFO = "corpus.json"
_COLUMNS = ["block", "words", "spaces", "keys", "starts", "ends"]

Progress = Callable[[int], object]


class _Part(NamedTuple):
    """A chunk: some of a file's sentences, in the order of their lengths."""

    file: int
    start: int
    stop: int
    tokens: int


def _by_length(table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have uses, and their tokens. Sentences of one length batch best together."""
    rows, sizes = np.flatnonzero(lengths(table, "ends")), lengths(table, "spaces")
    rows = rows[np.argsort(sizes[rows], kind="stable")]
    return rows, sizes[rows]


def _plan(spool: Spool) -> list[_Part]:
    """Files of one block follow each other."""
    parts = []
    files = ((number, ["block", "spaces", "ends"]) for number in range(len(spool.text)))
    for number, table in enumerate(in_threads(spool.text.table, files)):
        [block] = coarsen(table["block"][:1].to_numpy(), BLOCKS + 1)
        sizes = _by_length(table)[1]
        # Of equal sizes, so that no file ends in a scrap.
        size = -(-sizes.sum() // max(round(sizes.sum() / CHUNK), 1))
        for a, b in cut_rows(sizes, max(size, 1)):
            parts.append((block, _Part(number, a, b, int(sizes[a:b].sum()))))
    return [part for _, part in sorted(parts)]


def _tapered(spool: Spool, plan: list[_Part]) -> list[_Part]:
    """The last chunk is halved again and again, so that workers finish together."""
    if not plan:
        return plan
    *parts, last = plan
    sizes = _by_length(spool.text.table(last.file, ["spaces", "ends"]))[1]
    while last.tokens > _SMALLEST_SHARE * CHUNK and last.stop - last.start > 1:
        totals = np.cumsum(sizes[last.start : last.stop - 1])
        middle = last.start + 1 + int(np.abs(totals - last.tokens / 2).argmin())
        parts.append(last._replace(start=middle, tokens=int(sizes[middle : last.stop].sum())))
        last = last._replace(stop=middle, tokens=last.tokens - parts[-1].tokens)
    return [*parts, last]


def _frequent(spool: Spool, floor: int) -> tuple[pa.Array, np.ndarray]:
    """The words whose frequency decides anything, and those frequencies, with a 1 for the rest."""
    counts = spool.frequencies
    counts = counts[counts >= (min(floor, _FEWEST_SAMPLED) if floor > 1 else _FEWEST_SAMPLED)]
    return pa.array(counts.index, pa.string()), np.append(counts.to_numpy(), 1)


def finish(
    spool: Spool, runs: Runs, spec: StoreSpec, folder: Path, floor: int, shard: tuple[int, int]
) -> Corpus:
    """The corpus in `folder`. Of shards, the first has the text and what was counted in it."""
    if not len(runs):
        empty = to_table([]).append_column("block", pa.array([], pa.uint64()))
        runs.add(sum_chunk(Chunk(empty), None, spec, spool.units))
    counts = runs.merge_into(folder, spool.units)
    if shard[0] == 1:
        counts = spool.counts | counts
        for name in ("text", VOCABULARY, *HASH_FILES):
            link_tree(spool.folder / name, folder / name)
    corpus = Corpus.describe(folder, counts, floor, texts=int(shard[0] == 1))
    if shard[1] == 1:
        count_documents(folder)
    return corpus


class Share:
    """A corpus, or shard I of N of it, to be summed under `folder`, where some may lie already.

    Words with under `floor` uses in the whole corpus keep their counts and no sums. `turn`
    numbers the corpora of a run, so that the small ones do not all fall to one shard.
    """

    def __init__(
        self,
        spool: Spool,
        folder: Path,
        floor: int = 1,
        shard: tuple[int, int] = (1, 1),
        turn: int = 0,
    ) -> None:
        self.spool, self.folder, self.floor, self.shard = spool, folder, floor, shard
        plan, part = _plan(spool), (shard[0] - 1 + turn) % shard[1]
        plan = plan[len(plan) * part // shard[1] : len(plan) * (part + 1) // shard[1]]
        self.plan, self._frequent = _tapered(spool, plan), _frequent(spool, floor)
        self.done, self.saved = folder / "corpus", folder / f"runs-{fingerprint(self.plan)}"
        self.chunks_done = len(self.plan) if self.done.exists() else len(Runs(self.saved))

    def tasks(self, whole_files: bool, first: int) -> list[list[_Part]]:
        """For the chunks from `first` on."""
        runs = groupby(self.plan[first:], lambda x: x.file if whole_files else x)
        return [list(parts) for _, parts in runs]

    def chunk(self, parts: list[_Part]) -> Chunk:
        whole = self.spool.text.table(parts[0].file, _COLUMNS)
        ordered = _by_length(whole)[0]
        rows = np.concatenate([ordered[part.start : part.stop] for part in parts])
        table, (words, counts) = whole.take(rows), self._frequent
        places = pc.index_in(pc.list_flatten(table["keys"]), words).fill_null(-1)
        freq, sizes = counts[places.to_numpy()], lengths(table, "keys")
        addresses = address(parts[0].file, np.repeat(rows, sizes), ranges(0, sizes))
        drawn = pd.util.hash_array(addresses) % freq.astype(np.uint64) < SAMPLE_USES
        drawn &= freq >= max(self.floor, _FEWEST_SAMPLED)
        return Chunk(table, freq >= self.floor, np.where(drawn, addresses.astype(np.int64), -1))

    def complete(self, runs: Runs, spec: StoreSpec) -> None:
        with completing(self.done) as draft:
            info = finish(self.spool, runs, spec, draft, self.floor, self.shard).info
            (self.folder / _INFO).write_text(info.model_dump_json())

    def clear(self) -> None:
        """The runs go only once their total is in place."""
        if self.done.exists():
            shutil.rmtree(self.saved, ignore_errors=True)

    def corpus(self) -> Corpus:
        return Corpus(self.done, CorpusInfo.model_validate_json((self.folder / _INFO).read_bytes()))


def reduce_shares(
    shares: Sequence[Share],
    spec: StoreSpec,
    encoder: SentenceEncoder,
    *,
    whole_files: bool = False,
    mapper: Mapper = in_process,
    progress: Progress = lambda tokens: None,
) -> list[Corpus]:
    """In one stream of tasks, so that no worker waits for the end of a corpus, or for a merge.

    With `whole_files` a task takes all chunks of a file, as is best for CUDA.
    """
    distinct = {share.folder: share for share in shares}.values()  # A corpus may be given twice.
    work = [(share, share.tasks(whole_files, share.chunks_done)) for share in distinct]
    left = sum(x.tokens for _, tasks in work for parts in tasks for x in parts)
    progress(sum(x.tokens for share in shares for x in share.plan) - left)

    def arguments(share: Share, parts: list[_Part]) -> tuple[Any, ...]:
        return share.chunk(parts), encoder, spec, share.spool.units

    todo = ((share, parts) for share, tasks in work for parts in tasks)
    results = mapper(sum_chunk, in_threads(arguments, todo))
    with Background(_AHEAD_OF_MERGES) as merges:
        for share, tasks in work:
            if not share.done.exists():
                runs = Runs(share.saved, merges.stopped)
                spared = _MERGED_ONCE if whole_files else 1
                until = sum(map(len, share.tasks(whole_files, 0)[:-spared]))
                for parts, summed in zip(tasks, results, strict=False):
                    runs.add(summed, len(parts))
                    merges.run(runs.compact, share.spool.units, until)
                    progress(sum(x.tokens for x in parts))
                merges.run(share.complete, runs, spec)
            merges.run(share.clear)
    return [share.corpus() for share in shares]
