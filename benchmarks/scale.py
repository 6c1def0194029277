"""Do time per word and memory hold as corpora grow, and how fast are stores compared?

    python benchmarks/scale.py oanc.jsonl.gz wikipedia.jsonl.gz

`--layer 1` keeps the width of the vectors and cuts the encoder's time, so all else weighs more
than in a real run. Run nothing else meanwhile.
"""

import argparse
import json
import tempfile
from itertools import islice
from pathlib import Path

from measuring import SEMCONC, measure

from spacy_semconc.corpus.source import Source
from spacy_semconc.settings import DEFAULTS


def compare(label: str, inputs: list, out: Path, *options: object) -> None:
    found = measure(*SEMCONC, "compare", *inputs, "-q", "-o", out, *options)
    run = json.loads((out / "run.json").read_bytes())
    tokens = sum(corpus["tokens"] for corpus in run["corpora"].values())
    size = sum(path.stat().st_size for path in out.glob("*.semconc/**/*.*"))
    print(
        f"{label}: {tokens:,} tokens, {run['words']:,} words scored, {found.seconds:.1f} s, "
        f"{1e6 * found.seconds / tokens:.1f} µs a token, {found.peak_gb:.2f} GB, stores "
        f"{size / 1e9:.2f} GB, report {(out / 'report.html').stat().st_size / 1e6:.1f} MB, "
        f"{run['seconds']}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs=2)
    parser.add_argument("--keep", type=Path, help="a folder to leave the whole run's output in")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tenths = [Path(scratch, f"{i}.jsonl") for i in range(2)]
        for corpus, path in zip(args.corpora, tenths, strict=True):
            records = islice(Source(corpus, DEFAULTS), 0, None, 10)
            path.write_text("".join(json.dumps({"text": x.content}) + "\n" for x in records))
        whole = args.keep or Path(scratch, "whole")
        compare("whole", args.corpora, whole, "--layer", 1)
        stores = [whole / "source.semconc", whole / "target.semconc"]
        compare("its stores", stores, Path(scratch, "stores"))
        compare("the second store with itself", stores[1:] * 2, Path(scratch, "itself"))
        compare("a tenth", tenths, Path(scratch, "tenth"), "--layer", 1)


if __name__ == "__main__":
    main()
