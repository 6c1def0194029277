"""The senses of each word's sampled uses, and how many of all its uses each has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...methods.difficulty.counting import Tally, apportion
from ...methods.senses import FEWEST_USES, MOST_USES, induce
from ...methods.vmf import unit_vectors
from ...store.text import Text
from ..labels import label_senses
from .uses import Uses, sentence_addresses


@dataclass(frozen=True)
class Counted:
    """`table` has `word sense uses sampled` for each sense, and `centres` its unit vector.

    A word with too few sampled uses for two senses has one, whose centre is zeros.
    `sense` and `closeness` have a value for each sampled use.
    """

    table: pd.DataFrame
    centres: np.ndarray
    sense: np.ndarray
    closeness: np.ndarray

    def tally(self, rows: np.ndarray, lone: np.ndarray) -> Tally:
        """Of the words at `rows`, which rise, numbered in that order.

        Where a sense has no centre, the vector of its word alone stands in.
        """
        own = self.table[self.table["word"].isin(rows)]
        word, centres = own["word"].to_numpy(), self.centres[own.index].astype(np.float32)
        none = ~centres.any(1)
        centres[none] = unit_vectors(lone[word[none], : centres.shape[1]].astype(np.float32))
        return Tally(np.searchsorted(rows, word), own["uses"].to_numpy(), centres, len(rows))


def count_senses(uses: Uses, rows: np.ndarray | None = None) -> Counted:
    """For the words at `rows`, or for all. A word without uses has no sense."""
    freq, sampled = uses.words["freq"].to_numpy(), uses.sampled
    rows = np.flatnonzero(freq) if rows is None else rows[freq[rows] > 0]
    many = sampled[rows] >= 2 * FEWEST_USES
    found = [(i, 1, freq[i], sampled[i]) for i in rows[~many]]
    centres = [np.zeros((len(found), uses.spec.width), np.float16)]
    sense, closeness = np.ones(len(uses.table), int), np.zeros(len(uses.table), np.float32)
    for i in rows[many]:
        span = slice(*uses.bounds[i : i + 2])
        vectors = unit_vectors(uses.vectors(uses.table["place"].to_numpy()[span]))
        some = vectors[:: (len(vectors) - 1) // MOST_USES + 1]
        inventory = induce(some, plain=not uses.spec.adapter).inventory.numbered(vectors)
        sense[span], closeness[span] = inventory.assign(vectors), inventory.closeness(vectors)
        sizes = np.bincount(sense[span] - 1)
        counts = apportion(freq[i], sizes)
        found += [(i, n + 1, counts[n], size) for n, size in enumerate(sizes)]
        centres.append(inventory.centres[np.argsort(inventory.senses)][: len(sizes)])
    table = pd.DataFrame(found, columns=["word", "sense", "uses", "sampled"], dtype=np.int64)
    order = np.argsort(table["word"].to_numpy(), kind="stable")
    return Counted(
        table.iloc[order].reset_index(drop=True),
        np.concatenate(centres, dtype=np.float16)[order],
        sense,
        closeness,
    )


def labels_of(counted: Counted, uses: Uses, texts: Sequence[Text]) -> pd.Series:
    """A label for each sense of the words that have several, and for the others none."""
    senses = counted.table
    placed = uses.table.assign(sense=counted.sense, closeness=counted.closeness, corpus="")
    placed = placed[placed["word"].isin(senses["word"][senses["sense"] > 1])]
    if placed.empty:
        return pd.Series("", senses.index)
    placed = placed.assign(
        word=uses.words.index[placed["word"]],
        address=sentence_addresses(placed),
    )
    found = label_senses(texts, placed.sample(frac=1, random_state=0)).set_index(["word", "sense"])
    wanted = pd.MultiIndex.from_arrays([uses.words.index[senses["word"]], senses["sense"]])
    return found["label"].reindex(wanted, fill_value="").set_axis(senses.index)
