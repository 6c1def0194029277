"""The fourth measure: 1 / kappa of the contextual vectors of tagged uses."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ... import vmf
from ...corpus.documents import Sentence
from ...encoder.encoder import SentenceEncoder, chunked
from ...store.blocks import BLOCKS, coarsen
from ...store.checkpoints import Mapper, Tables, fill, fingerprint, load_tables
from ...store.summing import encode_uses
from ...store.text import Text, to_sentences
from ..blockwise import side_of

# The corrected kappa does not depend on the number of uses, so a sample of this many serves.
MAX_USES = 2000


def _encode(sentences: Sequence[Sentence], encoder: SentenceEncoder) -> Tables:
    vectors, pieces, _ = encode_uses(sentences, encoder)
    rows = vmf.unit_vectors(vectors[:, 0]) * (pieces > 0)[:, None]
    return {"vectors": pa.table({"value": rows.ravel()})}


def _sentences(texts: Sequence[Text], uses: pd.DataFrame) -> Iterator[Sentence]:
    for (text, file), in_file in uses.groupby(["text", "file"]):
        rows = in_file.groupby("row")
        table = texts[text].table(file).take(list(rows.groups))
        for sentence, (_, own) in zip(to_sentences(table), rows, strict=True):
            sentence.set_uses(list(zip(own["start"], own["end"], own["word"], strict=True)))
            yield sentence


def inverse_kappas(
    texts: Sequence[Text],
    uses: pd.DataFrame,
    encoder: SentenceEncoder,
    corrected: bool,
    folder: Path,
    mapper: Mapper,
) -> pd.Series:
    """Only the sentences of `uses`, which are in random order, are encoded."""
    if corrected:
        uses = uses.groupby("word").head(MAX_USES)
    uses = uses.sort_values(["text", "file", "row", "start"])
    paths: list[Path] = []

    def jobs() -> Iterator[tuple[Path, tuple]]:
        for chunk in chunked(_sentences(texts, uses)):
            paths.append(folder / "tagged" / fingerprint(encoder.spec, chunk))
            yield paths[-1], (chunk, encoder)

    fill(mapper, _encode, jobs())
    words, names = pd.factorize(uses["word"])
    blocks = pd.factorize(coarsen(uses["block"].to_numpy(), BLOCKS + 1))[0]
    width, start = encoder.spec.width, 0
    counts, sums = np.zeros((len(names), BLOCKS)), np.zeros((len(names), BLOCKS, 1, width))
    for path in paths:
        rows = load_tables(path)["vectors"]["value"].to_numpy().reshape(-1, 1, width)
        cells = words[start : start + len(rows)], blocks[start : start + len(rows)]
        np.add.at(sums, cells, rows)
        np.add.at(counts, cells, rows.any((1, 2)))
        start += len(rows)
    known = counts.sum(1) > 1
    if not known.any():
        return pd.Series(dtype=float)
    side = side_of((counts[known], sums[known]), 0)
    return pd.Series(1 / vmf.kappa(side.l2 if corrected else side.plain_l2, width), names[known])
