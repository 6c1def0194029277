"""Encoding chosen uses, in place of a whole text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ..checkpoints import Mapper, Tables, fill, fingerprint, in_process, load_tables
from ..corpus.documents import Sentence
from ..encoder.encoder import SentenceEncoder, chunked
from ..encoder.on_device import fetch, where_there_is_room
from ..store.text import Text, to_sentences, to_table
from .encoding import use_vectors


def sentences_of(texts: Sequence[Text], uses: pd.DataFrame) -> Iterator[Sentence]:
    """The sentences of `uses`, with those uses alone.

    `uses` has `text file row start end`, and is sorted by the first three.
    """
    for (text, file), own in uses.groupby(["text", "file"]):
        rows, firsts = np.unique(own["row"], return_index=True)
        spans = list(zip(own["start"].tolist(), own["end"].tolist(), [""] * len(own), strict=True))
        sentences = to_sentences(texts[text].table(file).take(rows))
        for sentence, a, b in zip(sentences, firsts, [*firsts[1:], len(own)], strict=True):
            sentence.set_uses(spans[a:b])
            yield sentence


def _encode(sentences: Sequence[Sentence], encoder: SentenceEncoder) -> Tables:
    vectors, pieces, _ = where_there_is_room(partial(use_vectors, to_table(sentences), encoder))
    flat = fetch(vectors)[:, 0].ravel()
    return {"vectors": pa.table({"value": flat}), "pieces": pa.table({"pieces": pieces})}


def encode_chosen(
    sentences: Iterable[Sentence],
    encoder: SentenceEncoder,
    mapper: Mapper = in_process,
    saved: Path | None = None,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The vectors (uses x width) and pieces of the sentences' uses, a chunk at a time.

    A use with 0 pieces is unknown to the model. With a folder for `saved` chunks, it resumes.
    """
    results: Iterable[Tables]
    if saved:
        paths: list[Path] = []

        def jobs() -> Iterator[tuple[Path, tuple]]:
            for chunk in chunked(sentences):
                paths.append(saved / fingerprint(encoder.spec, chunk))
                yield paths[-1], (chunk, encoder)

        fill(mapper, _encode, jobs())
        results = map(load_tables, paths)
    else:
        results = mapper(_encode, ((chunk, encoder) for chunk in chunked(sentences)))
    for tables in results:
        pieces = tables["pieces"]["pieces"].to_numpy()
        values = tables["vectors"]["value"].to_numpy()
        yield values.reshape(len(pieces), encoder.spec.width).copy(), pieces
