"""Tokens outside a Doc: as lists, which are cheap to send to another process, or as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ..lists import coded_items, firsts_of

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

# Keywords of spaCy's Doc, and the attributes that they set.
_ATTRIBUTES = {"lemmas": "LEMMA", "pos": "POS", "tags": "TAG", "deps": "DEP"}
ANALYSIS = ("lemmas", "pos", "deps")


def strings_of(doc: "Doc", attribute: str) -> list[str]:
    hashes, inverse = np.unique(doc.to_array(attribute), return_inverse=True)
    strings = np.array([doc.vocab.strings[key] for key in hashes.tolist()], object)
    return strings[inverse].tolist()


@dataclass(slots=True)
class Tokens:
    """`starts` are the first tokens of sentences, if known. `columns` are keywords of Doc."""

    words: list[str]
    spaces: list[bool]
    starts: list[int] | None = None
    columns: dict[str, list[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, doc: "Doc", annotated: bool = True) -> "Tokens":
        tokens = cls(strings_of(doc, "ORTH"), doc.to_array("SPACY").astype(bool).tolist())
        if doc.has_annotation("SENT_START"):
            tokens.starts = np.flatnonzero(doc.to_array("SENT_START") == 1).tolist()
        for name, attribute in _ATTRIBUTES.items():
            if annotated and len(doc) and doc.has_annotation(attribute):
                tokens.columns[name] = strings_of(doc, attribute)
        if "deps" in tokens.columns:
            offsets = doc.to_array("HEAD").astype(np.int64)
            tokens.columns["heads"] = (offsets + np.arange(len(doc))).tolist()
        return tokens

    def __len__(self) -> int:
        return len(self.words)

    def analysis(self) -> dict[str, list[str]]:
        """Lemmas, parts of speech and dependency labels. Tags stand in for parts of speech."""
        columns = {"pos": self.columns.get("tags")} | self.columns
        return {name: values for name in ANALYSIS if (values := columns.get(name))}

    def to_doc(self, vocab: "Vocab") -> "Doc":
        from spacy.tokens import Doc

        columns: dict[str, Any] = dict(self.columns)
        if self.starts is not None and "heads" not in columns:
            starts = set(self.starts)
            columns["sent_starts"] = [i in starts for i in range(len(self.words))]
        return Doc(vocab, words=self.words, spaces=self.spaces, **columns)


@dataclass(frozen=True)
class TokenArrays:
    """Texts of `sizes` tokens, end to end. Token i is `types[codes[i]]`."""

    types: pa.Array
    codes: np.ndarray
    spaces: np.ndarray
    sizes: np.ndarray
    starts: np.ndarray | None = None
    analysis: dict[str, list[str]] = field(default_factory=dict)
    heads: np.ndarray | None = None

    @classmethod
    def of(cls, texts: Sequence[Tokens]) -> "TokenArrays":
        """What one of them has, such as `starts`, all have."""
        sizes, analyses = np.array([*map(len, texts)]), [text.analysis() for text in texts]

        def places(lists: list) -> np.ndarray:
            shifts = np.repeat(firsts_of(sizes), [*map(len, lists)])
            return np.fromiter(chain(*lists), np.int64) + shifts

        parsed = "deps" in analyses[0] and "heads" in texts[0].columns
        return cls(
            *coded_items(pa.array([*chain(*(text.words for text in texts))], pa.string())),
            np.fromiter(chain(*(text.spaces for text in texts)), bool),
            sizes,
            None if texts[0].starts is None else places([text.starts for text in texts]),
            {name: [*chain(*(x[name] for x in analyses))] for name in analyses[0]},
            places([text.columns["heads"] for text in texts]) if parsed else None,
        )


def joined(parts: list["Doc"]) -> "Doc":
    from spacy.attrs import SENT_START  # type: ignore[import-not-found,unused-ignore]
    from spacy.tokens import Doc

    for part in parts:
        part.user_data = {}
    whole = Doc.from_docs(parts, ensure_whitespace=False)
    # The start of each part would pass for all the sentence boundaries that there are.
    if not any(len(part) > 1 and part.has_annotation("SENT_START") for part in parts):
        whole.from_array([SENT_START], np.zeros((len(whole), 1), np.uint64))  # type: ignore[arg-type]
    return whole
