"""Figures as plain data. page/charts.js has a function for each kind."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from .tables import Spec, values

# Okabe and Ito's, which readers of any colour vision tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#B4BAC1"
# A scatter plot with more points is slow, and shows no more.
MOST_POINTS = 2000


def axis(label: str, scale: Literal["", "log", "zero", "percent"] = "") -> Spec:
    return {"label": label, "scale": scale}


def figure(kind: str, title: str, caption: str, x: str | Spec, y: str | Spec, **more: Any) -> Spec:
    """With `when`, a figure is shown only while the words' filters have those values."""
    x, y = (axis(own) if isinstance(own, str) else own for own in (x, y))
    return {"kind": kind, "title": title, "caption": caption, "x": x, "y": y, **more}


def scatter(
    title: str,
    caption: str,
    rows: pd.DataFrame,
    x: tuple[str, str | Spec],
    y: tuple[str, str | Spec],
    named: Iterable[str] = (),
    colours: Mapping[str, str] | None = None,
    **more: Any,
) -> list[Spec]:
    """A point for each `word`, or no figure if there is none. An axis is a column and its label.

    As many of `named` as there is room for stand beside their points. `colours` are by `group`.
    """
    rows, named = rows.dropna(subset=[x[0], y[0]]), list(named)
    if len(rows) > MOST_POINTS:
        caption += f" A sample of {MOST_POINTS:,} of the {len(rows):,} words is shown."
        draws = np.random.default_rng(0).random(len(rows)) - rows["word"].isin(named).to_numpy()
        rows = rows.iloc[np.argsort(draws)[:MOST_POINTS]]
    groups = [
        {
            "name": name,
            "colour": colour,
            "points": {
                "word": own["word"].tolist(),
                "x": values(own[x[0]], 4),
                "y": values(own[y[0]], 4),
            },
        }
        for name, colour in (colours or {"": BLUE}).items()
        if len(own := rows[rows["group"] == name] if colours else rows)
    ]
    caption += " A click on a point opens its word."
    made = figure("scatter", title, caption, x[1], y[1], groups=groups, named=named, **more)
    return [made] if groups else []


def estimates(rows: pd.DataFrame, label: str, columns: Sequence[str]) -> Spec:
    """The `rows` of a figure of intervals, from the columns of a value and its two bounds."""
    numbers = {
        k: values(rows[x], 4) for k, x in zip(("value", "low", "high"), columns, strict=True)
    }
    words = {"word": rows["word"].tolist()} if label == "word" else {}
    return {"label": values(rows[label], None), **words, **numbers}


def curve(rows: pd.DataFrame, columns: Sequence[str], digits: int | str) -> list[list[Any]]:
    """A value for each period and, if `columns` has them, its bounds."""
    return [values(rows[name], digits) for name in columns]
