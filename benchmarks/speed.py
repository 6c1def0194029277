"""Time the whole `compare` command against other ways of encoding the same text.

    python benchmarks/speed.py                 # everything: about half an hour on two cores
    python benchmarks/speed.py --only command sorted_bf16 --words 50000

The text is State of the Union addresses, tokenised, a sentence a line and without repeated
sentences, so that every contestant encodes the same. Ours are timed as whole processes. Peers
are timed without start-up, which favours them. A peak of memory is never under this script's own,
about 0.8 GB. Run nothing else meanwhile. Needs Linux or macOS.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from spacy_semconc.corpus.documents import lay_out
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.settings import DEFAULTS

HERE = Path(__file__).resolve().parent
PEERS = ["sorted_bf16", "authors", "spacy_transformers"]
OURS = ["command", "pipeline", "project"]


def write_corpora(folder: Path, words: int) -> tuple[list[str], int]:
    """Two files from the middle of the series, with `words` words between them, and the tokens."""
    docs = list(Reader(DEFAULTS).open("demo:all"))
    files, tokens = [], 0
    for name, start in (("source.txt", 50), ("target.txt", 190)):
        lines, count = {}, 0
        for sentence in (s for doc in docs[start:] for s in lay_out(doc).sentences()):
            if count >= words / 2:
                break
            line = " ".join(sentence)
            if lines.setdefault("".join(filter(str.isalnum, line.lower())), line) is line:
                count += sum(any(map(str.isalnum, token)) for token in sentence)
                tokens += len(sentence)
        (folder / name).write_text("\n".join(lines.values()) + "\n", "utf-8")
        files.append(str(folder / name))
    return files, tokens


def arguments(name: str, model: str, files: list[str], folder: Path) -> list[str]:
    compare = ["-m", "spacy_semconc", "compare", *files, "--format", "tokenized", "--model", model]
    if name == "project":
        shutil.copy(HERE.parent / "project.yml", folder)
        shutil.copytree(HERE.parent / "configs", folder / "configs", dirs_exist_ok=True)
        values = {"source": files[0], "target": files[1], "options": f" --model {model}"}
        values["read_options"] = " --format tokenized"
        overrides = [text for key, value in values.items() for text in (f"--vars.{key}", value)]
        return ["-m", "spacy", "project", "run", "all", ".", *overrides]
    if name == "command":
        return compare
    return [str(HERE / "peers.py"), name, model, *files]


def measure(name: str, command: list[str], folder: Path) -> dict[str, float]:
    with (folder / "log").open("w+") as log, (folder / "errors").open("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *command], cwd=folder, stdout=log, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{name} failed:\n{(folder / 'errors').read_text()}")
    if name in PEERS:
        seconds = float((folder / "log").read_text().split()[-1])
    return {
        "seconds": seconds,
        "peak GB": usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=200_000)
    parser.add_argument("--model", default=DEFAULTS.model)
    parser.add_argument("--only", nargs="+", choices=OURS + PEERS, default=OURS + PEERS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files, tokens = write_corpora(folder, args.words)
        print(f"{args.words:,} words, {tokens:,} tokens, {args.model}", flush=True)
        rows = {}
        for name in args.only:
            rows[name] = measure(name, arguments(name, args.model, files, folder), folder)
            print(name, rows[name], file=sys.stderr, flush=True)
    table = pd.DataFrame(rows).T
    table["words/s"] = args.words / table["seconds"]
    for peer in table.index.intersection(PEERS):
        table[f"x {peer}"] = table.at[peer, "seconds"] / table["seconds"]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
