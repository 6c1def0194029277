"""A user's own labels, in the form of examples.tsv."""

from pathlib import Path

from ...corpus.normal import normal_form
from ...corpus.tables import field_name, side_sheets
from ...errors import SemconcError
from ...settings import Settings
from .rule import KINDS

_COLUMNS = ("word", "kind", "left", "right")


def use_key(word: str, left: str, right: str) -> str:
    """A use by its letters and digits, which no spreadsheet's quotes or spacing change."""
    parts = (normal_form(part).casefold() for part in (word, left, right))
    return "|".join("".join(filter(str.isalnum, part)) for part in parts)


def read_corrections(path: Path, settings: Settings) -> dict[str, tuple[int, str]]:
    """For each use's key, its row and the kind that it is given. An empty kind says nothing."""
    sheet = side_sheets(path, settings)[0]
    header = sheet.header_with(lambda names: set(_COLUMNS) <= set(names))
    if header is None:
        raise SemconcError(
            f"{sheet.place} lacks one of the columns {', '.join(_COLUMNS)}. Give a copy of "
            "examples.tsv in which you have changed `kind`."
        )
    places = [[*map(field_name, header[1])].index(name) for name in _COLUMNS]
    found: dict[str, tuple[int, str]] = {}
    for row, cells in sheet.below(header):
        word, kind, left, right = (cells[i] for i in places)
        if not (kind := normal_form(kind).strip().lower()):
            continue
        if kind not in KINDS:
            raise SemconcError(
                f"{sheet.place}, row {row} has the kind '{kind}'. Write one of: {', '.join(KINDS)}."
            )
        first, earlier = found.setdefault(use_key(word, left, right), (row, kind))
        if earlier != kind:
            raise SemconcError(
                f"{sheet.place}, rows {first} and {row} give one use of '{word}' two kinds. Delete "
                "one of them."
            )
    if not found:
        raise SemconcError(f"{sheet.place} has no row with a kind.")
    return found
