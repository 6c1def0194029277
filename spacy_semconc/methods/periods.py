"""A word through periods: the trend of its kappa, and the whole of its change."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .blockwise import ratio
from .change import FEW_DOCUMENTS, error_of
from .significance import FDR, Error, heavy_tailed

# A shift grows as the square of the way gone. A change has not yet come where a word is surely
# short of half the way, and has come where it is surely past half the shift.
_NOT_YET, _COME = 0.25, 0.5


def positions(periods: Sequence[str]) -> np.ndarray:
    """Where periods lie on a line, in steps of the smallest gap: by value if they are numbers."""
    values = pd.to_numeric(pd.Series(periods), errors="coerce").to_numpy(float)
    gaps = np.diff(values)
    if np.isfinite(values).all() and (gaps > 0).all():
        return values / gaps.min()
    return np.arange(len(periods), dtype=float)


def with_kappa_interval(table: pd.DataFrame) -> pd.DataFrame:
    margin = error_of(table).margin
    with np.errstate(over="ignore"):
        low, high = (table["kappa"] * np.exp(sign * margin) for sign in (-1, 1))
    note = np.select([table["kappa"].isna(), np.isnan(margin)], ["too few uses", FEW_DOCUMENTS], "")
    return table.assign(kappa_low=low, kappa_high=high, note=note)


def trends(kappa: np.ndarray, error: Error, places: np.ndarray) -> pd.DataFrame:
    """Each word's least-squares slope of log kappa. `kappa` and `error` are words x periods."""
    # Periods with error bars, or all with a kappa if fewer than two have them.
    used = np.isfinite(error.variance)
    used = np.where(used.sum(1, keepdims=True) >= 2, used, np.isfinite(kappa))
    x = np.where(used, places, 0)
    x = np.where(used, x - x.sum(1, keepdims=True) / used.sum(1, keepdims=True), 0)
    weights = x / (x**2).sum(1, keepdims=True)
    slope = np.where(used, weights * np.log(kappa), 0).sum(1)
    parts = np.where(used, weights**2 * error.variance, 0)
    spread = np.where(used, parts**2 / error.freedom, 0).sum(1)
    total = heavy_tailed(Error(parts.sum(1), ratio(parts.sum(1) ** 2, spread)))
    return pd.DataFrame(
        {
            "trend": slope,
            "trend_low": slope - total.margin,
            "trend_high": slope + total.margin,
            "trend_p": total.p_value(slope),
        }
    )


def greatest(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each word's row for the two periods between which it surely moved most, by word."""
    keys = [pairs["shift"], pairs["shift_low"], pairs["excess"].clip(lower=0)]
    keys.append((pairs["shift_q"] < FDR) & (pairs["excess"] > 0))
    order = np.lexsort([key.fillna(-1).to_numpy(float) for key in keys])
    return pairs.iloc[order].drop_duplicates("word", keep="last").set_index("word")


def spans(pairs: pd.DataFrame, whole: pd.DataFrame) -> pd.DataFrame:
    """The periods after which and by which each word's `whole` change came, as far as is sure.

    Both tables have the numbers of two periods, `since` and `period`, and the shift between them.
    """
    rows = pairs.join(whole[["since", "period", "shift"]].add_suffix("_whole"), on="word")
    rows = rows[(rows["since"] == rows["since_whole"]) & (rows["period"] < rows["period_whole"])]
    early = rows[rows["shift_high"] < _NOT_YET * rows["shift_whole"]]
    after = early.groupby("word")["period"].max().reindex(whole.index).fillna(whole["since"])
    later = rows["period"].to_numpy() > after[rows["word"]].to_numpy()
    late = rows[later & (rows["shift_low"] > _COME * rows["shift_whole"])]
    by = late.groupby("word")["period"].min().reindex(whole.index).fillna(whole["period"])
    return pd.DataFrame({"changed_after": after, "changed_by": by}).astype(int)
