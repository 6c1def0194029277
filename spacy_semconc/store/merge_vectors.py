"""The one merge behind chunks, resuming, shards, periods and stores."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from itertools import pairwise
from pathlib import Path
from threading import Event

import numpy as np
import pandas as pd

from ..cores import in_threads
from ..lists import firsts_of, ranges
from .blocks import BLOCKS, coarsen
from .files import RowFile, damaged
from .vectors import Vectors, add_rows, from_int8, gather_cells, writing_vectors

# Bytes that a thread merges at a time. The allocator holds on to many times as much.
_SLICE = 6 << 20


def _column(parts: Sequence[Vectors], name: str) -> np.ndarray:
    return np.concatenate([x.of_uses(np.arange(x.use_bounds[-1]), name)[0] for x in parts])


def _lowest(owners: np.ndarray, draws: np.ndarray, sizes: np.ndarray, cap: int) -> np.ndarray:
    """The rows of each word's lowest draws, in order. `sizes` are the words' numbers of rows."""
    keys = owners.astype(np.int64) << 32
    keys |= draws
    order = np.argsort(keys, kind="stable").astype(np.int32)
    del keys
    return order[ranges(firsts_of(sizes), np.minimum(sizes, cap))]


def _places(
    parts: Sequence[Vectors], first_texts: Sequence[int | None], kept_at: np.ndarray
) -> dict[str, np.ndarray]:
    count = np.count_nonzero(kept_at >= 0)
    all_texts, all_addresses = np.full(count, -1, np.int32), np.zeros(count, np.int64)
    cuts = np.cumsum([part.use_bounds[-1] for part in parts])[:-1]
    for part, first, own in zip(parts, first_texts, np.split(kept_at, cuts), strict=True):
        if first is not None:
            texts, addresses = part.places(rows := np.flatnonzero(own >= 0))
            all_texts[own[rows]] = np.where(texts >= 0, texts + first, -1)
            all_addresses[own[rows]] = addresses
    return {"text": all_texts, "address": all_addresses}


def _rows_between(
    files: Sequence[RowFile | None], starts: np.ndarray, stops: np.ndarray, like: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A stretch of each file, end to end, and its rows' numbers if the files were one."""
    sizes = stops - starts
    found = [x.read([a], [n]) for x, a, n in zip(files, starts, sizes, strict=True) if x and n]
    firsts = firsts_of(np.array([x.count if x else 0 for x in files]))
    return np.concatenate([like, *found]), ranges(firsts + starts, sizes)


def merge_vectors(
    parts: Sequence[Vectors],
    folder: Path,
    units: int,
    cap: int,
    first_texts: Sequence[int | None] | None = None,
    stopped: Event | None = None,
) -> None:
    """Add up `parts` as a corpus of `units` units. Only a slice of the vectors is in memory.

    A word keeps the `cap` uses with the lowest draws, and its others join the sums. `first_texts`
    gives the new number of each part's first text, or None to forget its places.
    """
    like = parts[0].sums.like
    for part in parts:
        if (part.sums.like.shape, part.sums.like.dtype) != (like.shape, like.dtype):
            raise damaged(part.sums.path)
    groups = pd.concat([part.words for part in parts]).groupby(level=0, sort=True)
    words, cuts = groups.sum(), np.cumsum([len(part.words) for part in parts])[:-1]
    renumbered = np.split(groups.ngroup().to_numpy(np.int32), cuts)
    pairs = list(zip(parts, renumbered, strict=True))

    owners = np.concatenate([np.repeat(new, part.words["kept"]) for part, new in pairs])
    draws, offered = _column(parts, "draw"), words["kept"].to_numpy()
    kept = _lowest(owners, draws, offered, cap)
    words["kept"], draws, blocks = np.minimum(offered, cap), draws[kept], _column(parts, "block")
    # For each use that was offered: its row among the kept, or else its cell, or neither.
    kept_at, summed_at = np.full((2, len(owners)), -1, np.int32)
    kept_at[kept] = np.arange(len(kept))
    owed = np.repeat([not x.sums_hold_all for x in parts], [x.use_bounds[-1] for x in parts])
    owed &= kept_at < 0

    cell_owners = [new[part.cells["word"].to_numpy()] for part, new in pairs]
    cell_blocks, n = ([x.cells[name].to_numpy() for x in parts] for name in ("block", "n"))
    cells, into = gather_cells(
        np.concatenate([*cell_owners, owners[owed]]),
        coarsen(np.concatenate([*cell_blocks, blocks[owed]]), units),
        np.concatenate([*n, np.ones(owed.sum(), np.int32)], dtype=np.float64),
    )
    summed_at[owed] = into[len(into) - owed.sum() :]
    uses = {"draw": draws, "block": coarsen(blocks[kept], min(units, BLOCKS))}
    del draws, blocks, kept, owed, owners
    uses |= _places(parts, first_texts or [0] * len(parts), kept_at)

    # A slice is whole words, so its rows lie together in each part.
    sizes = np.bincount(np.concatenate(cell_owners), minlength=len(words)) * parts[0].sums.row_bytes
    slices = firsts_of(sizes + offered * like.shape[-1]) // _SLICE
    bounds = np.append(np.unique(slices, return_index=True)[1], len(words))
    edges = [(part, np.searchsorted(new, bounds)) for part, new in pairs]
    cell_edges = np.array([part.cell_bounds[own] for part, own in edges]).T
    use_edges = np.array([part.use_bounds[own] for part, own in edges]).T
    new_edges = np.searchsorted(cells["word"], bounds)
    sum_files = [part.sums for part in parts]
    use_files = [part.uses if part.use_bounds[-1] else None for part in parts]
    no_uses = like[:, 0].astype(np.int8)

    def merged(a: int, b: int) -> tuple[np.ndarray, np.ndarray]:
        if stopped and stopped.is_set():
            raise CancelledError
        sums, rows = _rows_between(sum_files, cell_edges[a], cell_edges[b], like)
        singles, numbers = _rows_between(use_files, use_edges[a], use_edges[b], no_uses)
        targets, places, joining = into[rows], kept_at[numbers], summed_at[numbers] >= 0
        if joining.any():
            sums = np.concatenate([sums, from_int8(singles[joining])[:, None]])
            targets = np.append(targets, summed_at[numbers][joining])
        sums = add_rows(targets - new_edges[a], sums, new_edges[b] - new_edges[a])
        return sums, singles[np.argsort(places)[np.count_nonzero(places < 0) :]]

    with writing_vectors(folder, words, cells, uses, like) as write:
        uses.clear()
        for sums, singles in in_threads(merged, pairwise(range(len(bounds)))):
            write(sums, singles)
