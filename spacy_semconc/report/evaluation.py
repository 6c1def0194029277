"""The page of `evaluate`: each measure against the gold values, word by word."""

from functools import partial
from typing import Any

import pandas as pd

from ..analyses.senses import Senses
from ..store.store import Store
from . import change, change_methods, wording
from .figures import estimates, figure, scatter
from .html import Details, Page
from .names import short_name
from .tables import Column, Count, Spec, bounds, choice, option, table
from .wording import Record

_MEANINGS = {
    "sense_change": wording.SENSE_CHANGE,
    "apd": "Average pairwise distance: between a use from one corpus and a use from the other. "
    "It is also high for a word that has many senses and did not change.",
    "shift": wording.SHIFT,
    "abs_change_score": "How much the word's uses became more varied or less, either way.",
    "change_score": wording.CHANGE_SCORE,
    "kappa_ratio": "One less the ratio of the word's smaller concentration to its larger.",
    "mean_direction": "The cosine distance of the word's two mean vectors, with no correction.",
    "direction_and_kappa": "The mean of mean_direction and kappa_ratio.",
}
_AGREEMENTS = {
    "spearman": ("Spearman", "Rank correlation with the graded change that annotators found."),
    "accuracy": (
        "accuracy",
        "The share of words rightly called changed or not, when the measure's values are cut "
        "into a high and a low group.",
    ),
    "entropy_pearson": (
        "r with entropy",
        "Pearson's correlation with how much more varied the annotators' senses became.",
    ),
}
_MOST_WRONG = 4


def _rows(scores: pd.DataFrame, measures: list[str], gold: str) -> pd.DataFrame:
    """A row for each measure and word, the most wrong first. Rank 1 is the greatest change."""
    rows = scores.melt(["word", gold, "ari"], measures, "measure").rename(columns={gold: "gold"})
    both = rows.dropna(subset=["gold", "value"]).groupby("measure")
    rows["rank"], rows["gold_rank"] = (both[x].rank(ascending=False) for x in ("value", "gold"))
    rows["error"] = rows["gold_rank"] - rows["rank"]
    rows["summary"] = (
        "By {measure}, “{word}” is number {rank} in change. By the gold values it is number "
        "{gold_rank}."
    )
    rows.loc[rows["error"].isna(), "summary"] = "“{word}” lacks a value of {measure} or a gold one."
    rows["support"] = rows["measure"].map(lambda name: f"{name}: {_MEANINGS[name]}")
    rows.loc[rows["ari"].notna(), "support"] += (
        " The senses found have an adjusted Rand index of {ari} with the gold ones."
    )
    rows = rows.sort_values("error", key=abs, ascending=False, kind="stable")
    return rows.sort_values("measure", key=lambda x: x.map(measures.index), kind="stable")


def _agreement(metrics: dict[str, Any], rows: pd.DataFrame) -> tuple[pd.DataFrame, list[Column]]:
    worst = rows.dropna(subset="error").groupby("measure")["word"]
    table = pd.DataFrame({"measure": list(metrics["measures"])})
    columns = [Column("measure", "measure"), Column("meaning", "what it is")]
    for name, (label, meaning) in _AGREEMENTS.items():
        found = pd.DataFrame([x[name] for x in metrics["measures"].values()], dtype=float)
        if found["value"].notna().any():
            table[[name, *bounds(name)]] = found[["value", "low", "high"]]
            label += f", {found['words'].max():.0f} words"
            columns.append(Column(name, label, 2, meaning, bounds(name)))
    table["meaning"] = table["measure"].map(_MEANINGS)
    table["most_wrong"] = table["measure"].map(worst.agg(lambda x: ", ".join(x[:_MOST_WRONG])))
    return table, [*columns, Column("most_wrong", "most wrong on")]


def _figures(scores: pd.DataFrame, rows: pd.DataFrame, gold: str, name: str) -> list[Spec]:
    figures = []
    for measure, own in rows.groupby("measure", sort=False):
        figures += scatter(
            f"{measure} against the gold values, {name}",
            "Each point is a word.",
            own,
            ("gold", f"{gold.removeprefix('gold_')} change, by annotators"),
            ("value", measure),
            own["word"],
            when={"measure": measure},
        )
    return figures + scatter(
        f"Breadth against the gold values, {name}",
        "Words that became broader should lie high and to the right.",
        scores.assign(breadth=-scores["change_score"]),
        ("gold_entropy_gain", "gain in the entropy of senses, by annotators"),
        ("breadth", "change score, negated"),
        scores["word"],
    )


