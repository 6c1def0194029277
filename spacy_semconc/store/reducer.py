"""The encoder pass: spooled sentences to sums, in chunks that any process can take."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ..encoder.encoder import CHUNK, SentenceEncoder
from ..lists import coded, ranges, strings
from .atomic import link_tree
from .blocks import BLOCKS, coarsen
from .checkpoints import Mapper, completing, fingerprint, in_process
from .intake import Spool
from .runs import Runs, Summed
from .store import HASHES, VOCABULARY, Corpus, CorpusInfo, StoreSpec, count_documents
from .summing import Chunk, sum_chunk
from .text import address, cut_rows, lengths, to_table

# Each word keeps the vectors of about this many uses, for reports, if it has the fewest given.
SAMPLE_USES = 32
_FEWEST_SAMPLED = 5
_SMALLEST_SHARE = 1 / 16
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
    for number in range(len(spool.text)):
        table = spool.text.table(number, ["block", "spaces", "ends"])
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


def _chunks(spool: Spool, tasks: Sequence[list[_Part]], floor: int) -> Iterator[Chunk]:
    counts = spool.frequencies
    counts = counts[counts >= (min(floor, _FEWEST_SAMPLED) if floor > 1 else _FEWEST_SAMPLED)]
    known, index = np.append(counts.to_numpy(), 1), counts.index.astype(object)
    for number, own in groupby(tasks, lambda parts: parts[0].file):
        whole = spool.text.table(number, _COLUMNS)
        ordered = _by_length(whole)[0]
        for parts in own:
            rows = np.concatenate([ordered[part.start : part.stop] for part in parts])
            table = whole.take(rows)
            (keys, codes), sizes = coded(table["keys"]), lengths(table, "keys")
            freq = known[index.get_indexer(pd.Index(strings(keys), object))][codes]
            addresses = address(number, np.repeat(rows, sizes), ranges(0, sizes))
            drawn = pd.util.hash_array(addresses) % freq.astype(np.uint64) < SAMPLE_USES
            drawn &= freq >= max(floor, _FEWEST_SAMPLED)
            yield Chunk(table, freq >= floor, np.where(drawn, addresses.astype(np.int64), -1))


def finish(
    spool: Spool, runs: Runs, spec: StoreSpec, folder: Path, floor: int, shard: tuple[int, int]
) -> Corpus:
    """The corpus in `folder`. Of shards, the first has the text and what was counted in it."""
    if not len(runs):
        empty = to_table([]).append_column("block", pa.array([], pa.uint64()))
        runs.add(sum_chunk(Chunk(empty), None, spec, spool.units), spool.units)
    counts = runs.merge_into(folder, spool.units)
    if shard[0] == 1:
        counts = spool.counts | counts
        for name in ("text", VOCABULARY, *(f"{kind}.npy" for kind in HASHES)):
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
        plan = _tapered(spool, plan)
        self.done, self.saved = folder / "corpus", folder / f"runs-{fingerprint(plan)}"
        count = len(plan) if self.done.exists() else len(Runs(self.saved))
        self.tokens_done, self.rest = sum(x.tokens for x in plan[:count]), plan[count:]

    def tasks(self, whole_files: bool) -> list[list[_Part]]:
        return [list(x) for _, x in groupby(self.rest, lambda x: x.file if whole_files else x)]

    def collect(
        self, results: Iterable[tuple[list[_Part], Summed]], spec: StoreSpec, progress: Progress
    ) -> Corpus:
        if not self.done.exists():
            runs = Runs(self.saved)
            for parts, summed in results:
                runs.add(summed, self.spool.units, len(parts))
                progress(sum(x.tokens for x in parts))
            with completing(self.done) as draft:
                info = finish(self.spool, runs, spec, draft, self.floor, self.shard).info
                (self.folder / _INFO).write_text(info.model_dump_json())
        shutil.rmtree(self.saved, ignore_errors=True)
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
    """In one stream of tasks, so that no worker waits for the end of a corpus.

    With `whole_files` a task takes all chunks of a file, as is best for CUDA.
    """
    progress(sum(share.tokens_done for share in shares))
    work = [(share, share.tasks(whole_files)) for share in shares]
    arguments = (
        (chunk, encoder, spec, share.spool.units)
        for share, tasks in work
        for chunk in _chunks(share.spool, tasks, share.floor)
    )
    results = mapper(sum_chunk, arguments)
    return [share.collect(zip(own, results, strict=False), spec, progress) for share, own in work]
