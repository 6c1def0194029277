"""The disk, memory and time of `compare` on large corpora, but for the network's own time.

    python benchmarks/scale.py oanc.jsonl.gz wikipedia.jsonl.gz

The real command runs with the default encoder loaded. A stand-in then takes the network's place,
and gives each word one to three senses at almost no cost. So the stores have their real size, and
the scores mean nothing. speed.py times the network. Run nothing else meanwhile.
"""

import argparse
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import measuring
import numpy as np
import pandas as pd
import torch

from spacy_semconc.encoder.network import Network

DIRECTIONS = 8191


@cache
def directions(width: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((DIRECTIONS, 1, width), np.float32)


def stand_in(network: Network, ids: np.ndarray, _: np.ndarray, kept: np.ndarray) -> torch.Tensor:
    """A piece's direction, that of a sense which the piece before it decides, and noise."""
    table, piece, before = directions(network.width), ids[kept], ids[kept - 1]
    sense = piece * 4 + 1 + before % (1 + piece % 3)
    noise = piece + before * 31 + ids[(kept + 1) % len(ids)] * 977 + kept
    parts = table[np.stack([piece * 4, sense, noise]) % DIRECTIONS]
    return torch.from_numpy(parts[0] + parts[1] + 0.5 * parts[2])


def semconc_on_stand_in(*arguments: str) -> None:
    with patch.object(Network, "_states", stand_in):
        measuring.semconc(*arguments)


def compare(inputs: list, folder: Path) -> dict[str, float]:
    output = folder / "output"
    options = ["--device", "cpu", "-q", "-o", output]
    found = measuring.apart(semconc_on_stand_in, "compare", *inputs, *options, watch=folder)
    run, tokens = measuring.read_run(output)
    return {
        "tokens": tokens,
        "words scored": run["words"],
        **{f"{stage}, s": seconds for stage, seconds in run["seconds"].items()},
        "total, s": found.seconds,
        "peak memory, GB": found.peak_gb,
        "peak disk, GB": max(found.disk_gb, measuring.gigabytes(output)),
        "both stores, GB": sum(map(measuring.gigabytes, output.glob("*.semconc"))),
        "output folder, GB": measuring.gigabytes(output),
        "report, MB": (output / "report.html").stat().st_size / 1e6,
    }


def main(argv: list[str] | None = None) -> pd.DataFrame:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs=2)
    parser.add_argument("--every", type=int, default=1, help="take one document in this many")
    parser.add_argument("--stores", action="store_true", help="then compare the two stores")
    parser.add_argument("--keep", type=Path, help="a folder to leave the output in")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        corpora = measuring.thinned(args.corpora, args.every, Path(scratch))
        folder = args.keep or Path(scratch, "text")
        found = {"from text": compare(corpora, folder)}
        if args.stores:
            stores = sorted(folder.glob("output/*.semconc"))
            found["from the stores"] = compare(stores, Path(scratch, "stores"))
    return pd.DataFrame(found)


if __name__ == "__main__":
    print(main().to_string(float_format="{:,.2f}".format, na_rep=""))
