"""The fourth measure: 1 / kappa of the contextual vectors of tagged uses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...build.chosen import encode_chosen, sentences_of
from ...checkpoints import Mapper
from ...encoder.encoder import SentenceEncoder
from ...methods import vmf
from ...methods.blockwise import side_of
from ...store.blocks import BLOCKS, coarsen
from ...store.text import Text

# The corrected kappa does not depend on the number of uses, so a sample of this many serves.
MAX_USES = 2000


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
    words, names = pd.factorize(uses["word"])
    blocks = pd.factorize(coarsen(uses["block"].to_numpy(), BLOCKS + 1))[0]
    width, start = encoder.spec.width, 0
    counts, sums = np.zeros((len(names), BLOCKS)), np.zeros((len(names), BLOCKS, 1, width))
    for vectors, pieces in encode_chosen(
        sentences_of(texts, uses), encoder, mapper, folder / "tagged"
    ):
        rows = (vmf.unit_vectors(vectors) * (pieces > 0)[:, None])[:, None]
        cells = words[start : start + len(rows)], blocks[start : start + len(rows)]
        np.add.at(sums, cells, rows)
        np.add.at(counts, cells, rows.any((1, 2)))
        start += len(rows)
    known = counts.sum(1) > 1
    if not known.any():
        return pd.Series(dtype=float)
    side = side_of((counts[known], sums[known]), 0)
    return pd.Series(1 / vmf.kappa(side.l2 if corrected else side.plain_l2, width), names[known])
