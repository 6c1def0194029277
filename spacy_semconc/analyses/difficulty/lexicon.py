"""The words of a test, and which words a corpus's tokens are uses of."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from ...checkpoints import Tables
from ...corpus.documents import Sentence, word_key, word_keys
from ...corpus.readers import Reader
from ...corpus.wordlists import Targets
from ...errors import SemconcError
from ...learners.responses import headword
from ...store.text import Use, to_sentences

USES = pa.schema(
    dict.fromkeys(["row", "start", "end"], pa.int32())
    | {"word": pa.string(), "form": pa.string(), "own": pa.bool_(), "document": pa.int64()}
)


def no_lemmas() -> SemconcError:
    return SemconcError(
        "Tests list headwords, so lemmas are counted, and this text has none. Install a spaCy "
        "pipeline with a lemmatizer (python -m spacy download en_core_web_sm; others are named "
        "with --pipeline), or count forms with --key lower."
    )


def variants(entry: str) -> set[str]:
    """`colour/color` is either word, and `ice cream` may be written with a hyphen."""
    parts = {entry, *(part.strip() for part in entry.split("/"))} - {""}
    return parts | {re.sub(r"(?<=\w)[- ](?=\w)", mark, x) for x in parts for mark in "- "}


class Lexicon:
    """A token is a use of its lemma and of its form: a test may ask *parent* or *parents*."""

    def __init__(self, entries: Iterable[str], key: str, tokenize: Callable) -> None:
        self.key, self.entries = key, sorted(entries)
        self._entries: dict[str, set[str]] = defaultdict(set)
        for entry in self.entries:
            for variant in variants(entry):
                self._entries[variant].add(entry)
        self._phrases = Targets(self._entries, key, tokenize)
        self._has_phrases = bool(self._phrases.phrases())

    def uses(self, s: Sentence) -> Iterator[tuple[int, int, str, str, bool]]:
        """Start, end, word and form, and whether the word is the token's key or a test's entry."""
        if self.key == "lemma" and not s.lemmas and any(map(word_key, s.words)):
            raise no_lemmas()
        forms = word_keys(s.words, {}, "text" if self.key == "text" else "lower")
        keys = word_keys(s.words, {"lemmas": s.lemmas}, self.key) if s.lemmas else forms
        entries = self._entries
        for i, (key, form) in enumerate(zip(keys, forms, strict=True)):
            if key and form:
                listed = {*entries.get(key, ()), *entries.get(form, ())}
                for word in sorted({key, form, *listed}):
                    yield i, i + 1, word, form, word == key or word in listed
        if self._has_phrases:
            options = [{k or w, f or w} for k, f, w in zip(keys, forms, s.words, strict=True)]
            found = self._phrases.phrases_in(options)
            for start, end, word in sorted({(a, b, x) for a, b, y in found for x in entries[y]}):
                form = Use("", s, start, end).concordance()[1]
                yield start, end, word, headword(form, self.key), True


@dataclass(frozen=True)
class Census:
    """Lists the uses in one file of a corpus's text."""

    lexicon: Lexicon
    reader: Reader

    def __call__(self, table: pa.Table) -> Tables:
        sentences, documents = to_sentences(table), table["document"].to_pylist()
        if self.lexicon.key == "lemma":
            self.reader.analyse(sentences, "lemmas")
        rows = [
            (row, *use, documents[row])
            for row, sentence in enumerate(sentences)
            for use in self.lexicon.uses(sentence)
        ]
        columns = [list(column) for column in zip(*rows, strict=True)] or [[]] * len(USES)
        return {"uses": pa.table(columns, schema=USES)}
