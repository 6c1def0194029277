"""A corpus whose files were found, as a stream of records with all their metadata."""

import warnings
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import SemconcError, SemconcWarning, some
from ..settings import Settings
from .demo import DEMO_PERIODS, read_addresses
from .fields import Condition, find_value
from .files import File
from .formats import READERS
from .formats.rows import holds_text
from .formats.text import coha_fields, text_records
from .listing import find_files
from .metadata import NamePattern, SideTable
from .records import Record


def new_notes() -> dict[str, Any]:
    """What reading left out, for run.json."""
    counts = ["documents_not_chosen", "noisy_documents", "documents_without_metadata"]
    return {"files_not_read": [], **dict.fromkeys(counts, 0)}


class Source:
    def __init__(
        self, corpus: str | Path, settings: Settings, notes: dict[str, Any] | None = None
    ) -> None:
        self.name, self.settings = str(corpus), settings
        self.notes = new_notes() if notes is None else notes
        self.conditions = [Condition.parse(text) for text in settings.where]
        self.pattern = NamePattern(settings.pattern) if settings.pattern else None
        self.table = None
        if settings.metadata:
            self.table = SideTable(settings.metadata, settings)
        self.files: dict[File, str] = {}
        if self.name not in DEMO_PERIODS:
            self.files, strays = find_files(
                Path(corpus).expanduser(),
                settings.format,
                lambda file: holds_text(file, settings),
                settings.metadata,
            )
            self.notes["files_not_read"] += strays
        if self.pattern and not any(map(self.pattern, self.files)):
            names = some((file.name for file in self.files), 3)
            raise SemconcError(f"--pattern {settings.pattern} fits no file of {corpus}: {names}.")

    def _all(self) -> Iterator[tuple[Record, File | None]]:
        if self.name in DEMO_PERIODS:
            for text, meta in read_addresses(*DEMO_PERIODS[self.name]):
                yield from ((x, None) for x in text_records([text], meta, self.settings))
        for file, format in self.files.items():
            folder = PurePosixPath(file.name).parent
            of_file = {"folder": str(folder)} if folder.name else {}
            of_file |= coha_fields(file)
            named = self.pattern(file) if self.pattern else {}
            for record in READERS[format](file, self.settings, self.notes):
                record.meta = {"id": ""} | of_file | record.meta | named
                yield record, file

    def __iter__(self) -> Iterator[Record]:
        documents = chosen = unlisted = 0
        examples: list[str] = []
        absent = {condition.field for condition in self.conditions}
        seen: dict[str, dict[str, None]] = {x.field: {} for x in self.conditions}
        for record, file in self._all():
            last = not record.more
            documents += last
            if self.table:
                row = self.table(record.meta, file)
                if last and row is None:
                    unlisted += 1
                    examples += [record.meta["id"]][: 3 - len(examples)]
                record.meta |= {k: v for k, v in (row or {}).items() if k != "id"}
            absent = {name for name in absent if find_value(record.meta, name) is None}
            if all(condition(record.meta) for condition in self.conditions):
                chosen += last
                yield record
            elif documents < 10_000:
                for name, values in seen.items():
                    values[find_value(record.meta, name) or "no value"] = None
        self.notes["documents_not_chosen"] += documents - chosen
        self.notes["documents_without_metadata"] += unlisted
        if self.table and unlisted:
            self._report_unlisted(self.table, unlisted, documents, examples)
        if documents and absent:
            raise SemconcError(
                f"--where names the field '{min(absent)}', which no document of {self.name} has. "
                f"The last has: {some(record.meta, 12)}."
            )
        if documents and not chosen:
            found = "; ".join(f"{name}: {some(values, 12)}" for name, values in seen.items())
            raise SemconcError(f"--where leaves no document of {self.name}. It has {found}.")

    def _report_unlisted(
        self, table: SideTable, unlisted: int, documents: int, examples: list[str]
    ) -> None:
        if unlisted == documents:
            raise SemconcError(
                f"No row of {table.path} names a document of {self.name}. Its column "
                f"'{table.column}' has {some(table.rows, 3)}. Name the column of ids or file "
                "names, or one that is also a field of the documents, with --metadata-key."
            )
        message = f"{table.path} has no row for {unlisted:,} documents, such as {some(examples)}."
        warnings.warn(message, SemconcWarning, stacklevel=2)
