"""How far are the scores from those of fp32, and from those of the authors' program?

    python benchmarks/precision.py demo:old demo:new --precisions int8 bf16
    python benchmarks/precision.py --authors FOLDER

FOLDER holds source.txt and target.txt (tokenised), and what the authors' program
(nagata-github/vmf_meaning_change_detector) gives for them with bert-base-uncased: expected.tsv,
and expected_examples_WORD.tsv for one word. The exit status says whether `--paper` agrees.
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

import pandas as pd

import spacy_semconc
from spacy_semconc.settings import BERT

# The authors' program rounds to 0.001. `float` may be bf16.
TOLERANCES = {"fp32": 0.002, "float": 0.015}
MEASURES = ["change_score", "shift", "sense_change"]


def against_fp32(
    corpora: list[str], precisions: list[str], folder: Path, **options: str
) -> pd.DataFrame:
    exact, *others = (
        spacy_semconc.compare(*corpora, folder / x, precision=x, **options).set_index("word")
        for x in ["fp32", *precisions]
    )
    rows = {}
    for precision, table in zip(precisions, others, strict=True):
        for name in exact.columns.intersection(MEASURES):
            errors = table[name] - exact[name]
            rows[precision, name] = {
                "words": errors.count(),
                "RMS error": (errors**2).mean() ** 0.5,
                "largest error": errors.abs().max(),
                "correlation": table[name].corr(exact[name]),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def against_authors(given: Path, model: str, folder: Path) -> pd.DataFrame:
    """The largest difference in each of their columns, and in their examples' scores."""
    [listing] = given.glob("expected_examples_*.tsv")
    expected, examples = (
        pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
        for path in (given / "expected.tsv", listing)
    )
    expected, word, rows = expected.set_index("word"), listing.stem.rpartition("_")[2], {}
    for precision, tolerance in TOLERANCES.items():
        corpora, output = (given / "source.txt", given / "target.txt"), folder / precision
        scores = spacy_semconc.compare(
            *corpora, output, format="tokenized", paper=True, model=model, precision=precision
        ).set_index("word")
        ours = spacy_semconc.examples(output, word, "source", 20)
        gaps = (scores[expected.columns] - expected).abs().max(skipna=False)
        # Uses with nearly equal scores may change places, so they are matched by their text.
        ranks = list(map(ours["left"].str.lower().tolist().index, examples["left"]))
        gaps["example"] = abs(ours["score"].to_numpy()[ranks] - examples["score"]).max()
        rows[precision] = {"words": len(scores), **gaps, "ranks": [rank + 1 for rank in ranks]}
        rows[precision]["agrees"] = bool((gaps <= tolerance).all())
    return pd.DataFrame.from_dict(rows, orient="index")


def main(argv: list[str] | None = None) -> pd.DataFrame:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--authors", type=Path, metavar="FOLDER")
    parser.add_argument("--precisions", nargs="+", default=["int8", "bf16"])
    for name in ("--model", "--adapter", "--format"):
        parser.add_argument(name, default="auto")
    parser.add_argument("--keep", type=Path, help="a folder to leave each run's output in")
    args = parser.parse_args(argv)
    if len(args.corpora) != (0 if args.authors else 2):
        parser.error("Give two corpora, or --authors.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        if args.authors:
            model = BERT if args.model == "auto" else args.model
            return against_authors(args.authors, model, folder)
        options = {name: getattr(args, name) for name in ("model", "adapter", "format")}
        return against_fp32(args.corpora, args.precisions, folder, **options)


if __name__ == "__main__":
    table = main()
    print(table.round(4).to_string())
    sys.exit(not all(table.get("agrees", [True])))
