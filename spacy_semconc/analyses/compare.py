"""Which words differ between two corpora, how much, and in which direction."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..cores import on_all_cores
from ..errors import SemconcError
from ..methods import change, verdicts
from ..methods.blockwise import Cells
from ..methods.change import OWN, SIDES
from ..methods.like_words import median_of
from ..settings import Settings
from ..store.corpus import Corpus
from ..store.spec import StoreSpec
from .judging import Judged, inflation_of, judge

COLUMNS = [
    *["word", "freq_source", "freq_target", "kappa_source", "kappa_target", "change_score"],
    *["change_low", "change_high", "change_p", "change_q", "shift", "shift_p", "shift_q", "apd"],
    *["shift_low", "shift_high", "verdict", "documents_source", "documents_target"],
    *["capitalized_source", "capitalized_target", "note", *verdicts.SENSE_COLUMNS, "least_change"],
]
# Words whose sums are in memory at a time, in each thread: 25 MB a side with plain bert-base.
_BATCH = 128


@dataclass(frozen=True)
class Comparison(Judged):
    """`offset` is the median change score: what the corpora's style does to every word."""

    scores: pd.DataFrame
    offset: float | None
    mean_cosines: pd.Series


def word_counts(corpus: Corpus, min_count: int) -> pd.Series:
    if min_count < corpus.info.floor:
        raise SemconcError(
            f"This store keeps no sums for words with under {corpus.info.floor} uses. Raise "
            "--min-count to that, or run on the corpus itself."
        )
    return corpus.words["freq"]


def frequent_words(corpus: Corpus, min_count: int) -> pd.Index:
    counts = word_counts(corpus, min_count)
    return counts.index[counts >= min_count]


def _by_batch(
    function: Callable[..., pd.DataFrame], corpora: Sequence[Corpus], words: pd.Index
) -> pd.DataFrame:
    """A row for each word. `function` takes some words' cells in each corpus, and gives theirs."""
    order = words.argsort()

    def measured(rows: np.ndarray) -> pd.DataFrame:
        return function(*(corpus.cells(words[rows]) for corpus in corpora))

    batches = np.split(order, range(_BATCH, len(order), _BATCH))
    return pd.concat(on_all_cores(measured, zip(batches))).iloc[np.argsort(order)].set_index(words)


def concentrations(
    corpus: Corpus, settings: Settings, known: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Each frequent word's kappa, and the error of its logarithm.

    `known` has those of some words already, with errors that are not yet moderated.
    """
    words = frequent_words(corpus, settings.min_count)
    counts = corpus.words["freq"][words]
    todo = words.drop([] if known is None else known.index)

    def measured(cells: Cells) -> pd.DataFrame:
        return change.concentration(cells, settings.corrected)

    table = pd.DataFrame(columns=OWN, dtype=float, index=todo)
    if len(todo):
        table = _by_batch(measured, [corpus], todo)
    return change.moderated(pd.concat([table, known]).loc[words], counts.to_numpy())


def measure(source: Corpus, target: Corpus, words: pd.Index, corrected: bool) -> pd.DataFrame:
    """The measures and counts of some words, which must have sums on both sides."""
    table = _by_batch(partial(change.measures, corrected=corrected), [source, target], words)
    for side, corpus in zip(SIDES, (source, target), strict=True):
        counts = corpus.words.loc[words]
        table[f"freq_{side}"] = counts["freq"]
        table[f"documents_{side}"] = counts["documents"]
        table[f"capitalized_{side}"] = counts["capitalized"] / counts["freq"]
    return table


def shared_words(
    frequencies: Sequence[pd.Series],
    counts: Sequence[Mapping[str, int]],
    settings: Settings,
    wanted: Callable[[str], bool],
) -> pd.Index:
    """The words that are frequent in both corpora, of which there must be one."""

    def shared(floor: int) -> pd.Series:
        both = pd.concat([x[x >= floor] for x in frequencies], axis=1, join="inner")
        return both[np.fromiter(map(wanted, both.index.tolist()), bool)].min(axis=1).sort_index()

    if len(words := shared(settings.min_count).index):
        return words
    if (least := shared(0)).empty:
        advice = "They have no word to score in common. Check the corpora, --targets and --exclude."
    else:
        advice = (
            f"The nearest is '{least.idxmax()}', with {least.max()}. "
            "Use larger corpora or a lower --min-count (min_count)."
        )
    repeats = sum(tally["repeated_documents"] + tally["repeated_sentences"] for tally in counts)
    if repeats and not settings.keep_repeats:
        advice += f" {repeats:,} repeats were left out; --keep-repeats (keep_repeats) counts them."
    raise SemconcError(f"No word has {settings.min_count} or more uses in both corpora. {advice}")


def compare_corpora(
    source: Corpus,
    target: Corpus,
    settings: Settings,
    wanted: Callable[[str], bool] = lambda word: True,
    whole_vocabulary: bool = True,
    *,
    spec: StoreSpec | None = None,
    names: Sequence[str] = SIDES,
    edits: pd.DataFrame | None = None,
) -> Comparison:
    """Senses are found only with the stores' `spec`. `edits` is from `read_edits`."""
    corpora = source, target
    frequencies = [word_counts(corpus, settings.min_count) for corpus in corpora]
    words = shared_words(frequencies, [source.info.counts, target.info.counts], settings, wanted)
    table = measure(source, target, words, settings.corrected)
    for side, corpus in zip(SIDES, corpora, strict=True):
        own = [f"{side}_{name}" for name in OWN]
        table[own] = concentrations(corpus, settings, table[own].set_axis(OWN, axis=1)).loc[words]
    inflation = inflation_of(corpora, settings.unit, table["distance_p"])
    table = verdicts.with_q(change.with_tests(table, inflation), "change", "shift")
    found = judge(dict(zip(names, corpora, strict=True)), words, spec, edits, inflation)
    table = found.verdicts(verdicts.beside_like_words(table, whole_vocabulary))
    scores = verdicts.ordered(table) if settings.corrected else verdicts.in_papers_order(table)
    return Comparison(
        **vars(found),
        scores=scores.rename_axis("word").reset_index()[COLUMNS],
        offset=median_of(table["change_score"][table["note"] == ""], whole_vocabulary),
        mean_cosines=table["mean_cosine"],
    )


def one_sided(source: Corpus, target: Corpus, min_count: int) -> pd.DataFrame:
    """Words that are frequent in one corpus and not in the other, the most unequal first."""
    first, second = (x.index[x["freq"] >= min_count] for x in (source.words, target.words))
    table = frequency_table(source, target, first.symmetric_difference(second))
    gap = (table["freq_source"] - table["freq_target"]).abs()
    return table.iloc[np.argsort(-gap.to_numpy(), kind="stable")].reset_index(drop=True)


def frequency_table(source: Corpus, target: Corpus, words: Iterable[str]) -> pd.DataFrame:
    index = pd.Index(words, dtype=str, name="word")
    sides = {"source": source, "target": target}
    rows = {k: x.words.reindex(index, fill_value=0) for k, x in sides.items()}
    columns = {f"{c}_{side}": rows[side][c] for c in ("freq", "documents") for side in sides}
    return pd.DataFrame(columns).reset_index()
