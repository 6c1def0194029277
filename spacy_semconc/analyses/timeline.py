"""Words through any number of periods or groups."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..errors import SemconcError, some
from ..methods.blockwise import ratio
from ..methods.significance import Error, q_values
from ..settings import Settings
from ..store.corpus import Corpus
from .compare import (
    FDR,
    FEW_DOCUMENTS,
    concentrations,
    error_of,
    frequent_words,
    measure,
    with_change_test,
    word_counts,
)

_STEP = ["change_score", "change_low", "change_high", "change_p"]
_STEP += ["shift", "shift_low", "shift_high", "shift_p"]
_DRIFT = {"shift": "drift", "shift_low": "drift_low", "shift_high": "drift_high"}
_DRIFT["shift_since"] = "drift_since"
COLUMNS = [
    *["word", "period", "freq", "documents", "kappa", "kappa_low", "kappa_high"],
    *["shift", "shift_low", "shift_high", "shift_p", "shift_q", "shift_since", *_DRIFT.values()],
    *["change_score", "change_low", "change_high", "change_p", "change_q"],
    *["trend", "trend_low", "trend_high", "trend_p", "trend_q", "peak_period", "note"],
]


def _positions(periods: Sequence[str]) -> np.ndarray:
    """Where periods lie on a line, in steps of the smallest gap: by value if they are numbers."""
    values = pd.to_numeric(pd.Series(periods), errors="coerce").to_numpy(float)
    gaps = np.diff(values)
    if np.isfinite(values).all() and (gaps > 0).all():
        return values / gaps.min()
    return np.arange(len(periods), dtype=float)


def _period(
    period: str,
    corpora: dict[str, Corpus],
    kappas: pd.DataFrame,
    previous: pd.Series,
    reference: pd.Series,
    words: pd.Index,
    settings: Settings,
) -> pd.DataFrame:
    """`previous` and `reference` name, for each word, the period to set this one against."""
    corpus, ours = corpora[period], kappas[kappas["period"] == period].droplevel(0)
    own = words.intersection(ours.index)

    def against(periods: pd.Series) -> pd.DataFrame:
        since = periods.reindex(own).dropna().sort_values(kind="stable")
        if since.empty:
            return pd.DataFrame(columns=[*_STEP, "shift_since"], dtype=float)
        table = pd.concat(
            measure(corpora[name], corpus, group.index, settings.corrected)
            for name, group in since.groupby(since, sort=False)
        )
        theirs = kappas.loc[pd.MultiIndex.from_arrays([since, since.index])]
        table = with_change_test(table, error_of(theirs), error_of(ours.loc[since.index]))
        return table[_STEP].set_index(since.index).assign(shift_since=since)

    table = corpus.words[["freq", "documents"]].reindex(words, fill_value=0)
    table = table.join(ours.drop(columns="period")).join(against(previous))
    table = table.join(against(reference)[list(_DRIFT)].rename(columns=_DRIFT))
    margin = error_of(table).margin
    with np.errstate(over="ignore"):
        low, high = (table["kappa"] * np.exp(sign * margin) for sign in (-1, 1))
    note = np.select([table["kappa"].isna(), np.isnan(margin)], ["too few uses", FEW_DOCUMENTS], "")
    return table.assign(kappa_low=low, kappa_high=high, note=note)


def _summary(tables: list[pd.DataFrame], periods: list[str]) -> pd.DataFrame:
    """For each word: the least-squares slope of log kappa, and the period of greatest shift."""
    kappa, variance, freedom, low, shift, q = (
        np.column_stack([table[name] for table in tables])
        for name in ("kappa", "variance", "freedom", "shift_low", "shift", "shift_q")
    )
    # Periods with error bars, or all with a kappa if fewer than two have them.
    used = np.isfinite(variance)
    used = np.where(used.sum(1, keepdims=True) >= 2, used, np.isfinite(kappa))
    x = np.where(used, _positions(periods), 0)
    x = np.where(used, x - x.sum(1, keepdims=True) / used.sum(1, keepdims=True), 0)
    weights = x / (x**2).sum(1, keepdims=True)
    slope = np.where(used, weights * np.log(kappa), 0).sum(1)
    parts = np.where(used, weights**2 * variance, 0)
    spread = np.where(used, parts**2 / freedom, 0).sum(1)
    error = Error(parts.sum(1), ratio(parts.sum(1) ** 2, spread))
    p = error.p_value(slope)
    # As in a comparison: findings first, then the shift that there is at least.
    low, shift = np.nan_to_num(low, nan=-1), np.nan_to_num(shift, nan=-1)
    peak = np.lexsort([shift, low, q < FDR])[:, -1]
    rows = np.arange(len(peak))
    return pd.DataFrame(
        {
            "trend": slope,
            "trend_low": slope - error.margin,
            "trend_high": slope + error.margin,
            "trend_p": p,
            "trend_q": q_values(p),
            "peak_period": pd.Index(periods)[peak].where(shift[rows, peak] >= 0),
            "found": (q < FDR)[rows, peak],
            "at_least": low[rows, peak],
        },
        tables[0].index,
    )


def trace(
    corpora: dict[str, Corpus],
    settings: Settings,
    reference: str | None = None,
    wanted: Callable[[str], bool] = lambda word: True,
) -> pd.DataFrame:
    """One row for each word and period, in the order of `corpora`."""
    periods = list(corpora)
    check_periods(periods, reference)
    frequencies = [word_counts(corpus, settings.min_count) for corpus in corpora.values()]
    words = recurring_words(frequencies, settings.min_count, wanted)
    # A word that is too rare in one period is followed across the gap.
    previous, first = (pd.Series(None, words, dtype=object) for _ in range(2))
    if reference is not None:
        first[words.isin(frequent_words(corpora[reference], settings.min_count))] = reference
    tables = []
    kappas = pd.concat(
        {k: concentrations(v, settings).assign(period=k) for k, v in corpora.items()}
    )
    for name in periods:
        table = _period(name, corpora, kappas, previous, first[first != name], words, settings)
        tables.append(table.assign(period=name))
        previous[table["kappa"].notna()] = name
        if reference is None:
            first = first.where(first.notna(), previous)
    for test in ("change", "shift"):
        q = q_values(np.concatenate([table[f"{test}_p"] for table in tables]))
        for table, values in zip(tables, np.split(q, len(tables)), strict=True):
            table[f"{test}_q"] = values
    rows = pd.concat(tables).rename_axis("word").reset_index()
    rows = rows.join(_summary(tables, periods), on="word")
    rows = rows.sort_values(["found", "at_least", "word"], ascending=[False, False, True])
    return rows[COLUMNS].reset_index(drop=True)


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
