"""How far do reduced precisions move the scores from those of fp32?

python benchmarks/precision.py demo:old demo:new --precisions int8 bf16
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import spacy_semconc
from spacy_semconc.settings import DEFAULTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs=2)
    parser.add_argument("--precisions", nargs="+", default=["int8", "bf16"])
    parser.add_argument("--model", default=DEFAULTS.model)
    parser.add_argument("--adapter", default=DEFAULTS.adapter)
    parser.add_argument("--format", default="auto")
    parser.add_argument("--keep", type=Path, help="a folder to leave each run's output in")
    args = parser.parse_args()
    tables = {}
    for precision in ["fp32", *args.precisions]:
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(args.keep or scratch, precision)
            options = {name: getattr(args, name) for name in ("model", "adapter", "format")}
            options["precision"] = precision
            tables[precision] = spacy_semconc.compare(*args.corpora, out, **options).set_index(
                "word"
            )
    exact = tables.pop("fp32")
    for precision, table in tables.items():
        for name in ("change_score", "shift"):
            errors = table[name] - exact[name]
            print(
                f"{precision}, {name}, {len(exact)} words: RMS {np.sqrt((errors**2).mean()):.4f}, "
                f"largest {errors.abs().max():.3f}, r {table[name].corr(exact[name]):.4f}"
            )


if __name__ == "__main__":
    main()
