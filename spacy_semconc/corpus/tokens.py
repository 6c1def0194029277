"""A text's tokens as plain lists, which are cheap to send to another process."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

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
