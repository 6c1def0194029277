"""The page of `evaluate`."""

from typing import Any

import pandas as pd

from . import wording
from .figures import BLUE, figure, points
from .html import Column, Page, table
from .wording import Record


def evaluation_page(scores: pd.DataFrame, metrics: dict[str, Any], run: Record) -> Page:
    plots = [
        ("gold_graded", "graded change, by annotators", "apd", "average pairwise distance", 1),
        ("gold_graded", "graded change, by annotators", "shift", "shift", 1),
        ("gold_entropy_gain", "gain in sense entropy", "change_score", "negated change score", -1),
    ]
    figures = [
        figure(
            f"{label.capitalize()} against gold",
            "Each point is a word. Point at it for its name, or click for its intervals.",
            [points(label, scores["word"], scores[gold], sign * scores[name], BLUE, named=True)],
            gold_label,
            label,
        )
        for gold, gold_label, name, label, sign in plots
        if scores[gold].notna().any()
    ]
    kinds = {"spearman": "Spearman", "accuracy": "accuracy", "entropy_pearson": "r with entropy"}

    def cell(x: dict[str, Any]) -> str:
        return "" if x["value"] is None else f"{x['value']:.2f} ({x['low']:.2f} to {x['high']:.2f})"

    rows = pd.DataFrame(
        [{"measure": k} | {x: cell(v[x]) for x in kinds} for k, v in metrics["measures"].items()]
    )
    columns = [
        Column("measure", "measure"),
        *(Column(name, label) for name, label in kinds.items()),
    ]
    shown = [
        Column("word", "word"),
        *(
            Column(x, x.replace("_", " "), 3)
            for x in ("apd", "shift", "change_score", "gold_graded")
        ),
    ]
    hidden = [Column(f"{x}_{y}", "", 3) for x in ("change", "shift") for y in ("low", "high")]
    spearman = cell(metrics["measures"]["apd"]["spearman"])
    lead = f"The benchmark is {wording.short_name(run['inputs'][0])}."
    if spearman:
        lead += f" The average pairwise distance (apd) has Spearman {spearman} with its gold."
    return Page(
        title=f"Agreement with gold on {metrics['words']} words",
        lead=lead,
        methods=wording.concentration(run)
        + " Intervals of the agreement with gold are from a bootstrap over words.",
        sources=[wording.CONCENTRATION, "Please also cite the makers of the benchmark."],
        words=table("Words", "", scores, [*shown, Column("gold_binary", "gold binary", 0)], hidden),
        figures=figures,
        tables=[table("Every measure", "With 95% intervals.", rows, columns)],
        intervals=[
            {"label": "change score", "columns": ["change_score", "change_low", "change_high"]},
            {"label": "shift", "columns": ["shift", "shift_low", "shift_high"]},
        ],
    )
