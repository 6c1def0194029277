"""Plotly's figures as plain data."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .html import labels, values

# Okabe and Ito's, which readers of any colour vision tell apart.
BLUE, ORANGE, GREEN, PURPLE, SKY, YELLOW = COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00"),
)
GREY = "#9AA0A6"

Spec = dict[str, Any]
# About the width and height of a letter, as shares of a plot's.
_LETTER = (0.012, 0.045)


def figure(
    title: str, caption: str, traces: Sequence[Spec], x: str | Spec, y: str | Spec, **layout: Any
) -> Spec:
    """An axis is its title, or Plotly's settings with a `title`."""
    axes: list[Spec] = [{"title": axis} if isinstance(axis, str) else dict(axis) for axis in (x, y)]
    for axis in axes:
        axis["title"] = {"text": axis["title"]}
    layout |= {"xaxis": axes[0], "yaxis": axes[1]}
    return {"title": title, "caption": caption, "traces": list(traces), "layout": layout}


def uncrowded(words: Sequence[str], x: Sequence[float], y: Sequence[float]) -> np.ndarray:
    """Which points can be named without overlap. The outermost come first."""
    places = pd.DataFrame({"x": x, "y": y}, dtype=float).dropna()
    places = ((places - places.median()) / (places.max() - places.min())).fillna(0)
    places["half"] = [_LETTER[0] * (len(words[i]) + 1) / 2 for i in places.index]
    named = np.zeros(len(words), bool)
    for i in (places["x"] ** 2 + places["y"] ** 2).sort_values(ascending=False).index:
        others, own = places[named[places.index]], places.loc[i]
        beside = (others["x"] - own["x"]).abs() > others["half"] + own["half"]
        named[i] = (beside | ((others["y"] - own["y"]).abs() > _LETTER[1])).all()
    return named


def points(
    name: str,
    words: Iterable[str],
    x: Iterable[float],
    y: Iterable[float],
    colour: str,
    named: bool = False,
) -> Spec:
    """A point for each word. A click chooses the word."""
    words, x, y = list(words), list(x), list(y)
    names = (
        {"texttemplate": np.where(uncrowded(words, x, y), "%{text}", " ").tolist()} if named else {}
    )
    return names | {
        "type": "scatter",
        "name": name,
        "mode": "markers+text" if named else "markers",
        "x": values(x, 4),
        "y": values(y, 4),
        "text": labels(words),
        "customdata": words,
        "textposition": "top center",
        "textfont": {"size": 10},
        "cliponaxis": False,
        "hoverinfo": "text+x+y",
        "marker": {"color": colour, "size": 7 if len(words) < 300 else 5, "opacity": 0.75},
    }


def band(
    name: str, rows: pd.DataFrame, column: str, bounds: Sequence[str], colour: str
) -> list[Spec]:
    """A curve over `period`, with its interval."""
    x, known = labels(rows["period"]), rows.dropna(subset=list(bounds))
    low, high, inner = (
        values(known[bounds[0]], 4),
        values(known[bounds[1]], 4),
        labels(known["period"]),
    )
    shared = {"type": "scatter", "legendgroup": labels([name])[0]}
    area: Spec = {"x": inner + inner[::-1], "y": high + low[::-1], "fill": "toself", "mode": "none"}
    area |= {"fillcolor": f"{colour}2A", "hoverinfo": "skip", "showlegend": False}
    curve = {"x": x, "y": values(rows[column], 4), "name": shared["legendgroup"]}
    return [shared | area, shared | curve | {"mode": "lines+markers", "line": {"color": colour}}]


def period_axis(periods: Iterable[str]) -> Spec:
    order = labels(dict.fromkeys(periods))
    return {"title": "period", "type": "category", "categoryorder": "array", "categoryarray": order}
