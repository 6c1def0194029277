"""The text pass of a command: records to a spool for each corpus."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .. import __version__
from ..checkpoints import Mapper, completing, fill, fingerprint, load_tables
from ..corpus.documents import Document
from ..corpus.fields import Fields, value_of
from ..corpus.readers import Reader
from ..corpus.records import Record
from ..corpus.tokens import Tokens
from ..corpus.wordlists import Targets
from ..errors import SemconcError
from ..progress import progress_bar
from ..store.corpus import Corpus
from ..store.templates import Census
from .batches import LAYOUT, prepare
from .repeats import Intake, Spool

MAX_CORPORA = 1000
_BATCH_WORDS = 200_000
# Batches are this many times smaller where they are parsed, come as tokens, or wait in numbers.
_SMALLER, _MANY_CORPORA = 4, 50
_CHARACTERS_A_WORD = 6

# Names the corpus that a document belongs to, or None to leave it out.
Group = Callable[[Fields], str | None]


def words_in(record: Record) -> int:
    """Roughly."""
    content = record.content
    return len(content) // _CHARACTERS_A_WORD if isinstance(content, str) else len(content)


def portable(record: Record) -> Record:
    """A Doc would take its whole Vocab along to another process."""
    if isinstance(record.content, str | Tokens | Document):
        return record
    return replace(record, content=Tokens.of(record.content))


def pipeline_identity(reader: Reader) -> object:
    """A pipeline that was trained again in place is another."""
    settings = reader.settings
    folder = reader.nlp.path if reader.pipeline else None
    files = sorted(path for path in folder.rglob("*") if path.is_file()) if folder else []
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return __version__, version("spacy"), settings.lang, reader.pipeline, stamps


class Spooler:
    """`annotate` says whether --pipeline runs on all the text, or only tokenises it."""

    def __init__(
        self, reader: Reader, targets: Targets | None, folder: Path, mapper: Mapper, annotate: bool
    ) -> None:
        self.reader, self.targets, self.annotate = reader, targets, annotate
        self.folder, self.mapper = folder, mapper
        self.not_chosen = 0
        chosen = reader.settings.model_dump(include={"format", "normalize", "key", "pos", "unit"})
        digest = targets and targets.digest
        self._recipe = pipeline_identity(reader), chosen, annotate, digest, LAYOUT

    def _chosen(self, records: Iterable[Record], group: Group) -> Iterator[tuple[str, Record]]:
        names, unit = set(), self.reader.settings.unit
        for record in records:
            name = group(record.meta)
            if name is None:
                self.not_chosen += not record.more
                continue
            if unit:
                value_of(record.meta, unit)
            names.add(name)
            if len(names) > MAX_CORPORA:
                raise SemconcError(
                    f"There are more than {MAX_CORPORA:,} periods or groups. Join them with --bin, "
                    "or give --by another field."
                )
            yield name, portable(record)

    def _batches(
        self, records: Iterable[Record], group: Group
    ) -> Iterator[tuple[str, list[Record]]]:
        """Each holds whole documents of one corpus, or one part of a long document."""
        pending: dict[str, list[Record]] = defaultdict(list)
        sizes: dict[str, int] = defaultdict(int)
        inside, parsed = False, self.annotate and self.reader.pipeline
        for name, record in self._chosen(records, group):
            long, inside = inside or record.more, record.more
            if pending.get(name) and (long or sizes[name] >= _BATCH_WORDS):
                yield name, pending.pop(name)
                sizes[name] = 0
            if long:
                yield name, [record]
            else:
                pending[name].append(record)
                light = isinstance(record.content, str) and len(sizes) < _MANY_CORPORA
                sizes[name] += (words_in(record) + 10) * (1 if light and not parsed else _SMALLER)
        yield from pending.items()

    def __call__(
        self, records: Iterable[Record], group: Group, earlier: Corpus | None = None
    ) -> dict[str, Spool]:
        """What `earlier` holds already is left out."""
        found: dict[str, list[tuple[Path, bool]]] = defaultdict(list)
        with progress_bar("Reading", unit="words") as bar:

            def jobs() -> Iterator[tuple[Path, tuple[Any, ...]]]:
                for name, batch in self._batches(records, group):
                    path = self.folder / "batches" / fingerprint(self._recipe, batch)
                    found[name].append((path, batch[-1].more))
                    yield path, (batch, self.reader, self.targets, self.annotate)
                    bar.update(sum(map(words_in, batch)))

            fill(self.mapper, prepare, jobs())
        return {name: self._spool(batches, earlier) for name, batches in found.items()}

    def _spool(self, batches: list[tuple[Path, bool]], earlier: Corpus | None) -> Spool:
        settings = self.reader.settings
        names = [path.name for path, _ in batches]
        held = earlier and (earlier.info.counts, earlier.hashes("documents").tobytes())
        name = fingerprint(names, settings.keep_repeats, settings.seed, held)
        folder = self.folder / f"spool-{name}"
        if folder.exists():
            return Spool(folder)
        census = Census(earlier)
        for path, more in batches if not settings.keep_repeats else ():
            census.add(load_tables(path, "numbered")["numbered"], more)
        with completing(folder) as draft:
            intake, parts = Intake(draft, settings, earlier, census.templates()), []
            for path, more in batches:
                parts.append(path)
                if more:
                    continue
                if len(parts) == 1:
                    intake.add(load_tables(path))
                else:
                    intake.add_long(partial(map, load_tables, parts))
                parts = []
            intake.close()
        return Spool(folder)
