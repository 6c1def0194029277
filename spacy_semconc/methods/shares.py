"""The shares of a word's senses in each corpus, and whether they differ. See docs/senses.md.

Documents are the independent units throughout: a writer tends to keep to one sense.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from .blockwise import MIN_BLOCKS
from .permutation import log_fisher_p, log_permutation_p
from .significance import LEVEL

# How much two uses in one document agree, where a word's own documents cannot say, and the
# weight of this belief: about that of three documents with five uses each.
_CORRELATION, _CORRELATION_WEIGHT = 0.3, 2
# A rarer sense cannot give a small p, and testing it would only weaken the others' tests.
_TESTED_USES = 5
# The factor by which a test may at worst understate the variance.
_MOST_UNDERSTATED = 1.15
# Siegmund's (1988) 95% bound on the likelihood ratio between two dates of a change.
_DATE_BOUND = 7.35
# A further step of this many standard errors counts as part of the change.
_FURTHER_STEP = 2.5


@dataclass(frozen=True)
class Tally:
    """`counts[d, s]` uses of sense s in document d, which is of corpus `corpora[d]`.

    Corpora are numbered from 0 in their order, each has a document, and documents are sorted.
    """

    counts: np.ndarray
    corpora: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.counts.sum(1, keepdims=True)

    @cached_property
    def documents(self) -> np.ndarray:
        return np.bincount(self.corpora)

    def by_corpus(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, np.cumsum(self.documents) - self.documents)

    @cached_property
    def uses(self) -> np.ndarray:
        """Corpora x senses."""
        return self.by_corpus(self.counts)

    def shares(self, corpora: np.ndarray) -> np.ndarray:
        """In these corpora together."""
        uses = self.uses[corpora].sum(0)
        return uses / uses.sum()

    def stretch(self, first: int, last: int) -> "Tally":
        """From one corpus to another, with both."""
        rows = (first <= self.corpora) & (self.corpora <= last)
        return Tally(self.counts[rows], self.corpora[rows] - first)

    @cached_property
    def correlation(self) -> np.ndarray:
        """For each sense, that of two uses in one document, given their corpus."""
        counts, sizes = self.counts, self.sizes
        # A long document counts for more than a short one, but by far less than its pairs of uses.
        weights = 1 / (1 + (sizes - 1) * _CORRELATION)
        totals = self.by_corpus(weights * sizes)
        shares = (self.by_corpus(weights * counts) / totals)[self.corpora]
        squares = counts * (1 - shares) ** 2 + (sizes - counts) * shares**2
        products = weights**2 * ((counts - sizes * shares) ** 2 - squares)
        pairs = weights**2 * sizes * (sizes - 1) * shares * (1 - shares)
        # Each document has pulled its corpus's share towards its own.
        pull = weights * sizes / totals[self.corpora]
        products += pairs * pull * (_CORRELATION + (1 - _CORRELATION) / sizes)
        known = products.sum(0) + _CORRELATION_WEIGHT * _CORRELATION
        return np.clip(known / (pairs.sum(0) + _CORRELATION_WEIGHT), 0, 1)

    @cached_property
    def worth(self) -> np.ndarray:
        """How many independent uses each document is worth, for each sense, if nothing differs."""
        correlation = Tally(self.counts, np.zeros_like(self.corpora)).correlation
        return self.sizes / (1 + (self.sizes - 1) * correlation)

    @cached_property
    def scores(self) -> np.ndarray:
        """Each document's shares less those of all, in units of its own standard error.

        With one variance for long and short documents, they can be exchanged between corpora.
        """
        weights = np.sqrt(self.worth)
        weighted = weights * self.counts / self.sizes
        return weighted - weights * weighted.sum(0) / weights.sum(0)

    def standardized(self, sums: np.ndarray, documents: np.ndarray) -> np.ndarray:
        """Sums of so many documents' scores, in standard errors of a random choice."""
        count = len(self.counts)
        spread = (documents * (count - documents) / count)[:, None] * self.scores.var(0)
        return sums / np.sqrt(np.maximum(spread, 1e-12))

    @cached_property
    def steps(self) -> np.ndarray:
        """For each corpus but the last, and each sense: the z of a rise just after it."""
        sums = np.cumsum(self.by_corpus(self.scores), 0)[:-1]
        return -self.standardized(sums, np.cumsum(self.documents)[:-1])

    def enough(self, documents: np.ndarray) -> np.ndarray:
        """Whether so many documents can be set against the rest."""
        return np.minimum(documents, len(self.counts) - documents) >= MIN_BLOCKS


def share_intervals(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's, for the number of independent uses that the documents are worth (Kish)."""
    totals = tally.uses.sum(1, keepdims=True)
    shares = tally.uses / totals
    if shares.shape[1] == 1:
        return shares, shares
    n = totals / (1 + tally.correlation * (tally.by_corpus(tally.sizes**2) / totals - 1))
    pull = special.ndtri((1 + LEVEL) / 2) ** 2 / n
    margin = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4)
    low, high = ((shares + pull / 2 + sign * margin) / (1 + pull) for sign in (-1, 1))
    return np.where(shares > 0, low, 0), np.where(shares < 1, high, 1)


@dataclass(frozen=True)
class Difference:
    """A sense's share differs between the corpora `before` and `after`, by `low` at least.

    The change came after the corpus `span[0]` and by `span[1]`. `sense` counts from 0, and is
    None if no sense could be tested. `p` is NaN if documents are too few.
    """

    p: float
    low: float
    sense: int | None
    before: np.ndarray
    after: np.ndarray
    span: tuple[int, int]


