"""A corpus whose files were found, as a stream of records with all their metadata."""

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import SemconcError, SemconcWarning, logger, some
from ..settings import Settings
from .demo import DEMO_PERIODS, read_addresses
from .fields import Condition, find_value
from .files import File, text_codec
from .formats import read
from .formats.coha import coha_fields
from .formats.recognition import recognised
from .formats.text import text_records
from .forms import other_forms
from .listing import find_files
from .memory import InMemory, Input
from .metadata import NamePattern, SideTable
from .records import Record
from .tables import field_name


def new_notes() -> dict[str, Any]:
    """What reading left out, for run.json."""
    counts = ["documents_not_chosen", "noisy_documents", "documents_without_metadata"]
    lists: dict[str, Any] = {"files_not_read": [], "other_forms": {}, "taken_out": Counter()}
    return lists | dict.fromkeys(counts, 0)


class Source:
    def __init__(
        self, corpus: Input, settings: Settings, notes: dict[str, Any] | None = None
    ) -> None:
        self.name, self.settings = str(corpus), settings
        self.notes = new_notes() if notes is None else notes
        text_codec(settings.encoding, self.name)
        self.conditions = [Condition.parse(text) for text in settings.where]
        self.pattern = NamePattern(settings.pattern) if settings.pattern else None
        self.table = None
        if settings.metadata:
            self.table = SideTable(settings.metadata, settings)
        self.files: dict[File, str] = {}
        self.memory = corpus if isinstance(corpus, InMemory) else None
        if not self.memory and self.name not in DEMO_PERIODS:
            self.files, strays = find_files(Path(self.name).expanduser(), settings)
            self.notes["files_not_read"] += strays
            self._drop_other_forms()
        if self.pattern and not any(map(self.pattern, self.files)):
            names = some((file.name for file in self.files), 3)
            raise SemconcError(f"--pattern {settings.pattern} fits no file of {corpus}: {names}.")

    def format_of(self, file: File) -> str:
        """By its name and its start."""
        return recognised(file, self.files[file], self.settings)[0]

    def _drop_other_forms(self) -> None:
        others = other_forms(
            self.files,
            self.format_of,
            lambda file: read(file, self.files[file], self.settings, new_notes()),
            across_folders=all(field_name(x.field) != "folder" for x in self.conditions),
        )
        for file, kept in others.items():
            del self.files[file]
            self.notes["other_forms"][file.name] = kept.name
        if others:
            pairs = some((f"{file.name} (as {kept.name})" for file, kept in others.items()), 3)
            message = f"Not read in {self.name}, as their text is read in another form: {pairs}."
            warnings.warn(message, SemconcWarning, stacklevel=2)

    def _all(self) -> Iterator[tuple[Record, File | None]]:
        if self.memory:
            yield from ((x, None) for x in self.memory.records(self.settings, self.notes))
        if self.name in DEMO_PERIODS:
            for text, meta in read_addresses(*DEMO_PERIODS[self.name]):
                records = text_records([text], meta, self.settings, self.notes, parsed=True)
                yield from ((record, None) for record in records)
        for file, format in self.files.items():
            folder = PurePosixPath(file.name).parent
            of_file = {"folder": str(folder)} if folder.name else {}
            of_file |= coha_fields(file)
            named = self.pattern(file) if self.pattern else {}
            for record in read(file, format, self.settings, self.notes):
                record.meta = {"id": ""} | of_file | record.meta | named
                yield record, file

    def __iter__(self) -> Iterator[Record]:
        documents = chosen = unlisted = 0
        examples: list[str] = []
        before = self.notes["taken_out"].copy()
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
        if taken := self.notes["taken_out"] - before:
            counts = "; ".join(f"{name.replace('_', ' ')}: {n:,}" for name, n in taken.items())
            logger.info("Taken out of %s: %s.", self.name, counts)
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
