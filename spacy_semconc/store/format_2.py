"""Format 2 has no kept uses. It has the vectors of about 32 uses of a word, for reports.

They lie in a folder of their own as the sums of one use each, whose block is its address.
"""

from collections.abc import Sequence

import numpy as np

from ..lists import ranges
from .text import Text
from .vectors import Kept, Vectors, from_int8

SAMPLES = "samples"


def samples_of(texts: Sequence[Text]) -> list[Vectors]:
    """One for each text, or none."""
    folders = [text.folder / SAMPLES for text in texts]
    return [Vectors(x) for x in folders] if all(x.is_dir() for x in folders) else []


def sampled(samples: Sequence[Vectors], words: Sequence[str]) -> list[Kept]:
    """Their documents are not known, so `blocks` is 0."""
    parts = []
    for number, part in enumerate(samples):
        starts, sizes = part.spans(words, part.cell_bounds)
        addresses = part.cells["block"].to_numpy()[ranges(starts, sizes)].astype(np.int64)
        owners, texts = np.repeat(np.arange(len(words)), sizes), np.full(len(addresses), number)
        parts.append((owners, part.sums.read(starts, sizes)[:, 0], texts, addresses))
    owners, vectors, texts, addresses = map(np.concatenate, zip(*parts, strict=True))
    found = Kept(from_int8(vectors), np.zeros(len(owners), np.uint64), texts, addresses)
    order = np.lexsort([np.random.default_rng(0).random(len(owners)), owners])
    cuts = np.searchsorted(owners[order], np.arange(1, len(words)))
    return [found[rows] for rows in np.split(order, cuts)[: len(words)]]
