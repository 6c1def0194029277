"""The measures of change that rest on sums, and their tests. See docs/method.md."""

import numpy as np
import pandas as pd

from . import vmf
from .blockwise import Cells, Side, comparable_l2, pair_of, side_of
from .significance import (
    Error,
    change_error,
    concentration_error,
    imbalance,
    moderate,
    shift,
    shift_low,
    shift_p,
    tempered,
)

FEW_DOCUMENTS = "too few documents"
IDENTICAL = "identical uses"
# What is known of a word in one corpus: kappa, and the error of its logarithm.
OWN = ["kappa", "variance", "freedom"]
SIDES = ("source", "target")


def _own(side: Side, width: int, corrected: bool) -> dict[str, np.ndarray]:
    kappa = vmf.kappa(side.l2 if corrected else side.plain_l2, width)
    return {"kappa": kappa} | vars(concentration_error(side))


def concentration(cells: Cells, corrected: bool) -> pd.DataFrame:
    """The columns `OWN`."""
    return pd.DataFrame(_own(side_of(cells, 0), cells[1].shape[-1], corrected))


def error_of(table: pd.DataFrame, prefix: str = "") -> Error:
    return Error(table[f"{prefix}variance"].to_numpy(), table[f"{prefix}freedom"].to_numpy())


def moderated(table: pd.DataFrame, freq: np.ndarray) -> pd.DataFrame:
    return table.assign(**vars(moderate(error_of(table), freq)))


def measures(source: Cells, target: Cells, corrected: bool) -> pd.DataFrame:
    """What each word's own sums tell. `with_tests` completes it with what the vocabulary tells."""
    width = source[1].shape[-1]
    first, second = side_of(source, 0), side_of(target, 0)
    l2_source, l2_target = comparable_l2(first, second), comparable_l2(second, first)
    change = vmf.change_score(l2_source, l2_target)
    if not corrected:
        l2_source, l2_target = first.plain_l2, second.plain_l2
    pair = pair_of(source, target, -1)
    distance, error = shift(pair)
    identical = np.maximum(first.plain_l2, second.plain_l2) > 1 - 10 * vmf.L2_MARGIN
    note = np.select([identical, np.isnan(error.variance)], [IDENTICAL, FEW_DOCUMENTS], "")
    tests = {
        "corrected_change": change,
        "distance": distance,
        "distance_margin": error.margin,
        # The test weighs long documents less than `shift` does, and must not find what it denies.
        "distance_p": np.maximum(shift_p(pair), np.where(distance > 0, 0, 0.5)),
    }
    return pd.DataFrame(
        {
            "kappa_source": vmf.kappa(l2_source, width),
            "kappa_target": vmf.kappa(l2_target, width),
            "change_score": vmf.change_score(l2_source, l2_target),
            "shift": np.clip(distance, 0, 2),
            "apd": 1 - pair.dot,
            "spread": 1 - (pair.source.l2 + pair.target.l2) / 2,
            "mean_cosine": pair.dot / np.sqrt(pair.source.plain_l2 * pair.target.plain_l2),
            "note": note,
        }
        | {name: np.where(note == "", values, np.nan) for name, values in tests.items()}
        | {f"source_{name}": x for name, x in _own(first, width, corrected).items()}
        | {f"target_{name}": x for name, x in _own(second, width, corrected).items()}
    )


def with_tests(table: pd.DataFrame, inflation: np.ndarray | float = 1.0) -> pd.DataFrame:
    """Rows of `measures`, with each side's counts, get their intervals and p-values.

    These describe the true change, which the uncorrected score misses for rare words. Every
    variance is taken `inflation` times.
    """
    change, distance = table["corrected_change"].to_numpy(), table["distance"].to_numpy()
    sizes = imbalance(*(table[[f"freq_{x}", f"documents_{x}"]].to_numpy() for x in SIDES))
    error = change_error(error_of(table, "source_"), error_of(table, "target_"), sizes)
    error = Error(error.variance * inflation, error.freedom)
    margin = table["distance_margin"].to_numpy() * np.sqrt(inflation)
    p = tempered(table["distance_p"].to_numpy(), inflation)
    return table.assign(
        change_low=change - error.margin,
        change_high=change + error.margin,
        change_p=error.p_value(change),
        shift_low=np.minimum(shift_low(distance, margin, p), table["shift"]),
        shift_high=np.maximum(distance + margin, 0),
        shift_p=p,
    )
