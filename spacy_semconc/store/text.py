"""A corpus's sentences on disk, in numbered Parquet files with an index from words to files."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..checkpoints import fingerprint
from ..cores import on_all_cores
from ..corpus.documents import Sentence
from ..corpus.tokens import ANALYSIS
from ..lists import firsts_of, sizes_of
from .blocks import BLOCKS, coarsen, digest
from .files import read_table

_FILE_TOKENS = 65_536
# This many tokens at a time are put in the order of their blocks. A file then holds few
# blocks, and so gives few sums.
_SORTED_TOKENS = BLOCKS * _FILE_TOKENS
# The uses of a frequent word are sampled from this many files, or 13 million tokens.
_FILES_SEARCHED = 200
_LISTS = {
    "words": pa.string(),
    "spaces": pa.bool_(),
    "keys": pa.string(),
    "starts": pa.int32(),
    "ends": pa.int32(),
    **dict.fromkeys(ANALYSIS, pa.string()),
    "heads": pa.int32(),
}
_LIST_SCHEMA = pa.schema([(name, pa.list_(kind)) for name, kind in _LISTS.items()])
_INDEX = pa.schema([("word", pa.string()), ("files", pa.list_(pa.int32()))])
_DOCUMENTS = pa.schema([("id", pa.string()), ("meta", pa.string())])
_SHOWN = ["document", "words", "spaces", "starts", "ends"]
REPEAT_COLUMNS = ["kind", "repeats", "document", "text"]


@dataclass(frozen=True)
class Use:
    document: str
    sentence: Sentence
    start: int
    end: int
    # Its place in a stored text, if it was found there.
    address: int = -1

    def concordance(self) -> tuple[str, str, str]:
        """The text to the left, the word as written, and the text to the right."""
        s = self.sentence
        texts = [word + " " * space for word, space in zip(s.words, s.spaces, strict=True)]
        parts = texts[: self.start], texts[self.start : self.end], texts[self.end :]
        left, word, right = (" ".join("".join(part).split()) for part in parts)
        return left, word, right


def to_table(sentences: Sequence[Sentence]) -> pa.Table:
    return pa.table({x: [getattr(s, x) for s in sentences] for x in _LISTS}, _LIST_SCHEMA)


def _lists(column: pa.ChunkedArray) -> list:
    """As `to_pylist`, which makes an Arrow scalar of every item on the way."""
    if column.null_count:
        return [None] * len(column) if column.null_count == len(column) else column.to_pylist()
    items = pc.list_flatten(column).to_numpy().tolist()
    ends = np.cumsum(sizes_of(column)).tolist()
    return [items[a:b] for a, b in pairwise([0, *ends])]


def to_sentences(table: pa.Table) -> list[Sentence]:
    columns = [_lists(table[name]) for name in _LISTS if name in table.column_names]
    return [Sentence(*row) for row in zip(*columns, strict=True)]


def lengths(table: pa.Table, column: str = "words") -> np.ndarray:
    return sizes_of(table[column])


def cut_rows(sizes: np.ndarray, most: int) -> list[tuple[int, int]]:
    """Runs of rows whose sizes add up to about `most`."""
    firsts = np.unique(firsts_of(sizes) // most, return_index=True)[1]
    return list(pairwise([*firsts.tolist(), len(sizes)]))


def address(file: int, row: np.ndarray | int, place: np.ndarray | int) -> np.ndarray:
    """One number for a place in a sentence of a text."""
    return np.asarray(file << 40 | row << 20 | place, np.uint64)


def split_address(number: int) -> tuple[int, int, int]:
    return number >> 40, number >> 20 & 0xFFFFF, number & 0xFFFFF


def _file(folder: Path, number: int) -> Path:
    return folder / f"sentences-{number:06}.parquet"


class TextWriter:
    """`vocabulary` has each word's `freq` and `documents` in what was written."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        columns = {"word": pa.string(), "freq": pa.int64(), "documents": pa.int64()}
        self.vocabulary = pa.schema(columns).empty_table()
        self._documents = pq.ParquetWriter(folder / "documents.parquet", _DOCUMENTS)
        self._index = pq.ParquetWriter(folder / "index.parquet", _INDEX)
        self._pending: list[pa.Table] = []
        self._tokens = self._files = 0
        # The last document written, which may go on, and its words so far.
        self._open = (-1, pa.array([], pa.string()))

    def add(self, sentences: pa.Table, documents: pa.Table) -> None:
        """Sentences with their `document` and `block`, and the documents that they begin."""
        if len(documents):
            self._documents.write_table(documents.select(_DOCUMENTS.names))
        if len(sentences):
            self._pending.append(sentences.select(["document", "block", *_LISTS]))
            self._tokens += lengths(sentences).sum()
        if self._tokens >= _SORTED_TOKENS:
            self._flush()

    def _flush(self) -> None:
        table = pa.concat_tables(self._pending)
        self._pending, self._tokens = [], 0
        blocks = coarsen(table["block"].to_numpy(), BLOCKS + 1)
        table = table.take(np.argsort(blocks, kind="stable")).combine_chunks()
        files = np.empty(len(table), np.int32)
        for a, b in cut_rows(lengths(table), _FILE_TOKENS):
            pq.write_table(table[a:b], _file(self.folder, self._files), compression="zstd")
            files[a:b] = self._files
            self._files += 1
        rows = pc.list_parent_indices(table["keys"]).to_numpy()
        documents = table["document"].to_numpy()
        words = pc.list_flatten(table["keys"])
        uses = pa.table({"word": words, "files": files[rows], "document": documents[rows]})
        self._count(uses, int(documents.max()))

    def _count(self, uses: pa.Table, last: int) -> None:
        steps = [("files", "distinct"), ("word", "count"), ("document", "count_distinct")]
        found = uses.group_by("word", use_threads=False).aggregate(steps).sort_by("word")
        self._index.write_table(pa.table([found["word"], found["files_distinct"]], _INDEX), 10_000)

        def words_of(document: int) -> pa.Array:
            return pc.unique(uses["word"].filter(pc.equal(uses["document"], document)))

        number, seen = self._open
        again = words_of(number).filter(pc.is_in(words_of(number), seen))
        twice = pc.is_in(found["word"], again).cast(pa.int64())
        self._open = (
            last,
            pa.concat_arrays([words_of(last), seen[: None if last == number else 0]]),
        )
        counts = [
            found["word"],
            found["word_count"],
            pc.subtract(found["document_count_distinct"], twice),
        ]
        both = pa.concat_tables([self.vocabulary, pa.table(counts, self.vocabulary.schema)])
        sums = both.group_by("word", use_threads=False).aggregate(
            [("freq", "sum"), ("documents", "sum")]
        )
        self.vocabulary = sums.select(["word", "freq_sum", "documents_sum"]).rename_columns(
            both.column_names
        )

    def close(self, repeats: pd.DataFrame) -> "Text":
        if self._pending:
            self._flush()
        self._documents.close()
        self._index.close()
        repeats.to_parquet(self.folder / "repeats.parquet")
        return Text(self.folder)


