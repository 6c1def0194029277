"""Tables and their filters, as data for the page's script."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

# What one table may take of a page. A word takes about 60 bytes, and more with a finding.
MAX_BYTES = 6_500_000

Spec = dict[str, Any]


@dataclass(frozen=True)
class Column:
    """`digits` are decimals, or "p" for probabilities, "%" for shares, "rank", or None for text.

    `interval` names the columns of its bounds. Its `place` is in the table, only in a saved table
    and the word's panel, or only in the panel.
    """

    name: str
    label: str = ""
    digits: int | str | None = None
    help: str = ""
    interval: tuple[str, str] | None = None
    place: Literal["table", "saved", "panel"] = "table"


def bounds(stem: str) -> tuple[str, str]:
    return f"{stem}_low", f"{stem}_high"


def to_json(value: Any) -> str:
    """One line, in which nothing can end its element or open a comment."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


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
    if digits == "p":
        return [float(f"{x:.3g}") if x - x == 0 else None for x in numbers.tolist()]
    rounded = numbers.round(4 if isinstance(digits, str) else digits).tolist()
    return [None if x - x != 0 else int(x) if x.is_integer() else x for x in rounded]


def _packed(series: pd.Series, digits: int | str | None) -> list[Any] | Spec:
    """Text that recurs is written once, and unknown numbers at the end not at all."""
    if digits is not None:
        return values(series[: np.flatnonzero(series.notna()).max(initial=-1) + 1], digits)
    texts = values(series, None)
    codes, levels = pd.factorize(np.array(texts, object))
    if 2 * len(levels) > len(texts):
        return texts
    return {"levels": levels.tolist(), "codes": codes.tolist()}


def table(
    title: str,
    note: str,
    rows: pd.DataFrame,
    columns: Sequence[Column],
    filters: Sequence[Spec] = (),
    **more: Any,
) -> Spec:
    """`more` may be `wide`, and `sets`: a filter of the words, which then stand below it."""
    everything = []
    for column in columns:
        ends = (Column(x, digits=column.digits, place="saved") for x in column.interval or ())
        everything += [column, *ends]
    count = len(rows)
    while True:
        data = {x.name: _packed(rows[x.name].iloc[:count], x.digits) for x in everything}
        if (size := len(to_json(data).encode())) <= MAX_BYTES:
            break
        count = int(0.97 * count * MAX_BYTES / size)
    if count < len(rows):
        note += f" These are the first {count:,} of {len(rows):,} rows; the .tsv files have all."
    shape = {"columns": [vars(x) for x in everything], "filters": list(filters)}
    return {"title": title, "note": note, **shape, "data": data, **more}


def option(value: str, label: str = "", matches: Sequence[str] | None = None) -> Spec:
    """`value` stands in the page's address. The option leaves the rows that `matches` lists."""
    return {"value": value, "label": label or value, "matches": list(matches or [value])}


def choice(name: str, label: str, column: str, options: Iterable[Spec], all: bool = True) -> Spec:
    """A filter whose first option holds until another is chosen."""
    first = [{"value": "", "label": "all"}] if all else []
    return {"name": name, "label": label, "column": column, "options": [*first, *options]}


def frequency(column: str, label: str = "uses") -> Spec:
    """A filter from a least to a greatest number."""
    return {"name": "uses", "label": label, "column": column}


@dataclass(frozen=True)
class Count:
    """A number in the header. A click sets `filters`, which leave just these words."""

    label: str
    words: int | None
    filters: Mapping[str, str]


def counts(rows: pd.DataFrame, filter: Spec) -> list[Count]:
    """A count for each option of a `choice`."""
    found = rows[filter["column"]].value_counts()
    return [
        Count(x["label"], sum(int(found.get(y, 0)) for y in x["matches"]), {filter["name"]: value})
        for x in filter["options"]
        if (value := x["value"])
    ]
