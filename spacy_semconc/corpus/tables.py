"""Tables as spreadsheets save them: CSV, TSV, Excel and Parquet, as rows of text."""

import csv
import datetime
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import SemconcError, some
from ..settings import Settings
from .files import MAX_LINE, File, check_packing, lines_of, open_text
from .records import checked

# Titles and notes above the header may take this many rows.
HEADER_ROWS = 30
MAX_CELLS = 50_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

# A row's number as a spreadsheet shows it, and its cells.
Row = tuple[int, list[str]]


def field_name(cell: str) -> str:
    """Headers match whatever their letter case and spacing."""
    return re.sub(r"[\s_]+", "_", cell.strip().casefold())


def cell_name(row: int, column: int) -> str:
    """A1 for row 1 and column 0."""
    letters, column = "", column + 1
    while column:
        column, rest = divmod(column - 1, 26)
        letters = chr(ord("A") + rest) + letters
    return f"{letters}{row}"


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None or value != value else str(value)


@dataclass(frozen=True)
class Sheet:
    """One table. Each call of `rows` reads it anew, without its empty rows."""

    place: str
    name: str
    read: Callable[[], Iterator[Row]]
    delimited: bool = False

    def rows(self) -> Iterator[Row]:
        return (row for row in self.read() if any(map(str.strip, row[1])))

    def top(self) -> list[Row]:
        return list(islice(self.rows(), HEADER_ROWS))

    def header_with(self, wanted: Callable[[list[str]], bool]) -> Row | None:
        """The first row whose field names are as wanted, and that is not a title."""
        top = self.top()
        found = [row for row in top if wanted([field_name(cell) for cell in row[1]])]
        # A title of one cell may be the very word that is wanted.
        if len(found) > 1 and filled(found[0]) == 1 < filled(found[1]):
            return found[1]
        return found[0] if found else None

    def widest(self) -> Row | None:
        """The header, where its names are not known: the first row of nearly full width."""
        top = self.top()
        most = max(map(filled, top), default=0)
        return next((row for row in top if filled(row) >= max(min(2, most), 0.6 * most)), None)

    def below(self, header: Row) -> Iterator[Row]:
        """Rows as wide as the header. A copy of it, left by joining files, is passed over."""
        number, names = header
        for place, cells in self.rows():
            if place <= number or cells == names:
                continue
            if self.delimited and any(map(str.strip, cells[len(names) :])):
                raise SemconcError(
                    f"{self.place}, row {place} has {len(cells)} cells and the header has "
                    f"{len(names)}. Put double quotes around a cell that holds the separator."
                )
            yield place, cells[: len(names)] + [""] * (len(names) - len(cells))


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row[1])


def _separator(lines: list[str], file: File, wanted: str | None) -> str:
    """The one that sets the `wanted` column apart, and gives the most rows one width."""
    if lines and (stated := re.fullmatch(r'"?sep=(.)"?\n', lines[0])):
        return stated[1]

    def fit(separator: str) -> tuple[bool, float, int]:
        rows = [row for row in csv.reader(lines, delimiter=separator) if any(row)]
        headers = [row for row in rows[:HEADER_ROWS] if wanted in [*map(field_name, row)]]
        widths = [len(row) for row in rows]
        possible = {len(row) for row in headers or rows} - {1}
        shares = ((bool(headers), widths.count(n) / len(widths), n) for n in possible)
        return max(shares, default=(bool(headers), 0, 0))

    # A table of one column keeps the usual separator, whatever its sentences hold.
    return max(["\t" if file.suffix == ".tsv" else ",", *"\t;,|"], key=fit)


