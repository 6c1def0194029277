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
for precision, tolerance in (("fp32", 0.002), ("float", 0.015)):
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
        ours = spacy_semconc.examples(out, "state", "source", 20)
    gaps = (scores[expected.columns] - expected).abs().max(skipna=False)
    # Uses with nearly equal scores may change places, so they are matched by their text.
    lefts = ours["left"].str.lower().tolist()
    ranks = [lefts.index(left) for left in examples["left"]]
    gaps["example"] = abs(ours["score"].to_numpy()[ranks] - examples["score"]).max()
    print(
        f"{precision}: {len(scores)} words; largest differences {gaps.round(4).to_dict()}; "
        f"their top examples rank {[rank + 1 for rank in ranks]} here"
    )
    agree &= bool((gaps <= tolerance).all())
sys.exit(not agree)
