"""Words through any number of periods or groups."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import SemconcError, some
from ..methods import verdicts
from ..methods.change import OWN, SIDES, with_tests
from ..methods.like_words import median_of
from ..methods.periods import greatest, positions, spans, trends, with_kappa_interval
from ..methods.significance import Error
from ..settings import Settings
from ..store.corpus import Corpus
from ..store.spec import StoreSpec
from .compare import concentrations, measure, word_counts
from .judging import Judged, by_runs, inflation_of, judge

_STEP = ["change_score", "change_low", "change_high", "change_p"]
_STEP += ["shift", "shift_low", "shift_high", "shift_p"]
_DRIFT = {"shift": "drift", "shift_low": "drift_low", "shift_high": "drift_high"}
_DRIFT["shift_since"] = "drift_since"
_SPAN = ["changed_after", "changed_by"]
_OF_WORD = [*verdicts.SENSE_COLUMNS[:-1], "verdict", "finding", "least_change", *_SPAN]
COLUMNS = [
    *["word", "period", "freq", "documents", "kappa", "kappa_low", "kappa_high"],
    *["shift", "shift_low", "shift_high", "shift_p", "shift_q", "shift_since", *_DRIFT.values()],
    *["change_score", "change_low", "change_high", "change_p", "change_q"],
    *["trend", "trend_low", "trend_high", "trend_p", "trend_q", "peak_period", "note"],
    *["per_million", "first_seen", "last_seen", *_OF_WORD],
]


@dataclass(frozen=True)
class Timeline(Judged):
    """`table` has a row for each word and period. `median_trend` is what style does to all."""

    table: pd.DataFrame
    median_trend: float | None


def _rows(corpora: Sequence[Corpus], words: pd.Index, settings: Settings) -> pd.DataFrame:
    """Counts and kappa, by `word` and the number of the `period`."""
    tables = []
    for corpus in corpora:
        table = corpus.words[["freq", "documents"]].reindex(words, fill_value=0)
        table["per_million"] = table["freq"] * 1e6 / max(corpus.info.counts["tokens"], 1)
        tables.append(table.join(concentrations(corpus, settings)))
    return pd.concat(dict(enumerate(tables)), names=["period", "word"]).swaplevel().sort_index()


def _links(rows: pd.DataFrame, reference: int | None) -> pd.DataFrame:
    """For each word and period, the periods to set it against: `previous`, `first`, `reference`.

    A word that is too rare in one period is followed across the gap.
    """
    table = rows.index[rows["kappa"].notna()].to_frame(index=False)
    periods = table.groupby("word")["period"]
    table = table.assign(previous=periods.shift(), first=periods.transform("first"))
    there = table["word"].isin(table["word"][table["period"] == reference])
    table["reference"] = table["first"] if reference is None else np.where(there, reference, np.nan)
    links = table.melt(["word", "period"], var_name="link", value_name="since").dropna()
    return links[links["since"] != links["period"]].astype({"since": int})


def _pairs(
    corpora: Sequence[Corpus], rows: pd.DataFrame, links: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """The tested `measures` of each word between the two periods of each of its links."""
    tables = []
    distinct = links.drop_duplicates(["word", "since", "period"])
    for (since, period), group in distinct.groupby(["since", "period"]):
        both = corpora[since], corpora[period]
        table = measure(*both, pd.Index(group["word"]), settings.corrected).reset_index()
        inflation = inflation_of(both, settings.unit, table["distance_p"])
        tables.append(table.assign(since=since, period=period, inflation=inflation))
    table = pd.concat(tables, ignore_index=True)
    for side, column in zip(SIDES, ("since", "period"), strict=True):
        own = rows[OWN].reindex(pd.MultiIndex.from_frame(table[["word", column]]))
        table[[f"{side}_{name}" for name in OWN]] = own.to_numpy()
    return with_tests(table, table["inflation"].to_numpy())


def _whole_changes(
    pairs: pd.DataFrame, found: Judged, names: pd.Index, whole_vocabulary: bool
) -> pd.DataFrame:
    """A row for each word, in the order of findings."""
    groups = pairs.groupby(["since", "period"])
    pairs = pd.concat(verdicts.beside_like_words(x, whole_vocabulary) for _, x in groups)
    whole = greatest(verdicts.with_q(pairs, "change", "shift"))
    if found.basis == "senses":
        # Senses are compared between stretches of periods, which these two need not stand for.
        table = found.verdicts(whole.assign(change_score=np.nan))
    else:
        dates = {name: names[x] for name, x in spans(pairs, whole).items()}
        table = found.verdicts(whole).assign(**dates)
    table[_SPAN] = table[_SPAN].where(table["verdict"] != "")
    return verdicts.ordered(table.sort_index())[_OF_WORD].assign(peak_period=table["changed_by"])


def _courses(rows: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """For each word: its trend, and when it is first and last seen."""
    kappa, variance, freedom, freq = (
        rows[name].to_numpy(float).reshape(-1, len(names)) for name in (*OWN, "freq")
    )
    table = verdicts.with_q(trends(kappa, Error(variance, freedom), positions(names)), "trend")
    table["first_seen"] = names[(freq > 0).argmax(1)]
    table["last_seen"] = names[::-1][(freq > 0)[:, ::-1].argmax(1)]
    return table.set_index(rows.index.unique("word"))


def trace(
    corpora: dict[str, Corpus],
    settings: Settings,
    reference: str | None = None,
    wanted: Callable[[str], bool] = lambda word: True,
    whole_vocabulary: bool = True,
    *,
    spec: StoreSpec | None = None,
    edits: pd.DataFrame | None = None,
) -> Timeline:
    """Periods are in the order of `corpora`. `spec` and `edits` are as in `compare_corpora`."""
    check_periods(list(corpora), reference)
    names, stored = pd.Index(list(corpora)), list(corpora.values())
    frequencies = [word_counts(corpus, settings.min_count) for corpus in stored]
    words = recurring_words(frequencies, settings.min_count, wanted)
    rows = _rows(stored, words, settings)
    links = _links(rows, None if reference is None else names.get_loc(reference))
    pairs = _pairs(stored, rows, links, settings)
    pairs["shift_since"] = names[pairs["since"]]

    def linked(*kinds: str) -> pd.DataFrame:
        keys = ["word", "since", "period"]
        return links.loc[links["link"].isin(kinds), keys].drop_duplicates().merge(pairs, on=keys)

    inflation = float(np.average(pairs["inflation"][pairs["inflation"] > 1].tolist() or [1]))
    in_runs = [inflation if by_runs(corpus, settings.unit) else 1 for corpus in stored]
    rows["variance"] *= np.tile(in_runs, len(words))
    found = judge(corpora, words, spec, edits, inflation)
    of_words = _whole_changes(linked("previous", "first"), found, names, whole_vocabulary)
    of_words = of_words.join(_courses(rows, names))
    steps, drifts = (linked(x).set_index(["word", "period"]) for x in ("previous", "reference"))
    rows = with_kappa_interval(rows).join(steps[[*_STEP, "shift_since"]])
    rows = verdicts.with_q(rows, "change", "shift").join(
        drifts[list(_DRIFT)].rename(columns=_DRIFT)
    )
    table = rows.reset_index().join(of_words, on="word")
    table = table.iloc[np.lexsort([table["period"], of_words.index.get_indexer(table["word"])])]
    return Timeline(
        **vars(found),
        table=table.assign(period=names[table["period"]])[COLUMNS].reset_index(drop=True),
        median_trend=median_of(of_words["trend"], whole_vocabulary),
    )


def check_periods(periods: list[str], reference: str | None) -> None:
    if len(periods) < 2:
        raise SemconcError(
            f"A timeline needs two or more periods, and there is only: {some(periods) or 'none'}. "
            "Add more, or choose another --by or a smaller --bin."
        )
    if reference is not None and reference not in periods:
        raise SemconcError(f"There is no period '{reference}'. Choose from: {some(periods, 12)}.")


def recurring_words(
    frequencies: Sequence[pd.Series], min_count: int, wanted: Callable[[str], bool]
) -> pd.Index:
    """The words that are frequent in two periods or more, of which there must be one."""
    periods = Counter(word for freq in frequencies for word in freq.index[freq >= min_count])
    if words := sorted(word for word, count in periods.items() if count >= 2 and wanted(word)):
        return pd.Index(words)
    raise SemconcError(
        f"No word has {min_count} or more uses in two periods. Join periods with --bin, or "
        "lower --min-count (min_count)."
    )
