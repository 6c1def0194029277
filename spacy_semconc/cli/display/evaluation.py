"""What `evaluate` prints."""

from pathlib import Path
from typing import Any

from .tables import print_table


def show_evaluation(metrics: dict[str, Any], out: Path) -> None:
    def cell(value: float | None, low: float | None, high: float | None, words: int = 0) -> str:
        return "-" if value is None else f"{value:.2f} [{low:.2f},{high:.2f}]"

    rows = [[name, *(cell(**x) for x in row.values())] for name, row in metrics["measures"].items()]
    title = f"Agreement with gold on {metrics['words']} words, with 95% intervals"
    print_table(title, ["measure", "Spearman", "accuracy", "r with entropy"], rows)
    breadth = cell(metrics["breadth_pearson"], *metrics["intervals"]["breadth_pearson"])
    print(f"\nBreadth, r of -change_score with the gain in entropy: {breadth}")
    ari = cell(metrics["ari"], *metrics["intervals"]["ari"])
    print(f"Senses, mean adjusted Rand index with the gold senses: {ari}")
    print(f"Wrote {out / 'metrics.json'} and {out / 'scores.tsv'}")
