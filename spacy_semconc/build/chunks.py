"""The encoder pass: spooled sentences to a corpus, in chunks that any process can take."""

import shutil
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..atomic import link_tree
from ..checkpoints import Mapper, completing, fingerprint, in_process
from ..cores import Background, in_threads
from ..encoder.encoder import CHUNK, NoEncoder, SentenceEncoder
from ..lists import ranges
from ..store.blocks import BLOCKS, coarsen
from ..store.corpus import OF_TEXT_PASS, Corpus, CorpusInfo, count_documents
from ..store.spec import StoreSpec
from ..store.text import address, cut_rows, lengths, to_table
from ..store.vectors import KEPT_USES
from .accumulator import Accumulator
from .encoding import Chunk, encode_chunk, sums_hold_all
from .repeats import Spool

# Encoding waits when this many tasks have piled up behind a merge.
_AHEAD_OF_MERGES = 128
# A GPU outruns the disk, so a corpus's last tasks go straight into its total.
_MERGED_ONCE = 64
_INFO = "corpus.json"
_COLUMNS = ["block", "words", "keys", "starts", "ends"]


class _Part(NamedTuple):
    """A chunk: some of a file's sentences, in the order of their lengths."""

    file: int
    start: int
    stop: int
    tokens: int


def _by_length(table: pa.Table, column: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have uses, and their tokens. Sentences of one length batch best together."""
    rows, sizes = np.flatnonzero(lengths(table, "ends")), lengths(table, column)
    rows = rows[np.argsort(sizes[rows], kind="stable")]
    return rows, sizes[rows]


def _plan(spool: Spool) -> list[_Part]:
    """Files of one block follow each other."""
    parts = []
    files = ((number, ["block", "spaces", "ends"]) for number in range(len(spool.text)))
    for number, table in enumerate(in_threads(spool.text.table, files)):
        [block] = coarsen(table["block"][:1].to_numpy(), BLOCKS + 1)
        sizes = _by_length(table, "spaces")[1]
        # Of equal sizes, so that no file ends in a scrap.
        size = -(-sizes.sum() // max(round(sizes.sum() / CHUNK), 1))
        for a, b in cut_rows(sizes, max(size, 1)):
            parts.append((block, _Part(number, a, b, int(sizes[a:b].sum()))))
    return [part for _, part in sorted(parts)]


class Draft:
    """A corpus, or shard I of N of it, to be built under `folder`, where some may lie already.

    With a `floor`, only the words `stored` get vectors. `turn` numbers the corpora of a run, so
    that the small ones do not all fall to one shard.
    """

    def __init__(
        self,
        spool: Spool,
        spec: StoreSpec,
        folder: Path,
        floor: int = 1,
        stored: pd.Index | None = None,
        shard: tuple[int, int] = (1, 1),
        turn: int = 0,
    ) -> None:
        self.spool, self.spec, self.folder, self.shard = spool, spec, folder, shard
        plan, part = _plan(spool), (shard[0] - 1 + turn) % shard[1]
        self.plan = plan[len(plan) * part // shard[1] : len(plan) * (part + 1) // shard[1]]
        self.info = CorpusInfo(
            counts=spool.counts if shard[0] == 1 else {},
            floor=floor,
            texts=int(shard[0] == 1),
            cap=KEPT_USES if spec.vectors.width else 0,
            sums_hold_all=sums_hold_all(spec),
            units=spool.units,
        )
        # Only uses that may be among a word's lowest draws leave the device: five sigma to spare.
        offered, freq = self.info.cap + 5 * self.info.cap**0.5, spool.frequencies
        freq = freq[freq > offered] if stored is None else freq[freq.index.isin(stored)]
        self._words = pa.array(freq.index, pa.string())
        self._chances = np.append(offered / freq.to_numpy(), offered)
        self._all_stored = stored is None
        self.done = folder / "corpus"
        self.chunks = Accumulator(folder / f"chunks-{fingerprint(self.plan)}", self.info)

    def tasks(self, whole_files: bool) -> list[list[_Part]]:
        """Those that are left."""
        left = [] if self.done.exists() else self.plan[len(self.chunks) :]
        return [list(parts) for _, parts in groupby(left, lambda x: x.file if whole_files else x)]

    def chunk(self, parts: list[_Part]) -> Chunk:
        whole = self.spool.text.table(parts[0].file, _COLUMNS)
        ordered = _by_length(whole, "words")[0]
        rows = np.concatenate([ordered[part.start : part.stop] for part in parts])
        return self._chunk(whole.take(rows), parts[0].file, rows)

    def _chunk(self, table: pa.Table, file: int, rows: np.ndarray) -> Chunk:
        words = pc.index_in(pc.list_flatten(table["keys"]), self._words).fill_null(-1).to_numpy()
        sizes = lengths(table, "keys")
        addresses = address(file, np.repeat(rows, sizes), ranges(0, sizes)).astype(np.int64)
        return Chunk(table, (words >= 0) | self._all_stored, self._chances[words], addresses)

    def complete(self) -> None:
        """Of shards, the first has the text and what was counted in it."""
        if not self.done.exists():
            if not len(self.chunks):
                empty = to_table([]).append_column("block", pa.array([], pa.uint64()))
                nothing = self._chunk(empty, 0, np.zeros(0, int))
                self.chunks.add(encode_chunk(nothing, NoEncoder(), self.spec, self.info.units))
            with completing(self.done) as folder:
                counts = self.info.counts | self.chunks.total(folder)
                for name in OF_TEXT_PASS if self.info.texts else ():
                    link_tree(self.spool.folder / name, folder / name)
                if self.shard[1] == 1:
                    count_documents(folder)
                info = self.info.model_copy(update={"counts": counts})
                (self.folder / _INFO).write_text(info.model_dump_json())
        shutil.rmtree(self.chunks.folder, ignore_errors=True)

    def corpus(self) -> Corpus:
        return Corpus(self.done, CorpusInfo.model_validate_json((self.folder / _INFO).read_bytes()))


def encode_drafts(
    drafts: Sequence[Draft],
    encoder: SentenceEncoder,
    *,
    whole_files: bool = False,
    mapper: Mapper = in_process,
    progress: Callable[[int], object] = lambda tokens: None,
) -> list[Corpus]:
    """In one stream of tasks, so that no worker waits for the end of a corpus, or for a merge.

    With `whole_files` a task takes all chunks of a file, as is best for CUDA.
    """
    distinct = {draft.folder: draft for draft in drafts}.values()  # A corpus may be given twice.
    work = [(draft, draft.tasks(whole_files)) for draft in distinct]
    left = sum(x.tokens for _, tasks in work for parts in tasks for x in parts)
    progress(sum(x.tokens for draft in drafts for x in draft.plan) - left)

    def arguments(draft: Draft, parts: list[_Part]) -> tuple[Any, ...]:
        return draft.chunk(parts), encoder, draft.spec, draft.info.units

    todo = ((draft, parts) for draft, tasks in work for parts in tasks)
    results = mapper(encode_chunk, in_threads(arguments, todo))
    with Background(_AHEAD_OF_MERGES) as merges:
        for draft, tasks in work:
            draft.chunks.stopped = merges.stopped
            spared = sum(map(len, tasks[-_MERGED_ONCE:])) if whole_files else 1
            for parts, encoded in zip(tasks, results, strict=False):
                draft.chunks.add(encoded, len(parts))
                merges.run(draft.chunks.compact, len(draft.plan) - spared)
                progress(sum(x.tokens for x in parts))
            merges.run(draft.complete)
    return [draft.corpus() for draft in drafts]
