"""The paper's comparisons with the linguists' scales: its Tables 1 and 2."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm, spearmanr

from ..significance import LEVEL
from .inventory import DISPUTED, HAYASHI, KORTMANN
from .measures import MEASURES

_SCALES = {"hayashi": pd.Series(HAYASHI), "kortmann": pd.Series(KORTMANN)}
_FEWEST_WORDS = 4
_DRAWS = 1000


def _spearman(values: pd.Series, scale: pd.Series) -> dict[str, Any]:
    """With the interval of Bonett and Wright (2000), which covers the choice of words."""
    both = pd.concat([values, scale], axis=1).dropna().astype(float)
    if len(both) < _FEWEST_WORDS or both.nunique().min() < 2:
        return dict.fromkeys(["spearman", "p", "low", "high"]) | {"words": len(both)}
    r, p = map(float, spearmanr(both.iloc[:, 0], both.iloc[:, 1]))
    margin = norm.ppf((1 + LEVEL) / 2) * np.sqrt((1 + r**2 / 2) / (len(both) - 3))
    middle = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))
    low, high = np.tanh([middle - margin, middle + margin]).tolist()
    return {"spearman": r, "p": p, "low": low, "high": high, "words": len(both)}


def partial_spearman(values: pd.Series, scale: pd.Series, control: pd.Series) -> float | None:
    """The correlation of their ranks that is left when those of `control` are regressed out."""
    rows = pd.concat([values, scale, control], axis=1, ignore_index=True).dropna().astype(float)
    r = rows.corr("spearman").to_numpy()
    left = (1 - r[0, 2] ** 2) * (1 - r[1, 2] ** 2)
    if len(rows) <= _FEWEST_WORDS or not left > 1e-9:
        return None
    return float((r[0, 1] - r[0, 2] * r[1, 2]) / np.sqrt(left))


def _one_per_level(values: pd.Series, seed: int) -> dict[str, Any]:
    """Kortmann's scale without ties. The paper draws one word a level once; this, many times."""
    known = values.dropna()
    levels = known.groupby(_SCALES["kortmann"].reindex(known.index))
    result: dict[str, Any] = dict.fromkeys(["spearman", "p", "low", "high"])
    if levels.ngroups >= _FEWEST_WORDS and levels.mean().nunique() > 1:
        rng = np.random.default_rng(seed)
        draws = pd.DataFrame({level: rng.choice(group, _DRAWS) for level, group in levels})
        ranks = pd.Series(np.arange(levels.ngroups), draws.columns)
        found = draws.rank(axis=1).corrwith(ranks, axis=1).dropna().sort_values()
        middle = _spearman(draws.loc[found.index[len(found) // 2]], ranks)
        low, high = found.quantile([0.025, 0.975])
        result = {"spearman": middle["spearman"], "p": middle["p"], "low": low, "high": high}
    return result | {"levels": levels.ngroups}


def agreement(table: pd.DataFrame, by_seed: pd.DataFrame, seed: int) -> dict[str, Any]:
    """The contents of metrics.json. `by_seed` has a column of the combined measure for each run."""
    scored = table.set_index("word").dropna(subset="grammaticalization")
    columns = {name: scored[name] for name in ["grammaticalization", *MEASURES]}
    frequency = columns["frequency"] = scored["measured"]
    measures = {
        name: {
            scale: _spearman(values, gold) | {"partial": partial_spearman(values, gold, frequency)}
            for scale, gold in _SCALES.items()
        }
        | {"kortmann_one_per_level": _one_per_level(values, seed)}
        for name, values in columns.items()
    }
    hayashi = _SCALES["hayashi"].reindex(scored.index)
    runs = [_spearman(by_seed[run].reindex(scored.index), hayashi) for run in by_seed]
    return {
        **{scale: measures["grammaticalization"][scale]["spearman"] for scale in _SCALES},
        "measures": measures,
        "scales": {
            "hayashi_kortmann": _spearman(hayashi, _SCALES["kortmann"]),
            "hayashi_kortmann_one_per_level": _one_per_level(hayashi, seed),
        },
        "combined_hayashi_by_seed": [run["spearman"] for run in runs],
    }


def disagreements(table: pd.DataFrame) -> pd.DataFrame:
    """The words of both scales, those of the paper's Table 2 first, then by their gap in rank.

    `nearer` is the scale on which a word's rank is nearer to its rank here.
    """
    rows = (
        pd.DataFrame(_SCALES)
        .dropna()
        .join(table.set_index("word")["grammaticalization"], how="inner")
    )
    ranks = rows.dropna().rank(pct=True)
    errors = ranks[list(_SCALES)].sub(ranks["grammaticalization"], axis=0).abs()
    gap = errors["hayashi"] - errors["kortmann"]
    rows["rank_gap"] = (rows["hayashi"].rank(pct=True) - rows["kortmann"].rank(pct=True)).abs()
    rows["nearer"] = np.sign(gap.round(9)).map({-1: "hayashi", 1: "kortmann"})
    rows["in_paper"] = rows.index.isin(DISPUTED)
    rows = rows.sort_values(["in_paper", "rank_gap"], ascending=False).rename_axis("word")
    return rows.reset_index()
