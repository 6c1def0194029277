"""The output folder: tables, stores and the record of the run."""

import json
import platform
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from .. import __version__
from ..analyses.selection import Selection
from ..atomic import staging
from ..build.builder import Builder
from ..build.resume import WORK, working
from ..build.workers import Workers
from ..corpus.wordlists import read_lines
from ..encoder.spec import VectorSpec
from ..errors import SemconcError, logger, some
from ..report.html import REPORT, Page, write_page
from ..settings import Settings
from ..store.corpus import RUNS
from ..store.store import Store
from ..store.text import REPEAT_COLUMNS
from ..tsv import write_tsv
from ..written import RESULTS, RUN_RECORD, hashes_of, last_run, not_written, strangers

SIDES = ("source", "target")
STORES = {side: f"{side}.semconc" for side in (*SIDES, "periods")}
_LIBRARIES = ("spacy", "torch", "transformers", "tokenizers", "gensim", "numpy", "scipy")
_NAMED = 5
_LEFT_OUT = {
    "empty_documents": "documents without a word",
    "redacted_sentences": "redacted sentences left out",
    "unknown_tokens": "tokens unknown to the model",
}
_NOT_READ = {
    "documents_not_chosen": "%s documents were not chosen.",
    "noisy_documents": "%s documents with a stray file name, such as @@1525.txt, were left out.",
}


