"""The second step of the text pass: drop what repeats, deal sentences into blocks, spool them."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..checkpoints import Tables, fingerprint
from ..lists import firsts_of, ranges, strings
from ..settings import Settings
from ..store.blocks import BLOCKS, as_number, digest, hasher, unit_of
from ..store.copies import CopiesWriter
from ..store.corpus import HASHES, TEMPLATES, VOCABULARY, Corpus, hashes_of
from ..store.files import read_table
from ..store.likeness import FEWEST_LETTERS, SLOTS, letters_of, signatures
from ..store.templates import MANY_DOCUMENTS, among
from ..store.text import REPEAT_COLUMNS, Text, TextWriter, lengths

_COUNTS = [
    *["documents_read", "empty_documents", "repeated_documents", "documents"],
    *["repeated_sentences", "redacted_sentences", "sentences"],
    *["tokens_read", "whitespace_tokens", "tokens", "tokens_encoded"],
]
_SUMMARY = "spool.json"
_EMPTY = digest("")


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


class _Hashes:
    """A set that takes 8 bytes for each, in sorted runs that merge as they grow."""

    def __init__(self) -> None:
        self._runs = [np.zeros(0, np.uint64)]

    def holds(self, hashes: np.ndarray) -> np.ndarray:
        return np.any([among(hashes, run) for run in self._runs], 0)

    def add(self, hashes: np.ndarray) -> None:
        """Those that it does not hold yet."""
        run = np.unique(hashes[~self.holds(hashes)])
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.sort(np.append(self._runs.pop(), run), kind="stable")
        self._runs.append(run)

    def sorted(self) -> np.ndarray:
        return np.sort(np.concatenate(self._runs), kind="stable")


@dataclass(slots=True)
class _Document:
    """It may come in parts. This is what has become of it so far."""

    id: str
    hash: int
    unit: int
    # Those of all its sentences, how many each has, and which of the sentences count.
    letters: bytes
    sizes: np.ndarray
    kept: np.ndarray
    # Its number among the documents that may be near copies, and the earlier ones that are like it.
    sketch: int | None = None
    suspects: Sequence[int] = ()
    # If it is a near copy in part: of which document, and in which sentences.
    original: str = ""
    copied: np.ndarray | None = None
    dealt: int = 0
    fate: str = ""
    number: int | None = None


class Intake:
    """Takes the documents that are new to a corpus; `earlier` is what it holds already.

    `templates` is a `Census` of all that is to come. A template that many documents have counts
    once. The text is on disk: memory holds hashes, and a signature of each document.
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
        self.already_added = 0
        self._text = TextWriter(folder / "text" / "0")
        self._order = hasher()
        self._earlier = {x: hashes_of(earlier, x) for x in (*HASHES, TEMPLATES)}
        self._templates = np.zeros(0, np.uint64) if templates is None else templates
        texts = [text.folder for text in earlier.texts] if earlier else []
        self._copies = None if settings.keep_repeats else CopiesWriter(self._text.folder, texts)
        self._hashes, self._met_templates = {name: _Hashes() for name in HASHES}, set[int]()
        # The hash and id of every document, and the rows of repeats.tsv by what they repeat.
        self._ids: list[pa.Table] = []
        self._repeats: dict[object, list] = {}

    def _known(self, kind: str, hashes: np.ndarray) -> np.ndarray:
        return among(hashes, self._earlier[kind]) > 0

    def _document(self, parts: Iterable[tuple[dict[str, Any], np.ndarray]]) -> _Document:
        """From each part's row of its batch, and the letters that each of its sentences has."""
        plain, salted, letters, sizes = hasher(), hasher(self.settings.seed), [], []
        for head, widths in parts:
            plain.update(text := head["content"].encode())
            salted.update(text)
            letters.append(letters_of(head["content"]))
            sizes.append(widths)
        unit = digest(head["unit"], self.settings.seed) if head["unit"] else as_number(salted)
        whole = b"".join(letters), np.concatenate(sizes), np.zeros(sum(map(len, sizes)), bool)
        return _Document(head["id"], as_number(plain), unit_of(unit), *whole)

    def add(self, batch: Tables) -> None:
        """Spool whole documents."""
        documents = [self._document([part]) for part in _parts(batch)]
        self._take([batch], documents, batch["documents"]["signature"].to_pylist())

    def add_long(self, read: Callable[[], Iterable[Tables]]) -> None:
        """Spool one document whose parts are a batch each."""
        document = self._document(part for batch in read() for part in _parts(batch))
        self._take(read(), [document], signatures([document.letters]))

    def _take(self, batches: Iterable[Tables], documents: list[_Document], signed: list) -> None:
        long, copies = [x for x in documents if len(x.letters) >= FEWEST_LETTERS], self._copies
        if copies and long:
            first, rows = len(copies.ids), np.frombuffer(b"".join(signed), np.uint32)
            suspects = copies.add(
                [x.id for x in long], [x.letters for x in long], rows.reshape(-1, SLOTS)
            )
            for number, document in enumerate(long, first):
                document.sketch, document.suspects = number, suspects.get(number, ())
        for batch in batches:
            self._add(batch, documents)
        for x in long:
            if copies and x.sketch is not None:
                copies.finish(x.sketch, x.number, x.letters, x.sizes, x.kept)

    def _boilerplate(self, batch: Tables) -> dict[int, int]:
        """The templates of the rows that count once whatever their numbers."""
        rows, templates = (batch["numbered"][x].to_numpy() for x in ("row", "template"))
        documents = among(templates, self._templates) + among(templates, self._earlier[TEMPLATES])
        chosen = (documents >= MANY_DOCUMENTS) & (not self.settings.keep_repeats)
        self._met_templates.update(templates[chosen & self._known(TEMPLATES, templates)].tolist())
        return dict(zip(rows[chosen].tolist(), templates[chosen].tolist(), strict=True))

    def _choose(self, batch: Tables, documents: list[_Document]) -> np.ndarray:
        """Which sentences count. Only those that may be repeats are looked at one by one."""
        hashes = np.array([document.hash for document in documents], np.uint64)
        added = self._known("documents", hashes) & (hashes != _EMPTY)
        met_documents = set(hashes[self._hashes["documents"].holds(hashes)].tolist())
        self._hashes["documents"].add(hashes[~added & (hashes != _EMPTY)])
        self._ids.append(pa.table({"hash": hashes, "id": batch["documents"]["id"]}))

        marks, words = batch["sentences"]["mark"].to_numpy(), batch["sentences"]["words"]
        old = self._known("sentences", marks) | self._hashes["sentences"].holds(marks)
        met, boilerplate = set(marks[old].tolist()), self._boilerplate(batch)
        doubtful, filled = old | (among(marks, np.sort(marks)) > 1), marks != _EMPTY
        doubtful[list(boilerplate)] = True
        kept, end = np.zeros(len(marks), bool), 0
        sizes = batch["documents"]["sentences"].to_pylist()
        for document, size, before in zip(documents, sizes, added, strict=True):
            own = slice(end, end := end + size)
            document.fate = document.fate or self._judge(document, before, met_documents)
            if document.fate != "new":
                continue
            kept[own], shift = True, document.dealt - own.start
            if document.copied is not None:
                doubtful[own] |= document.copied[document.dealt : end + shift]
            for row in (own.start + np.flatnonzero(doubtful[own] & filled[own])).tolist():
                template, mark = boilerplate.get(row), int(marks[row])
                kept[row] = self._counts(document, row + shift, mark, met, template, words[row])
            document.kept[document.dealt : end + shift] = kept[own]
            document.dealt += size
        self._hashes["sentences"].add(marks[kept & filled & ~old])
        return kept

    def _add(self, batch: Tables, documents: list[_Document]) -> None:
        table, heads, counts = batch["sentences"], batch["documents"], self.counts
        sizes = heads["sentences"].to_numpy()
        places = ranges(np.array([document.dealt for document in documents]), sizes)
        kept, owners = self._choose(batch, documents), np.repeat(np.arange(len(sizes)), sizes)
        begun = [i for i in np.unique(owners[kept]).tolist() if documents[i].number is None]
        for number, i in enumerate(begun, counts["documents"]):
            documents[i].number = number
        facts = [(x.number or 0, x.unit, len(x.sizes)) for x in documents]
        numbers, units, totals = np.array(facts, np.uint64)[owners[kept]].T
        runs = places[kept].astype(np.uint64) * BLOCKS // totals * (not self.settings.unit)
        self._hashes["units"].add(np.array([documents[i].unit for i in begun], np.uint64))

        read = np.array([document.fate != "added before" for document in documents])
        tokens, whitespace = lengths(table), int(heads["whitespace"].to_numpy()[read].sum())
        counts.update(
            tokens_read=whitespace + int(tokens[read[owners]].sum()),
            whitespace_tokens=whitespace,
            redacted_sentences=int(heads["redacted"].to_numpy()[read].sum()),
            documents=len(begun),
            sentences=int(kept.sum()),
            tokens=int(tokens[kept].sum()),
            tokens_encoded=int(tokens[kept & (lengths(table, "keys") > 0)].sum()),
        )
        table = table.filter(kept).append_column("document", [numbers.astype(np.int64)])
        table = table.append_column("block", [units + runs])
        self._text.add(table, heads.select(["id", "meta"]).take(pa.array(begun, pa.int64())))

    def _judge(self, document: _Document, added_before: bool, met: set[int]) -> str:
        if added_before:
            self.already_added += 1
            return "added before"
        self.counts["documents_read"] += 1
        self._order.update(f"{document.hash} {document.unit} {len(document.sizes)};".encode())
        if document.hash == _EMPTY:
            self.counts["empty_documents"] += 1
            return "empty"
        copies, sketch = self._copies, document.sketch
        if document.hash in met:
            if copies and sketch is not None:
                copies.drop(sketch)
            self._list_repeat("document", document, object(), lambda: document.hash)
            return "new" if self.settings.keep_repeats else "repeated"
        met.add(document.hash)
        if copies is None or sketch is None or not document.suspects:
            return "new"
        if found := copies.original(sketch, document.suspects, document.sizes):
            document.original, (entirely, document.copied) = found
            if entirely:
                text = f"nearly the same as {document.original}"
                self._list_repeat("document", document, object(), lambda: text)
                return "repeated"
        return "new"

    def _counts(
        self,
        document: _Document,
        place: int,
        mark: int,
        met: set[int],
        template: int | None,
        words: pa.ListScalar,
    ) -> bool:
        """Whether a sentence counts. If it is a repeat, it is listed."""
        if document.copied is not None and document.copied[place] and mark not in met:
            text = f"nearly the same as in {document.original}"
            self._list_repeat("sentence", document, f"in {document.hash}", lambda: text)
            return False
        again = mark in met or template in self._met_templates
        if template is not None:
            self._met_templates.add(template)
        if not again:
            met.add(mark)
            return True
        self._list_repeat("sentence", document, template or mark, lambda: " ".join(words.as_py()))
        return self.settings.keep_repeats

    def _list_repeat(self, kind: str, document: _Document, key: object, text: Callable) -> None:
        """The text of an exact copy is its hash, until `close` names its original."""
        self.counts[f"repeated_{kind}s"] += 1
        if key not in self._repeats:
            self._repeats[key] = [kind, 0, document.id, text()]
        self._repeats[key][1] += 1

    def close(self) -> Spool:
        hashes = {name: found.sorted() for name, found in self._hashes.items()}
        for name, values in (hashes | {TEMPLATES: self._templates}).items():
            np.save(self.folder / f"{name}.npy", values)
        rows = sorted(self._repeats.values(), key=lambda row: -row[1])
        if exact := [row for row in rows if isinstance(row[3], int)]:
            ids, wanted = pa.concat_tables(self._ids), pa.array([x[3] for x in exact], pa.uint64())
            firsts = ids["id"].take(pc.index_in(wanted, ids["hash"])).combine_chunks()
            for row, first in zip(exact, strings(firsts), strict=True):
                row[3] = f"the same as {first}"
        self._text.close(pd.DataFrame(rows, columns=REPEAT_COLUMNS))
        if self._copies:
            self._copies.close()
        pq.write_table(self._text.vocabulary, self.folder / VOCABULARY)
        name = fingerprint(self._order.hexdigest(), dict(self.counts))
        summary = {"counts": self.counts, "units": len(hashes["units"]), "fingerprint": name}
        summary["already_added"] = self.already_added
        (self.folder / _SUMMARY).write_text(json.dumps(summary))
        return Spool(self.folder)


def _parts(batch: Tables) -> Iterable[tuple[dict[str, Any], np.ndarray]]:
    heads, letters = batch["documents"], batch["sentences"]["letters"].to_numpy()
    sizes = np.split(letters, firsts_of(heads["sentences"].to_numpy())[1:])
    return zip(heads.select(["id", "unit", "content"]).to_pylist(), sizes, strict=True)
