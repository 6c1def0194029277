"""The loops that `speed.py` sets against ours. Each runs in a process of its own.

    python benchmarks/peers.py PEER MODEL FILE...

prints the seconds that the loop took, without start-up. Files hold a tokenised sentence a line.
"""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

Loop = Callable[[list[list[str]]], object]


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


def sorted_bf16(name: str) -> Loop:
    """A bare encoder loop: sorted by length, 1,024 pieces a batch, nothing done with the output."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModel.from_pretrained(name, dtype=torch.bfloat16).eval()

    def loop(sentences: list[list[str]]) -> None:
        rows = tokenizer([" ".join(words) for words in sentences], truncation=True)["input_ids"]
        rows.sort(key=len, reverse=True)
        start = 0
        while start < len(rows):
            size = max(1, 1024 // len(rows[start]))
            model(**tokenizer.pad({"input_ids": rows[start : start + size]}, return_tensors="pt"))
            start += size

    return loop


def _openvino(name: str) -> Any:
    """The model as OpenVINO's graph, fused and in bf16 where the processor has it."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    model = AutoModel.from_pretrained(name, add_pooling_layer=False).eval()

    class Plain(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            x = self.model.embeddings(ids)
            return self.model.encoder(x, attention_mask=mask[:, None, None, :]).last_hidden_state

    example = torch.ones(2, 8, dtype=torch.int64), torch.zeros(2, 8)
    with torch.no_grad():
        graph = openvino.convert_model(Plain(), example_input=example)
    streams = {"NUM_STREAMS": str(torch.get_num_threads())}
    return openvino.AsyncInferQueue(openvino.Core().compile_model(graph, "CPU", streams))


def openvino(name: str) -> Loop:
    """A bare loop: the corpus sorted by length, and a stream of small batches for each core."""
    tokenizer, queue = AutoTokenizer.from_pretrained(name), _openvino(name)
    budget = int(os.environ.get("PIECES", 512))

    def loop(sentences: list[list[str]]) -> None:
        rows = tokenizer([" ".join(words) for words in sentences], truncation=True)["input_ids"]
        rows.sort(key=len, reverse=True)
        start = 0
        while start < len(rows):
            batch = rows[start : start + max(1, budget // len(rows[start]))]
            ids = np.array([row + [0] * (len(batch[0]) - len(row)) for row in batch])
            queue.start_async([ids, np.where(ids > 0, 0, -1e4).astype(np.float32)])
            start += len(batch)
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
