"""One pass over a stream of Docs, with or without vectors, to the statistics of a corpus."""

import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..corpus.documents import Document, metadata, to_document
from ..corpus.readers import Reader
from ..corpus.tokens import Tokens
from ..encoder.encoder import CHUNK, NoEncoder, SentenceEncoder
from ..encoder.spec import VectorSpec
from ..errors import SemconcError, SemconcWarning
from ..pools import Pools
from ..settings import Settings
from ..store.reducer import finish
from ..store.runs import Runs
from ..store.store import Corpus, Store, StoreSpec
from ..store.streaming import Passes
from ..store.summing import Chunk, sum_chunk
from ..store.text import cut_rows, lengths
from .annotations import stored_vectors
from .deverbal import Deverbal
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
        docs = Reader(settings, nlp).open(docs, annotate=encode or "lemma" in settings.key)
    elif isinstance(docs, DocBin):
        docs = docs.get_docs(nlp.vocab)
    for doc in [docs] if isinstance(docs, Doc) else docs:
        if not isinstance(doc, Doc):
            raise SemconcError(
                f"add() takes Docs, a DocBin or a path, and got a {type(doc).__name__} among the "
                "Docs. For texts, pass nlp.pipe(texts)."
            )
        yield doc


def _prepare(
    doc: Doc, source: Any, key: str, default_id: str, encode: bool
) -> tuple[Document, VectorSpec]:
    """The document, with the vectors that the Doc has, and what its vectors are or will be."""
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
    meta = {"id": default_id} | metadata(doc)
    document, layout = to_document(Tokens.of(doc), meta, key, stored["starts"] if stored else None)
    if stored is None:
        return document, source.encoder.spec
    vectors, pieces = stored["vectors"], stored["pieces"]
    if len(layout.tokens) < len(doc):
        vectors, pieces = vectors[layout.tokens], pieces[layout.tokens]
    for sentence, (a, b) in zip(document.sentences, pairwise(layout.bounds), strict=True):
        sentence.encoded = vectors[a:b], pieces[a:b]
    return document, VectorSpec.model_validate_json(stored["spec"])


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


def reduce_docs(
    docs: Docs,
    name: str,
    nlp: Language,
    settings: Settings,
    store: Store | None,
    folder: Path,
    encode: bool,
    stores_encoder: Callable[[], SentenceEncoder],
) -> tuple[StoreSpec, Corpus] | None:
    """What `docs` add to the corpus `name` of `store`: None if it has them all already."""
    earlier = store.corpora.get(name) if store else None
    first = earlier.info.counts["documents_read"] if earlier else 0
    source: Any = _source(nlp, store, stores_encoder) if encode else _TextOnly()
    specs = [store.spec] if store else []

    def documents() -> Iterator[Document]:
        checked = None
        for number, doc in enumerate(_stream(docs, nlp, settings, encode), first + 1):
            document, vectors = _prepare(doc, source, settings.key, f"{name}:{number}", encode)
            if vectors != checked:
                specs.append(StoreSpec.of(checked := vectors, settings))
                specs[0].require_same(specs[-1], f"What was added before and {document.id}")
            yield document

    passes, runs = Passes(folder / "text", settings, earlier, encode), Runs(folder / "runs")

    def tasks() -> Iterator[tuple[Any, ...]]:
        for table, given in passes(documents()):
            with_uses = np.flatnonzero(lengths(table, "keys"))
            table, known = table.take(with_uses), [given[row] for row in with_uses.tolist()]
            encoder = source and source.encoder
            for a, b in cut_rows(lengths(table), 2 * CHUNK):
                yield Chunk(table[a:b]), encoder, specs[0], passes.intake.units, known[a:b]

    with Pools() as pools:
        for summed in pools.encoding(sum_chunk, tasks()):
            runs.compact(passes.intake.units)
            runs.add(summed)
    intake = passes.intake
    spool = intake.close()
    if intake.already_added:
        warnings.warn(
            f"{intake.already_added:,} documents were in the corpus '{name}' already and were not "
            f"added again. To start it anew, call reset({name!r}).",
            SemconcWarning,
            stacklevel=3,
        )
        if not intake.counts["tokens"]:
            return None
    if not intake.counts["documents_read"] or not (intake.counts["tokens"] or earlier):
        raise SemconcError(
            f"There are no words to add to the corpus '{name}'. If you passed a generator such as "
            "nlp.pipe(texts), it can be read only once: make it again."
        )
    corpus = finish(spool, runs, specs[0], folder / "corpus", 1, (1, 1))
    for scratch in (passes.folder, runs.folder):
        shutil.rmtree(scratch)
    return specs[0], corpus
