"""What `difficulty` and `unknown` print."""

import sys
from pathlib import Path

import pandas as pd

from ...tsv import to_tsv
from .tables import number, print_table


def show_difficulty(table: pd.DataFrame, out: Path) -> None:
    metrics = table.attrs["metrics"]
    for name, found in [("the whole corpus", metrics), *metrics["domains"].items()]:
        rows = [
            [
                model,
                *(number(x["unseen"][k], ".3f") for k in ("accuracy", "auc", "log_loss")),
                number(x.get("left_out"), ".0%"),
            ]
            for model, x in found["models"].items()
        ]
        title = f"On {metrics['split']['unseen_words']:,} words withheld from training, with {name}"
        print_table(title, ["predictor", "accuracy", "AUC", "log loss", "uses left out"], rows)
    if metrics["projection"] is None:
        print("\nLeaving out uses did not help on validation words, so adjusted_freq equals freq.")
    print(f"\nScored {len(table):,} words: {out / 'difficulty.tsv'}")


def show_unknown(table: pd.DataFrame) -> None:
    sys.stdout.write(to_tsv(table))
