"""The output folder: tables, stores and the record of the run."""

import json
import platform
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from .. import __version__
from ..corpus.listing import RUN_RECORD
from ..encoder.encoder import VectorSpec
from ..errors import SemconcError, logger
from ..report.html import REPORT, Page, write_page
from ..settings import Settings
from ..store.atomic import staging
from ..store.store import RUNS, Store, is_store
from ..store.text import REPEAT_COLUMNS
from ..tsv import write_tsv
from .reducing import Reduction
from .work import WORK, working
from .workers import Workers

SIDES = ("source", "target")
STORES = {side: f"{side}.semconc" for side in (*SIDES, "periods")}
_LIBRARIES = ("spacy", "torch", "transformers", "tokenizers", "gensim", "numpy", "scipy")
_LEFT_OUT = {
    "empty_documents": "documents without a word",
    "redacted_sentences": "redacted sentences left out",
    "unknown_tokens": "tokens unknown to the model",
}
_NOT_READ = {
    "documents_not_chosen": "%s documents were not chosen.",
    "noisy_documents": "%s documents with a stray file name, such as @@1525.txt, were left out.",
}


def write_json(value: Any, path: Path) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_bytes(text.encode() + b"\n")


class Run:
    """A command at work. What it puts in `folder` reaches the output folder if it succeeds."""

    def __init__(self, command: str, reduction: Reduction, folder: Path) -> None:
        self.command, self.reduction, self.folder = command, reduction, folder
        self._start = time.perf_counter()

    @property
    def settings(self) -> Settings:
        return self.reduction.settings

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
                "With so few documents, p-values are about these texts, not others like them. "
                "If a file holds many documents, give each a file or a JSON line of its own."
            )
        return described

    def say_unread(self) -> None:
        for name, message in _NOT_READ.items():
            if count := self.reduction.notes[name]:
                logger.info(message, f"{count:,}")

    def write_repeats(self, store: Store) -> None:
        tables = [corpus.repeats().assign(corpus=name) for name, corpus in store.corpora.items()]
        table = pd.concat(tables).reindex(columns=["corpus", *REPEAT_COLUMNS])
        write_tsv(table, self.folder / "repeats.tsv")

    def record(self, vectors: VectorSpec | None, facts: Mapping[str, Any]) -> dict[str, Any]:
        """Write run.json."""
        self.say_unread()
        versions = {"spacy-semconc": __version__, "python": platform.python_version()}
        record = {
            "command": self.command,
            "versions": versions | {name: version(name) for name in _LIBRARIES},
            "model": vectors and vectors.model,
            "revision": vectors and vectors.revision,
            "settings": self.settings.model_dump(mode="json"),
            **facts,
            **self.reduction.notes,
            "seconds": self._seconds(),
        }
        write_json(record, self.folder / RUN_RECORD)
        return record

    def report(self, record: dict[str, Any], make: Callable[[], Page]) -> None:
        """Write report.html, and run.json again with the time that this took."""
        with self.reduction.timings.of("report"):
            write_page(make(), self.folder / REPORT)
        record["seconds"] = self._seconds()
        write_json(record, self.folder / RUN_RECORD)

    def _seconds(self) -> dict[str, float]:
        return self.reduction.timings | {"total": round(time.perf_counter() - self._start, 3)}

    def record_store(self, store: Store, facts: Mapping[str, Any]) -> dict[str, Any]:
        return self.record(
            store.spec.vectors, {"store": store.spec.model_dump(mode="json"), **facts}
        )


def last_run(out: Path) -> dict[str, Any]:
    """The record of the run that wrote a folder; empty if there is none."""
    with suppress(OSError, ValueError):
        return dict(json.loads((out / RUN_RECORD).read_bytes()))
    return {}


@contextmanager
def publishing(
    command: str, settings: Settings, folder: Path, work: Path, shown: Path
) -> Iterator[Run]:
    """A run that saves its progress in `work`, and whose results go into `folder`."""
    with working(work, shown) as steps, staging(folder, steps) as new, Workers(settings) as workers:
        yield Run(command, Reduction(settings, steps, workers), new)


@contextmanager
def running(command: str, settings: Settings, output: str | Path) -> Iterator[Run]:
    out = Path(output).expanduser()
    if (earlier := last_run(out).get("command", command)) != command:
        raise SemconcError(
            f"{out} holds the results of `{earlier}`, which this would overwrite in part. "
            "Give -o another folder."
        )
    for path in (out / name for name in STORES.values()):
        if path.exists() and not is_store(path):
            raise SemconcError(f"{path} is in the way and is not a store. Move it, or change -o.")
    with publishing(command, settings, out, out / WORK, out) as run:
        yield run
