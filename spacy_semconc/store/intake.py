"""The text pass: drop what repeats, deal sentences into blocks, and spool them."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from ..corpus.documents import Document
from ..corpus.normal import normal_form
from ..settings import Settings
from .blocks import digest, runs, unit_of
from .store import Corpus
from .text import REPEAT_COLUMNS, Entry, Text, TextWriter

_NOT_ALPHANUMERIC = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u205e\u3001\u3002]+")
_COUNTS = [
    *["documents_read", "empty_documents", "repeated_documents", "documents"],
    *["repeated_sentences", "sentences", "tokens_read", "whitespace_tokens", "tokens"],
    "tokens_encoded",
]


def _content(words: list[str]) -> str:
    """What is left of a sentence without case, spacing and punctuation."""
    return _NOT_ALPHANUMERIC.sub("", "".join(map(normal_form, words))).casefold()


class Intake:
    """Takes the documents that are new to a corpus; `earlier` is what it holds already."""

    def __init__(self, folder: Path, settings: Settings, earlier: Corpus | None = None) -> None:
        self.folder, self.settings = folder, settings
        self.counts = Counter(dict.fromkeys(_COUNTS, 0))
        self.frequencies: Counter[str] = Counter()
        self.units: set[int] = set()
        self._text = TextWriter(folder / "text" / "0")
        self._documents: dict[int, str] = {}
        self._sentences: set[int] = set()
        self._repeats: dict[tuple[str, int], list] = {}
        self._earlier_documents = set(earlier.hashes("documents").tolist() if earlier else ())
        self._earlier_sentences = set(earlier.hashes("sentences").tolist() if earlier else ())
        self.already_added = 0

    def add(self, document: Document) -> list[Entry]:
        """Spool a document, and return its sentences that count."""
        settings, counts = self.settings, self.counts
        contents = [_content(sentence.words) for sentence in document.sentences]
        whole = "".join(contents)
        name = digest(whole)
        if whole and name in self._earlier_documents:
            self.already_added += 1
            return []
        counts["documents_read"] += 1
        counts["tokens_read"] += document.whitespace + sum(len(s.words) for s in document.sentences)
        counts["whitespace_tokens"] += document.whitespace
        if not whole:
            counts["empty_documents"] += 1
            return []
        if name in self._documents and self._repeated(
            "document", name, document, f"the same as {self._documents[name]}"
        ):
            return []
        self._documents.setdefault(name, document.id)

        unit = unit_of(document.value(settings.unit) if settings.unit else whole, settings.seed)
        offsets = [0] * len(contents) if settings.unit else runs(len(contents))
        entries = []
        for sentence, content, offset in zip(document.sentences, contents, offsets, strict=True):
            mark = digest(content)
            seen = mark in self._sentences or mark in self._earlier_sentences
            if seen and self._repeated("sentence", mark, document, " ".join(sentence.words)):
                continue
            if content:
                self._sentences.add(mark)
            entries.append(Entry(counts["documents"], unit + offset, sentence))
            self.frequencies.update(sentence.keys)
            counts["tokens"] += len(sentence.words)
            counts["tokens_encoded"] += len(sentence.words) if sentence.keys else 0
        if entries:
            self._text.add(document, entries)
            self.units.add(unit)
            counts.update(documents=1, sentences=len(entries))
        return entries

    def _repeated(self, kind: str, mark: int, document: Document, text: str) -> bool:
        """List a repeat, and say whether to leave it out."""
        key = (kind, mark if kind == "sentence" else len(self._repeats))
        self._repeats.setdefault(key, [kind, 0, document.id, text])[1] += 1
        self.counts[f"repeated_{kind}s"] += 1
        return not self.settings.keep_repeats

    def close(self) -> Text:
        hashes = {"documents": self._documents, "sentences": self._sentences, "units": self.units}
        for name, values in hashes.items():
            np.save(self.folder / f"{name}.npy", np.sort(np.fromiter(values, np.uint64)))
        repeats = pd.DataFrame(list(self._repeats.values()), columns=REPEAT_COLUMNS)
        return self._text.close(repeats.sort_values("repeats", ascending=False, kind="stable"))
