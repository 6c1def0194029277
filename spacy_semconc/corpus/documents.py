"""Documents as the reducer takes them: sentences of tokens, and the uses to count in each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import SemconcError, some
from .normal import is_cut_clitic, normal_form
from .sentences import sentence_starts

if TYPE_CHECKING:
    from spacy.tokens import Doc

# A text without punctuation or line breaks is cut into sentences of this many tokens, since
# all vectors of a sentence are in memory at once.
_LONGEST = 20_000


@dataclass(slots=True)
class Sentence:
    """Use i is an occurrence of the word `keys[i]` in tokens `starts[i]:ends[i]`."""

    words: list[str]
    spaces: list[bool]
    keys: list[str]
    starts: list[int]
    ends: list[int]
    # What an encoder returns for these tokens, if one has seen them already.
    encoded: tuple[np.ndarray, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.words)


@dataclass(slots=True)
class Document:
    id: str
    sentences: list[Sentence]
    meta: dict[str, Any] = field(default_factory=dict)
    whitespace: int = 0

    def value(self, name: str) -> str:
        """A metadata field as text."""
        value = self.id if name == "id" else self.meta.get(name)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if value is None or value != value or not str(value).strip():
            raise SemconcError(
                f"The document {self.id} has no value for the field '{name}'. Give it one, or "
                f"choose from its fields: {some(['id', *self.meta], 12)}. In a Doc, fields are "
                "entries of doc.user_data, which a DocBin keeps with store_user_data=True."
            )
        return str(value).strip()


@dataclass(frozen=True)
class Layout:
    """The tokens of a Doc that are not whitespace, and the sentences that they make."""

    tokens: list[int]
    bounds: list[int]
    words: list[str]
    spaces: list[bool]

    def sentences(self) -> list[list[str]]:
        return [self.words[a:b] for a, b in pairwise(self.bounds)]


def strings_of(doc: "Doc", attribute: str) -> list[str]:
    hashes, inverse = np.unique(doc.to_array(attribute), return_inverse=True)
    strings = [doc.vocab.strings[key] for key in hashes.tolist()]
    return [strings[i] for i in inverse.tolist()]


def lay_out(doc: "Doc", starts: Sequence[int] | None = None) -> Layout:
    """Split at `starts`, or at the Doc's own boundaries, or else by the built-in rule."""
    words = strings_of(doc, "ORTH")
    spaces = doc.to_array("SPACY").astype(bool).tolist()
    if starts is None and doc.has_annotation("SENT_START"):
        starts = np.flatnonzero(doc.to_array("SENT_START") == 1).tolist()
    elif starts is None:
        starts = sentence_starts(words, spaces)
    tokens = [i for i, word in enumerate(words) if normal_form(word)]
    bounds = sorted({0, len(tokens), *np.searchsorted(tokens, starts).tolist()})
    bounds = [i for a, b in pairwise(bounds) for i in range(a, b, _LONGEST)] + [len(tokens)]
    gaps = [spaces[a] or b > a + 1 for a, b in pairwise([*tokens, len(words)])]
    return Layout(tokens, bounds, [words[i] for i in tokens], gaps)


@lru_cache(maxsize=1 << 17)
def word_key(word: str, lower: bool = True) -> str | None:
    """The form under which a token is counted. Without a letter, it is not a word."""
    form = normal_form(word)
    if not any(map(str.isalpha, form)):
        return None
    return form.lower() if lower else form


@lru_cache(maxsize=1 << 17)
def token_key(word: str, lemma: str, pos: str, key: str) -> str | None:
    form = word_key(word, key != "text")
    if form is None or key in ("lower", "text"):
        return form
    form = word_key(lemma) or form
    return form if key == "lemma" else f"{form}_{pos or 'X'}"


def token_keys(doc: "Doc", key: str) -> list[str | None]:
    words = strings_of(doc, "ORTH")
    if key in ("lower", "text"):
        return [word_key(word, key == "lower") for word in words]
    for attribute, what in [("LEMMA", "lemmas"), ("POS", "parts of speech")]:
        needed = attribute == "LEMMA" or key == "lemma_pos"
        if needed and not doc.has_annotation(attribute) and any(map(word_key, words)):
            raise SemconcError(
                f"The key '{key}' needs {what}, and the text has none. Use a spaCy pipeline with "
                "a tagger and a lemmatizer (python -m spacy download en_core_web_sm, then "
                "--pipeline en_core_web_sm), a DocBin saved with them, or the key 'lower'."
            )
    tokens = zip(words, strings_of(doc, "LEMMA"), strings_of(doc, "POS"), strict=True)
    return [token_key(*token, key) for token in tokens]


def metadata(doc: "Doc") -> dict[str, Any]:
    """Plain values in `doc.user_data`, those of custom Doc extensions among them."""
    found = {}
    for name, value in doc.user_data.items():
        if isinstance(name, tuple) and name[::2] == ("._.", None):
            name = name[1]
        if isinstance(name, str) and isinstance(value, str | int | float | np.number):
            found[name] = value.item() if isinstance(value, np.number) else value
    return found


def to_document(
    doc: "Doc", key: str, default_id: str, starts: Sequence[int] | None = None
) -> tuple[Document, Layout]:
    layout = lay_out(doc, starts)
    keys = token_keys(doc, key)
    sentences = []
    for a, b in pairwise(layout.bounds):
        found = [keys[i] for i in layout.tokens[a:b]]
        places = [i for i, k in enumerate(found) if k]
        uses = [k for k in found if k]
        ends = [i + 1 for i in places]
        words = layout.words[a:b]
        for n, use in enumerate(uses):
            if use in ("ve", "m") and is_cut_clitic(words, places[n]):
                uses[n], places[n] = f"'{use}", places[n] - 1
        sentences.append(Sentence(words, layout.spaces[a:b], uses, places, ends))
    meta = metadata(doc)
    name = str(meta.pop("id", default_id))
    return Document(name, sentences, meta, len(doc) - len(layout.tokens)), layout
