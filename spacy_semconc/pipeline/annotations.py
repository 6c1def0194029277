"""What the components leave on Docs and Vocabs, and the extensions that read it.

`Doc.user_data` gets only msgpack types and arrays, so a DocBin can keep it.
"""

from functools import partial
from typing import Any

import numpy as np
from spacy.tokens import Doc, Token
from spacy.vocab import Vocab

from ..corpus.documents import Layout, token_key, token_keys
from ..encoder.encoder import VectorSpec

VECTORS = "semconc.vectors"
SCORES = "semconc.scores"
VALUES = ("kappa", "change_score", "shift")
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
    wanted = {_ABOUT: about} | {f"semconc_{value}": tables[value] for value in VALUES}
    if all(map(lookups.has_table, wanted)) and lookups.get_table(_ABOUT)["id"] == about["id"]:
        return
    for name, data in wanted.items():
        if lookups.has_table(name):
            lookups.remove_table(name)
        lookups.add_table(name, data)


def set_scores(doc: Doc, about: dict[str, Any], tables: dict[str, dict[str, Any]]) -> None:
    """Copy the scores of a Doc's words onto it: a DocBin does not carry the Vocab's tables."""
    words = set(filter(None, token_keys(doc, about["key"])))
    own = {value: {w: tables[value][w] for w in words & tables[value].keys()} for value in VALUES}
    doc.user_data[SCORES] = {"about": dict(about)} | own


def _scores(doc: Doc, value: str) -> tuple[Any, Any]:
    """A description of the scores and a table of them: the Vocab's, or else the Doc's own."""
    lookups = doc.vocab.lookups
    if lookups.has_table(_ABOUT) and lookups.has_table(f"semconc_{value}"):
        return lookups.get_table(_ABOUT), lookups.get_table(f"semconc_{value}")
    own = doc.user_data.get(SCORES)
    return (own["about"], own[value]) if own else ({"key": "lower", "corpora": ()}, {})


class ByCorpus(dict[str, float | None]):
    """A word's kappas. A corpus in which the word has none gives None."""

    def __init__(self, values: dict[str, float], corpora: tuple[str, ...]) -> None:
        super().__init__(values)
        self.corpora = corpora

    def __missing__(self, corpus: str) -> None:
        if corpus not in self.corpora:
            raise KeyError(f"There is no corpus '{corpus}'. Added so far: {list(self.corpora)}")


def _token_value(token: Token, value: str) -> Any:
    about, table = _scores(token.doc, value)
    key = token_key(token.text, token.lemma_, token.pos_, about["key"])
    found = table.get(key) if key else None
    return ByCorpus(found or {}, tuple(about["corpora"])) if value == "kappa" else found


def _doc_values(doc: Doc, value: str) -> dict[str, Any]:
    about, table = _scores(doc, value)
    if not table:
        return {}
    found = {key: table[key] for key in token_keys(doc, about["key"]) if key and key in table}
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
    for value, plural in zip(VALUES, ("kappa", "change_scores", "shifts"), strict=True):
        Token.set_extension(value, getter=partial(_token_value, value=value), force=True)
        Doc.set_extension(plural, getter=partial(_doc_values, value=value), force=True)
