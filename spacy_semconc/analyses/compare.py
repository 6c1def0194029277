"""Which words differ between two corpora, how much, and in which direction."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..cores import on_all_cores
from ..errors import SemconcError
from ..methods import vmf
from ..methods.blockwise import Cells, Side, comparable_l2, pair_of, side_of
from ..methods.significance import (
    Error,
    change_p,
    concentration_error,
    imbalance,
    moderate,
    q_values,
    shift,
    shift_p,
)
from ..settings import Settings
from ..store.corpus import Corpus

COLUMNS = [
    *["word", "freq_source", "freq_target", "kappa_source", "kappa_target", "change_score"],
    *["change_low", "change_high", "change_p", "change_q", "shift", "shift_p", "shift_q", "apd"],
    *["shift_low", "shift_high", "verdict", "documents_source", "documents_target"],
    *["capitalized_source", "capitalized_target", "note"],
]
FDR = 0.05
FEW_DOCUMENTS = "too few documents"
IDENTICAL = "identical uses"
# The median score of fewer words than this says more about those words than about the corpora.
_OFFSET_WORDS = 100
# Words whose sums are in memory at a time, in each thread: 25 MB a side with plain bert-base.
_BATCH = 128
_OWN = ["kappa", "variance", "freedom"]


@dataclass(frozen=True)
class Comparison:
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


def _own(side: Side, width: int, corrected: bool) -> dict[str, np.ndarray]:
    kappa = vmf.kappa(side.l2 if corrected else side.plain_l2, width)
    return {"kappa": kappa} | vars(concentration_error(side))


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
        return pd.DataFrame(_own(side_of(cells, 0), cells[1].shape[-1], settings.corrected))

    table = pd.DataFrame(columns=_OWN, dtype=float, index=todo)
    if len(todo):
        table = _by_batch(measured, [corpus], todo)
    table = pd.concat([table, known]).loc[words]
    return table.assign(**vars(moderate(error_of(table), counts.to_numpy())))


def error_of(table: pd.DataFrame) -> Error:
    """The errors in rows of `concentrations`."""
    return Error(table["variance"].to_numpy(), table["freedom"].to_numpy())


def with_change_test(table: pd.DataFrame, source: Error, target: Error) -> pd.DataFrame:
    """Error bars describe the true change, which the uncorrected score misses for rare words."""
    change, error = table["corrected_change"].where(table["note"] == "").to_numpy(), source + target
    sizes = (table[[f"freq_{x}", f"documents_{x}"]].to_numpy() for x in ("source", "target"))
    return table.assign(
        change_low=change - error.margin,
        change_high=change + error.margin,
        change_p=change_p(change, source, target, imbalance(*sizes)),
    )


def _measure(source: Cells, target: Cells, corrected: bool) -> pd.DataFrame:
    width = source[1].shape[-1]
    first, second = side_of(source, 0), side_of(target, 0)
    l2_source, l2_target = comparable_l2(first, second), comparable_l2(second, first)
    change = vmf.change_score(l2_source, l2_target)
    if not corrected:
        l2_source, l2_target = first.plain_l2, second.plain_l2
    pair = pair_of(source, target, -1)
    distance, spread = shift(pair)
    identical = np.maximum(first.plain_l2, second.plain_l2) > 1 - 10 * vmf.L2_MARGIN
    note = np.select([identical, np.isnan(spread.variance)], [IDENTICAL, FEW_DOCUMENTS], "")
    tests = {
        "shift_low": np.maximum(distance - spread.margin, 0),
        "shift_high": np.maximum(distance + spread.margin, 0),
        "shift_p": shift_p(pair),
    }
    return pd.DataFrame(
        {
            "kappa_source": vmf.kappa(l2_source, width),
            "kappa_target": vmf.kappa(l2_target, width),
            "change_score": vmf.change_score(l2_source, l2_target),
            "corrected_change": change,
            "shift": np.clip(distance, 0, 2),
            "apd": 1 - pair.dot,
            "mean_cosine": pair.dot / np.sqrt(pair.source.plain_l2 * pair.target.plain_l2),
            "note": note,
        }
        | {name: np.where(note == "", values, np.nan) for name, values in tests.items()}
        | {f"source_{name}": x for name, x in _own(first, width, corrected).items()}
        | {f"target_{name}": x for name, x in _own(second, width, corrected).items()}
    )


def measure(source: Corpus, target: Corpus, words: pd.Index, corrected: bool) -> pd.DataFrame:
    """The measures and counts of some words, which must have sums on both sides."""
    table = _by_batch(partial(_measure, corrected=corrected), [source, target], words)
    for side, corpus in (("source", source), ("target", target)):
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


def _verdicts(table: pd.DataFrame, offset: float) -> np.ndarray:
    """Broader or narrower only if the word also stands out from the vocabulary as a whole."""
    changed = table["change_q"] < FDR
    return np.select(
        [
            changed & (table["change_high"] < min(offset, 0)),
            changed & (table["change_low"] > max(offset, 0)),
            table["shift_q"] < FDR,
        ],
        ["broader", "narrower", "shifted"],
        "",
    )


def _ordered(table: pd.DataFrame, corrected: bool) -> pd.DataFrame:
    """Findings first, by the shift that they have at least. Uncorrected, the paper's order."""
    if corrected:
        keys = [table["verdict"] != "", table["note"] == "", table["shift_low"].fillna(0)]
        keys += [-table["shift_p"].fillna(1), table["shift"]]
    else:
        keys = [table["note"] != IDENTICAL, table["change_score"]]
    return table.iloc[np.lexsort([-key.to_numpy(float) for key in reversed(keys)])]


def compare_corpora(
    source: Corpus,
    target: Corpus,
    settings: Settings,
    wanted: Callable[[str], bool] = lambda word: True,
    whole_vocabulary: bool = True,
) -> Comparison:
    frequencies = [word_counts(corpus, settings.min_count) for corpus in (source, target)]
    words = shared_words(frequencies, [source.info.counts, target.info.counts], settings, wanted)
    table = measure(source, target, words, settings.corrected)
    errors = []
    for side, corpus in (("source", source), ("target", target)):
        known = table[[f"{side}_{name}" for name in _OWN]].set_axis(_OWN, axis=1)
        errors.append(error_of(concentrations(corpus, settings, known).loc[words]))
    table = with_change_test(table, *errors)
    for test in ("change", "shift"):
        table[f"{test}_q"] = q_values(table[f"{test}_p"].to_numpy())
    tested = table[table["note"] == ""]
    offset, middle = None, 0.0
    if whole_vocabulary and len(tested) >= _OFFSET_WORDS:
        offset = float(tested["change_score"].median())
        # The same, unless the scores are uncorrected and so off the middle of their intervals.
        middle = float(tested["corrected_change"].median())
    table["verdict"] = _verdicts(table, middle)
    scores = _ordered(table, settings.corrected).rename_axis("word").reset_index()[COLUMNS]
    return Comparison(scores, offset, table["mean_cosine"])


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
