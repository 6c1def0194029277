"""The sentences that show each sense best, from the uses that a store keeps. No encoder runs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ..methods.labels import readability
from ..methods.senses import Inventory
from ..store.corpus import Corpus
from ..store.metadata import concordance
from ..store.vectors import Kept

COLUMNS = ["word", "sense", "side", "left", "text", "right", "document", "date"]
_BATCH = 256
# So many uses are read for each that is shown, to pass over those that read badly.
_CANDIDATES = 2
# The mean of fewer uses does not say what is typical of a corpus.
_LEAST_USES = 5
# What a cosine loses if a better sentence is from the same document.
_SAME_DOCUMENT = 0.05


def _plan(cells: np.ndarray, senses: np.ndarray, room: int, many: int, few: int) -> tuple[int, int]:
    """How many words are shown in full, and how many at all.

    In full, each of a word's `cells` (a sense in a corpus) has `many` sentences, and otherwise
    each of its `senses` has `few`. The first take half the room, or more if the rest leave it.
    """
    full, brief = np.cumsum(cells * many), np.minimum(cells * many, senses * few)
    after = brief.sum() - np.cumsum(brief)
    in_full = int(((full <= room / 2) | (full + after <= room)).sum())
    left = room - (full[in_full - 1] if in_full else 0)
    return in_full, in_full + int((np.cumsum(brief[in_full:]) <= left).sum())


def _ranked(
    kept: Sequence[Kept], inventory: Inventory | None
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each corpus with uses: its number, and each use's sense and how well it shows that.

    Without senses, the best uses are those that set their corpus apart from the others.
    """
    means = {i: x.vectors.mean(0) for i, x in enumerate(kept) if len(x) and not inventory}
    steady = [mean for i, mean in means.items() if len(kept[i]) >= _LEAST_USES]
    for side, own in enumerate(kept):
        if not len(own):
            continue
        if inventory:
            yield side, inventory.assign(own.vectors), inventory.closeness(own.vectors)
        else:
            direction = means[side] - (np.mean(steady, 0) if len(steady) > 1 else 0)
            yield side, np.zeros(len(own), int), own.vectors @ direction


def _candidates(
    corpora: Sequence[Corpus], words: pd.Series, inventories: Mapping[str, Inventory], most: int
) -> pd.DataFrame:
    """The `most` best uses of each sense in each corpus. A word is its label in `words`."""
    parts = []
    for start in range(0, len(words), _BATCH):
        batch, found = words.iloc[start : start + _BATCH], []
        every = zip(*(corpus.kept(batch.tolist()) for corpus in corpora), strict=True)
        for number, word, kept in zip(batch.index, batch, every, strict=True):
            for side, senses, scores in _ranked(kept, inventories.get(word)):
                same = (np.full(len(senses), x) for x in (number, side))
                found.append((*same, senses, scores, kept[side].texts, kept[side].addresses))
        if found:
            names = ["word", "side", "sense", "score", "part", "address"]
            columns = map(np.concatenate, zip(*found, strict=True))
            uses = pd.DataFrame(dict(zip(names, columns, strict=True)))
            uses = uses[uses["part"] >= 0].sort_values("score", ascending=False, kind="stable")
            parts.append(uses.groupby(["word", "sense", "side"]).head(most))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _spread(uses: pd.DataFrame, most: np.ndarray) -> pd.DataFrame:
    """Of the corpora in which a sense occurs, the first, the last and some between: `most`."""
    place = uses.groupby(["word", "sense"])["side"].rank(method="dense") - 1
    last = place.groupby([uses["word"], uses["sense"]]).transform("max")
    step = np.maximum(last / (most - 1), 1)
    return uses[((place / step).round() * step).round() == place]


def central_uses(
    corpora: Sequence[Corpus], words: Sequence[str], inventories: Mapping[str, Inventory], room: int
) -> pd.DataFrame:
    """About `room` sentences at most, in the order of `words`, of which the first get the most.

    `side` is a corpus's number. `sense` is 0 for a word that `inventories` lacks.
    """
    # For a word in full and in brief: the sentences of a sense in a corpus, and the corpora.
    each = (3, 2) if len(corpora) <= 2 else (2 if len(corpora) <= 5 else 1, 1)
    spans = (24, 4)
    senses = np.array([len(inventories.get(word) or [0]) for word in words], int)
    present = sum(pd.Index(words).isin(corpus.words.index) for corpus in corpora)
    few = each[1] * min(len(corpora), spans[1])
    in_full, shown = _plan(senses * np.minimum(present, spans[0]), senses, room, each[0], few)
    chosen = pd.Series(list(words[:shown]), dtype=object).sort_values()
    uses = _candidates(corpora, chosen, inventories, _CANDIDATES * each[0])
    if uses.empty:
        return pd.DataFrame(columns=COLUMNS)
    cell = ["word", "sense", "side"]
    uses = _spread(uses, np.where(uses["word"] < in_full, *spans))
    uses = uses.assign(most=np.where(uses["word"] < in_full, *each))
    uses = uses[uses.groupby(cell).cumcount() < _CANDIDATES * uses["most"]]
    lines = pd.concat(
        concordance(corpora[side], own["part"], own["address"]).set_axis(own.index)
        for side, own in uses.groupby("side")
    )
    uses = uses.join(lines.rename(columns={"word": "text"}))
    tokens = (uses["left"] + " " + uses["right"]).str.count(" ").to_numpy() + 2
    again = uses.duplicated([*cell, "document"])
    uses["score"] -= readability(tokens) + _SAME_DOCUMENT * again
    uses = uses.sort_values([*cell, "score"], ascending=[True, True, True, False])
    uses = uses.drop_duplicates([*cell, "left", "right"])
    uses = uses[uses.groupby(cell).cumcount() < uses["most"]]
    return uses.assign(word=uses["word"].map(chosen))[COLUMNS].reset_index(drop=True)
