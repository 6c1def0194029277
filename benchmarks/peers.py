"""The loops that `speed.py` sets against ours. Each runs in a process of its own.

    python benchmarks/peers.py PEER MODEL FILE...

prints the seconds that the loop took, without start-up. Files hold a tokenised sentence a line.
"""

import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

Loop = Callable[[list[list[str]]], object]
CORES = torch.get_num_threads()
PIECES = int(os.environ.get("PIECES", 1024))


def authors(name: str) -> Loop:
    """The paper's procedure: fp32, batches of 32 as they come, every vector kept."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()

    def loop(sentences: list[list[str]]) -> dict[str, float]:
        uses = defaultdict(list)
        for start in range(0, len(sentences), 32):
            batch = sentences[start : start + 32]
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


def batches(
    tokenizer: Any, sentences: list[list[str]], pieces: int = PIECES
) -> Iterator[list[np.ndarray]]:
    """Ids and masks of the whole corpus sorted by length, `pieces` pieces at a time."""
    rows = tokenizer([" ".join(words) for words in sentences], truncation=True)["input_ids"]
    rows.sort(key=len, reverse=True)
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

    return lambda sentences: list(pool.map(work, batches(tokenizer, sentences)))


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

    def loop(sentences: list[list[str]]) -> None:
        for batch in batches(tokenizer, sentences):
            queue.start_async(batch)
        queue.wait_all()

    return loop


def spacy_transformers(name: str) -> Loop:
    """The `transformer` component as it comes."""
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("transformer", config={"model": {"name": name}})
    nlp.initialize()
    return lambda sentences: sum(1 for _ in nlp.pipe(" ".join(words) for words in sentences))


def pipeline(name: str) -> Loop:
    """Our components, from text to scores."""
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("semconc_vectors", config={"model": name})
    aggregator = nlp.add_pipe("semconc_aggregator")

    def loop(sentences: list[list[str]]) -> None:
        texts = (" ".join(words) for words in sentences)
        aggregator.add(nlp.pipe(texts), corpus=str(len(aggregator.corpora)))

    return loop


if __name__ == "__main__":
    peer, model, *files = sys.argv[1:]
    run = globals()[peer](model)
    corpora = [[x.split() for x in Path(file).read_text("utf-8").splitlines()] for file in files]
    began = time.perf_counter()
    with torch.no_grad():
        for corpus in corpora:
            run(corpus)
    print(time.perf_counter() - began)
