"""All candidates with their intervals, and the three figures of the paper."""

import numpy as np
import pandas as pd

from ..analyses.grammaticalization.study import Result
from ..methods.grammaticalization.inventory import HAYASHI
from ..methods.grammaticalization.measures import MEASURES
from .figures import BLUE, ORANGE, curve, estimates, figure, scatter
from .tables import Spec, values

_DEGREE = ("grammaticalization", "low", "high")
_CURVES_A_FIGURE = 5


def _candidates(result: Result, scored: pd.DataFrame, corpus: str) -> Spec:
    caption, unsure = "They have no intervals.", (scored["low"] <= 0) & (scored["high"] >= 0)
    if scored["low"].notna().any():
        caption = f"Lines are 95% intervals, which cover {result.metrics['interval']}."
    if unsure.any():
        caption += f" {unsure.sum()} of {len(scored)} include zero: those with a hollow dot."
    return figure(
        "intervals",
        f"Degrees of grammaticalization, {corpus}",
        f"{caption} A click opens a candidate.",
        f"degree: {MEASURES[result.metrics['measure']].title}",
        "candidate",
        rows=estimates(scored, "word", _DEGREE),
        zero=True,
        digits=3,
    )


def _against_hayashi(result: Result, scored: pd.DataFrame, corpus: str) -> list[Spec]:
    rows = scored.assign(gold=scored["word"].map(HAYASHI))
    return [
        made
        for name in dict.fromkeys([result.metrics["measure"], "combined", "preposition"])
        for made in scatter(
            f"Hayashi's scale against {MEASURES[name].title}, {corpus}",
            "As in the paper's Figure 1.",
            rows,
            ("gold", "Hayashi's score"),
            (name, MEASURES[name].title),
            rows["word"],
        )
    ]


def _histogram(result: Result, scored: pd.DataFrame, corpus: str) -> Spec:
    kinds = {"function words": (result.prepositions, ORANGE), "candidates": (scored, BLUE)}
    groups = [
        {"name": name, "colour": colour, "values": values(degrees, 4)}
        for name, (rows, colour) in kinds.items()
        if len(degrees := rows["grammaticalization"].dropna())
    ]
    caption = (
        "As in the paper's Figure 2, stacked. Each function word is scored against the others."
    )
    caption += " Its share counts as 1." * (result.metrics["measure"] == "overall")
    title = f"Candidates and function words, {corpus}"
    return figure("histogram", title, caption, "degree", "words", groups=groups)


def _over_time(result: Result, corpus: str, periods: list[str], field: str) -> list[Spec]:
    known = result.periods.dropna(subset="grammaticalization")["word"].value_counts()
    words = sorted(known.index[known > 1], key=lambda word: (-HAYASHI.get(word, 0), word))
    if not words:
        return []
    groups = np.array_split(np.array(words, object), -(-len(words) // _CURVES_A_FIGURE))
    by_word = result.periods.groupby("word")
    return [
        figure(
            "curves",
            f"Degree by {field}"
            + f" of “{group[0]}”" * (len(group) == 1)
            + f", {corpus}"
            + f" ({number} of {len(groups)})" * (len(groups) > 1),
            "As in the paper's Figure 3: candidates with a degree in two periods or more. A click "
            "on a point opens its candidate.",
            field,
            "degree",
            periods=periods,
            series=[
                {"name": x, "word": x, "curve": curve(by_word.get_group(x), _DEGREE, 4)}
                for x in group
            ],
            digits=3,
        )
        for number, group in enumerate(groups, 1)
    ]


def figures(
    result: Result, scored: pd.DataFrame, corpus: str, periods: list[str], field: str
) -> list[Spec]:
    if scored.empty:
        return []
    return [
        _candidates(result, scored, corpus),
        *_against_hayashi(result, scored, corpus),
        _histogram(result, scored, corpus),
        *_over_time(result, corpus, periods, field),
    ]
