"""The loops that `speed.py` sets against ours. Each runs in a process of its own.

    python benchmarks/peers.py PEER MODEL FILE...

prints the seconds that the loop took, without start-up. Files hold a tokenised sentence a line.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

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