def _version(library: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(library)
    return None


def write_json(value: Any, path: Path) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_bytes(text.encode() + b"\n")


class Run:
    """A command at work. What it puts in `folder` reaches the output folder if it succeeds."""

    def __init__(self, command: str, builder: Builder, folder: Path) -> None:
        self.command, self.builder, self.folder = command, builder, folder
        self._start = time.perf_counter()
        self._record: dict[str, Any] = {}

    @property
    def settings(self) -> Settings:
        return self.builder.settings

    @cached_property
    def selection(self) -> Selection:
        builder, exclude = self.builder, self.settings.exclude
        lines = read_lines(exclude) if exclude else ()
        return Selection(builder.reader, lines, builder.targets, self.settings.pos)

    def check(self) -> None:
        """Report a bad word list, model or layer before any text is read."""
        with self.builder.timings.of("load"):
            _ = self.selection, self.builder.spec

    def say_counts(self, name: str, counts: Mapping[str, int], *more: str) -> None:
        facts = [f"{counts['tokens']:,} tokens in {counts['documents']:,} documents", *more]
        fate = "kept" if self.settings.keep_repeats else "left out"
        kinds = {f"repeated_{x}": f"repeated {x} {fate}" for x in ("documents", "sentences")}
        facts += [
            f"{counts[k]:,} {what}" for k, what in (kinds | _LEFT_OUT).items() if counts.get(k)
        ]
        logger.info("%s: %s.", name, "; ".join(facts))

    def describe(self, store: Store) -> dict[str, Any]:
        """Say and list what went into each corpus, and what was left out."""
        described: dict[str, Any] = {}
        for name, corpus in store.corpora.items():
            counts, units = corpus.info.counts, corpus.resampling(store.spec.unit)
            described[name] = counts | {"resampling": units}
            resampled = f"{units['units']:,} units of resampling (each a {units['unit']})"
            self.say_counts(name, counts, resampled)
        if any(facts["resampling"]["unit"] == RUNS for facts in described.values()):
            logger.info(
                "With so few documents, senses are hard to tell from topics, so less is found. "
                "If a file holds many documents, give each a file or a JSON line of its own."
            )
        return described

    def say_unread(self) -> None:
        for name, message in _NOT_READ.items():
            if count := self.builder.notes[name]:
                logger.info(message, f"{count:,}")

    def write_repeats(self, store: Store) -> None:
        tables = [corpus.repeats().assign(corpus=name) for name, corpus in store.corpora.items()]
        table = pd.concat(tables).reindex(columns=["corpus", *REPEAT_COLUMNS])
        write_tsv(table, self.folder / "repeats.tsv")

    def record(self, vectors: VectorSpec | None, facts: Mapping[str, Any]) -> dict[str, Any]:
        """Write run.json."""
        self.say_unread()
        versions = {"spacy-semconc": __version__, "python": platform.python_version()}
        self._record = record = {
            "command": self.command,
            "versions": versions | {name: _version(name) for name in _LIBRARIES},
            "model": vectors and vectors.model,
            "revision": vectors and vectors.revision,
            "adapter": vectors and vectors.adapter,
            "adapter_revision": vectors and vectors.adapter_revision,
            "settings": self.settings.model_dump(mode="json"),
            **facts,
            **self.builder.notes,
            "seconds": self._seconds(),
        }
        write_json(record, self.folder / RUN_RECORD)
        return record

    def report(self, record: dict[str, Any], make: Callable[[], Page]) -> None:
        """Write report.html, and run.json again with the time that this took."""
        with self.builder.timings.of("report"):
            write_page(make(), self.folder / REPORT)
        record["seconds"] = self._seconds()
        write_json(record, self.folder / RUN_RECORD)

    def list_files(self, entries: Iterable[Path]) -> None:
        """Write run.json again, with the hashes by which a later run knows these results."""
        results = sorted((x for x in entries if x.name != RUN_RECORD), key=lambda x: x.name)
        self._record["files"] = {k: v for entry in results for k, v in hashes_of(entry).items()}
        write_json(self._record, self.folder / RUN_RECORD)

    def note_locked(self, old: Path, new: Path) -> None:
        """An earlier result stays, and this run's goes beside it."""
        files = self._record.get("files", {})
        if old.name in files:
            files[new.name] = files[old.name]
            earlier = last_run(old.parent).get("files", {})
            with suppress(OSError):  # The lock may keep readers out too.
                files[old.name] = earlier.get(old.name) or hashes_of(old)[old.name]
            write_json(self._record, self.folder / RUN_RECORD)

    def _seconds(self) -> dict[str, float]:
        return self.builder.timings | {"total": round(time.perf_counter() - self._start, 3)}

    def record_store(self, store: Store, facts: Mapping[str, Any]) -> dict[str, Any]:
        return self.record(
            store.spec.vectors, {"store": store.spec.model_dump(mode="json"), **facts}
        )


def _refuse(strays: Iterable[Path], advice: str) -> None:
    if found := list(islice(strays, _NAMED + 1)):
        names = some(found[:_NAMED]) + " and more" * (len(found) > _NAMED)
        raise SemconcError(f"This run would replace {names}. {advice}")


def _require_ours(out: Path, command: str, names: Iterable[str]) -> None:
    earlier = last_run(out)
    if earlier.get("command", command) != command:
        raise SemconcError(
            f"{out} holds the results of `{earlier['command']}`, which this would overwrite in "
            "part. Give -o another folder."
        )
    _refuse(
        (path for name in names for path in not_written(out / name, earlier)),
        "No run wrote that, or it was changed since. Move it, or give -o another folder.",
    )


@contextmanager
def publishing(
    command: str, settings: Settings, folder: Path, work: Path, shown: Path
) -> Iterator[Run]:
    """A run that saves its progress in `work`, and whose results go into `folder`."""
    with (
        working(work, shown) as steps,
        staging(folder, steps, lambda old, new: run.note_locked(old, new)) as new,
        Workers(settings) as workers,
    ):
        run: Run = Run(command, Builder(settings, steps, workers), new)
        yield run


@contextmanager
def running(command: str, settings: Settings, output: str | Path) -> Iterator[Run]:
    """A run whose results join whatever else the folder `output` holds."""
    out = Path(output).expanduser()
    results = RESULTS.get(command, [])
    # With --vectors none are written, and those given may well lie in this folder.
    names = [name for name in results if not (name == "vectors" and settings.vectors)]
    _require_ours(out, command, [*names, RUN_RECORD])
    with publishing(command, settings, out, out / WORK, out) as run:
        yield run
        made = {path.name: path for path in run.folder.iterdir()}
        _require_ours(out, command, made)  # Hours may have passed.
        earlier = last_run(out)
        left = [out / name for name in results if name not in made]
        left = [x for x in left if x.exists() and not any(not_written(x, earlier))]
        # An earlier result that this run did not read would pass for its own.
        read = (settings.vectors or out).resolve()
        stale = [x for x in left if not read.is_relative_to(x.resolve())]
        run.list_files([*made.values(), *(x for x in left if x not in stale)])
    for path in stale:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def replacing(
    command: str,
    settings: Settings,
    output: str | Path,
    ours: Callable[[Path], Callable[[str], object]],
) -> Iterator[tuple[Run, Path]]:
    """A run whose result is the whole folder `output`, and the place at which to make that.

    `ours(folder)` tells by its path in the folder whether a run wrote a file.
    """
    out = Path(output).expanduser().resolve()
    advice = f"{output} holds other files than `{command}` writes. Give -o a new folder."
    _refuse(strangers(out, out, ours(out)), advice)
    with publishing(command, settings, out.parent, out.parent / f"{WORK}-{out.name}", out) as run:
        yield run, run.folder / out.name
        _refuse(strangers(out, out, ours(out)), advice)  # Hours may have passed.
