"""Uses for annotation, as the uses.csv of a Diachronic Word Usage Graph."""

import os
from pathlib import Path

import pandas as pd

from ..atomic import making
from ..errors import SemconcError
from ..store.metadata import ANNOTATIONS
from ..tsv import as_text

_COLUMNS = [
    *["lemma", "pos", "date", "grouping", "identifier", "description", "context"],
    *["indexes_target_token", "indexes_target_sentence"],
]


def require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise SemconcError(f"{path} exists, and may hold annotations. Give --dwug a new file.")


def _cell(value: object) -> str:
    return as_text(" ".join(str(value).split()))


def write_uses(table: pd.DataFrame, path: Path) -> None:
    """The file is tab-separated and has no quoting. An existing one is kept."""
    lines = [_COLUMNS]
    table = table.assign(**{name: "" for name in ANNOTATIONS if name not in table})
    for number, x in enumerate(table.itertuples(), 1):
        left = as_text(f"{x.left} {x.word}".lstrip())
        context = f"{left} {x.right}".rstrip()
        spans = [f"{len(left) - len(x.word)}:{len(left)}", f"0:{len(context)}"]
        cells = [x.lemma, x.pos, x.date, x.grouping, f"{x.lemma}-{number}", x.document]
        lines.append([*map(_cell, cells), context, *spans])
    require_new(path)
    with making(path.parent), path.open("xb") as file:
        file.write("".join("\t".join(line) + "\n" for line in lines).encode())
