"""A corpus's sentences on disk, in numbered Parquet files with an index from words to files."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..checkpoints import fingerprint
from ..cores import Background, on_all_cores
from ..corpus.documents import SENTENCES, Sentence
from ..corpus.documents import to_sentences as to_sentences
from ..corpus.documents import to_table as to_table
from ..lists import coded, firsts_of, relisted, sizes_of, to_lists, with_columns
from .blocks import BLOCKS, coarsen, digest
from .files import read_table

_FILE_TOKENS = 65_536
# This many tokens at a time are put in the order of their blocks. A file then holds few
# blocks, and so gives few sums.
_SORTED_TOKENS = BLOCKS * _FILE_TOKENS
# The uses of a frequent word are sampled from this many files, or 13 million tokens.
_FILES_SEARCHED = 200
_INDEX = pa.schema([("word", pa.string()), ("files", pa.list_(pa.int32()))])
_DOCUMENTS = pa.schema([("id", pa.string()), ("meta", pa.string())])
_PACKED: dict[str, Any] = {"compression": "zstd"}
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


def _usual_keys(table: pa.Table) -> pa.ChunkedArray:
    """Each use's first token with A to Z in lower case. Files leave out keys that equal it."""
    firsts = np.repeat(firsts_of(lengths(table)), lengths(table, "starts"))
    places = firsts + pc.list_flatten(table["starts"]).to_numpy()
    return pc.ascii_lower(pc.list_flatten(table["words"]).take(places))


def _write(path: Path, table: pa.Table, rows: np.ndarray) -> None:
    keys = pc.list_flatten((table := table.take(rows))["keys"])
    keys = pc.if_else(pc.equal(keys, _usual_keys(table)), None, keys)
    table = with_columns(table, keys=relisted(keys, lengths(table, "keys")))
    pq.write_table(table, path, write_statistics=False, **_PACKED)


class TextWriter:
    """`vocabulary` has each word's `freq` and `documents` in what was written."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        columns = {"word": pa.string(), "freq": pa.int64(), "documents": pa.int64()}
        self.vocabulary = pa.schema(columns).empty_table()
        self._documents = pq.ParquetWriter(folder / "documents.parquet", _DOCUMENTS, **_PACKED)
        self._index = pq.ParquetWriter(folder / "index.parquet", _INDEX, **_PACKED)
        self._pending: list[pa.Table] = []
        self._tokens = self._files = 0
        # The last document written, which may go on, and its words so far.
        self._open = (-1, pa.array([], pa.string()))

    def add(self, sentences: pa.Table, documents: pa.Table) -> None:
        """Sentences with their `document` and `block`, and the documents that they begin."""
        if len(documents):
            self._documents.write_table(documents.select(_DOCUMENTS.names))
        if len(sentences):
            self._pending.append(sentences.select(["document", "block", *SENTENCES.names]))
            self._tokens += lengths(sentences).sum()
        if self._tokens >= _SORTED_TOKENS:
            self._flush()

    def _flush(self) -> None:
        table = pa.concat_tables(self._pending).combine_chunks()
        self._pending, self._tokens = [], 0
        order = np.argsort(coarsen(table["block"].to_numpy(), BLOCKS + 1), kind="stable")
        files, tasks = np.empty(len(table), np.int32), []
        for a, b in cut_rows(lengths(table)[order], _FILE_TOKENS):
            tasks.append((_file(self.folder, self._files), table, order[a:b]))
            files[order[a:b]] = self._files
            self._files += 1
        with Background(2) as counting:
            counting.run(self._count, table, order, files)
            on_all_cores(_write, tasks)

    def _count(self, table: pa.Table, order: np.ndarray, files: np.ndarray) -> None:
        """In this `order`, the sentences of a file follow each other, as do a document's."""
        (words, codes), documents = coded(table["keys"]), table["document"].to_numpy()
        alphabet = pc.sort_indices(words).to_numpy()
        words, places = words.take(alphabet), np.repeat(np.argsort(order), lengths(table, "keys"))
        uses = np.sort(np.argsort(alphabet)[codes] << 32 | places)
        codes, rows = uses >> 32, order[uses & 0xFFFFFFFF]

        def distinct(of_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Each word's values, and how many it has."""
            firsts = np.flatnonzero(np.diff(codes << 32 | of_rows[rows], prepend=-1))
            return of_rows[rows[firsts]], np.bincount(codes[firsts], minlength=len(words))

        self._index.write_table(pa.table([words, relisted(*distinct(files))], _INDEX), 10_000)
        holders, sizes = distinct(documents)
        owners, (number, seen) = np.repeat(np.arange(len(words)), sizes), self._open
        again = owners[holders == number]
        sizes[again] -= pc.is_in(words.take(again), seen).to_numpy(zero_copy_only=False)
        own = words.take(owners[holders == (last := int(documents.max()))])
        self._open = last, pa.concat_arrays([own, seen]) if last == number else own
        counts = [words, np.bincount(codes, minlength=len(words)), sizes]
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
        repeats.to_parquet(self.folder / "repeats.parquet", **_PACKED)
        return Text(self.folder)


class Text:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __len__(self) -> int:
        """The number of files."""
        return len(list(self.folder.glob("sentences-*.parquet")))

    def table(self, number: int, columns: list[str] | None = None) -> pa.Table:
        path = _file(self.folder, number)
        if columns and "keys" not in columns:
            return read_table(path, columns=columns)
        table = read_table(
            path, columns=columns and [*dict.fromkeys([*columns, "words", "starts"])]
        )
        if (keys := pc.list_flatten(table["keys"])).null_count:
            keys = pc.coalesce(keys, _usual_keys(table))
            table = with_columns(table, keys=relisted(keys, lengths(table, "keys")))
        return table.select(columns or table.column_names)

    @cached_property
    def _documents(self) -> np.ndarray:
        """Two rows: documents, and files that hold sentences of them."""
        tables = (self.table(number, ["document"]) for number in range(len(self)))
        found = [np.unique(table["document"].to_numpy()) for table in tables]
        return np.array([np.concatenate(found), np.repeat(range(len(found)), [*map(len, found)])])

    def words_of(self, document: int | None) -> Iterator[pa.ChunkedArray]:
        """Its sentences in their order, a file at a time."""
        for number in (
            () if document is None else self._documents[1, self._documents[0] == document]
        ):
            table = self.table(number, ["document", "words"])
            yield table["words"].filter(pc.equal(table["document"], document))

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
        columns = [to_lists(table[name]) for name in _SHOWN[1:]]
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
