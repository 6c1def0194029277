"""The first step of the text pass, which any process can take: documents to tables."""

import gc
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from ..checkpoints import Tables
from ..corpus.documents import Document
from ..corpus.fields import value_of
from ..corpus.normal import normal_form
from ..corpus.readers import Reader
from ..corpus.records import Record
from ..corpus.word_classes import narrowed
from ..corpus.wordlists import Targets
from ..store.blocks import digest
from ..store.templates import numbered
from ..store.text import to_table

# Names what a batch holds, so that saved ones of another layout are not taken up.
LAYOUT = 4
_NOT_ALPHANUMERIC = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u205e\u3001\u3002]+")


def _content(words: list[str]) -> str:
    """What is left of a sentence without case, spacing and punctuation."""
    text = "".join(words)
    if not text.isascii():
        text = "".join(map(normal_form, words))
    return _NOT_ALPHANUMERIC.sub("", text).casefold()


def to_batch(documents: Iterable[Document], unit: str | None) -> Tables:
    """A row of `documents` stands for the next `sentences` rows of `sentences`."""
    heads: list[dict[str, Any]] = []
    sentences = []
    for document in documents:
        sentences += document.sentences
        fields = {"id": document.id} | document.meta
        heads.append(
            {
                "id": document.id,
                "meta": json.dumps(document.meta, ensure_ascii=False),
                "unit": value_of(fields, unit).casefold() if unit else "",
                "sentences": len(document.sentences),
                "whitespace": document.whitespace,
                "redacted": document.redacted,
            }
        )
    contents = [_content(sentence.words) for sentence in sentences]
    content, marks = pa.array(contents, pa.string()), pa.array(map(digest, contents), pa.uint64())
    return {
        "documents": pa.Table.from_pylist(heads),
        "sentences": to_table(sentences)
        .append_column("content", content)
        .append_column("mark", marks),
        "numbered": numbered(content, marks, [head["sentences"] for head in heads]),
    }


@contextmanager
def _without_collector() -> Iterator[None]:
    """A batch is many small lists and no cycles. Searching it for some is wasted time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_collector()
def prepare(
    records: Sequence[Record], reader: Reader, targets: Targets | None, annotate: bool
) -> Tables:
    documents = list(reader.documents(records, annotate))
    if targets:
        for sentence in (s for document in documents for s in document.sentences):
            targets.select(sentence)
    batch = to_batch(documents, reader.settings.unit)
    if reader.settings.pos:
        batch["sentences"] = narrowed(batch["sentences"], reader.settings.pos)
    return batch
