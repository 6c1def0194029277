"""What `examples` prints."""

import sys

import pandas as pd
from rich.console import Console
from rich.text import Text

from ...tsv import to_tsv
from .tables import plain


def show_examples(table: pd.DataFrame) -> None:
    if not sys.stdout.isatty() or "score" not in table:
        sys.stdout.write(to_tsv(table))
        return
    console = Console(highlight=False)
    for row in table.itertuples():
        line = Text(f"{row.score:.3f}  ") + plain(f"{row.left} ".lstrip())
        line.append(str(plain(row.word)), "bold reverse")
        line += plain(f" {row.right}")
        console.print(line.append(f"  ({plain(row.document)})\n", "dim"))
