"""Time each way into the product against other ways of encoding the same text.

    python benchmarks/speed.py --words 60000 --only command transformers
    python benchmarks/speed.py                 # everything: about two hours on two cores

The text is State of the Union addresses, tokenised, a sentence a line and without repeated
sentences, so that every contestant encodes the same. Commands are timed as whole processes. Our
Python interfaces and the peers are timed without start-up. Run nothing else meanwhile. Two peers
need `pip install onnx onnxruntime` and `pip install --no-deps openvino`, which leaves out its
telemetry package. PIECES in the environment sets the size of the bare loops' batches.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import measuring
import numpy as np
import pandas as pd
import spacy
import torch
from transformers import AutoModel, AutoTokenizer

import spacy_semconc
from spacy_semconc.corpus.demo import DEMO_PERIODS, read_addresses
from spacy_semconc.corpus.documents import lay_out
from spacy_semconc.settings import BERT

ROOT = Path(__file__).resolve().parents[1]
CORES = torch.get_num_threads()
PIECES = int(os.environ.get("PIECES", 1024))
COMMANDS = {
    "command": [],
    "plain": ["--adapter", "none"],
    "float": ["--precision", "float"],
    "workers": ["--workers", "2"],
}
INTERFACES = ["function", "pipe", "calls"]
PEERS = ["transformers", "onnxruntime", "openvino", "authors"]
WAYS = [*COMMANDS, "project", *INTERFACES, *PEERS]

Loop = Callable[[list[str]], object]


def write_corpora(folder: Path, words: int) -> list[Path]:
    """Two files from the middle of the series, with `words` words between them."""
    nlp, files = spacy.blank("en"), {folder / "source.txt": 50, folder / "target.txt": 190}
    addresses = [text for text, _ in read_addresses(*DEMO_PERIODS["demo:all"])]
    for file, start in files.items():
        lines, count = {}, 0
        docs = map(nlp.tokenizer, islice(addresses, start, None))
        for sentence in (sentence for doc in docs for sentence in lay_out(doc).sentences()):
            if count >= words / 2:
                break
            line = " ".join(sentence)
            if lines.setdefault("".join(filter(str.isalnum, line.lower())), line) is line:
                count += sum(any(map(str.isalnum, token)) for token in sentence)
        file.write_text("\n".join(lines.values()) + "\n", "utf-8")
    return list(files)


def authors(name: str) -> Loop:
    """The paper's procedure: fp32, batches of 32 as they come, every vector kept."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()

    @torch.no_grad()
    def loop(lines: list[str]) -> dict[str, float]:
        uses = defaultdict(list)
        for start in range(0, len(lines), 32):
            batch = [line.split() for line in lines[start : start + 32]]
            inputs = tokenizer(
                batch, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt"
            )
            states = model(**inputs).last_hidden_state.numpy()
            for row, words in enumerate(batch):
                owners = inputs.word_ids(row)
                for place, owner in enumerate(owners):
                    if owner is not None and owner not in (owners[place - 1], owners[place + 1]):
                        vector = states[row, place]
                        uses[words[owner].lower()].append(vector / np.linalg.norm(vector))
        return {word: np.linalg.norm(np.mean(rows, 0)) for word, rows in uses.items()}

    return loop


