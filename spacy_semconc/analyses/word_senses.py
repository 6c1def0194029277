"""One word's senses in some corpora, from its kept uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import entr

from ..lists import firsts_of, ranges
from ..methods.like_words import TOPIC_TOKENS
from ..methods.senses import Inventory, fair_sample, induce, sense_change
from ..methods.shares import Tally, difference, share_intervals
from ..store.blocks import BLOCKS, FEW_UNITS
from ..store.corpus import Corpus
from ..store.vectors import Kept
from .sense_edits import apply_edits, cluster_ids

# A number for a document has these bits of its block, and its corpus above them.
_DOCUMENT_BITS, _RUN = 48, np.uint64(0xFF)


def stretches_of(corpus: Corpus) -> int:
    """The number of independent parts that each document is taken to have.

    Where documents are very few, a speech or an essay is one witness, and a long file is many.
    """
    units = len(corpus.hashes("units"))
    if units >= FEW_UNITS or corpus.whole_units:
        return 1
    return min(max(corpus.info.counts["tokens"] // max(units, 1) // TOPIC_TOKENS, 1), BLOCKS)


class Move(NamedTuple):
    sense: int
    before: float
    after: float


@dataclass(frozen=True)
class Change:
    """As `Difference`, whose sense is the first of `moves`. Another may have moved the other way.

    `passing` says that one corpus differs from those before and after it.
    """

    size: float
    low: float
    p: float
    breadth: float
    moves: list[Move]
    span: list[int]
    passing: bool


@dataclass(frozen=True)
class WordSenses:
    """Each dictionary has the columns of a table, in which corpora are numbers."""

    inventory: Inventory
    # One row for each sense, for each sense and corpus, and for each use.
    senses: dict[str, Sequence]
    shares: dict[str, np.ndarray]
    uses: dict[str, np.ndarray]
    change: Change | None


def _moves(before: np.ndarray, after: np.ndarray, sense: int | None) -> list[Move]:
    gaps = after - before
    sense = int(np.abs(gaps).argmax()) if sense is None else sense
    other = int((gaps * gaps[sense]).argmin())
    told = [sense, other] if -gaps[other] * gaps[sense] > gaps[sense] ** 2 / 2 else [sense]
    return [Move(x + 1, before[x], after[x]) for x in told]


def _change(
    tally: Tally, present: np.ndarray, clusters: np.ndarray, corpora: np.ndarray, keys: np.ndarray
) -> Change:
    """The last three arguments are of the uses that were clustered."""
    found = difference(tally)
    before, after = tally.shares(found.before), tally.shares(found.after)
    rows = (found.before | found.after)[corpora]
    # With too few documents to deal out, the measure is of these texts alone.
    documents = np.arange(len(keys)) if np.isnan(found.p) else keys
    return Change(
        sense_change(clusters[:, rows], documents[rows], found.after[corpora[rows]]),
        found.low,
        found.p,
        float((entr(after).sum() - entr(before).sum()) / np.log(2)),
        _moves(before, after, found.sense) if len(before) > 1 else [],
        present[list(found.span)].tolist(),
        not found.after[-1],
    )


def _shares(tally: Tally, present: np.ndarray) -> dict[str, np.ndarray]:
    uses, (low, high) = tally.uses, share_intervals(tally)
    columns = {"uses": uses, "share": uses / uses.sum(1)[:, None], "share_low": low}
    senses, corpora = np.divmod(np.arange(uses.size), len(present))
    return {"sense": senses + 1, "corpus": present[corpora]} | {
        name: values.T.ravel() for name, values in (columns | {"share_high": high}).items()
    }


def word_senses(
    word: str, kept: Sequence[Kept], stretches: np.ndarray, plain: bool, edits: pd.DataFrame | None
) -> WordSenses:
    """`kept` and `stretches` have an entry for each corpus. The word has a use in some."""
    present = np.flatnonzero([len(x) for x in kept])
    sizes = np.array([len(x) for x in kept if len(x)])
    columns = zip(*(vars(x).values() for x in kept if len(x)), strict=True)
    uses, corpora = Kept(*map(np.concatenate, columns)), np.repeat(np.arange(len(sizes)), sizes)
    sample = ranges(firsts_of(sizes), fair_sample(sizes))
    clustering = induce(uses.vectors[sample], plain)
    inventory = clustering.inventory
    if len(sample) < len(uses):
        inventory = inventory.numbered(uses.vectors)
    senses, hashes = inventory.assign(uses.vectors), uses.blocks & ~_RUN
    clusters = cluster_ids(word, senses, hashes, len(inventory))
    names = [""] * len(clusters)
    if edits is not None:
        merged, given = apply_edits(inventory, clusters, edits)
        merged = merged.numbered(uses.vectors)
        groups = [np.sort(inventory.senses[merged.senses == n + 1]) for n in range(len(merged))]
        names = [given.get(clusters[group[0] - 1], "") for group in groups]
        clusters = ["+".join(clusters[n - 1] for n in group) for group in groups]
        inventory, senses = merged, merged.assign(uses.vectors)

    documents = hashes + (uses.blocks & _RUN) * stretches[present][corpora] // np.uint64(BLOCKS)
    keys = corpora.astype(np.uint64) << _DOCUMENT_BITS | documents % (1 << _DOCUMENT_BITS)
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    counts = np.bincount(numbers * len(names) + senses - 1, minlength=len(firsts) * len(names))
    tally, change = Tally(counts.reshape(len(firsts), -1), corpora[firsts]), None
    if len(present) > 1:
        sample = sample[clustering.order]
        change = _change(tally, present, clustering.clusters, corpora[sample], numbers[sample])
    seen = tally.uses > 0
    return WordSenses(
        inventory,
        {
            "sense": range(1, len(names) + 1),
            "clusters": clusters,
            "name": names,
            "first_seen": present[seen.argmax(0)].tolist(),
            "last_seen": present[::-1][seen[::-1].argmax(0)].tolist(),
        },
        _shares(tally, present),
        {
            "sense": senses.astype(np.int16),
            "corpus": present[corpora].astype(np.int32),
            "text": uses.texts,
            "address": uses.addresses,
            "closeness": inventory.closeness(uses.vectors),
        },
        change,
    )
