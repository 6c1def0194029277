"""The words that a user asks for, and those that a user rules out."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from ..errors import SemconcError
from .documents import Sentence
from .files import open_text
from .normal import normal_form

Tokenize = Callable[[str], Iterable[object]]


def read_lines(path: Path, encoding: str) -> list[str]:
    """The lines of a list, without the quotes and empty cells that a spreadsheet adds."""
    with open_text(path, encoding) as file:
        lines = [" ".join(normal_form(line).strip('",;\t ').split()) for line in file]
    if not any(lines):
        raise SemconcError(f"{path} is empty. It should list words, one a line.")
    return [line for line in lines if line]


class Targets:
    """Words and phrases to score in place of the whole vocabulary."""

    def __init__(self, entries: Iterable[str], key: str, tokenize: Tokenize) -> None:
        self.key = key
        self.names = sorted({self._fold(entry) for entry in entries})
        self.digest = hashlib.sha256("\n".join(self.names).encode()).hexdigest()[:16]
        self._by_first: dict[str, set[tuple[tuple[str, ...], str]]] = defaultdict(set)
        for name in self.names:
            # "well-known" is three tokens to spaCy, and may be one in tokenised text.
            for tokens in (name.split(), [str(token) for token in tokenize(name)]):
                self._by_first[tokens[0]].add((tuple(tokens), name))

    def _fold(self, text: str) -> str:
        form = normal_form(text)
        return form if self.key == "text" else form.lower()

    def select(self, sentence: Sentence) -> None:
        """Replace the sentence's uses by those of the targets. A token matches by form or key."""
        keys = dict(zip(sentence.starts, sentence.keys, strict=True))
        options = [{self._fold(word)} for word in sentence.words]
        if self.key.startswith("lemma"):
            for i, key in keys.items():
                lemma = key.rpartition("_")[0] if self.key == "lemma_pos" else key
                options[i] |= {key.lower(), lemma}
        uses = set()
        for i, forms in enumerate(options):
            for tokens, name in (p for form in forms for p in self._by_first.get(form, ())):
                rest = options[i : i + len(tokens)]
                if len(rest) == len(tokens) and all(map(set.__contains__, rest, tokens)):
                    tagged = self.key == "lemma_pos" and len(tokens) == 1
                    uses.add((i, i + len(tokens), keys.get(i, name) if tagged else name))
        ordered = sorted(uses)
        sentence.starts = [start for start, _, _ in ordered]
        sentence.ends = [end for _, end, _ in ordered]
        sentence.keys = [name for _, _, name in ordered]


def spellings(word: str, key: str) -> set[str]:
    """How a list may name a scored word: in lower case, with or without its tag."""
    return {word.lower(), word.rsplit("_", key == "lemma_pos")[0].lower()}


def listed(words: set[str], key: str) -> Callable[[str], bool]:
    return lambda word: not words.isdisjoint(spellings(word, key))
