"""The time and memory of a whole command, its child processes included."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SEMCONC = [sys.executable, "-m", "spacy_semconc"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_gb: float
    printed: str


def _memory(process: psutil.Process) -> int:
    """On Linux, pages that several processes share count once. Elsewhere they count in each."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            info = member.memory_full_info() if psutil.LINUX else member.memory_info()
            total += getattr(info, "pss", info.rss)
    return total


def measure(*command: object, cwd: Path | None = None, env: dict | None = None) -> Measured:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, command)), cwd=cwd, env=env, stdout=subprocess.PIPE, text=True
    )
    while True:
        before = time.process_time()
        peak = max(peak, _memory(process))
        # Looking takes long where there are many processes. It gets a hundredth of a core.
        pause = max(0.5, 100 * (time.process_time() - before))
        with suppress(subprocess.TimeoutExpired):
            printed, _ = process.communicate(timeout=pause)
            break
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return Measured(time.perf_counter() - start, peak / 1e9, printed)


if __name__ == "__main__":
    found = measure(*sys.argv[1:])
    print(f"{found.printed}\n{found.seconds:.1f} s, peak {found.peak_gb:.2f} GB")