def _delimited(file: File, encoding: str, option: str, wanted: str | None) -> Sheet:
    csv.field_size_limit(MAX_LINE)
    with open_text(file, encoding, option) as stream:
        separator = _separator(list(islice(lines_of(stream, file), 200)), file, wanted)

    def parse(quoting: Any) -> Iterator[Row]:
        with open_text(file, encoding, option) as stream:
            lines = (checked(line, str(file)) for line in lines_of(stream, file))
            first = next(lines, "")
            rest = chain(["\n" if re.fullmatch(r'"?sep=."?\n', first) else first], lines)
            reader = csv.reader(rest, delimiter=separator, quoting=quoting, strict=True)
            number = 0
            try:
                for number, cells in enumerate(reader, 1):
                    yield number, cells
            except csv.Error as error:
                raise SemconcError(
                    f"{file}, row {number + 1} has a double quote that is not closed, or text "
                    'after one that is. Inside a quoted cell, write a quote as "".'
                ) from error

    # Scripts write tab-separated text without quoting, and spreadsheets with it.
    quoting = csv.QUOTE_MINIMAL
    if separator == "\t":
        quoting = csv.QUOTE_NONE
        with suppress(SemconcError):
            cells = (cell for _, row in parse(csv.QUOTE_MINIMAL) for cell in row)
            if not any("\t" in cell and "\n" in cell for cell in cells) or not _regular(parse):
                quoting = csv.QUOTE_MINIMAL
    return Sheet(str(file), "", lambda: parse(quoting), delimited=True)


def _regular(parse: Callable[[Any], Iterator[Row]]) -> bool:
    """Whether every line is a row of one width, so that quotes cannot have joined lines."""
    return len({len(cells) for _, cells in parse(csv.QUOTE_NONE) if cells}) == 1


def _workbook(file: File) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets = []
    with file.seekable() as stream:
        if zipfile.is_zipfile(stream):
            for member in zipfile.ZipFile(stream).infolist():
                check_packing(member, file)
        stream.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            for about in book.sheets_metadata:
                if about.visible != SheetVisibleEnum.Visible:
                    continue
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                if (sheet.total_height + 1) * (sheet.total_width + 1) > MAX_CELLS:
                    raise SemconcError(f"{file} has over {MAX_CELLS:,} cells. Save it as CSV.")
                values = sheet.to_python(skip_empty_area=False)
                rows = [(i, list(map(_text, row))) for i, row in enumerate(values, 1)]
                sheets.append(Sheet(f"{file}, sheet '{about.name}'", about.name, rows.__iter__))
        except CalamineError as error:
            raise SemconcError(
                f"{file} is not a readable workbook ({error}). Save it again, without a password."
            ) from error
    return sheets


def _parquet(file: File) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def read() -> Iterator[Row]:
        with file.seekable() as stream:
            try:
                table = pq.ParquetFile(stream)
                names = [x.name for x in table.schema_arrow if not pa.types.is_nested(x.type)]
                yield 0, names
                batches = table.iter_batches(256, columns=names)
                rows = (row for x in batches for row in zip(*x.to_pydict().values(), strict=True))
                yield from ((i, list(map(_text, row))) for i, row in enumerate(rows, 1))
            except (pa.ArrowException, OSError, UnicodeError) as error:
                raise SemconcError(
                    f"{file} is not readable Parquet: it is damaged or cut short. Copy or write "
                    "it again."
                ) from error

    return Sheet(str(file), "", read)


def side_sheets(path: Path, settings: Settings, name: str | None = None) -> list[Sheet]:
    """Those of a table that is no corpus, and may have an encoding of its own."""
    encoding = settings.table_encoding or settings.encoding
    return sheets_of(File(path), encoding, name, "--table-encoding")


def sheets_of(
    file: File,
    encoding: str,
    name: str | None = None,
    option: str = "--encoding",
    column: str | None = None,
) -> list[Sheet]:
    """The tables of a file, or the one of this name. `column` is one that they should have."""
    if file.suffix == ".parquet":
        return [_parquet(file)]
    if file.suffix not in _WORKBOOKS:
        return [_delimited(file, encoding, option, column and field_name(column))]
    sheets = [sheet for sheet in _workbook(file) if sheet.top()]
    chosen = [x for x in sheets if name is None or field_name(x.name) == field_name(name)]
    if not chosen:
        names = some([sheet.name for sheet in sheets], 12) or "none"
        what = "filled sheet" if name is None else f"sheet '{name}'"
        raise SemconcError(f"{file} has no {what}. Its filled sheets: {names}.")
    return chosen
