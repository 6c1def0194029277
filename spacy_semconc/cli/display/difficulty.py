"""What `difficulty` and `unknown` print."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from ...tsv import to_tsv
from .tables import number, print_table


def _predictors(title: str, models: dict[str, Any]) -> None:
    rows = []
    for name, model in models.items():
        found = model["unseen"]
        if name.startswith("unguarded") and model == models[name.replace("unguarded", "adjusted")]:
            continue
        gain = "{gain:+.3f} ({gain_low:+.3f} to {gain_high:+.3f})".format(**found)
        scores = [number(found[x], ".3f") for x in ("accuracy", "auc")]
        rows.append([name, *scores, gain * (name != "raw"), number(model["left_out"], ".0%")])
    print_table(title, ["predictor", "accuracy", "AUC", "gain (95% interval)", "left out"], rows)


def _levels(table: pd.DataFrame) -> None:
    uses = table["freq"].sum()
    rows = [
        [level, f"{len(own):,}", f"{own['freq'].sum() / uses:.1%}", ", ".join(own["word"].head(4))]
        for level, own in table[table["freq"] > 0].groupby("level")
    ]
    headings = ["level", "words", "share of uses", "most frequent"]
    print_table("Levels (C is an extrapolation)", headings, rows)


def show_difficulty(table: pd.DataFrame, out: Path) -> None:
    metrics = table.attrs["metrics"]
    for name, found in [("the whole corpus", metrics), *metrics["domains"].items()]:
        if found["models"]:
            unseen = metrics["split"]["unseen_words"]
            _predictors(f"On {unseen:,} words withheld from training, with {name}", found["models"])
    if metrics["levels"]:
        _levels(table)
    print(f"\n{metrics['rule']}\n\nScored {len(table):,} words: {out / 'difficulty.tsv'}")


def show_unknown(table: pd.DataFrame) -> None:
    sys.stdout.write(to_tsv(table))