class Text:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __len__(self) -> int:
        """The number of files."""
        return len(list(self.folder.glob("sentences-*.parquet")))

    def table(self, number: int, columns: list[str] | None = None) -> pa.Table:
        return read_table(_file(self.folder, number), columns=columns)

    def __iter__(self) -> Iterator[Sentence]:
        for number in range(len(self)):
            yield from to_sentences(self.table(number))

    @cached_property
    def identity(self) -> str:
        """A hash of the sentences' files, to name work that was done on them."""
        digests = []
        for number in range(len(self)):
            with _file(self.folder, number).open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").digest())
        return fingerprint(digests)

    def repeats(self) -> pd.DataFrame:
        return read_table(self.folder / "repeats.parquet").to_pandas()

    @cached_property
    def ids(self) -> pa.ChunkedArray:
        return read_table(self.folder / "documents.parquet", columns=["id"])["id"]

    def at(self, addresses: Sequence[int]) -> list[tuple[str, Sentence, int]]:
        """For each address: its document's id, its sentence without keys, and its place there."""
        places = [split_address(int(number)) for number in addresses]
        by_file = defaultdict(set)
        for number, row, _ in places:
            by_file[number].add(row)

        def rows_of(number: int) -> pa.Table:
            return self.table(number, _SHOWN).take(sorted(by_file[number]))

        if not by_file:
            return []
        table = pa.concat_tables(on_all_cores(rows_of, zip(by_file)))
        keys = [(number, row) for number, rows in by_file.items() for row in sorted(rows)]
        columns = [_lists(table[name]) for name in _SHOWN[1:]]
        sentences = [Sentence(a, b, [], c, d) for a, b, c, d in zip(*columns, strict=True)]
        ids = self.ids.take(table["document"]).to_pylist()
        found = dict(zip(keys, zip(ids, sentences, strict=True), strict=True))
        return [(*found[number, row], place) for number, row, place in places]

    def uses_at(self, addresses: Sequence[int]) -> list[Use]:
        """The uses at addresses whose place is among a sentence's uses."""
        found = zip(self.at(addresses), map(int, addresses), strict=True)
        return [Use(name, s, s.starts[i], s.ends[i], place) for (name, s, i), place in found]

    def uses(self, word: str, most: int, seed: int) -> list[Use]:
        """All uses of a word in the order of the text or, past `most`, a sample by hash."""
        index = read_table(self.folder / "index.parquet", filters=[("word", "==", word)])
        files = sorted(pc.list_flatten(index["files"]).to_pylist(), key=lambda n: digest(str(n)))
        found: list[tuple[int, int]] = []
        for searched, number in enumerate(files):
            if searched >= _FILES_SEARCHED and len(found) >= most:
                break
            keys = self.table(number, ["keys"])["keys"].combine_chunks()
            places = pc.indices_nonzero(pc.equal(keys.flatten(), word)).to_numpy().astype(int)
            rows = pc.list_parent_indices(keys).to_numpy()[places]
            for row, nth in zip(rows, places - keys.offsets.to_numpy()[rows], strict=True):
                found.append(
                    (digest(f"{number} {row} {nth}", seed), int(address(number, row, nth)))
                )
        return self.uses_at(sorted(place for _, place in sorted(found)[:most]))
