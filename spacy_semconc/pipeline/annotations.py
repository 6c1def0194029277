"""What the components leave on Docs and Vocabs, and the extensions that read it.

`Doc.user_data` gets only msgpack types and arrays, so a DocBin can keep it.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from spacy.tokens import Doc, Token
from spacy.vocab import Vocab

from ..corpus.documents import Layout, token_key, token_keys
from ..encoder.spec import VectorSpec
from .deferred import DeferredDict, DeferredTable

if TYPE_CHECKING:
    from .state import State

    # An aggregator's state at the time of the call. The files of an earlier one may be gone.
    Current = Callable[[], State]

VECTORS = "semconc.vectors"
SCORES = "semconc.scores"
DEVERBAL = "deverbal"
OF_CHANGE = ("kappa", "change_score", "shift", "verdict")
OF_GRAMMATICALIZATION = ("grammaticalization",)
OF_DIFFICULTY = ("adjusted_freq", "difficulty", "level")
VALUES = OF_CHANGE + OF_GRAMMATICALIZATION + OF_DIFFICULTY
_PLURALS = {name: f"{name}s" for name in ("change_score", "shift", "verdict", "level")}
_ABOUT = "semconc_about"
_SENSES = "senses"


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


def _live(vocab: Vocab) -> "Current | None":
    """The way to the aggregator whose scores the Vocab has, unless it was saved and loaded."""
    lookups = vocab.lookups
    return getattr(lookups.get_table(_ABOUT), "source", None) if _ABOUT in lookups else None


def publish(vocab: Vocab, current: "Current") -> None:
    """Put scores into `vocab.lookups`, unless these very scores are there."""
    lookups, about = vocab.lookups, current().about
    wanted = {f"semconc_{x}": partial(lambda x: current().table(x), x) for x in VALUES}
    there = _live(vocab) == current and all(map(lookups.has_table, wanted))
    if not (there and lookups.get_table(_ABOUT)["id"] == about["id"]):
        for name, contents in (wanted | {_ABOUT: about.copy}).items():
            lookups.set_table(name, DeferredTable(name, contents, current))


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


def _senses(state: "State", keys: list[str | None], stored: Any, rows: slice) -> np.ndarray:
    """Of the tokens `rows`, whose keys these are. 0 is unknown."""
    words = [
        key if known else None for key, known in zip(keys, stored["pieces"][rows], strict=True)
    ]
    return state.senses(words, stored["vectors"][rows, 0], stored["spec"])


def set_scores(doc: Doc, current: "Current") -> None:
    """Give a Doc the scores of its words: a DocBin does not carry the Vocab's tables.

    They are looked up when the Doc is first saved or copied.
    """
    state, stored = current(), stored_vectors(doc)
    keys = token_keys(doc, state.about["key"]) if state.has_vectors else []
    words: dict[tuple[str, ...], list[Any]] = {OF_CHANGE: keys} if keys else {}
    for values in (OF_GRAMMATICALIZATION, OF_DIFFICULTY):
        if any(map(state.table, values)):
            words[values] = _words(doc, state.about, values[0])

    def scores() -> dict[str, Any]:
        state = current()
        own: dict[str, Any] = {"about": dict(state.about)}
        for values, found in words.items():
            # Verdicts come first, since the other scores come with them.
            for value in reversed(values):
                table = state.table(value)
                own[value] = {word: table[word] for word in found if word in table}
        if keys and stored:
            own[_SENSES] = _senses(state, keys, stored, slice(None))
        return own

    doc.user_data[SCORES] = DeferredDict(scores)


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


def _span_senses(doc: Doc, rows: slice) -> list[int | None]:
    stored, current, tokens = stored_vectors(doc), _live(doc.vocab), doc[rows]
    found = np.zeros(len(tokens), int)
    if current and stored:
        key = current().about["key"]
        keys = [token_key(x.text, x.lemma_, x.pos_, key) for x in tokens]
        found = _senses(current(), keys, stored, rows)
    elif not current and len(own := doc.user_data.get(SCORES, {}).get(_SENSES, ())) == len(doc):
        found = np.asarray(own)[rows]
    return [sense or None for sense in found.tolist()]


def _token_sense(token: Token) -> int | None:
    return _span_senses(token.doc, slice(token.i, token.i + 1))[0]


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
    Token.set_extension("sense", getter=_token_sense, force=True)
    Doc.set_extension("senses", getter=partial(_span_senses, rows=slice(None)), force=True)
    for value in VALUES:
        plural = _PLURALS.get(value, value)
        Token.set_extension(value, getter=partial(_token_value, value=value), force=True)
        Doc.set_extension(plural, getter=partial(_doc_values, value=value), force=True)
