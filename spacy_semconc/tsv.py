"""Tables as text that Excel, R and pandas all read rightly."""

import re
from math import nan
from pathlib import Path

import pandas as pd

_FORMULA = r"^(\s*(?:[=+@]|-(?:\d*[^\d]|$)))"
# A tab, and all that `str.splitlines` takes for the end of a line.
_BREAK = "[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]"


def _as_texts(cells: pd.Series) -> pd.Series:
    return cells.str.replace(_BREAK, " ", regex=True).str.replace(_FORMULA, r"'\1", regex=True)


def to_tsv(table: pd.DataFrame) -> str:
    """A row is one line: in a cell, a tab or a line break becomes a space.

    Text that a spreadsheet would run as a formula gets an apostrophe before it.
    """
    table = table.copy()
    for name in table.columns:
        if pd.api.types.is_float_dtype(table[name]):  # Far faster than pandas' float_format.
            numbers = table[name].to_numpy(float, na_value=nan).tolist()
            table[name] = pd.Series(
                [f"{x:.7g}" if x == x else "" for x in numbers], table.index, object
            )
        elif not pd.api.types.is_numeric_dtype(table[name]):
            table[name] = _as_texts(table[name].fillna("").astype(str))
    table.columns = pd.Index([as_text(str(name)) for name in table.columns])
    return table.to_csv(sep="\t", index=False, lineterminator="\n")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Excel takes a file for UTF-8 only by its byte order mark. R and pandas pass over that."""
    text = to_tsv(table)
    path.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def as_text(cell: str) -> str:
    """One cell, as `to_tsv` makes it safe."""
    return re.sub(_FORMULA, r"'\1", re.sub(_BREAK, " ", cell))
