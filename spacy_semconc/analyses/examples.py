"""A word's uses to read: typical of one corpus, central to a sense, or drawn at random."""

import warnings

import numpy as np
import pandas as pd

from ..errors import SemconcError, SemconcWarning, logger, some
from ..methods import vmf
from .compare import measure
from .entry import Entry
from .uses import found_uses, kept_uses

COLUMNS = ["score", "left", "word", "right", "document"]
SAMPLE_COLUMNS = [*COLUMNS, "corpus", "date", "pos", "sense"]


def _warn(message: str) -> None:
    warnings.warn(message, SemconcWarning, stacklevel=5)


def _shuffled(count: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed % 2**64).permutation(count)


def _sides(entry: Entry, corpus: str | None, against: str | None) -> tuple[str, str | None]:
    """What is not named is the first or the last corpus that has enough uses.

    With neither named, the one comes first where the word is broader, or alone is frequent.
    """
    if corpus and against:
        return corpus, against
    freq, least, named = entry.freq, entry.settings.min_count, corpus or against
    needed, place = 1 if named else 2, list(entry.corpora).index
    rest = sorted((x for x in entry.compared if x != named), key=freq.__getitem__, reverse=True)
    ends = sorted(rest[:needed] + [x for x in rest[needed:] if freq[x] >= least], key=place)
    if named:
        other = max(ends, key=lambda x: abs(place(x) - place(named)), default=None)
        return (other, named) if against and other else (named, other)
    first, last = ends[0], ends[-1]
    if first == last:
        return first, None
    swap = freq[last] > freq[first]
    if all(freq[x] >= least and entry.mean(x) is not None for x in (first, last)):
        source, target = entry.corpora[first], entry.corpora[last]
        scores = measure(source, target, pd.Index([entry.word]), entry.settings.corrected)
        swap = scores["change_score"].iloc[0] < 0
    return (last, first) if swap else (first, last)


def _direction(entry: Entry, name: str, other: str | None) -> np.ndarray | None:
    here = entry.mean(name)
    if here is None or other is None:
        return here
    there, ours, theirs = entry.mean(other), entry.freq[name], entry.freq[other]
    if there is None or theirs < 2 or theirs < entry.settings.min_count <= ours:
        logger.info("'%s' is rare in '%s', so these are its most central uses.", entry.word, other)
        return here
    # One use has no concentration.
    return vmf.typical_direction(here, there) if ours > 1 else -there


def _typical(
    entry: Entry, name: str, other: str | None, n: int, max_uses: int | None
) -> pd.DataFrame:
    """The `n` uses in one corpus that are least like the other's (eq. 6)."""
    entry.require_text([name])
    if (direction := _direction(entry, name, other)) is None:
        return _drawn(entry, name, n, entry.spec.seed)
    # A plain model's kept vectors are too coarse for the paper's scores.
    uses, vectors = entry.with_vectors(name, max_uses, n, entry.spec.vectors.adapter is None)
    if uses.total > len(uses):
        _warn(
            f"'{entry.word}' has {uses.total:,} uses in '{name}'; these are the best of a sample "
            f"of {len(uses):,}. Raise --max-uses (max_uses) to rank more."
        )
    scores = vectors @ direction
    best = np.argsort(-scores, kind="stable")[:n]
    return uses[best].lines().assign(score=scores[best], corpus=name)


def _drawn(entry: Entry, name: str, n: int, seed: int) -> pd.DataFrame:
    """A fair sample. It has senses if the kept uses were enough."""
    uses = kept_uses(entry.word, entry.corpora[name])
    if len(uses) >= max(1, min(n, uses.total)):
        return entry.lines(name, uses[_shuffled(len(uses), seed)[:n]])
    left_out = bool(entry.spec.targets or entry.spec.pos) and not any(entry.freq.values())
    return entry.lines(name, found_uses(entry.word, entry.corpora[name], n, seed, left_out))


def _of_sense(
    entry: Entry, name: str, sense: int, n: int, seed: int | None, max_uses: int | None
) -> pd.DataFrame:
    """The most central uses or, with a `seed`, a fair sample."""
    uses, vectors = entry.with_vectors(name, max_uses)
    if seed is None:
        order = np.argsort(-entry.inventory.closeness(vectors), kind="stable")
    else:
        order = _shuffled(len(uses), seed)
    own = order[entry.inventory.assign(vectors)[order] == sense][:n]
    if 0 < len(own) < n and uses.total > len(uses):
        _warn(
            f"Sense {sense} has {len(own)} of a sample of {len(uses):,} uses in '{name}', which "
            f"has {uses.total:,}. Raise --max-uses (max_uses) to find more."
        )
    return entry.lines(name, uses[own])


def find_examples(
    entry: Entry,
    corpus: str | None,
    against: str | None,
    n: int,
    *,
    max_uses: int | None = None,
    sense: int | str | None = None,
    random: bool = False,
    seed: int | None = None,
    both: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table to show, and one to export. With `both`, that has each side's typical uses."""
    corpus, against = (None if x is None else str(x) for x in (corpus, against))
    names = [x for x in (corpus, against) if x is not None]
    if len(set(names)) < len(names) or not set(names) <= set(entry.corpora):
        known = some(entry.corpora, 12)
        raise SemconcError(f"Give --corpus and --against two different ones of: {known}.")
    if n < 1:
        raise SemconcError("The number of examples (-n) must be over 0.")
    if seed is not None and not random:
        _warn("--seed has no effect: only --random draws a sample.")
    if sense is None and not random:
        name, other = _sides(entry, corpus, against)
        if entry.mean(name) is not None:
            if other and (not names or (len(names) == 1 and len(entry.corpora) > 2)):
                logger.info("From '%s', against '%s'. --corpus chooses another.", name, other)
            parts = [_typical(entry, name, other, n, max_uses)]
            parts += [_typical(entry, other, name, n, max_uses)] if both and other else []
            return parts[0][COLUMNS], pd.concat(parts)
        names = [corpus] if corpus else []
    names = [x for x in entry.corpora if x in (names or entry.compared)]
    entry.require_text(names)
    seed = entry.spec.seed if seed is None else seed
    if sense is None:
        parts = [_drawn(entry, name, n, seed) for name in names]
    else:
        number = entry.sense_number(sense)
        parts = [_of_sense(entry, x, number, n, seed if random else None, max_uses) for x in names]
    table = pd.concat(parts, ignore_index=True)[SAMPLE_COLUMNS]
    if table.empty and sense is None:
        raise entry.absent(names)
    if table.empty:
        _warn(f"No kept use of '{entry.word}' in {some(names)} has the sense {sense}.")
    elif sense is None and not random:
        logger.info(
            "'%s' has no vectors: up to %d uses a corpus are drawn at random.", entry.word, n
        )
    return table, table
