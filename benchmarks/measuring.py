"""What the benchmarks share: the time, memory and disk of a process and its children."""

import inspect
import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import psutil

SEMCONC = [sys.executable, "-m", "spacy_semconc"]


@dataclass(frozen=True)
class Measured:
    """`disk_gb` is the most that the watched folder was seen to hold."""

    seconds: float
    peak_gb: float
    printed: str
    disk_gb: float = 0


def _memory(process: psutil.Process) -> int:
    """On Linux, pages that several processes share count once. Elsewhere they count in each."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            info = member.memory_full_info() if psutil.LINUX else member.memory_info()
            total += getattr(info, "pss", info.rss)
    return total


def gigabytes(folder: Path) -> float:
    """A file with several names counts once."""
    sizes = {}
    with suppress(FileNotFoundError):  # The command may be at work in it.
        for found in (path.stat() for path in folder.rglob("*") if path.is_file()):
            sizes[found.st_ino] = found.st_size
    return sum(sizes.values()) / 1e9


def measure(
    *command: object, cwd: Path | None = None, env: dict | None = None, watch: Path | None = None
) -> Measured:
    start, peak, disk = time.perf_counter(), 0, 0.0
    process = psutil.Popen(
        list(map(str, command)), cwd=cwd, env=env, stdout=subprocess.PIPE, text=True
    )
    while True:
        before = time.process_time()
        peak, disk = max(peak, _memory(process)), max(disk, gigabytes(watch) if watch else 0)
        # Looking takes long where there are many processes. It gets a hundredth of a core.
        pause = max(0.5, 100 * (time.process_time() - before))
        with suppress(subprocess.TimeoutExpired):
            printed, _ = process.communicate(timeout=pause)
            break
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return Measured(time.perf_counter() - start, peak / 1e9, printed, disk)


def apart(function: Callable[..., None], *arguments: object, watch: Path | None = None) -> Measured:
    """Measure a benchmark's function in a fresh process. It gets its arguments as strings."""
    file = Path(inspect.getfile(inspect.unwrap(function))).resolve()
    code = (
        f"import sys; sys.path.insert(0, {str(file.parent)!r}); import {file.stem}; "
        f"{file.stem}.{function.__name__}(*sys.argv[1:])"
    )
    return measure(sys.executable, "-c", code, *arguments, watch=watch)


def semconc(*arguments: str) -> None:
    """What the installed command does."""
    from spacy_semconc.cli.main import main

    sys.argv = ["semconc", *arguments]
    if status := main():
        sys.exit(status)


def thinned(corpora: list[str], every: int, folder: Path) -> list[str]:
    """The corpora, or copies in `folder` with one document in `every`."""
    from spacy_semconc.corpus.source import Source
    from spacy_semconc.settings import DEFAULTS

    if every == 1:
        return corpora
    copies = [folder / f"{number}.jsonl" for number in range(len(corpora))]
    for corpus, copy in zip(corpora, copies, strict=True):
        records = islice(Source(corpus, DEFAULTS), 0, None, every)
        copy.write_text("".join(json.dumps({"text": x.content}) + "\n" for x in records))
    return list(map(str, copies))


def read_run(output: Path) -> tuple[dict, int]:
    """A command's run.json, and the number of its tokens."""
    run = json.loads((output / "run.json").read_bytes())
    return run, sum(corpus["tokens"] for corpus in run["corpora"].values())
