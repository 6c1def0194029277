"""Set `--paper` against the output of the authors' program.

    python benchmarks/parity.py FOLDER

FOLDER holds source.txt and target.txt (tokenised), and what the authors' program
(nagata-github/vmf_meaning_change_detector) gives for them with bert-base-uncased: expected.tsv
and expected_examples_state.tsv.
"""

import csv
import sys
import tempfile
from pathlib import Path

import pandas as pd

import spacy_semconc

folder = Path(sys.argv[1])
expected, examples = (
    pd.read_csv(folder / name, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
    for name in ("expected.tsv", "expected_examples_state.tsv")
)
expected = expected.set_index("word")
agree = True
for precision, tolerance in (("fp32", 0.002), ("auto", 0.015)):
    with tempfile.TemporaryDirectory() as out:
        scores = spacy_semconc.compare(
            folder / "source.txt",
            folder / "target.txt",
            out,
            format="tokenized",
            paper=True,
            model="google-bert/bert-base-uncased",
            precision=precision,
        ).set_index("word")
        ours = spacy_semconc.examples(out, "state", "source", len(examples))
    gaps = (scores[expected.columns] - expected).abs().max(skipna=False)
    found, wanted = ours["left"].str.lower().tolist(), examples["left"].tolist()
    print(
        f"{precision}: {len(scores)} words; largest differences {gaps.round(4).to_dict()}; "
        f"same examples {sorted(found) == sorted(wanted)}, in the same order {found == wanted}, "
        f"their scores within {(ours['score'] - examples['score']).abs().max():.4f}"
    )
    agree &= bool((gaps <= tolerance).all()) and sorted(found) == sorted(wanted)
sys.exit(not agree)
