"""Metadata from outside a document: its file's name, and a side table."""

import re
import unicodedata
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import SemconcError, some
from ..settings import Settings
from .fields import Fields, find_value
from .files import File
from .tables import cell_name, field_name, side_sheets

_KEY_COLUMNS = ("file", "filename", "file_name", "path", "id", "textid", "text_id", "document")
_ENDINGS = re.compile(r"(\.(txt|text|md|pos|conllu|vrt|xml|tei|html?|cha|gz|bz2|xz))+$")


class NamePattern:
    """`{genre}_{year}_*.txt`, or a regular expression with named groups."""

    def __init__(self, text: str) -> None:
        pattern = text
        if "(?P<" not in text:
            parts = re.split(r"(\{\w+\}|\*)", _ENDINGS.sub("", text))
            wild = {"*": "[^/]*?"} | {x: f"(?P<{x[1:-1]}>[^/]+?)" for x in parts if x[:1] == "{"}
            body = "".join(wild.get(part) or re.escape(part) for part in parts)
            pattern = rf"(?:^|/){body}(?:\.\w+)*$"
        try:
            self.regex = re.compile(pattern, re.IGNORECASE)
        except re.error as error:
            raise SemconcError(f"--pattern {text} is not a pattern: {error.msg}.") from None
        if not self.regex.groupindex:
            raise SemconcError(
                f"--pattern {text} names no field. Try one like {{genre}}_{{year}}_*."
            )

    def __call__(self, file: File) -> dict[str, str]:
        found = self.regex.search(file.name)
        return {name: value for name, value in found.groupdict().items() if value} if found else {}


def _key(name: str) -> str:
    text = unicodedata.normalize("NFC", name).strip().casefold().replace("\\", "/")
    text = _ENDINGS.sub("", text.removeprefix("./"))
    return text.lstrip("0") or "0" if text.isdecimal() else text  # Excel drops leading zeros.


class SideTable:
    """A row for each document, found by its id or its file, or for each value of one field."""

    def __init__(self, path: Path, settings: Settings) -> None:
        sheets, key = side_sheets(path, settings), settings.metadata_key
        wanted = [field_name(key)] if key else _KEY_COLUMNS
        headers = [x.header_with(lambda names: any(n in names for n in wanted)) for x in sheets]
        sheet, header = next(
            (pair for pair in zip(sheets, headers, strict=True) if pair[1]),
            (sheets[0], None if key else sheets[0].widest()),
        )
        if header is None:
            names = some((sheet.widest() or (0, ["none"]))[1], 12)
            raise SemconcError(f"{path} has no column '{key or 'id'}'. Its columns: {names}.")
        columns = [field_name(cell) for cell in header[1]]
        self.path = path
        self.column = next(name for name in (*wanted, *columns) if name and name in columns)
        self.rows: dict[str, dict[str, str]] = {}
        place = columns.index(self.column)
        for number, cells in sheet.below(header):
            row = {k: v.strip() for k, v in zip(columns, cells, strict=True) if k and v.strip()}
            name = _key(row.pop(self.column, ""))
            if name and self.rows.setdefault(name, row) != row:
                raise SemconcError(
                    f"{sheet.place}, cell {cell_name(number, place)}: '{cells[place]}' has an "
                    "earlier row with other values. Keep one of them."
                )

    def __call__(self, fields: Fields, file: File | None) -> dict[str, Any] | None:
        """None if the table has no row for this document."""
        own = find_value(fields, self.column) if self.column != "id" else None
        names = [own or str(fields["id"])]
        if file and not own:
            parts = PurePosixPath(file.path.parent.name, file.name).parts
            names += ["/".join(parts[i:]) for i in range(len(parts))] + [file.plain_name.stem]
        rows = (self.rows.get(_key(name)) for name in names if name)
        return next((row for row in rows if row is not None), None)
