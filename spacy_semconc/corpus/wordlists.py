"""The words that a user asks for, and those that a user rules out."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import SemconcError
from ..lists import holds_for, relisted, with_columns
from .documents import Sentence, to_sentences, to_table, word_key
from .files import open_text
from .normal import normal_form

Tokenize = Callable[[str], Iterable[object]]


def read_lines(path: Path | tuple[str, ...]) -> list[str]:
    """The lines of a list, without the quotes and empty cells that a spreadsheet adds."""
    if isinstance(path, tuple):
        return list(path)
    with open_text(path, "utf-8", option=None) as file:
        lines = [" ".join(normal_form(line).strip('",;\t ').split()) for line in file]
    if not any(lines):
        raise SemconcError(f"{path} is empty. It should list words, one a line.")
    return [line for line in lines if line]


class Targets:
    """Words and phrases to score in place of the whole vocabulary."""

    def __init__(self, entries: Iterable[str], key: str, tokenize: Tokenize) -> None:
        self.key = key
        self.names = {self._fold(entry) for entry in entries}
        self.digest = hashlib.sha256("\n".join(sorted(self.names)).encode()).hexdigest()[:16]
        self._phrases: dict[str, set[tuple[tuple[str, ...], str]]] = defaultdict(set)
        for name in self.names:
            # "well-known" is three tokens to spaCy, and may be one in tokenised text.
            for tokens in (name.split(), [str(token) for token in tokenize(name)]):
                if len(tokens) > 1:
                    self._phrases[tokens[0]].add((tuple(tokens), name))

    def phrases(self) -> list[str]:
        return sorted({name for group in self._phrases.values() for _, name in group})

    def _fold(self, text: str) -> str:
        form = normal_form(text)
        return form if self.key == "text" else form.lower()

    def select(self, sentence: Sentence) -> None:
        """Replace the sentence's uses by those of the targets.

        A word matches by its key alone, and so counts as it would without targets. A phrase's
        tokens match by form too: "according to" is found although its lemma is "accord".
        """
        options = [{self._fold(word)} for word in sentence.words]
        uses = set()
        for i, key in zip(sentence.starts, sentence.keys, strict=True):
            names = {key} if self.key == "text" else spellings(key, self.key)
            options[i] |= names
            if not names.isdisjoint(self.names):
                uses.add((i, i + 1, key))
        sentence.set_uses(sorted(uses.union(self.phrases_in(options))))

    def selected(self, sentences: pa.Table) -> pa.Table:
        """As `select`, which only the sentences need that have a target's first word."""
        firsts, likely = self.names | set(self._phrases), np.zeros(len(sentences), bool)

        def is_first(word: str) -> bool:
            return not firsts.isdisjoint({self._fold(word), word, *spellings(word, self.key)})

        for lists in (sentences[name].combine_chunks() for name in ("words", "keys")):
            rows = pc.list_parent_indices(lists).to_numpy()
            likely[rows[holds_for(is_first, lists.flatten())]] = True
        for sentence in (chosen := to_sentences(sentences.filter(likely))):
            self.select(sentence)
        table, sizes = to_table(chosen), np.zeros(len(sentences), int)
        sizes[likely] = [len(sentence.keys) for sentence in chosen]
        uses = {x: relisted(pc.list_flatten(table[x]), sizes) for x in ("keys", "starts", "ends")}
        return with_columns(sentences, **uses)

    def phrases_in(self, options: Sequence[set[str]]) -> Iterator[tuple[int, int, str]]:
        """`options` are the names that each token of a sentence may go by."""
        for i, forms in enumerate(options if self._phrases else ()):
            for tokens, name in (p for form in forms for p in self._phrases.get(form, ())):
                rest = options[i : i + len(tokens)]
                if len(rest) == len(tokens) and all(map(set.__contains__, rest, tokens)):
                    yield i, i + len(tokens), name


def spellings(word: str, key: str) -> set[str]:
    """How a list may name a scored word: in lower case, with or without its tag."""
    return {word.lower(), word.rsplit("_", key == "lemma_pos")[0].lower()}


def lemmas_of(forms: set[str], sentences: Iterable[Sentence]) -> set[str]:
    """The keys under which these lower-case forms were counted."""
    uses = ((s.words[i], key) for s in sentences for i, key in zip(s.starts, s.keys, strict=True))
    return {key.lower() for word, key in uses if word_key(word) in forms}


def listed(words: set[str], key: str) -> Callable[[str], bool]:
    return lambda word: not words.isdisjoint(spellings(word, key))
