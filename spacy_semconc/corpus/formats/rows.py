"""A document a row: JSON Lines and tables."""

import json
from collections.abc import Iterator
from typing import Any

from ...errors import SemconcError, logger, some
from ...settings import Settings
from ..files import File, filled_lines
from ..records import Record, checked
from ..tables import Row, Sheet, field_name, sheets_of
from .text import text_records


def _flatten(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Plain values, with {"meta": {"year": 1850}} as meta.year."""
    for name, value in fields.items():
        if isinstance(value, dict) and prefix.count(".") < 8:
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, str | int | float):
            yield prefix + name, value


def read_json_lines(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    wanted = settings.text_field
    for number, where, line in filled_lines(file, settings.encoding):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too long")
            raise SemconcError(
                f"{where} is not JSON ({cause}). Each line must be one whole object, such as "
                '{"text": "..."}.'
            ) from None
        fields = row if isinstance(row, dict) else {}
        alike = (name for name in fields if field_name(name) == field_name(wanted))
        text = fields.pop(wanted if wanted in fields else next(alike, wanted), None)
        if not isinstance(text, str):
            raise SemconcError(
                f"{where} has no text in a field '{wanted}'. Its other fields: "
                f"{some(fields) or 'none'}. Add the text, or name its field with --text-field."
            )
        meta = dict(_flatten(fields))
        checked("".join(map(str, [*meta, *meta.values()])), where)
        meta = {"id": f"{file.name}:{number}"} | meta
        yield from text_records([checked(text, where)], meta, settings, notes)


def _header(sheet: Sheet, settings: Settings) -> Row | None:
    return sheet.header_with(lambda names: field_name(settings.text_field) in names)


def holds_text(file: File, settings: Settings) -> bool:
    return any(
        _header(sheet, settings)
        for sheet in sheets_of(file, settings.encoding, column=settings.text_field)
    )


def read_table(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    """Every sheet that has the text column."""
    sheets = sheets_of(file, settings.encoding, column=settings.text_field)
    headers = [_header(sheet, settings) for sheet in sheets]
    if not any(headers):
        columns = some(filter(None, (sheets[0].widest() or (0, []))[1]), 12)[:300]
        raise SemconcError(
            f"{file} has no column '{settings.text_field}'. Its columns: {columns or 'none'}. "
            "Name the one that holds the text with --text-field."
        )
    for sheet, header in zip(sheets, headers, strict=True):
        if header is None:
            logger.info("Not read, as it has no column '%s': %s.", settings.text_field, sheet.place)
            notes["files_not_read"].append(sheet.place)
            continue
        names = [field_name(cell) for cell in header[1]]
        if twice := [name for name in names if name and names.count(name) > 1]:
            raise SemconcError(f"{sheet.place} has two columns '{twice[0]}'. Rename one.")
        several = {"sheet": sheet.name} if len(sheets) > 1 else {}
        for number, cells in sheet.below(header):
            fields = dict(zip(names, cells, strict=True))
            text = checked(
                fields.pop(field_name(settings.text_field)), f"{sheet.place}, row {number}"
            )
            meta = {"id": ":".join([file.name, *several.values(), str(number)])} | several
            meta |= {name: cell.strip() for name, cell in fields.items() if name and cell.strip()}
            yield from text_records([text], meta, settings, notes)
