"""Time the encoder pass on CUDA against a sorted bf16 transformers loop on the same card.

    python benchmarks/gpu.py FIRST SECOND
    python benchmarks/gpu.py FIRST SECOND --stand-in

Both get the same sentences, with the model loaded and the card warm. Ours goes from the spooled
text to finished sums on disk. The peer does nothing with its output. Each figure is a median.
`--stand-in` needs no card: no network runs, and the peer only makes its batches.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd
import torch
from peers import Bare, batches
from stand_in import stand_in
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AutoTokenizer

from spacy_semconc.build.builder import Builder
from spacy_semconc.build.workers import Workers
from spacy_semconc.settings import BERT, DEFAULTS, Settings


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return median(times)


@torch.inference_mode()
@sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION)  # cuDNN's would plan anew for each shape.
def peer(name: str, sentences: list[list[str]], pieces: int, repeats: int) -> dict[str, float]:
    tokenizer, model = AutoTokenizer.from_pretrained(name), Bare(name, torch.bfloat16).cuda()

    def on_card(batch: list) -> list[torch.Tensor]:
        ids, mask = (torch.from_numpy(x).pin_memory().cuda(non_blocking=True) for x in batch)
        return [ids, mask.bfloat16()]

    def loop(inputs: Callable) -> None:
        for ids, mask in inputs():
            model(ids, mask)

    def from_text() -> map:
        return map(on_card, batches(tokenizer, sentences, pieces))

    ready = list(from_text())
    model(*ready[0])
    return {
        "transformers, from text": seconds(partial(loop, from_text), repeats),
        "transformers, batches on the card": seconds(partial(loop, lambda: ready), repeats),
    }


def ours(builder: Builder, repeats: int) -> float:
    builder.encoder([["Warm", "up", "."]])
    times = []
    for _ in range(repeats):
        times.append(seconds(partial(builder.encode, DEFAULTS.min_count), 1))
        for folder in builder.folder.glob("sums-*"):
            shutil.rmtree(folder)
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs=2)
    parser.add_argument(
        "--model", default=DEFAULTS.model, help="for both; by default the peer has BERT"
    )
    parser.add_argument("--pieces", type=int, default=16_384, help="in a batch of the peer")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--stand-in", action="store_true")
    args = parser.parse_args()
    plain = BERT if args.model == "auto" else args.model
    device = "cpu" if args.stand_in else "cuda"
    settings = Settings(model=args.model, device=device, precision="bf16")
    with tempfile.TemporaryDirectory() as scratch, Workers(settings) as workers:
        builder = Builder(settings, Path(scratch), workers)
        for path in args.corpora:
            builder.read_corpus(path, builder.open(path))
        with stand_in(builder.encoder) if args.stand_in else nullcontext():
            found = {"our encoder pass": ours(builder, args.repeats)}
        sentences = [s.words for x in builder.spools.values() for s in x.text if s.keys]
    if args.stand_in:
        making = partial(batches, AutoTokenizer.from_pretrained(plain), sentences, args.pieces)
        found["transformers, making batches"] = seconds(lambda: list(making()), args.repeats)
    else:
        memory = torch.cuda.max_memory_allocated() / 1e9
        print(f"{torch.cuda.get_device_name()}; ours peaks at {memory:.1f} GB on it")
        found |= peer(plain, sentences, args.pieces, args.repeats)
    table, tokens = pd.DataFrame({"seconds": found}), sum(map(len, sentences))
    table["tokens/s"] = (tokens / table["seconds"]).round()
    table["times ours"] = table["seconds"] / found["our encoder pass"]
    print(f"{tokens:,} tokens")
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