class Bare(torch.nn.Module):
    """BERT from ids and an additive mask to its last layer, as the graph compilers can take it."""

    example = torch.ones(2, 8, dtype=torch.int64), torch.zeros(2, 8)

    def __init__(self, name: str, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(name, add_pooling_layer=False, dtype=dtype)
        self.eval().requires_grad_(False)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        x = self.model.embeddings(ids)
        return self.model.encoder(x, attention_mask=mask[:, None, None, :]).last_hidden_state


def batches(tokenizer: Any, lines: list[str], pieces: int = PIECES) -> Iterator[list[np.ndarray]]:
    """Ids and masks of the whole corpus sorted by length, `pieces` pieces at a time."""
    rows = sorted(tokenizer(lines, truncation=True)["input_ids"], key=len, reverse=True)
    start = 0
    while start < len(rows):
        batch = rows[start : start + max(1, pieces // len(rows[start]))]
        ids = np.array([row + [0] * (len(batch[0]) - len(row)) for row in batch])
        yield [ids, np.where(ids > 0, 0, -1e4).astype(np.float32)]
        start += len(batch)


def streamed(name: str, run: Callable[[np.ndarray, np.ndarray], object]) -> Loop:
    """A bare loop with a stream of batches for each core. Nothing is done with the output."""
    tokenizer, pool = AutoTokenizer.from_pretrained(name), ThreadPoolExecutor(CORES)

    def work(batch: list[np.ndarray]) -> None:
        run(*batch)

    return lambda lines: list(pool.map(work, batches(tokenizer, lines)))


def transformers(name: str) -> Loop:
    """In bf16 where the processor has it."""
    dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    model = Bare(name, dtype)
    torch.set_num_threads(1)
    return streamed(name, lambda ids, mask: model(torch.tensor(ids), torch.tensor(mask).to(dtype)))


def onnxruntime(name: str) -> Loop:
    """In fp32: it has no bf16 products on x86."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    names = ["ids", "mask"]
    axes = {name: {0: "rows", 1: "pieces"} for name in names}
    with tempfile.TemporaryDirectory() as scratch:
        file = f"{scratch}/model.onnx"
        torch.onnx.export(
            Bare(name), Bare.example, file, input_names=names, dynamic_axes=axes, dynamo=False
        )
        session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    return streamed(name, lambda ids, mask: session.run(None, {"ids": ids, "mask": mask}))


def openvino(name: str) -> Loop:
    """Fused, in bf16 where the processor has it, and with its own stream for each core."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    graph = openvino.convert_model(Bare(name), example_input=Bare.example)
    compiled = openvino.Core().compile_model(graph, "CPU", {"NUM_STREAMS": str(CORES)})
    tokenizer, queue = AutoTokenizer.from_pretrained(name), openvino.AsyncInferQueue(compiled)

    def loop(lines: list[str]) -> None:
        for batch in batches(tokenizer, lines):
            queue.start_async(batch)
        queue.wait_all()

    return loop


def lines_of(file: str) -> list[str]:
    return Path(file).read_text("utf-8").splitlines()


def time_peer(way: str, model: str, *files: str) -> None:
    loop = globals()[way](BERT if model == "auto" else model)
    start = time.perf_counter()
    for file in files:
        loop(lines_of(file))
    print(time.perf_counter() - start)


def time_interface(way: str, model: str, *files: str) -> None:
    """From text to scores. The pipeline gets a sentence a document, in a stream or one by one."""
    nlp, compare = spacy.blank("en"), spacy_semconc.compare
    nlp.add_pipe("semconc_vectors", config={"model": model})
    aggregator = nlp.add_pipe("semconc_aggregator")
    nlp("The first call loads the encoder.")
    start = time.perf_counter()
    if way == "function":
        compare(*files, Path(files[0]).with_name(way), format="tokenized", model=model)
    else:
        for file in files:
            lines = lines_of(file)
            aggregator.add(nlp.pipe(lines) if way == "pipe" else map(nlp, lines), corpus=file)
        aggregator.compare(*files)
    print(time.perf_counter() - start)


def run(way: str, model: str, files: list[Path]) -> dict[str, float]:
    folder = files[0].parent
    if way in COMMANDS:
        options = ["--format", "tokenized", "--model", model, "-q", "-o", folder / way]
        found = measuring.apart(measuring.semconc, "compare", *files, *options, *COMMANDS[way])
    elif way == "project":
        shutil.copy(ROOT / "project.yml", folder)
        shutil.copytree(ROOT / "configs", folder / "configs", dirs_exist_ok=True)
        values = {"source": files[0], "target": files[1], "options": f" --model {model}"}
        values["read_options"] = " --format tokenized"
        overrides = [text for key, value in values.items() for text in (f"--vars.{key}", value)]
        project = ["-m", "spacy", "project", "run", "all", ".", *overrides]
        found = measuring.measure(sys.executable, *project, cwd=folder)
    else:
        found = measuring.apart(time_peer if way in PEERS else time_interface, way, model, *files)
        return {"seconds": float(found.printed.split()[-1]), "peak GB": found.peak_gb}
    return {"seconds": found.seconds, "peak GB": found.peak_gb}


def main(argv: list[str] | None = None) -> pd.DataFrame:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=400_000)
    parser.add_argument("--model", default="auto", help="for all; by default peers have BERT")
    parser.add_argument("--only", nargs="+", choices=WAYS, default=WAYS)
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        files, rows = write_corpora(Path(scratch), args.words), {}
        for way in args.only:
            rows[way] = run(way, args.model, files)
            print(way, rows[way], file=sys.stderr, flush=True)
    table = pd.DataFrame(rows).T
    table["words/s"] = args.words / table["seconds"]
    for peer in table.index.intersection(PEERS):
        table[f"x as fast as {peer}"] = table.at[peer, "seconds"] / table["seconds"]
    if "command" in rows:
        table["x the command's time"] = table["seconds"] / table.at["command", "seconds"]
    return table


if __name__ == "__main__":
    print(main().round(2).to_string())
