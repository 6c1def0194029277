"""Docs, with or without their vectors, as the builder's input."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..build.builder import Builder, check_language
from ..build.workers import Workers
from ..checkpoints import in_process
from ..corpus.documents import lay_out, metadata
from ..corpus.readers import Reader
from ..corpus.records import Record
from ..corpus.tokens import Tokens
from ..encoder.encoder import CHUNK, NoEncoder, SentenceEncoder
from ..encoder.spec import VectorSpec
from ..errors import SemconcError, SemconcWarning
from ..settings import Settings
from ..store.spec import StoreSpec
from ..store.store import Store
from .annotations import stored_vectors
from .deverbal import Deverbal
from .doc_vectors import DocVectors
from .upstream import UpstreamVectors
from .vectors import Vectors

Docs = Iterable[Doc] | Doc | DocBin | str | Path


def vectors_component(nlp: Language) -> Vectors | UpstreamVectors | None:
    kinds = (Vectors, UpstreamVectors)
    return next((pipe for _, pipe in nlp.components if isinstance(pipe, kinds)), None)


def _stream(docs: Docs, nlp: Language, settings: Settings, encode: bool) -> Iterator[Doc]:
    if isinstance(docs, str | Path):
        if len(str(docs)) > 1000 or "\n" in str(docs):
            raise SemconcError("A string is taken as a path. For text, pass nlp.pipe([text]).")
        annotate = encode or "lemma" in settings.key or bool(settings.pos)
        docs = Reader(settings, nlp).open(docs, annotate)
    elif isinstance(docs, DocBin):
        docs = docs.get_docs(nlp.vocab)
    for doc in [docs] if isinstance(docs, Doc) else docs:
        if not isinstance(doc, Doc):
            raise SemconcError(
                f"add() takes Docs, a DocBin or a path, and got a {type(doc).__name__} among the "
                "Docs. For texts, pass nlp.pipe(texts)."
            )
        yield doc


def _prepare(doc: Doc, source: Any, brought: DocVectors, encode: bool) -> tuple[Tokens, VectorSpec]:
    """The text, and what its vectors are or will be. Those that it has join `brought`."""
    stored = stored_vectors(doc) if encode else None
    if stored and isinstance(source, _Inherited) and stored["spec"] == source.replaced:
        stored = None
    if stored is None and isinstance(source, UpstreamVectors):
        stored = stored_vectors(source.encode(doc.copy()))
    if stored is None and source is None:
        raise SemconcError(
            "The Docs have no vectors, and the pipeline cannot make any. Call "
            'nlp.add_pipe("semconc_vectors", before="semconc_aggregator"), or use a DocBin that '
            "was saved with vectors and store_user_data=True."
        )
    tokens = Tokens.of(doc)
    if stored is None:
        return tokens, source.encoder.spec
    tokens.starts, layout = list(stored["starts"]), lay_out(doc, stored["starts"])
    if layout.tokens:
        brought.add(layout.sentences(), *(stored[x][layout.tokens] for x in ("vectors", "pieces")))
    return tokens, VectorSpec.model_validate_json(stored["spec"])


class _TextOnly:
    """The source of vectors where none are wanted, or where a pipeline only tags prepositions."""

    encoder = NoEncoder()


class _Inherited(NamedTuple):
    """A store's encoder, in place of one that nobody chose. `replaced` is that one's spec."""

    encoder: SentenceEncoder
    replaced: str


def _source(nlp: Language, store: Store | None, stores_encoder: Callable[[], Any]) -> Any:
    own = vectors_component(nlp)
    if store and store.spec.vectors.width and isinstance(own, Vectors):
        settings = own.encoder.settings
        by_default = settings.adapter == "auto" and settings.chosen_adapter
        if by_default and (encoder := stores_encoder()) is not own.encoder:
            return _Inherited(encoder, own.encoder.spec.model_dump_json())
    tags = any(isinstance(pipe, Deverbal) for _, pipe in nlp.components)
    return own or (_TextOnly() if tags else None)


def build_from_docs(
    docs: Docs,
    name: str,
    nlp: Language,
    settings: Settings,
    store: Store | None,
    work: Path,
    encode: bool,
    stores_encoder: Callable[[], SentenceEncoder],
) -> Store | None:
    """What `docs` add to the corpus `name` of `store`, in `work`: None if it has them all."""
    earlier = store.corpora.get(name) if store else None
    first = earlier.info.counts["documents_read"] if earlier else 0
    source: Any = _source(nlp, store, stores_encoder) if encode else _TextOnly()
    encoder, specs = source and source.encoder, [store.spec] if store else []
    brought = DocVectors(work / "vectors", encoder)

    def documents() -> Iterator[tuple[Tokens, dict[str, Any]]]:
        checked = None
        for number, doc in enumerate(_stream(docs, nlp, settings, encode), first + 1):
            meta = {"id": f"{name}:{number}"} | metadata(doc)
            tokens, vectors = _prepare(doc, source, brought, encode)
            if vectors != checked:
                specs.append(StoreSpec.of(checked := vectors, settings))
                specs[0].require_same(specs[-1], f"What was added before and {meta['id']}")
            yield tokens, meta

    # Docs may be encoded as they come, so their language is checked on the first of them.
    rest, start, words = documents(), [], list[str]()
    while len(words) < 2 * CHUNK and (document := next(rest, None)):
        start.append(document)
        words += document[0].words
    if not isinstance(source, _TextOnly):
        check_language(name, [words], settings, encoder)
    records = (Record(*document) for document in chain(start, rest))
    with Workers(settings) as workers:
        builder = Builder(settings, work, workers, Reader(settings, nlp))
        spool = builder.spool(records, lambda _: name, False, in_process, earlier).get(name)
        if spool and spool.already_added:
            warnings.warn(
                f"{spool.already_added:,} documents were in the corpus '{name}' already and were "
                f"not added again. To start it anew, call reset({name!r}).",
                SemconcWarning,
                stacklevel=3,
            )
            if not spool.counts["tokens"]:
                return None
        if not spool or not (spool.counts["tokens"] or earlier):
            raise SemconcError(
                f"There are no words to add to the corpus '{name}'. If you passed a generator such "
                "as nlp.pipe(texts), it can be read only once: make it again."
            )
        builder.spec, brought.spec = specs[0], specs[0].vectors
        return builder.encode(encoder=brought or encoder or NoEncoder())
