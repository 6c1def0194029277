"""The output folder: tables, stores and the record of the run."""

import json
import platform
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from .. import __version__
from ..errors import SemconcError, logger
from ..settings import Settings
from ..store.atomic import staging
from ..store.store import RUNS, Store, is_store
from ..store.text import REPEAT_COLUMNS
from .reducing import Reduction

RUN = "run.json"
SIDES = ("source", "target")
STORES = {side: f"{side}.semconc" for side in (*SIDES, "periods")}
_LIBRARIES = ("spacy", "torch", "transformers", "tokenizers", "numpy", "scipy")


def to_tsv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    table = table.copy()
    for name in table.columns:
        if not pd.api.types.is_numeric_dtype(table[name]):
            text = table[name].fillna("").astype(str)
            table[name] = text.str.replace(r"^(\s*(?:[=+@]|-(?:\d*[^\d]|$)))", r"'\1", regex=True)
    return table.to_csv(sep="\t", index=False, float_format="%.7g", lineterminator="\n")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    path.write_bytes(to_tsv(table).encode())


def write_json(value: Any, path: Path) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_bytes(text.encode() + b"\n")


class Run:
    """A command at work. What it puts in `folder` reaches the output folder if it succeeds."""

    def __init__(self, command: str, settings: Settings, folder: Path) -> None:
        self.command, self.settings, self.folder = command, settings, folder
        self.reduction = Reduction(settings, folder / ".scratch")
        self._start = time.perf_counter()

    def describe(self, store: Store) -> dict[str, Any]:
        """Say and list what went into each corpus, and what was left out."""
        described: dict[str, Any] = {}
        for name, corpus in store.corpora.items():
            counts, units = corpus.info.counts, corpus.resampling(store.spec.unit)
            described[name] = counts | {"resampling": units}
            facts = [f"{counts['tokens']:,} tokens in {counts['documents']:,} documents"]
            facts.append(f"{units['units']:,} units of resampling (each a {units['unit']})")
            fate = "kept" if store.spec.keep_repeats else "left out"
            for kind in ("documents", "sentences"):
                if repeats := counts[f"repeated_{kind}"]:
                    facts.append(f"{repeats:,} repeated {kind} {fate}")
            if counts["empty_documents"]:
                facts.append(f"{counts['empty_documents']:,} documents without a word")
            if counts["unknown_tokens"]:
                facts.append(f"{counts['unknown_tokens']:,} tokens unknown to the model")
            logger.info("%s: %s.", name, "; ".join(facts))
        if any(facts["resampling"]["unit"] == RUNS for facts in described.values()):
            logger.info(
                "With so few documents, p-values are about these texts, not others like them. "
                "If a file holds many documents, give each a file or a JSON line of its own."
            )
        return described

    def write_repeats(self, store: Store) -> None:
        tables = [corpus.repeats().assign(corpus=name) for name, corpus in store.corpora.items()]
        table = pd.concat(tables).reindex(columns=["corpus", *REPEAT_COLUMNS])
        write_tsv(table, self.folder / "repeats.tsv")

    def record(self, store: Store, facts: Mapping[str, Any]) -> dict[str, Any]:
        """Write run.json."""
        versions = {"spacy-semconc": __version__, "python": platform.python_version()}
        total = round(time.perf_counter() - self._start, 3)
        record = {
            "command": self.command,
            "versions": versions | {name: version(name) for name in _LIBRARIES},
            "model": store.spec.vectors.model,
            "revision": store.spec.vectors.revision,
            "settings": self.settings.model_dump(mode="json"),
            "store": store.spec.model_dump(mode="json"),
            **facts,
            **self.reduction.notes,
            "seconds": self.reduction.timings | {"total": total},
        }
        write_json(record, self.folder / RUN)
        return record


def last_run(out: Path) -> dict[str, Any]:
    """The record of the run that wrote a folder; empty if there is none."""
    with suppress(OSError, ValueError):
        return dict(json.loads((out / RUN).read_bytes()))
    return {}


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
    with staging(out) as folder:
        run = Run(command, settings, folder)
        yield run
        shutil.rmtree(run.reduction.scratch, ignore_errors=True)
