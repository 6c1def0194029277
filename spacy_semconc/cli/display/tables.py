"""Tables in a terminal."""

import sys
from collections.abc import Iterable, Sequence

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

TOP = 10
_PROSE = ("finding", "why")


def plain(value: object) -> Text:
    """Corpus text is neither markup nor terminal codes."""
    return Text("".join(c if c.isprintable() else " " for c in str(value)))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for i, name in enumerate(header):
        table.add_column(
            name, justify="right" if i and name not in _PROSE else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(plain, row))
    print(f"\n{title}")
    if table.row_count:
        # A file or a pipe has no width to fold at.
        Console(highlight=False, width=None if sys.stdout.isatty() else 200).print(table)
    else:
        print("  none")


def number(value: float | None, form: str = "+.2f") -> str:
    return "-" if value is None or pd.isna(value) else format(value, form)


def interval(low: float | None, high: float | None, form: str = "+.2f") -> str:
    return "-" if pd.isna(low) else f"{number(low, form)} to {number(high, form)}"
