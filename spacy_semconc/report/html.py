"""A page's parts as data, and the file that shows them. The script in page/ draws them."""

import html
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

REPORT = "report.html"
MAX_BYTES = 9_500_000
MAX_ROWS = 40_000
_CONTEXT = 200


@dataclass(frozen=True)
class Column:
    """`digits` are decimals; "p" is for probabilities, "%" for shares, and None for text."""

    name: str
    label: str
    digits: int | str | None = None
    help: str = ""


def values(series: Iterable[Any], digits: int | str | None = 3) -> list[Any]:
    """Short JSON, with null for what is unknown."""
    if digits is None:
        column = pd.Series(series)
        return column.astype(object).where(column.notna(), "").astype(str).tolist()
    numbers = (
        series.astype(float)
        if isinstance(series, np.ndarray)
        else pd.Series(series).to_numpy(float, na_value=np.nan)
    )
    if digits == 0:
        return [int(x) if x - x == 0 else None for x in numbers.round().tolist()]
    if digits == "p":
        return [float(f"{x:.2g}") if x - x == 0 else None for x in numbers.tolist()]
    rounded = numbers.round(2 if digits == "%" else int(digits))
    return [x if x - x == 0 else None for x in rounded.tolist()]


def labels(texts: Iterable[object]) -> list[str]:
    """Plotly reads a little HTML in any text that it shows."""
    return [html.escape(str(text), quote=False) for text in texts]


def table(
    title: str,
    note: str,
    rows: pd.DataFrame,
    columns: Sequence[Column],
    hidden: Sequence[Column] = (),
) -> dict[str, Any]:
    if len(rows) > MAX_ROWS:
        note += f" These are the first {MAX_ROWS:,} of {len(rows):,} rows; the .tsv file has all."
    data = {x.name: values(rows[x.name][:MAX_ROWS], x.digits) for x in (*columns, *hidden)}
    return {"title": title, "note": note, "columns": [vars(x) for x in columns], "data": data}


def sentence(left: str, word: str, right: str, document: str) -> list[str]:
    left = (
        "…" + left[-_CONTEXT:].partition(" ")[2]
        if len(left) > _CONTEXT and " " in left[-_CONTEXT:]
        else left[-_CONTEXT:]
    )
    right = (
        (right[:_CONTEXT].rpartition(" ")[0] or right[:_CONTEXT]) + "…"
        if len(right) > _CONTEXT
        else right
    )
    return [left, word, right, document]


@dataclass
class Page:
    """`details` come in the order of their importance: the page takes as many as fit."""

    title: str
    lead: str
    methods: str
    sources: Sequence[str]
    words: dict[str, Any]
    explanations: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    figures: Sequence[dict[str, Any]] = ()
    tables: Sequence[dict[str, Any]] = ()
    # For the chosen word: columns to draw with their intervals, and what else is known of it.
    intervals: Sequence[dict[str, Any]] = ()
    details: Iterable[tuple[str, dict[str, Any]]] = ()
    captions: Mapping[str, str] = field(default_factory=dict)
    no_detail: str = ""


def _json(value: Any) -> str:
    """Nothing in it can end its element or open a comment."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def _plotly() -> str:
    """The library's own bundle, found without importing it."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")


def write_page(page: Page, path: Path) -> None:
    assets = {x.name: x.read_text("utf-8") for x in files(__package__).joinpath("page").iterdir()}
    shown = ("words", "figures", "tables", "intervals", "captions", "no_detail")
    data, library = _json({name: getattr(page, name) for name in shown}), _plotly()
    room, details = MAX_BYTES - len(library) - len(data.encode()), []
    for detail in page.details:
        details.append(_json(detail))
        if (room := room - len(details[-1].encode())) < 0 and len(details) > 20:
            break
    template = jinja2.Environment(autoescape=True).from_string(assets["page.html"])
    text = template.render(
        page=page,
        style=Markup(assets["page.css"]),
        scripts=[Markup(assets[f"{name}.js"]) for name in ("figures", "table", "page")],
        library=Markup(library),
        data=Markup(data),
        details=Markup(f"[{','.join(details)}]"),
    )
    path.write_bytes(text.encode())
