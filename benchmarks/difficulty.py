"""Summarise a run of `semconc difficulty`, and set its difficulties against CEFR-J's levels.

python benchmarks/difficulty.py OUT cefrj-vocabulary-profile-1.5.csv
"""

import json
import sys
from pathlib import Path

import pandas as pd


def main(out: Path, profile: Path) -> None:
    metrics = json.loads((out / "metrics.json").read_bytes())
    for name, found in {"all": metrics, **metrics["domains"]}.items():
        rows = {k: v["unseen"] | {"left_out": v["left_out"]} for k, v in found["models"].items()}
        print(
            name,
            found["projection"],
            pd.DataFrame(rows).T.astype(float).round(4).to_string(),
            sep="\n",
        )
    levels = pd.read_csv(profile, keep_default_na=False)
    levels = levels.assign(word=levels["headword"].str.lower().str.split("/")).explode("word")
    first = levels.groupby("word")["CEFR"].min().rank()
    table = pd.read_csv(out / "difficulty.tsv", sep="\t", keep_default_na=False, index_col="word")
    table = table.join(first, how="inner")
    for name, rows in {"all": table, "untested": table[table["answers"] == 0]}.items():
        found = rows[["difficulty", "freq", "adjusted_freq"]].corrwith(
            rows["CEFR"], method="spearman"
        )
        print(f"Spearman with CEFR-J, {name}, {len(rows):,} words: {found.round(2).to_dict()}")
    print(json.loads((out / "run.json").read_bytes())["seconds"])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
