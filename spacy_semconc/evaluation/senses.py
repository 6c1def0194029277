"""Agreement of the senses found with a benchmark's gold senses."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..methods.senses import Inventory
from ..store.corpus import Corpus
from .datasets import Usage
from .documents import by_sentence


def adjusted_rand(first: Sequence | np.ndarray, second: Sequence | np.ndarray) -> float:
    """Hubert and Arabie's index of two groupings: 1 if they are the same, about 0 by chance."""

    def pairs(*groupings: Sequence | np.ndarray) -> float:
        codes = np.column_stack([np.unique(x, return_inverse=True)[1] for x in groupings])
        sizes = np.unique(codes, axis=0, return_counts=True)[1]
        return float(sizes @ (sizes - 1) / 2)

    both, a, b = pairs(first, second), pairs(first), pairs(second)
    if both == a == b:
        return 1.0
    chance = a * b / pairs(np.zeros(len(first)))
    return (both - chance) / ((a + b) / 2 - chance)


def rand_indices(
    corpora: Mapping[str, Corpus], inventories: Mapping[str, Inventory], usages: list[Usage]
) -> pd.Series:
    """For each word, over its kept uses that have a gold sense. `usages` made the corpora."""
    sentences, rows = by_sentence(usages), []
    words = sorted({usage.word for usage in usages if usage.sense} & set(inventories))
    for corpus in corpora.values() if words else ():
        kept = corpus.kept(words)
        found = [inventories[w].assign(x.vectors) for w, x in zip(words, kept, strict=True)]
        places = corpus.texts[0].at(np.concatenate([x.addresses for x in kept]).tolist())
        uses = (sentences[int(number)][place] for number, _, place in places)
        rows += [(x.word, x.sense, n) for x, n in zip(uses, np.concatenate(found), strict=True)]
    table = pd.DataFrame([row for row in rows if row[1]], columns=["word", "gold", "found"])
    indices = {
        w: adjusted_rand(x["gold"], x["found"]) for w, x in table.groupby("word") if len(x) > 1
    }
    return pd.Series(indices, dtype=float, name="ari")
