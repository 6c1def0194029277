"""The first step of the text pass, which any process can take: documents to tables."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..checkpoints import Tables
from ..corpus.documents import Document, DocumentTable
from ..corpus.fields import value_of
from ..corpus.readers import Reader
from ..corpus.records import Record
from ..corpus.word_classes import narrowed
from ..corpus.wordlists import Targets
from ..lists import relisted, strings, widths_of
from ..store.blocks import digest
from ..store.likeness import contents_of, letters_of, signatures
from ..store.templates import numbered

# Names what a batch holds, so that saved ones of another layout are not taken up.
LAYOUT = 5


def _batch(documents: DocumentTable, unit: str | None) -> Tables:
    """A row of `documents` stands for the next `sentences` rows of `sentences`."""
    contents = contents_of(documents.sentences["words"])
    marks = pa.array(map(digest, strings(contents)), pa.uint64())
    wholes = strings(pc.binary_join(relisted(contents, np.array(documents.sizes)), ""))
    signed = signatures([letters_of(content) for content in wholes])
    heads = [
        {
            "id": head.id,
            "meta": json.dumps(head.meta, ensure_ascii=False),
            "unit": value_of({"id": head.id} | head.meta, unit).casefold() if unit else "",
            "sentences": documents.sizes[i],
            "whitespace": head.whitespace,
            "redacted": head.redacted,
            "content": wholes[i],
            "signature": signed[i].tobytes(),
        }
        for i, head in enumerate(documents.heads)
    ]
    sentences = documents.sentences.append_column("letters", [widths_of(contents)])
    return {
        "documents": pa.Table.from_pylist(heads),
        "sentences": sentences.append_column("mark", marks),
        "numbered": numbered(contents, marks, documents.sizes),
    }


def to_batch(documents: Iterable[Document], unit: str | None) -> Tables:
    return _batch(DocumentTable.of(list(documents)), unit)


def prepare(
    records: Sequence[Record], reader: Reader, targets: Targets | None, annotate: bool
) -> Tables:
    documents, settings = reader.table(records, annotate), reader.settings
    sentences = targets.selected(documents.sentences) if targets else documents.sentences
    sentences = narrowed(sentences, settings.pos) if settings.pos else sentences
    return _batch(replace(documents, sentences=sentences), settings.unit)
