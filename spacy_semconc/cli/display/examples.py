"""What `examples` and `senses` print."""

import sys
from collections.abc import Mapping
from typing import Any

import pandas as pd
from rich.console import Console
from rich.text import Text

from ...tsv import to_tsv
from .tables import number, plain, print_table

# The intervals of more senses than this do not fit a terminal.
_WITH_INTERVALS = 4


def show_examples(table: pd.DataFrame) -> None:
    if not sys.stdout.isatty() or "score" not in table:
        sys.stdout.write(to_tsv(table))
        return
    console = Console(highlight=False)
    for row in table.to_dict("records"):
        line = Text("" if pd.isna(row["score"]) else f"{row['score']:.3f}  ")
        line += plain(f"{row['left']} ".lstrip())
        line.append(str(plain(row["word"])), "bold reverse")
        line += plain(" " * (row["right"][:1] not in ".,;:!?)") + row["right"])
        console.print(line.append(f"  {_source(row)}\n", "dim"))


def _source(row: Mapping[Any, Any]) -> Text:
    parts = dict.fromkeys(row.get(name) for name in ("corpus", "date", "document"))
    return plain(f"({', '.join(filter(None, parts))})")


def show_senses(table: pd.DataFrame) -> None:
    if not sys.stdout.isatty():
        sys.stdout.write(to_tsv(table))
        return
    console, senses = Console(highlight=False), table.drop_duplicates("sense")
    for x in senses.itertuples():
        notes = filter(None, [x.pos, x.phrase and f"mostly “{x.phrase}”"])
        line = Text.assemble(
            (f"{x.sense}  {plain(x.label)}", "bold"), "  ", plain(", ".join(notes))
        )
        if x.sentence:
            line.append(f"\n   {plain(x.sentence)}  ").append(f"({plain(x.document)})", "dim")
        console.print(line)
    intervals = len(senses) <= _WITH_INTERVALS
    rows = (
        [name, own["uses"].sum(), *(_share(x, intervals) for x in own.itertuples())]
        for name, own in table.groupby("corpus", sort=False)
    )
    header = ["corpus", "uses", *(f"sense {sense}" for sense in senses["sense"])]
    more = "with 95% intervals" if intervals else "whose intervals are in the piped table"
    print_table(f"Shares of the kept uses, {more}", header, rows)
    if pd.notna(change := table.attrs["sense_change"]):
        print(f"\nsense_change {change:.2f}, sense_p {number(table.attrs['sense_p'], '.2g')}")


def _share(row: Any, interval: bool) -> str:
    known = interval and pd.notna(row.share_low)
    return f"{row.share:.0%}" + f" ({100 * row.share_low:.0f}-{100 * row.share_high:.0f})" * known
