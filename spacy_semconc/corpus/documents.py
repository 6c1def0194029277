"""Documents as the text pass takes them: sentences of tokens, and the uses to count in each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import SemconcError
from ..lists import firsts_of, mapped, ranges, relisted, strings, to_lists
from .normal import is_cut_clitic, normal_form
from .sentences import BLANK, first_tokens, kinds_of
from .tokens import ANALYSIS, TokenArrays, Tokens

if TYPE_CHECKING:
    from spacy.tokens import Doc

# A text without punctuation or line breaks is cut into sentences of this many tokens, since
# all vectors of a sentence are in memory at once.
_LONGEST = 20_000
_ITEMS = {
    "words": pa.string(),
    "spaces": pa.bool_(),
    "keys": pa.string(),
    "starts": pa.int32(),
    "ends": pa.int32(),
    **dict.fromkeys(ANALYSIS, pa.string()),
    "heads": pa.int32(),
}
# A table of sentences has a column of lists for each field of `Sentence`.
SENTENCES = pa.schema([(name, pa.list_(kind)) for name, kind in _ITEMS.items()])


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


def to_table(sentences: Sequence[Sentence]) -> pa.Table:
    return pa.table({x: [getattr(s, x) for s in sentences] for x in _ITEMS}, SENTENCES)


def to_sentences(table: pa.Table) -> list[Sentence]:
    columns = [to_lists(table[name]) for name in _ITEMS if name in table.column_names]
    return [Sentence(*row) for row in zip(*columns, strict=True)]


@dataclass(frozen=True)
class DocumentTable:
    """Documents without their sentences, of which each has the next `sizes` in one table."""

    heads: list[Document]
    sizes: list[int]
    sentences: pa.Table

    @classmethod
    def of(cls, documents: list[Document]) -> "DocumentTable":
        table = to_table([sentence for document in documents for sentence in document.sentences])
        return cls(documents, [len(document.sentences) for document in documents], table)

    def __iter__(self) -> Iterator[Document]:
        sentences = iter(to_sentences(self.sentences))
        for head, size in zip(self.heads, self.sizes, strict=True):
            yield replace(head, sentences=list(islice(sentences, size)))


@dataclass(frozen=True)
class Layout:
    """The tokens of a Doc that are not whitespace, and the sentences that they make."""

    tokens: list[int]
    bounds: list[int]
    words: list[str]
    spaces: list[bool]

    def sentences(self) -> list[list[str]]:
        return [self.words[a:b] for a, b in pairwise(self.bounds)]


def _split(texts: TokenArrays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tokens that are not whitespace, their sentences' bounds, and where a gap follows."""
    kinds, firsts = kinds_of(texts), firsts_of(texts.sizes)
    tokens, blank = np.flatnonzero(kinds < BLANK), np.append(kinds >= BLANK, False)
    starts = first_tokens(texts, kinds) if texts.starts is None else texts.starts
    bounds = np.unique(np.searchsorted(tokens, np.concatenate([firsts, starts, [len(kinds)]])))
    parts = -(-np.diff(bounds) // _LONGEST)
    bounds = np.append(np.repeat(bounds[:-1], parts) + _LONGEST * ranges(0, parts), len(tokens))
    blank[firsts] = False
    return tokens, bounds, texts.spaces[tokens] | blank[tokens + 1]


def _layout(text: Tokens, tokens: np.ndarray, bounds: np.ndarray, gaps: np.ndarray) -> Layout:
    places = tokens.tolist()
    return Layout(places, bounds.tolist(), [text.words[i] for i in places], gaps.tolist())


def _arrays(text: Tokens, starts: Sequence[int] | None) -> TokenArrays:
    return TokenArrays.of([text if starts is None else replace(text, starts=list(starts))])


def lay_out(doc: "Doc", starts: Sequence[int] | None = None) -> Layout:
    """Split at `starts`, or at the Doc's own boundaries, or else by the built-in rule."""
    text = Tokens.of(doc, annotated=False)
    return _layout(text, *_split(_arrays(text, starts)))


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


def _keys(texts: TokenArrays, tokens: np.ndarray, key: str) -> pa.Array:
    types, codes = texts.types, texts.codes
    if key in ("lower", "text"):
        rule = partial(word_key, lower=False) if key == "text" else word_key
        keys = mapped(rule, types, types if key == "text" else pc.ascii_lower(types))
        return keys.take(codes[tokens])
    words = types.to_numpy(zero_copy_only=False)[codes].tolist()
    return pa.array(word_keys(words, texts.analysis, key), pa.string()).take(tokens)


def _uses(words: pa.Array, keys: pa.Array, bounds: np.ndarray) -> dict[str, pa.Array]:
    uses, keys = np.flatnonzero(keys.is_valid().to_numpy(zero_copy_only=False)), keys.drop_null()
    sizes = np.diff(np.searchsorted(uses, bounds))
    places = (uses - np.repeat(bounds[:-1], sizes)).astype(np.int32)
    cut = pc.or_(pc.equal(keys, "ve"), pc.equal(keys, "m")).to_numpy(zero_copy_only=False)
    cut = cut & (places > 1)
    cut[cut] = [is_cut_clitic(strings(words[i - 2 : i + 1]), 2) for i in uses[cut]]
    if cut.any():
        keys = pc.replace_with_mask(keys, cut, [f"'{x}" for x in strings(keys.filter(cut))])
    columns = {"keys": keys, "starts": places - cut, "ends": places + 1}
    return {name: relisted(items, sizes) for name, items in columns.items()}


def _table(
    texts: TokenArrays, metas: Sequence[Mapping[str, Any]], key: str, *split: np.ndarray
) -> DocumentTable:
    tokens, bounds, gaps = split
    words, sizes = texts.types.take(texts.codes[tokens]), np.diff(bounds)
    items = {"words": words, "spaces": gaps}
    items |= {name: pa.array(x, pa.string()).take(tokens) for name, x in texts.analysis.items()}
    if texts.heads is not None:
        heads, firsts = texts.heads[tokens], np.repeat(bounds[:-1], sizes)
        places = np.searchsorted(tokens, heads) - firsts
        inside = np.isin(heads, tokens) & (places >= 0) & (places < np.repeat(sizes, sizes))
        items["heads"] = np.where(inside, places, ranges(0, sizes)).astype(np.int32)
    columns = {field.name: pa.nulls(len(sizes), field.type) for field in SENTENCES}
    columns |= {name: relisted(values, sizes) for name, values in items.items()}
    columns |= _uses(words, _keys(texts, tokens, key), bounds)
    edges = np.searchsorted(tokens, np.append(0, np.cumsum(texts.sizes)))
    documents = [
        Document(str(meta["id"]), [], {k: v for k, v in meta.items() if k != "id"}, blanks)
        for meta, blanks in zip(metas, (texts.sizes - np.diff(edges)).tolist(), strict=True)
    ]
    counts = np.diff(np.searchsorted(bounds, edges)).tolist()
    return DocumentTable(documents, counts, pa.table(columns, SENTENCES))


def to_documents(texts: TokenArrays, metas: Sequence[Mapping[str, Any]], key: str) -> DocumentTable:
    return _table(texts, metas, key, *_split(texts))


def to_document(
    text: Tokens, meta: Mapping[str, Any], key: str, starts: Sequence[int] | None = None
) -> tuple[Document, Layout]:
    split = _split(arrays := _arrays(text, starts))
    [document] = _table(arrays, [meta], key, *split)
    return document, _layout(text, *split)
