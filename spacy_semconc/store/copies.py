"""Near copies among a corpus's documents: an index of their MinHash signatures, and its files.

The files lie with a corpus's text and are left out with it: a signature gives fragments away.
"""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..lists import firsts_of, strings
from .files import map_array, read_table
from .likeness import SCHEME, SLOTS, Match, contents_of, letters_of, match
from .text import Text

_SIGNATURES, _DOCUMENTS = f"{SCHEME}.npy", "letters.parquet"
# Only older texts have this file. Now letters are put together from the sentences.
_LETTERS = "letters.npy"
# `original` says whether the document counted, at least in part. If so, its letters are those of
# the text's `document`, with those that were `left_out` put in at their `places`.
_HEAD = pa.schema({"id": pa.string(), "letters": pa.int64(), "original": pa.bool_()})
_REST = pa.schema(
    {"document": pa.int64(), "places": pa.list_(pa.int64()), "left_out": pa.list_(pa.binary())}
)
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


class _Letters:
    """Those of a stored text's documents."""

    def __init__(self, folder: Path) -> None:
        self.text = Text(folder)

    @cached_property
    def _table(self) -> pa.Table:
        return read_table(self.text.folder / _DOCUMENTS, columns=_REST.names)

    def __call__(self, number: int, start: int, stop: int) -> bytes:
        if (path := self.text.folder / _LETTERS).exists():
            return map_array(path)[start:stop].tobytes()
        document, places, left_out = self._table[number : number + 1].to_pylist()[0].values()
        contents = (x for part in self.text.words_of(document) for x in strings(contents_of(part)))
        letters = bytearray(letters_of("".join(contents)))
        for place, missing in zip(places, left_out, strict=True):
            letters[place:place] = missing
        return bytes(letters)


class Copies:
    """Documents in the order in which they came, numbered from 0."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self._index, self._bounds = _Index(), [0]
        # Each document's own number or, if it is a copy, its original's. -1 if that is not known.
        self._originals: list[int] = []
        # What gives each text's letters, and the first document of each.
        self._texts: list[Callable[[int, int, int], bytes]] = []
        self._firsts: list[int] = []

    def _begin(self, letters: Callable[[int, int, int], bytes]) -> None:
        self._texts.append(letters)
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
        table, first = read_table(folder / _DOCUMENTS, columns=_HEAD.names), len(self.ids)
        self._begin(_Letters(folder))
        sketched = map_array(folder / _SIGNATURES)
        suspects = self._enter(table["id"].to_pylist(), table["letters"].to_numpy(), sketched)
        for number in first + np.flatnonzero(~table["original"].to_numpy()):
            self._originals[number] = -1
        return suspects

    def _letters(self, number: int) -> bytes:
        first = self._firsts[part := bisect_right(self._firsts, number) - 1]
        start, stop = (x - self._bounds[first] for x in self._bounds[number : number + 2])
        return self._texts[part](number - first, start, stop)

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
        self._begin(self._read)
        self._folder, self._file = folder, (folder / "letters").open("w+b")
        self._rests: list[tuple[int | None, list[int], list[bytes]]] = []

    def _read(self, number: int, start: int, stop: int) -> bytes:
        self._file.seek(start)
        return self._file.read(stop - start)

    def add(self, ids: Sequence[str], texts: Sequence[bytes], signatures: np.ndarray) -> Suspects:
        self._file.seek(0, os.SEEK_END)
        self._file.writelines(texts)
        return self._enter(ids, np.array([len(x) for x in texts]), signatures)

    def drop(self, number: int) -> None:
        """This document does not count, so that nothing is a copy of it."""
        self._originals[number] = -1

    def finish(
        self, number: int, document: int | None, text: bytes, sizes: np.ndarray, kept: np.ndarray
    ) -> None:
        """For each in turn: its number in the text, and which of its sentences are there."""
        lost = ~kept & (self._originals[number] == number)
        places = firsts_of(sizes)[lost].tolist()
        missing = [text[a : a + n] for a, n in zip(places, sizes[lost].tolist(), strict=True)]
        self._rests.append((document, places, missing))

    def close(self) -> None:
        first = self._firsts[-1]
        self._file.close()
        (self._folder / "letters").unlink()
        np.save(self._folder / _SIGNATURES, self._index.signatures[first : len(self.ids)])
        original = np.equal(self._originals[first:], np.arange(first, len(self.ids)))
        columns = [self.ids[first:], np.diff(self._bounds[first:]), original]
        columns += [[rest[i] for rest in self._rests] for i in range(len(_REST))]
        table = pa.table(columns, pa.unify_schemas([_HEAD, _REST]))
        pq.write_table(table, self._folder / _DOCUMENTS, compression="zstd")
