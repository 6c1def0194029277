"""Time the whole `compare` command on CUDA against a sorted bf16 transformers loop.

    python benchmarks/gpu.py FIRST SECOND --every 5
    python benchmarks/gpu.py FIRST SECOND --every 5 --stand-in

Each is a fresh process that starts from the same files of raw text. The loop cuts sentences with
a regular expression, and does nothing with its output. The stages are those of run.json: `encode`
includes loading the model, and `total` start-up too.

`--stand-in` needs no GPU, and times the host's share alone. Our tensors then lie on PyTorch's
meta device, where they have shapes and no values, and what comes back is made up and of the real
size. The loop only makes its batches.
"""

import argparse
import json
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any
from unittest.mock import patch

import measuring
import numpy as np
import pandas as pd
import torch

from spacy_semconc.corpus.source import Source
from spacy_semconc.encoder import hardware, network
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.settings import BERT, DEFAULTS

META = torch.device("meta")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z\"“])|\n\s*\n")


def hollow(make: Callable[..., network.Network], _: Any, precision: str, *more: Any) -> Any:
    """The network, loaded as usual, on a large GPU that takes no time."""
    made = make(torch.device("cpu"), precision)
    width = made.projection[0].shape[1] if made.projection else made.width
    layers = {number for view in made.views for number in view}
    made.backend = lambda ids, _: {n: torch.empty(len(ids), width, device=META) for n in layers}
    made.projection = made.projection and [x.to(META) for x in made.projection]
    made.device, made.resident, made.budget, made._turn = META, True, hardware._LARGE_BUDGET, Lock()
    return made


def made_up(like: torch.Tensor) -> torch.Tensor:
    """Vectors of two senses, in place of those that a GPU would send."""
    rng, width = np.random.default_rng(len(like)), like.shape[-1]
    senses = np.random.default_rng(0).uniform(-90, 90, (2, 1, width))
    pool = (senses + rng.uniform(-35, 35, (2, 256, width))).reshape(-1, width)
    if like.dtype != torch.int8:
        pool /= np.linalg.norm(pool, axis=1, keepdims=True)
    rows = rng.integers(len(pool), size=like.shape[:-1])
    return torch.from_numpy(torch.tensor(pool).to(like.dtype).numpy()[rows])


def semconc_on_stand_in(*arguments: str) -> None:
    split = network.split_pieces
    with (
        patch.object(network, "trusted_network", hollow),
        patch.object(network, "split_pieces", lambda *given: split(*given[:-1], True)),
        patch.object(Encoder, "device", torch.device("cuda")),
        patch.object(torch.Tensor, "cpu", lambda x: made_up(x) if x.is_meta else x),
    ):
        measuring.semconc(*arguments)


@torch.inference_mode()
def loop(name: str, pieces: str, device: str, *corpora: str) -> None:
    from speed import AutoTokenizer, Bare, batches
    from torch.nn.attention import SDPBackend, sdpa_kernel

    start = time.perf_counter()
    texts = (record.content for corpus in corpora for record in Source(corpus, DEFAULTS))
    lines = [line for text in texts for line in SENTENCE_END.split(text)]
    read = time.perf_counter()
    tokenizer, model = AutoTokenizer.from_pretrained(name), Bare(name, torch.bfloat16).to(device)
    with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):  # cuDNN's would plan anew for each shape.
        for batch in batches(tokenizer, lines, int(pieces)):
            if device == "cuda":
                ids, mask = (torch.tensor(x).pin_memory().cuda(non_blocking=True) for x in batch)
                model(ids, mask.bfloat16())
    if device == "cuda":
        torch.cuda.synchronize()
    print(json.dumps({"read": read - start, "encode": time.perf_counter() - read}))


def main(argv: list[str] | None = None) -> pd.DataFrame:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs=2)
    parser.add_argument("--every", type=int, default=1, help="take one document in this many")
    parser.add_argument("--model", default="auto", help="for both; by default the loop has BERT")
    parser.add_argument("--pieces", type=int, default=16_384, help="in a batch of the loop")
    parser.add_argument("--stand-in", action="store_true")
    args = parser.parse_args(argv)
    if not (args.stand_in or torch.cuda.is_available()):
        parser.error("PyTorch finds no CUDA device. Give --stand-in to time the host's share.")
    command, device = (semconc_on_stand_in, "cpu") if args.stand_in else (measuring.semconc, "cuda")
    plain = BERT if args.model == "auto" else args.model
    with tempfile.TemporaryDirectory() as scratch:
        corpora = measuring.thinned(args.corpora, args.every, Path(scratch))
        output = Path(scratch, "output")
        options = ["--model", args.model, "--device", device, "--precision", "bf16", "-q"]
        ours = measuring.apart(command, "compare", *corpora, *options, "-o", output)
        theirs = measuring.apart(loop, plain, args.pieces, device, *corpora)
        run, tokens = measuring.read_run(output)
    print(f"{tokens:,} tokens, {run['words']:,} words scored; peak {ours.peak_gb:.1f} GB in memory")
    table = pd.DataFrame({"ours": run["seconds"], "the loop": json.loads(theirs.printed)})
    table.loc["total"] = ours.seconds, theirs.seconds
    table["x as fast as the loop"] = table["the loop"] / table["ours"]
    return table


if __name__ == "__main__":
    print(main().round(2).to_string(na_rep=""))
