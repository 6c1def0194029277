"""The second step of the text pass: drop what repeats, deal sentences into blocks, spool them."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..checkpoints import Tables, fingerprint
from ..lists import strings, widths_of
from ..settings import Settings
from ..store.blocks import BLOCKS, as_number, digest, hasher, unit_of
from ..store.copies import CopiesWriter
from ..store.corpus import HASHES, TEMPLATES, VOCABULARY, Corpus, hashes_of
from ..store.files import read_table
from ..store.likeness import FEWEST_LETTERS, letters_of
from ..store.templates import MANY_DOCUMENTS, among
from ..store.text import REPEAT_COLUMNS, Text, TextWriter, lengths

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
CREATE TABLE templates (hash INTEGER PRIMARY KEY);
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
        self.already_added: int = summary["already_added"]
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
    # Those of all its sentences, and how many each has.
    letters: bytes
    sizes: np.ndarray
    # Its number among the documents that may be near copies, and the earlier ones that are like it.
    sketch: int | None = None
    suspects: Sequence[int] = ()
    # If it is a near copy in part: of which document, and in which sentences.
    original: str = ""
    copied: np.ndarray | None = None
    dealt: int = 0
    fate: str = ""
    number: int | None = None


def _contents(batch: Tables) -> tuple[list[str], np.ndarray]:
    column = batch["sentences"]["content"]
    return strings(column), widths_of(column)


class Intake:
    """Takes the documents that are new to a corpus; `earlier` is what it holds already.

    `templates` is a `Census` of all that is to come. A template that many documents have counts
    once. Text and the hashes of sentences are on disk: memory holds a signature of each document.
    """

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        earlier: Corpus | None = None,
        templates: np.ndarray | None = None,
    ) -> None:
        self.folder, self.settings = folder, settings
        self.counts = Counter(dict.fromkeys(_COUNTS, 0))
        self.units = self.already_added = 0
        self._text = TextWriter(folder / "text" / "0")
        self._order = hasher()
        self._earlier = {x: hashes_of(earlier, x) for x in (*HASHES, TEMPLATES)}
        self._templates = np.zeros(0, np.uint64) if templates is None else templates
        texts = [text.folder for text in earlier.texts] if earlier else []
        self._copies = None if settings.keep_repeats else CopiesWriter(self._text.folder, texts)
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
        return among(hashes, self._earlier[kind]) > 0

    def _whole(self, head: dict[str, Any], parts: Iterable[tuple[list[str], np.ndarray]]) -> _Whole:
        """From the contents of each part's sentences, and their lengths."""
        plain, salted, letters, sizes = hasher(), hasher(self.settings.seed), [], []
        for contents, widths in parts:
            content = "".join(contents)
            plain.update(text := content.encode())
            salted.update(text)
            letters.append(letters_of(content))
            sizes.append(widths)
        unit = digest(head["unit"], self.settings.seed) if head["unit"] else as_number(salted)
        return _Whole(as_number(plain), unit_of(unit), b"".join(letters), np.concatenate(sizes))

    def add(self, batch: Tables) -> None:
        """Spool whole documents."""
        heads, (contents, widths) = batch["documents"].to_pylist(), _contents(batch)
        spans = pairwise(accumulate((head["sentences"] for head in heads), initial=0))
        wholes = [
            self._whole(head, [(contents[a:b], widths[a:b])])
            for head, (a, b) in zip(heads, spans, strict=True)
        ]
        self._sketch(heads, wholes)
        self._add(batch, heads, wholes)

    def add_long(self, read: Callable[[], Iterable[Tables]]) -> None:
        """Spool one document whose parts are a batch each."""
        heads = next(iter(read()))["documents"].to_pylist()
        wholes = [self._whole(heads[0], map(_contents, read()))]
        self._sketch(heads, wholes)
        for batch in read():
            self._add(batch, batch["documents"].to_pylist(), wholes)

    def _sketch(self, heads: list[dict[str, Any]], wholes: list[_Whole]) -> None:
        chosen = [i for i, whole in enumerate(wholes) if len(whole.letters) >= FEWEST_LETTERS]
        if self._copies and chosen:
            first, ids = len(self._copies.ids), [heads[i]["id"] for i in chosen]
            suspects = self._copies.add(ids, [wholes[i].letters for i in chosen])
            for number, i in enumerate(chosen, first):
                wholes[i].sketch, wholes[i].suspects = number, suspects.get(number, ())

    def _boilerplate(self, batch: Tables) -> dict[int, int]:
        """The templates of the rows that count once whatever their numbers."""
        rows, templates = (batch["numbered"][x].to_numpy() for x in ("row", "template"))
        documents = among(templates, self._templates) + among(templates, self._earlier[TEMPLATES])
        chosen = (documents >= MANY_DOCUMENTS) & (not self.settings.keep_repeats)
        return dict(zip(rows[chosen].tolist(), templates[chosen].tolist(), strict=True))

    def _add(self, batch: Tables, heads: list[dict[str, Any]], wholes: list[_Whole]) -> None:
        table, counts = batch["sentences"], self.counts
        sizes, marks = lengths(table), table["mark"].to_numpy()
        known, boilerplate = self._known("sentences", marks).tolist(), self._boilerplate(batch)
        kept: list[tuple[int, int, int]] = []
        begun, end = [], 0
        with self._writing():
            for i, head in enumerate(heads):
                whole, start, end = wholes[i], end, end + head["sentences"]
                whole.fate = whole.fate or self._judge(whole, head["id"])
                if whole.fate != "added before":
                    counts["tokens_read"] += head["whitespace"] + int(sizes[start:end].sum())
                    counts["whitespace_tokens"] += head["whitespace"]
                    counts["redacted_sentences"] += head["redacted"]
                for row in range(start, end) if whole.fate == "new" else ():
                    run = 0 if self.settings.unit else whole.dealt * BLOCKS // len(whole.sizes)
                    whole.dealt += 1
                    mark, template = int(marks[row]), boilerplate.get(row)
                    if self._counts(whole, head["id"], mark, known[row], template, table, row):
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

    def _is_new(self, kind: str, mark: int, *more: Any) -> bool:
        query = f"INSERT OR IGNORE INTO {kind} VALUES (?{', ?' * len(more)})"
        return self._ledger.execute(query, (mark - _SIGN, *more)).rowcount > 0

    def _judge(self, whole: _Whole, name: str) -> str:
        if whole.name != _EMPTY and self._known("documents", np.array(whole.name, np.uint64)):
            self.already_added += 1
            return "added before"
        self.counts["documents_read"] += 1
        self._order.update(f"{whole.name} {whole.unit} {len(whole.sizes)};".encode())
        if whole.name == _EMPTY:
            self.counts["empty_documents"] += 1
            return "empty"
        if self._is_new("documents", whole.name, name):
            return self._judge_likeness(whole, name)
        if self._copies and whole.sketch is not None:
            self._copies.drop(whole.sketch)
        query = "SELECT id FROM documents WHERE hash = ?"
        [first] = self._ledger.execute(query, (whole.name - _SIGN,)).fetchone()
        self._list_repeat("document", name, f"the same as {first}", None)
        return "new" if self.settings.keep_repeats else "repeated"

    def _judge_likeness(self, whole: _Whole, name: str) -> str:
        if self._copies is None or whole.sketch is None or not whole.suspects:
            return "new"
        if found := self._copies.original(whole.sketch, whole.suspects, whole.sizes):
            whole.original, (entirely, whole.copied) = found
            if entirely:
                self._list_repeat("document", name, f"nearly the same as {whole.original}", None)
                return "repeated"
        return "new"

    def _has(self, mark: int) -> bool:
        query = "SELECT 1 FROM sentences WHERE hash = ?"
        return self._ledger.execute(query, (mark - _SIGN,)).fetchone() is not None

    def _counts(
        self,
        whole: _Whole,
        name: str,
        mark: int,
        known: bool,
        template: int | None,
        table: pa.Table,
        row: int,
    ) -> bool:
        """Whether the sentence that was just dealt counts. If it is a repeat, it is listed."""
        if mark == _EMPTY:
            return True
        copied = whole.copied is not None and whole.copied[whole.dealt - 1]
        if copied and not (known or self._has(mark)):
            text = f"nearly the same as in {whole.original}"
            self._list_repeat("sentence", name, text, digest(f"in {whole.name}") - _SIGN)
            return False
        again = template is not None and (
            self._known(TEMPLATES, np.array(template, np.uint64))
            or not self._is_new(TEMPLATES, template)
        )
        if not (again or known) and self._is_new("sentences", mark):
            return True
        text = " ".join(table["words"][row].as_py())
        self._list_repeat("sentence", name, text, (template or mark) - _SIGN)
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
        np.save(self.folder / f"{TEMPLATES}.npy", self._templates)
        if self._copies:
            self._copies.close()
        (self.folder / "ledger").unlink()
        pq.write_table(self._text.vocabulary, self.folder / VOCABULARY)
        name = fingerprint(self._order.hexdigest(), dict(self.counts))
        summary = {"counts": self.counts, "units": self.units, "fingerprint": name}
        summary["already_added"] = self.already_added
        (self.folder / _SUMMARY).write_text(json.dumps(summary))
        return Spool(self.folder)
