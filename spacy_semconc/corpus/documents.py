"""Documents as the text pass takes them: sentences of tokens, and the uses to count in each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import SemconcError
from .normal import is_cut_clitic, normal_form
from .sentences import sentence_starts
from .tokens import Tokens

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
    # One for each token, where the text came analysed.
    lemmas: list[str] | None = None
    pos: list[str] | None = None
    deps: list[str] | None = None
    # The place of each token's head, or its own if the sentence has none for it.
    heads: list[int] | None = None

    def __len__(self) -> int:
        return len(self.words)

    def set_uses(self, uses: Sequence[tuple[int, int, str]]) -> None:
        self.starts = [start for start, _, _ in uses]
        self.ends = [end for _, end, _ in uses]
        self.keys = [key for _, _, key in uses]


@dataclass(slots=True)
class Document:
    id: str
    sentences: list[Sentence]
    meta: dict[str, Any] = field(default_factory=dict)
    whitespace: int = 0
    redacted: int = 0

    def __len__(self) -> int:
        return sum(map(len, self.sentences))


@dataclass(frozen=True)
class Layout:
    """The tokens of a Doc that are not whitespace, and the sentences that they make."""

    tokens: list[int]
    bounds: list[int]
    words: list[str]
    spaces: list[bool]

    def sentences(self) -> list[list[str]]:
        return [self.words[a:b] for a, b in pairwise(self.bounds)]


def _layout(text: Tokens, starts: Sequence[int] | None) -> Layout:
    words = text.words
    if starts is None:
        starts = sentence_starts(words, text.spaces) if text.starts is None else text.starts
    visible = list(map(normal_form, words))
    tokens = np.flatnonzero(np.fromiter(map(bool, visible), bool, len(words)))
    bounds = sorted({0, len(tokens), *np.searchsorted(tokens, starts).tolist()})
    bounds = [i for a, b in pairwise(bounds) for i in range(a, b, _LONGEST)] + [len(tokens)]
    gaps = np.array(text.spaces, bool)[tokens] | (np.diff(tokens, append=len(words)) > 1)
    return Layout(tokens.tolist(), bounds, list(compress(words, visible)), gaps.tolist())


def lay_out(doc: "Doc", starts: Sequence[int] | None = None) -> Layout:
    """Split at `starts`, or at the Doc's own boundaries, or else by the built-in rule."""
    return _layout(Tokens.of(doc, annotated=False), starts)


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


def word_keys(words: list[str], analysis: Mapping[str, list[str]], key: str) -> list[str | None]:
    if key == "lower":
        return list(map(word_key, words))
    if key == "text":
        return [word_key(word, False) for word in words]
    for name, what in [("lemmas", "lemmas"), ("pos", "parts of speech")]:
        needed = name == "lemmas" or key == "lemma_pos"
        if needed and name not in analysis and any(map(word_key, words)):
            raise SemconcError(
                f"The key '{key}' needs {what}, and the text has none. Use a spaCy pipeline with "
                "a tagger and a lemmatizer (python -m spacy download en_core_web_sm, then "
                "--pipeline en_core_web_sm), a DocBin saved with them, or the key 'lower'."
            )
    columns = [analysis.get(name, [""] * len(words)) for name in ("lemmas", "pos")]
    return [token_key(*token, key) for token in zip(words, *columns, strict=True)]


def token_keys(doc: "Doc", key: str) -> list[str | None]:
    tokens = Tokens.of(doc, annotated=key.startswith("lemma"))
    return word_keys(tokens.words, tokens.analysis(), key)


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
    text: Tokens, meta: Mapping[str, Any], key: str, starts: Sequence[int] | None = None
) -> tuple[Document, Layout]:
    layout = _layout(text, starts)
    analysis = {k: [values[i] for i in layout.tokens] for k, values in text.analysis().items()}
    keys = word_keys(layout.words, analysis, key)
    sentences = []
    for a, b in pairwise(layout.bounds):
        words, found = layout.words[a:b], keys[a:b]
        uses = list(filter(None, found))
        places = list(compress(range(b - a), found))
        ends = [i + 1 for i in places]
        if "ve" in uses or "m" in uses:
            for n, use in enumerate(uses):
                if use in ("ve", "m") and is_cut_clitic(words, places[n]):
                    uses[n], places[n] = f"'{use}", places[n] - 1
        more: dict[str, Any] = {name: values[a:b] for name, values in analysis.items()}
        if "deps" in more and "heads" in text.columns:
            own = {token: i for i, token in enumerate(layout.tokens[a:b])}
            more["heads"] = [own.get(text.columns["heads"][token], i) for token, i in own.items()]
        sentences.append(Sentence(words, layout.spaces[a:b], uses, places, ends, **more))
    fields = {name: value for name, value in meta.items() if name != "id"}
    return Document(str(meta["id"]), sentences, fields, len(text) - len(layout.tokens)), layout
