"""One pass over a stream of Docs, with or without vectors, to the statistics of a corpus."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..corpus.documents import Document, to_document
from ..corpus.readers import Reader
from ..encoder.encoder import VectorSpec
from ..errors import SemconcError, SemconcWarning
from ..settings import Settings
from ..store.intake import Intake
from ..store.reducer import Reducer
from ..store.store import Corpus, Store, StoreSpec
from .annotations import stored_vectors
from .upstream import UpstreamVectors
from .vectors import Vectors

Docs = Iterable[Doc] | Doc | DocBin | str | Path


def vectors_component(nlp: Language) -> Vectors | UpstreamVectors | None:
    kinds = (Vectors, UpstreamVectors)
    return next((pipe for _, pipe in nlp.components if isinstance(pipe, kinds)), None)


def _stream(docs: Docs, nlp: Language, settings: Settings) -> Iterator[Doc]:
    if isinstance(docs, str | Path):
        if len(str(docs)) > 1000 or "\n" in str(docs):
            raise SemconcError("A string is taken as a path. For text, pass nlp.pipe([text]).")
        docs = Reader(settings, nlp).open(docs)
    elif isinstance(docs, DocBin):
        docs = docs.get_docs(nlp.vocab)
    for doc in [docs] if isinstance(docs, Doc) else docs:
        if not isinstance(doc, Doc):
            raise SemconcError(
                f"add() takes Docs, a DocBin or a path, and got a {type(doc).__name__} among the "
                "Docs. For texts, pass nlp.pipe(texts)."
            )
        yield doc


def _prepare(doc: Doc, source: Any, key: str, default_id: str) -> tuple[Document, VectorSpec]:
    """The document, with the vectors that the Doc has, and what its vectors are or will be."""
    stored = stored_vectors(doc)
    if stored is None and isinstance(source, UpstreamVectors):
        stored = stored_vectors(source.encode(doc.copy()))
    if stored is None and source is None:
        raise SemconcError(
            "The Docs have no vectors, and the pipeline cannot make any. Call "
            'nlp.add_pipe("semconc_vectors", before="semconc_aggregator"), or use a DocBin that '
            "was saved with vectors and store_user_data=True."
        )
    document, layout = to_document(doc, key, default_id, stored["starts"] if stored else None)
    if stored is None:
        return document, source.encoder.spec
    vectors, pieces = stored["vectors"][layout.tokens], stored["pieces"][layout.tokens]
    for sentence, (a, b) in zip(document.sentences, pairwise(layout.bounds), strict=True):
        sentence.encoded = vectors[a:b], pieces[a:b]
    return document, VectorSpec.model_validate_json(stored["spec"])


def reduce_docs(
    docs: Docs, name: str, nlp: Language, settings: Settings, store: Store | None, folder: Path
) -> tuple[StoreSpec, Corpus] | None:
    """What `docs` add to the corpus `name` of `store`: None if it has them all already."""
    earlier = store.corpora.get(name) if store else None
    first = earlier.info.counts["documents_read"] if earlier else 0
    source = vectors_component(nlp)
    intake = Intake(folder, settings, earlier)
    reducer, checked = None, None
    for number, doc in enumerate(_stream(docs, nlp, settings), first + 1):
        document, vectors = _prepare(doc, source, settings.key, f"{name}:{number}")
        if reducer is None or vectors != checked:
            spec, checked = StoreSpec.of(vectors, settings), vectors
            reducer = reducer or Reducer(
                intake, store.spec if store else spec, source.encoder if source else None
            )
            reducer.spec.require_same(spec, f"What was added before and {document.id}")
        reducer.add(intake.add(document))
    if intake.already_added:
        warnings.warn(
            f"{intake.already_added:,} documents were in the corpus '{name}' already and were not "
            f"added again. To start it anew, call reset({name!r}).",
            SemconcWarning,
            stacklevel=3,
        )
        if not intake.counts["tokens"]:
            return None
    if reducer is None or not (intake.counts["tokens"] or earlier):
        raise SemconcError(
            f"There are no words to add to the corpus '{name}'. If you passed a generator such as "
            "nlp.pipe(texts), it can be read only once: make it again."
        )
    intake.close()
    return reducer.spec, reducer.finish()