def _tested_senses(tally: Tally) -> np.ndarray:
    frequent = tally.uses.sum(0) >= _TESTED_USES
    tested = np.flatnonzero(frequent & ((tally.counts > 0).sum(0) >= MIN_BLOCKS))
    # Of two senses, one gains what the other loses.
    return tested[tested > 0] if len(frequent) == 2 else tested[: len(tested) * (len(frequent) > 1)]


def _furthest(tally: Tally, sense: int, sign: float, first: int, last: int, back: bool) -> int:
    """Where a stretch of corpora ends, or begins, once further steps of a change are cut off."""
    while first < last:
        part = tally.stretch(first, last)
        steps = sign * part.steps[:, sense] * part.enough(np.cumsum(part.documents)[:-1])
        if steps.max() < _FURTHER_STEP:
            break
        step = first + int(steps.argmax())
        first, last = (first, step) if back else (step + 1, last)
    return last if back else first


def _whole_change(tally: Tally, sense: int, step: int) -> tuple[int, int, tuple[int, int]]:
    """The last corpus before a change, the first after it, and the span that the data allow."""
    sign = np.sign(tally.steps[step, sense])
    last = _furthest(tally, sense, sign, 0, step, True)
    first = _furthest(tally, sense, sign, step + 1, len(tally.documents) - 1, False)
    explained = np.maximum(sign * tally.steps[:, sense], 0) ** 2
    left = max(1 - explained[step] / len(tally.counts), 0.25)
    possible = np.flatnonzero(explained >= explained[step] - _DATE_BOUND * left)
    start, end = min(last, int(possible[0])), max(first, int(possible[-1]) + 1)
    # One or two documents may lack a sense, or have it, by their topic alone. So each end of the
    # span moves outwards until there are enough documents between it and the step.
    earlier, later = tally.documents[step::-1].cumsum(), tally.documents[step + 1 :].cumsum()
    back, on = (int((x < MIN_BLOCKS).sum()) for x in (earlier, later))
    return last, first, (min(start, step - back), max(end, step + 1 + on))


def _log_p(tally: Tally, sense: int, higher: np.ndarray) -> float:
    """That the corpora `higher` have this much more of a sense by chance."""
    chosen, scores, worth = higher[tally.corpora], tally.scores[:, sense], tally.worth[:, sense]
    # Should a few long documents each keep to one sense, their sum varies more than permutations
    # among many short ones show. Then each document gets one vote.
    weights = (chosen - np.count_nonzero(chosen) / len(chosen)) ** 2
    if weights @ worth > _MOST_UNDERSTATED * weights.sum() * worth.sum() / len(worth):
        scores = tally.counts[:, sense] / tally.sizes[:, 0]
    # A few short documents among many long ones vary more too. Single uses allow for that.
    sides = [tally.uses[x].sum(0) for x in (higher, ~higher)]
    by_use = log_fisher_p(np.array([[x[sense], x.sum() - x[sense]] for x in sides]))
    return max(log_permutation_p(scores, chosen), by_use)


def _test(tally: Tally, sense: int, after: np.ndarray, tests: int) -> Difference:
    """Of some corpora against the rest, as one of so many tests (Bonferroni)."""
    places, start = np.arange(len(after)), int(after.argmax())
    gap = tally.shares(after)[sense] - tally.shares(~after)[sense]
    log_p = _log_p(tally, sense, after if gap > 0 else ~after)
    p, before, span = min(1.0, 2 * tests * float(np.exp(log_p))), ~after, (start - 1, start)
    if p >= 1 - LEVEL:
        return Difference(p, 0.0, sense, before, after, span)
    # Miettinen's interval, which reaches 0 exactly when the test finds nothing.
    margin = abs(gap) * special.ndtri((1 - LEVEL) / 2 / tests) / special.ndtri_exp(log_p)
    low = abs(gap) - margin
    if after[-1] and len(after) > 2:
        last, first, span = _whole_change(tally, sense, start - 1)
        ends = places <= last, places >= first
        spreads = [sum(1 / tally.documents[x].sum() for x in y) for y in (ends, (before, after))]
        whole = np.sign(gap) * (tally.shares(ends[1])[sense] - tally.shares(ends[0])[sense])
        if whole >= abs(gap):
            low = max(low, whole - margin * np.sqrt(spreads[0] / spreads[1]))
            before, after = ends
    return Difference(p, float(low), sense, before, after, span)


def difference(tally: Tally) -> Difference:
    """The largest sure difference in a sense's share, among two corpora or more.

    Each sense is tested for a step after each corpus, and for each corpus alone against the rest.
    """
    places, earlier = np.arange(len(tally.documents)), np.cumsum(tally.documents)[:-1]
    steps = np.flatnonzero(tally.enough(earlier))
    alone = np.flatnonzero(tally.enough(tally.documents[1:-1])) + 1
    senses = _tested_senses(tally)
    tests, found = len(senses) * (len(steps) + len(alone)), []
    if tests and len(steps):
        for x in senses.tolist():
            best = steps[np.abs(tally.steps[steps, x]).argmax() if len(steps) > 1 else 0]
            found.append(_test(tally, x, places > best, tests))
    if tests and len(alone):
        sums = tally.by_corpus(tally.scores)[alone]
        best = alone[np.abs(tally.standardized(sums, tally.documents[alone])).argmax(0)]
        found += [_test(tally, int(x), places == best[x], tests) for x in senses]
    if not found:
        after = places > np.abs(earlier - len(tally.counts) / 2).argmin()
        p = 1.0 if len(steps) + len(alone) else np.nan
        return Difference(p, 0.0, None, ~after, after, (0, len(places) - 1))
    x = max(found, key=lambda x: (x.low, -x.p))
    return Difference(min(x.p for x in found), x.low, x.sense, x.before, x.after, x.span)