def _numbers(rows: pd.DataFrame, senses: Senses | None, store: Store) -> Details:
    found = change.senses_of(senses, rows["word"].unique().tolist(), list(store.corpora))
    for word, own in rows.dropna(subset="rank").groupby("word"):
        lines = [
            [x.measure, f"{x.value:.3f}", f"{x.rank:g}", f"{x.error:g}"] for x in own.itertuples()
        ]
        yield word, {"senses": found.get(word, []), "table": lines}


def evaluation_page(
    scores: pd.DataFrame, metrics: dict[str, Any], run: Record, store: Store, senses: Senses | None
) -> Page:
    name, default = short_name(run["inputs"][0]), metrics["default_measure"]
    measures = sorted(metrics["measures"], key=lambda measure: measure != default)
    gold = "gold_graded" if scores["gold_graded"].notna().any() else "gold_binary"
    rows = _rows(scores, measures, gold)
    agreement, columns = _agreement(metrics, rows)
    sides = [f"group {x}" if x.isdigit() and len(x) < 4 else x for x in run["groups"].values()]
    figures, lead = _figures(scores, rows, gold, name), f"{metrics['words']} words were scored."
    if "spearman" in agreement:
        best = agreement.dropna(subset="spearman").sort_values("spearman", ascending=False)
        found = [
            f"{x.measure} {x.spearman:.2f} ({x.spearman_low:.2f} to {x.spearman_high:.2f})"
            for x in best[:3].itertuples()
        ]
        lead += f" The highest Spearman correlations, with 95% intervals: {', '.join(found)}."
        drawn = estimates(best, "measure", ["spearman", *bounds("spearman")])
        title = f"Agreement of each measure with the gold values, {name}"
        caption = "Lines are 95% intervals, from a bootstrap over words."
        figures.append(
            figure(
                "intervals", title, caption, "Spearman", "measure", rows=drawn, digits=2, zero=True
            )
        )
    if (ari := metrics["ari"]) is not None:
        lead += f" The senses found have a mean adjusted Rand index of {ari:.2f} with the gold ones"
        lead += " (1 is the same senses, and 0 is chance)."
    shown = [
        Column("word", "word"),
        Column("value", "the measure's value", 3),
        Column("gold", "gold value", 3 if gold == "gold_graded" else 0),
        Column("rank", "rank", "rank", "By the measure. 1 is the greatest change."),
        Column("gold_rank", "gold rank", "rank"),
        Column(
            "error", "ranks too high", "rank", "Negative if the measure ranks the word too low."
        ),
        Column("measure", place="saved"),
        Column("ari", digits=2, place="saved"),
        *(Column(x, place="panel") for x in ("summary", "support")),
    ]
    chosen = choice("measure", "measure", "measure", map(option, measures), all=False)
    note = "With 95% intervals. Choose a row to inspect its measure word by word."
    return Page(
        title=f"Agreement with the annotators of {name}",
        lead=lead,
        counts=[Count(x, None, {"measure": x}) for x in measures],
        explanations={x: _MEANINGS[x] for x in measures} | dict(_AGREEMENTS.values()),
        notes=[f"Left out, with too few uses: {', '.join(metrics['unscored'])}."]
        * bool(metrics["unscored"]),
        methods=change_methods.evaluation(run, name, sides, senses, list(agreement)),
        sources=[wording.CONCENTRATION, *wording.BENCHMARKS.get(run["layout"], ())],
        words=table(
            "Words", "Those on which the measure is most wrong come first.", rows, shown, [chosen]
        ),
        panel=change.panel(
            store,
            "The table lists the benchmark's words that have enough uses on both sides.",
            stored=False,
            sides=sides,
            subject=f", {name}",
            headings=["measure", "value", "rank", "ranks too high"],
        ),
        figures=figures,
        tables=[table("Every measure", note, agreement, columns, wide=True, sets="measure")],
        numbers=_numbers(rows, senses, store),
        # A document here is only the number of a sentence.
        sentences=partial(change.sentences, store, senses, list(scores["word"]), cited=False),
    )
