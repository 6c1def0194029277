"""Near copies among a corpus's documents: an index of their MinHash signatures, and its files.

The files lie with a corpus's text and are left out with it: a signature gives fragments away.
"""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .files import map_array, read_table
from .likeness import SCHEME, SLOTS, Match, match, signatures

_SIGNATURES, _LETTERS, _DOCUMENTS = f"{SCHEME}.npy", "letters.npy", "letters.parquet"
# `original` says whether the document counted, at least in part.
_SCHEMA = pa.schema([("id", pa.string()), ("letters", pa.int64()), ("original", pa.bool_())])
# Two signatures are compared if they agree in two of the first slots, which are indexed.
_INDEXED = 64
# They must then agree in this many of all: more for a long text, which shares more by chance.
_AGREEING, _LETTERS_A_SLOT = (4, 10), 1000
_MOST_TRIED = 3
_STEP = 4096

# For a document, the earlier ones that it may be a copy of, likeliest first.
Suspects = dict[int, list[int]]


class _Index:
    """For each value of a slot, the first document that had it, in a hash table for each slot.

    So a document has a bounded number of suspects, however many share a phrase with it.
    """

    def __init__(self) -> None:
        self.count = 0
        self.signatures = np.zeros((0, SLOTS), np.uint32)
        self._holders = np.zeros((0, _INDEXED), np.int32)

    def _claim(self, start: int, stop: int) -> np.ndarray:
        """Enter these documents, and return the first holder of each of their values."""
        table, known = self._holders.reshape(-1), self.signatures.reshape(-1)
        values = self.signatures[start:stop, :_INDEXED].reshape(-1)
        todo, found = np.arange(len(values)), np.empty(len(values), np.int64)
        places = values.astype(np.int64) % len(self._holders) * _INDEXED + todo % _INDEXED
        while len(todo):
            free = table[places] < 0
            table[places[free]] = stop
            np.minimum.at(table, places[free], (start + todo[free] // _INDEXED).astype(np.int32))
            found[todo] = holders = table[places].astype(np.int64)
            taken = known[holders * SLOTS + todo % _INDEXED] != values[todo]
            todo, places = todo[taken], (places[taken] + _INDEXED) % len(table)
        return found.reshape(-1, _INDEXED)

    def _make_room(self, count: int) -> None:
        if count <= len(self.signatures):
            return
        del self._holders
        self.signatures.resize((2 * count, SLOTS), refcheck=False)
        self._holders = np.full((3 * count, _INDEXED), -1, np.int32)
        for start in range(0, self.count, _STEP):
            self._claim(start, min(start + _STEP, self.count))

    def add(self, new: np.ndarray, sizes: np.ndarray) -> Suspects:
        """`sizes` are the documents' numbers of letters."""
        first, suspects = self.count, defaultdict(list)
        self._make_room(first + len(new))
        self.count += len(new)
        self.signatures[first : self.count] = new
        for start in range(first, self.count, _STEP):
            holders = np.sort(self._claim(start, min(start + _STEP, self.count)))
            own = start + np.arange(len(holders))[:, None]
            rows, slots = np.nonzero((holders[:, 1:] == holders[:, :-1]) & (holders[:, 1:] < own))
            pairs = np.unique((start + rows) * self.count + holders[rows, slots])
            later, earlier = np.divmod(pairs, self.count)
            agreeing = (self.signatures[later] == self.signatures[earlier]).sum(1)
            order = np.argsort(-agreeing, kind="stable")
            enough = agreeing >= np.clip(sizes[later - first] // _LETTERS_A_SLOT, *_AGREEING)
            for i in order[enough[order]]:
                suspects[int(later[i])].append(int(earlier[i]))
        return dict(suspects)


class Copies:
    """Documents in the order in which they came, numbered from 0."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self._index, self._bounds = _Index(), [0]
        # Each document's own number or, if it is a copy, its original's. -1 if that is not known.
        self._originals: list[int] = []
        # The files of letters, and the first document of each.
        self._folders: list[Path] = []
        self._firsts: list[int] = []

    def _begin(self, folder: Path) -> None:
        self._folders.append(folder)
        self._firsts.append(len(self.ids))

    def _enter(self, ids: Sequence[str], sizes: np.ndarray, sketched: np.ndarray) -> Suspects:
        self._originals += range(len(self.ids), len(self.ids) + len(ids))
        self.ids += ids
        self._bounds += (self._bounds[-1] + np.cumsum(sizes)).tolist()
        return self._index.add(sketched, sizes)

    def read(self, folder: Path) -> Suspects:
        """Take in the documents of a store's text, if it has their signatures."""
        if not (folder / _SIGNATURES).is_file():
            return {}
        table, first = read_table(folder / _DOCUMENTS), len(self.ids)
        self._begin(folder)
        sketched = map_array(folder / _SIGNATURES)
        suspects = self._enter(table["id"].to_pylist(), table["letters"].to_numpy(), sketched)
        for number in first + np.flatnonzero(~table["original"].to_numpy()):
            self._originals[number] = -1
        return suspects

    def _read(self, part: int, start: int, stop: int) -> bytes:
        return map_array(self._folders[part] / _LETTERS)[start:stop].tobytes()

    def _letters(self, number: int) -> bytes:
        part = bisect_right(self._firsts, number) - 1
        base = self._bounds[self._firsts[part]]
        return self._read(part, self._bounds[number] - base, self._bounds[number + 1] - base)

    def original(
        self, number: int, suspects: Sequence[int], sizes: np.ndarray | None = None
    ) -> tuple[str, Match] | None:
        """The document that this one copies most of. `sizes` are its sentences' letters.

        It is held against documents that count, never against copies, so that a chain of small
        changes does not lead from one text to another.
        """
        text, best = self._letters(number), None
        sizes = np.array([len(text)]) if sizes is None else sizes
        originals = dict.fromkeys(self._originals[x] for x in suspects)
        for other in [x for x in originals if x >= 0][:_MOST_TRIED]:
            found = match(text, sizes, self._letters(other))
            if found and found.whole:
                self._originals[number] = other
                return self.ids[other], found
            if found and (best is None or found.copied.sum() > best[1].copied.sum()):
                best = self.ids[other], found
        return best

    def shared(self, folders: Sequence[Path]) -> Iterator[tuple[str, str]]:
        """Read another corpus's texts, and yield its near copies of those that were here before."""
        first = len(self.ids)
        for folder in folders:
            for number, suspects in self.read(folder).items():
                earlier = [x for x in suspects if x < first]
                if earlier and self._originals[number] == number:
                    found = self.original(number, earlier)
                    if found and found[1].whole:
                        yield self.ids[number], found[0]


class CopiesWriter(Copies):
    """Adds documents to those of the `earlier` texts, and saves them in `folder`."""

    def __init__(self, folder: Path, earlier: Sequence[Path]) -> None:
        super().__init__()
        for text in earlier:
            self.read(text)
        self._begin(folder)
        self._file = (folder / _LETTERS).open("w+b")
        self._header = self._write_header(0)

    def _write_header(self, letters: int) -> int:
        """NumPy pads a header, so that it takes the same room for any length."""
        self._file.seek(0)
        header = {"descr": "|u1", "fortran_order": False, "shape": (letters,)}
        np.lib.format.write_array_header_1_0(self._file, header)
        return self._file.tell()

    def _read(self, part: int, start: int, stop: int) -> bytes:
        if part < len(self._folders) - 1:
            return super()._read(part, start, stop)
        self._file.seek(self._header + start)
        return self._file.read(stop - start)

    def add(self, ids: Sequence[str], texts: Sequence[bytes]) -> Suspects:
        self._file.seek(0, os.SEEK_END)
        self._file.writelines(texts)
        return self._enter(ids, np.array([len(x) for x in texts]), signatures(texts))

    def drop(self, number: int) -> None:
        """This document does not count, so that nothing is a copy of it."""
        self._originals[number] = -1

    def close(self) -> None:
        folder, first = self._folders[-1], self._firsts[-1]
        self._write_header(self._bounds[-1] - self._bounds[first])
        self._file.close()
        np.save(folder / _SIGNATURES, self._index.signatures[first : len(self.ids)])
        original = np.equal(self._originals[first:], np.arange(first, len(self.ids)))
        columns = [self.ids[first:], np.diff(self._bounds[first:]), original]
        pq.write_table(pa.table(columns, _SCHEMA), folder / _DOCUMENTS)
