"""Time the whole `compare` command against other ways of encoding the same text.

    python benchmarks/speed.py                 # everything: hours on two cores
    python benchmarks/speed.py --only command transformers --words 50000

The text is State of the Union addresses, tokenised, a sentence a line and without repeated
sentences, so that every contestant encodes the same. Ours are timed as whole processes. Peers
are timed without start-up, which favours them. Run nothing else meanwhile. Two peers need
`pip install onnx onnxruntime` and `pip install --no-deps openvino`, which leaves out its telemetry
package. PIECES in the environment sets the size of the bare loops' batches.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from measuring import measure

from spacy_semconc.corpus.documents import lay_out
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.settings import BERT, DEFAULTS

HERE = Path(__file__).resolve().parent
PEERS = ["openvino", "onnxruntime", "transformers", "authors", "spacy_transformers"]
OURS = ["command", "plain", "float", "paper", "workers", "pipeline", "project"]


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
    if name == "project":
        shutil.copy(HERE.parent / "project.yml", folder)
        shutil.copytree(HERE.parent / "configs", folder / "configs", dirs_exist_ok=True)
        values = {"source": files[0], "target": files[1], "options": f" --model {model}"}
        values["read_options"] = " --format tokenized"
        overrides = [text for key, value in values.items() for text in (f"--vars.{key}", value)]
        return ["-m", "spacy", "project", "run", "all", ".", *overrides]
    options = {"command": [], "float": ["--precision", "float"], "workers": ["--workers", "2"]}
    options |= {"plain": [], "paper": ["--paper", "--precision", "auto"]}
    if name in PEERS or name in ("plain", "paper"):
        model = BERT if model == "auto" else model
    compare = ["-m", "spacy_semconc", "compare", *files, "--format", "tokenized", "--model", model]
    if name in options:
        return compare + options[name]
    return [str(HERE / "peers.py"), name, model, *files]


def product_limit() -> dict[str, float]:
    """Billions of operations a second in the model's largest matrix product, on all cores."""
    import torch

    from spacy_semconc.encoder import backends, hardware, int8

    cpu, weight, bias = torch.device("cpu"), torch.randn(768, 3072), torch.zeros(768)
    name = hardware.choose_precision("float", cpu, "")
    kind = torch.bfloat16 if name == "bf16" else torch.float32
    products = {name: (backends.Dense(weight, bias, cpu, kind), kind)}
    if hardware.has_int8(cpu):
        products["int8"] = int8.Product(*int8.quantized(weight, bias)), torch.uint8
    rates = {}
    for name, (product, kind) in products.items():
        batches, start = [torch.ones(1024, 3072, dtype=kind)] * 200, time.perf_counter()
        hardware.run_streams(product, batches, cpu)
        rates[name] = round(200 * 2 * 1024 * weight.numel() / (time.perf_counter() - start) / 1e9)
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=400_000)
    parser.add_argument(
        "--model", default=DEFAULTS.model, help="for all; by default peers have BERT"
    )
    parser.add_argument("--only", nargs="+", choices=OURS + PEERS, default=OURS + PEERS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files, tokens = write_corpora(folder, args.words)
        print(f"{args.words:,} words, {tokens:,} tokens, {args.model}", flush=True)
        rows = {}
        for name in args.only:
            found = measure(sys.executable, *arguments(name, args.model, files, folder), cwd=folder)
            seconds = float(found.printed.split()[-1]) if name in PEERS else found.seconds
            rows[name] = {"seconds": seconds, "peak GB": found.peak_gb}
            print(name, rows[name], file=sys.stderr, flush=True)
    print("matrix products, GOP/s:", product_limit())
    table = pd.DataFrame(rows).T
    table["words/s"] = args.words / table["seconds"]
    for peer in table.index.intersection(PEERS):
        table[f"x {peer}"] = table.at[peer, "seconds"] / table["seconds"]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
