"""The page of `timeline`."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import pandas as pd

from . import wording
from .figures import COLOURS, band, figure, period_axis
from .html import Column, Page, labels, table, values
from .wording import Record


def _curves(rows: pd.DataFrame) -> Iterator[tuple[str, dict[str, Any]]]:
    count = rows["period"].nunique()
    columns = {x: [x, f"{x}_low", f"{x}_high"] for x in ("kappa", "drift", "shift")}
    for start in range(0, len(rows), 500 * count):
        part = rows[start : start + 500 * count]
        numbers = {
            x: values(part[x], 3 if name != "kappa" else 0)
            for name, own in columns.items()
            for x in own
        }
        for i, word in enumerate(part["word"][::count]):
            span = slice(i * count, (i + 1) * count)
            yield word, {"curves": {k: [numbers[x][span] for x in v] for k, v in columns.items()}}


def timeline_page(rows: pd.DataFrame, run: Record) -> Page:
    periods = list(run["corpora"])
    words = rows[rows["period"] == rows["peak_period"].fillna(periods[0])]
    columns = [
        Column("word", "word"),
        Column("peak_period", "greatest change", help="the period with the largest sure shift"),
        Column("shift", "shift then", 3, wording.SHIFT),
        Column("shift_q", "shift q", "p", "of that shift"),
        Column("trend", "trend", 3, "the slope of log kappa; negative is broadening"),
        Column("trend_q", "trend q", "p", "of the trend"),
    ]
    traces = [
        trace
        for word, colour in zip(words["word"][:5], cycle(COLOURS))
        for trace in band(
            word, rows[rows["word"] == word], "drift", ["drift_low", "drift_high"], colour
        )
    ]
    caption = (
        "The shift of the first five words from their first or reference period, with 95% bands."
    )
    page = Page(
        title=f"{len(words):,} words through {len(periods)} periods",
        lead=f"From {periods[0]} to {periods[-1]}: {wording.sizes(run)}.",
        explanations={
            "Kappa": "How alike a word's uses are. When it falls, the word is getting broader.",
            "Shift": wording.SHIFT,
            "q": wording.Q,
        },
        notes=[
            *wording.cautions(run),
            f"The median word's trend is {run['median_trend']:+.3f}: style moves all words.",
        ],
        methods=wording.concentration(run)
        + " A trend is the least-squares slope of log kappa over the periods.",
        sources=[wording.CONCENTRATION],
        words=table(
            "Words",
            "The surest large shifts come first.",
            words,
            columns,
            [Column(f"trend_{x}", "", 3) for x in ("low", "high")],
        ),
        figures=[
            figure(
                "The greatest shifts",
                caption,
                traces,
                period_axis(periods),
                "shift since the start",
            )
        ],
        intervals=[{"label": "trend", "columns": ["trend", "trend_low", "trend_high"]}],
        details=_curves(rows),
        captions={
            "kappa": "Concentration (kappa)",
            "drift": "Shift since the start",
            "shift": "Shift from the period before",
        },
        no_detail="The page has no room for this word's curves. They are in timeline.tsv.",
    )
    page.words["periods"] = labels(periods)
    return page
