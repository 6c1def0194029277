"""The second step of the text pass: drop what repeats, deal sentences into blocks, spool them."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..settings import Settings
from .blocks import BLOCKS, as_number, digest, hasher, unit_of
from .checkpoints import Tables, fingerprint
from .reading import read_table
from .store import HASHES, VOCABULARY, Corpus
from .text import REPEAT_COLUMNS, Text, TextWriter, lengths

_COUNTS = [
    *["documents_read", "empty_documents", "repeated_documents", "documents"],
    *["repeated_sentences", "redacted_sentences", "sentences"],
    *["tokens_read", "whitespace_tokens", "tokens", "tokens_encoded"],
]
_SUMMARY = "spool.json"
_EMPTY = digest("")
# SQLite's integers have a sign.
_SIGN = 1 << 63
_LEDGER = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;
CREATE TABLE documents (hash INTEGER PRIMARY KEY, id TEXT);
CREATE TABLE sentences (hash INTEGER PRIMARY KEY);
CREATE TABLE units (hash INTEGER PRIMARY KEY);
CREATE TABLE repeats (kind TEXT, repeats INTEGER, document TEXT, text TEXT, hash INTEGER UNIQUE);
"""


class Spool:
    """What the text pass leaves of one corpus."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.text = folder, Text(folder / "text" / "0")
        summary = json.loads((folder / _SUMMARY).read_bytes())
        self.counts: dict[str, int] = summary["counts"]
        self.units: int = summary["units"]
        # Of the documents and their order, wherever their files lay.
        self.fingerprint: str = summary["fingerprint"]

    @cached_property
    def frequencies(self) -> pd.Series:
        """The encoder may yet mask some of these uses."""
        table = read_table(self.folder / VOCABULARY, columns=["word", "freq"])
        return table.to_pandas().set_index("word")["freq"]


@dataclass(slots=True)
class _Whole:
    """A document, which may have come in parts, and what has become of it so far."""

    name: int
    unit: int
    sentences: int
    dealt: int = 0
    fate: str = ""
    number: int | None = None


class Intake:
    """Takes the documents that are new to a corpus; `earlier` is what it holds already.

    The hashes of what it has seen are on disk, so memory does not grow with the corpus.
    """

    def __init__(self, folder: Path, settings: Settings, earlier: Corpus | None = None) -> None:
        self.folder, self.settings = folder, settings
        self.counts = Counter(dict.fromkeys(_COUNTS, 0))
        self.units = self.already_added = 0
        self._text = TextWriter(folder / "text" / "0")
        self._order = hasher()
        self._earlier = {
            x: earlier.hashes(x) if earlier else np.zeros(0, np.uint64) for x in HASHES
        }
        # The folder is this run's alone, and network file systems may have no locks. Slashes are
        # escaped too, or SQLite would take the server of a UNC path for the URI's host.
        place = f"file:{quote(os.fsencode(folder.absolute() / 'ledger'), safe='')}?nolock=1"
        self._ledger = sqlite3.connect(place, uri=True)
        with self._writing():
            self._ledger.executescript(_LEDGER)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(f"Cannot write in {self.folder}: {error}") from error

    def _known(self, kind: str, hashes: np.ndarray) -> np.ndarray:
        earlier = self._earlier[kind]
        return np.searchsorted(earlier, hashes, "right") > np.searchsorted(earlier, hashes)

    def _wholes(self, batches: Iterable[Tables], one: bool) -> Iterator[_Whole]:
        plain, salted, count = hasher(), hasher(self.settings.seed), 0
        for batch in batches:
            contents, start = batch["sentences"]["content"].to_pylist(), 0
            for head in batch["documents"].to_pylist():
                if not one:
                    plain, salted, count = hasher(), hasher(self.settings.seed), 0
                text = "".join(contents[start : start + head["sentences"]]).encode()
                plain.update(text)
                salted.update(text)
                start, count = start + head["sentences"], count + head["sentences"]
                unit = (
                    digest(head["unit"], self.settings.seed) if head["unit"] else as_number(salted)
                )
                yield _Whole(as_number(plain), unit_of(unit), count)

    def add(self, batch: Tables) -> tuple[pa.Table, np.ndarray]:
        """Spool whole documents. Returns the sentences that count, and their rows in the batch."""
        return self._add(batch, list(self._wholes([batch], one=False)))

    def add_long(self, read: Callable[[], Iterable[Tables]]) -> None:
        """Spool one document whose parts are a batch each."""
        *_, whole = self._wholes(read(), one=True)
        for batch in read():
            self._add(batch, [whole])

    def _add(self, batch: Tables, wholes: list[_Whole]) -> tuple[pa.Table, np.ndarray]:
        table, counts = batch["sentences"], self.counts
        sizes, marks = lengths(table), table["mark"].to_numpy()
        known = self._known("sentences", marks).tolist()
        kept: list[tuple[int, int, int]] = []
        begun, end = [], 0
        with self._writing():
            for i, head in enumerate(batch["documents"].to_pylist()):
                whole, start, end = wholes[i], end, end + head["sentences"]
                whole.fate = whole.fate or self._judge(whole, head["id"])
                if whole.fate != "added before":
                    counts["tokens_read"] += head["whitespace"] + int(sizes[start:end].sum())
                    counts["whitespace_tokens"] += head["whitespace"]
                    counts["redacted_sentences"] += head["redacted"]
                for row in range(start, end) if whole.fate == "new" else ():
                    run = 0 if self.settings.unit else whole.dealt * BLOCKS // whole.sentences
                    whole.dealt += 1
                    if self._counts(int(marks[row]), known[row], head["id"], table, row):
                        if whole.number is None:
                            self._begin(whole)
                            begun.append(i)
                        kept.append((row, whole.number or 0, whole.unit + run))
        rows, numbers, blocks = np.array(kept, np.uint64).reshape(-1, 3).T
        rows = rows.astype(np.int64)
        table = table.take(rows).append_column("document", pa.array(numbers.astype(np.int64)))
        table = table.append_column("block", pa.array(blocks))
        counts["sentences"] += len(rows)
        counts["tokens"] += int(sizes[rows].sum())
        counts["tokens_encoded"] += int(sizes[rows][lengths(table, "keys") > 0].sum())
        self._text.add(table, batch["documents"].take(pa.array(begun, pa.int64())))
        return table, rows

    def _is_new(self, kind: str, mark: int, *more: Any) -> bool:
        query = f"INSERT OR IGNORE INTO {kind} VALUES (?{', ?' * len(more)})"
        return self._ledger.execute(query, (mark - _SIGN, *more)).rowcount > 0

    def _judge(self, whole: _Whole, name: str) -> str:
        if whole.name != _EMPTY and self._known("documents", np.array(whole.name, np.uint64)):
            self.already_added += 1
            return "added before"
        self.counts["documents_read"] += 1
        self._order.update(f"{whole.name} {whole.unit} {whole.sentences};".encode())
        if whole.name == _EMPTY:
            self.counts["empty_documents"] += 1
            return "empty"
        if self._is_new("documents", whole.name, name):
            return "new"
        query = "SELECT id FROM documents WHERE hash = ?"
        [first] = self._ledger.execute(query, (whole.name - _SIGN,)).fetchone()
        self._list_repeat("document", name, f"the same as {first}", None)
        return "new" if self.settings.keep_repeats else "repeated"

    def _counts(self, mark: int, known: bool, name: str, table: pa.Table, row: int) -> bool:
        if mark == _EMPTY or (not known and self._is_new("sentences", mark)):
            return True
        self._list_repeat("sentence", name, " ".join(table["words"][row].as_py()), mark - _SIGN)
        return self.settings.keep_repeats

    def _list_repeat(self, kind: str, name: str, text: str, mark: int | None) -> None:
        self.counts[f"repeated_{kind}s"] += 1
        self._ledger.execute(
            "INSERT INTO repeats VALUES (?, 1, ?, ?, ?) "
            "ON CONFLICT (hash) DO UPDATE SET repeats = repeats + 1",
            (kind, name, text, mark),
        )

    def _begin(self, whole: _Whole) -> None:
        whole.number = self.counts["documents"]
        self.counts["documents"] += 1
        self.units += self._is_new("units", whole.unit)

    def close(self) -> Spool:
        with self._writing():
            for name in HASHES:
                rows = self._ledger.execute(f"SELECT hash FROM {name} ORDER BY hash")
                hashes = np.fromiter((value + _SIGN for (value,) in rows), np.uint64)
                np.save(self.folder / f"{name}.npy", hashes)
            query = f"SELECT {', '.join(REPEAT_COLUMNS)} FROM repeats ORDER BY repeats DESC, rowid"
            self._text.close(pd.read_sql(query, self._ledger))
        self._ledger.close()
        (self.folder / "ledger").unlink()
        pq.write_table(self._text.vocabulary, self.folder / VOCABULARY)
        name = fingerprint(self._order.hexdigest(), dict(self.counts))
        summary = {"counts": self.counts, "units": self.units, "fingerprint": name}
        (self.folder / _SUMMARY).write_text(json.dumps(summary))
        return Spool(self.folder)
