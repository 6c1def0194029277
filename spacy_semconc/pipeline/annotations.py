"""What the components leave on Docs and Vocabs, and the extensions that read it.

`Doc.user_data` gets only msgpack types and arrays, so a DocBin can keep it.
"""

from functools import partial
from typing import Any

import numpy as np
from spacy.tokens import Doc, Token
from spacy.vocab import Vocab

from ..corpus.documents import Layout, token_key, token_keys
from ..encoder.spec import VectorSpec

VECTORS = "semconc.vectors"
SCORES = "semconc.scores"
DEVERBAL = "deverbal"
OF_CHANGE = ("kappa", "change_score", "shift")
OF_GRAMMATICALIZATION = ("grammaticalization",)
OF_DIFFICULTY = ("adjusted_freq", "difficulty")
VALUES = OF_CHANGE + OF_GRAMMATICALIZATION + OF_DIFFICULTY
_PLURALS = {"change_score": "change_scores", "shift": "shifts"}
_ABOUT = "semconc_about"


def set_vectors(
    doc: Doc, layout: Layout, spec: VectorSpec, vectors: np.ndarray, pieces: np.ndarray
) -> None:
    """Keep the vectors of the layout's tokens, with zeros for whitespace."""
    all_vectors = np.zeros((len(doc), *vectors.shape[1:]), np.float32)
    all_pieces = np.zeros(len(doc), np.int32)
    all_vectors[layout.tokens], all_pieces[layout.tokens] = vectors, pieces
    doc.user_data[VECTORS] = {
        "spec": spec.model_dump_json(),
        "vectors": all_vectors,
        "pieces": all_pieces,
        "starts": [layout.tokens[i] for i in layout.bounds[:-1]],
    }


def stored_vectors(doc: Doc) -> dict[str, Any] | None:
    """None also if tokens were merged or split since."""
    stored = doc.user_data.get(VECTORS)
    return stored if stored is not None and len(stored["pieces"]) == len(doc) else None


def publish(vocab: Vocab, about: dict[str, Any], tables: dict[str, dict[str, Any]]) -> None:
    """Put scores into `vocab.lookups`, unless these very scores are there."""
    lookups = vocab.lookups
    wanted = {_ABOUT: about} | {f"semconc_{value}": tables.get(value, {}) for value in VALUES}
    if all(map(lookups.has_table, wanted)) and lookups.get_table(_ABOUT)["id"] == about["id"]:
        return
    for name, data in wanted.items():
        if lookups.has_table(name):
            lookups.remove_table(name)
        lookups.add_table(name, data)


def _key_setting(about: Any, value: str) -> str:
    return about["difficulty_key" if value in OF_DIFFICULTY else "key"]


def _words(doc: Doc, about: Any, value: str) -> list[str]:
    """The names under which a Doc's words may have this value."""
    if value == "grammaticalization":
        return [span.label_ for span in doc.spans.get(DEVERBAL, ())]
    key = _key_setting(about, value)
    if value in OF_DIFFICULTY and not doc.has_annotation("LEMMA") and key != "text":
        key = "lower"
    return list(filter(None, token_keys(doc, key)))


def set_scores(doc: Doc, about: dict[str, Any], tables: dict[str, dict[str, Any]]) -> None:
    """Copy the scores of a Doc's words onto it: a DocBin does not carry the Vocab's tables."""
    own: dict[str, Any] = {"about": dict(about)}
    for values in (OF_CHANGE, OF_GRAMMATICALIZATION, OF_DIFFICULTY):
        if any(map(tables.get, values)):
            words = set(_words(doc, about, values[0]))
            own |= {x: {w: tables[x][w] for w in words if w in tables[x]} for x in values}
    doc.user_data[SCORES] = own


def _scores(doc: Doc, value: str) -> tuple[Any, Any]:
    """A description of the scores and a table of them: the Vocab's, or else the Doc's own."""
    lookups = doc.vocab.lookups
    if lookups.has_table(_ABOUT) and lookups.has_table(f"semconc_{value}"):
        return lookups.get_table(_ABOUT), lookups.get_table(f"semconc_{value}")
    own = doc.user_data.get(SCORES)
    return (own["about"], own.get(value, {})) if own else ({"corpora": ()}, {})


class ByCorpus(dict[str, float | None]):
    """A word's kappas. A corpus in which the word has none gives None."""

    def __init__(self, values: dict[str, float], corpora: tuple[str, ...]) -> None:
        super().__init__(values)
        self.corpora = corpora

    def __missing__(self, corpus: str) -> None:
        if corpus not in self.corpora:
            raise KeyError(f"There is no corpus '{corpus}'. Added so far: {list(self.corpora)}")


def _deverbal(token: Token) -> str | None:
    spans = token.doc.spans.get(DEVERBAL, ())
    return next((span.label_ for span in spans if span.start <= token.i < span.end), None)


def _token_value(token: Token, value: str) -> Any:
    about, table = _scores(token.doc, value)
    key = None
    if table and value == "grammaticalization":
        key = _deverbal(token)
    elif table:
        key = token_key(token.text, token.lemma_, token.pos_, _key_setting(about, value))
    found = table.get(key) if key else None
    return ByCorpus(found or {}, tuple(about["corpora"])) if value == "kappa" else found


def _doc_values(doc: Doc, value: str) -> dict[str, Any]:
    about, table = _scores(doc, value)
    if not table:
        return {}
    found = {key: table[key] for key in _words(doc, about, value) if key in table}
    if value == "kappa":
        return {key: ByCorpus(kappas, tuple(about["corpora"])) for key, kappas in found.items()}
    return found


def _doc_vectors(doc: Doc) -> np.ndarray | None:
    stored = stored_vectors(doc)
    return stored["vectors"][:, 0] if stored else None


def _token_vector(token: Token) -> np.ndarray | None:
    stored = stored_vectors(token.doc)
    return stored["vectors"][token.i, 0] if stored and stored["pieces"][token.i] else None


def install_extensions() -> None:
    """Called by the components, so that pipelines without them keep these names free."""
    Doc.set_extension("semconc_vectors", getter=_doc_vectors, force=True)
    Token.set_extension("semconc_vector", getter=_token_vector, force=True)
    Token.set_extension("deverbal", getter=_deverbal, force=True)
    for value in VALUES:
        plural = _PLURALS.get(value, value)
        Token.set_extension(value, getter=partial(_token_value, value=value), force=True)
        Doc.set_extension(plural, getter=partial(_doc_values, value=value), force=True)
