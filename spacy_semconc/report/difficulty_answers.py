"""What the page of `difficulty` says of learners' answers. Without any, it says little."""

from typing import Any

import pandas as pd

from ..analyses.difficulty.scoring import Result
from .figures import BLUE, axis, estimates, figure
from .tables import Column, Spec, bounds, table, values
from .wording import Record, many

# With more learners, a figure has no row for each.
_NAMED_LEARNERS = 40
_PREDICTORS = {
    "raw": "raw frequency",
    "senses": "uses of the known senses",
    "senses_or_none": "the same, but a word may have none",
    "identity": "uses in a region of the whole space",
    "plane": "uses in a region of a learned plane",
    "best": "all that is known of a word",
}
_GAIN = ("gain", *bounds("gain"))


def _predictors(metrics: dict[str, Any]) -> pd.DataFrame:
    """Gains are in percentage points."""
    models, used = metrics["models"], metrics.get("projection") or metrics.get("counting")
    rows = pd.DataFrame(
        {"predictor": label + " (in use)" * (name == used), "left_out": model["left_out"]}
        | model["unseen"]
        for name, label in _PREDICTORS.items()
        if (model := models.get(f"unguarded_{name}") or models.get(name))
    )
    return rows.assign(**{x: 100 * rows[x].astype(float) for x in _GAIN})


def lead(result: Result) -> str:
    if result.learners.empty:
        return "No answers were given, so difficulty is that of the model of levels."
    rows = _predictors(result.metrics)
    raw, best = rows.iloc[0], rows.iloc[-1]
    return (
        f"On words withheld from training, difficulty predicts {best['accuracy']:.0%} of the "
        f"answers of {many(len(result.learners), 'learner')}, and raw frequency "
        f"{raw['accuracy']:.0%}: a gain of {best['gain']:.1f} points (95% interval "
        f"{best['gain_low']:.1f} to {best['gain_high']:.1f})."
    )


def figures(result: Result, corpus: str) -> list[Spec]:
    if result.learners.empty:
        return []
    gains = figure(
        "intervals",
        f"Gain over raw frequency in predicting answers, {corpus}",
        "On words withheld from training. Lines are 95% intervals; a hollow dot's includes zero.",
        axis("gain in accuracy, in percentage points"),
        "predictor",
        rows=estimates(_predictors(result.metrics)[1:], "predictor", _GAIN),
        zero=True,
        digits=1,
    )
    learners, title = result.learners.sort_values("ability", ascending=False), "Learners' abilities"
    caption = "A learner probably knows the words whose difficulty is below their ability."
    if len(learners) > _NAMED_LEARNERS:
        group = {"name": "", "colour": BLUE, "values": values(learners["ability"].dropna())}
        return [gains, figure("histogram", title, caption, "ability", "learners", groups=[group])]
    rows = estimates(learners, "learner", ["ability", *bounds("ability")])
    caption += " Lines are 95% intervals."
    return [gains, figure("intervals", title, caption, "ability", "learner", rows=rows, digits=2)]


def tables(result: Result) -> list[Spec]:
    if result.learners.empty:
        return []
    columns = [
        Column("predictor", "predictor"),
        Column("answers", "answers", 0),
        Column("accuracy", "accuracy", 3),
        Column("gain", "gain in points (95% interval)", 1, "Over raw frequency", bounds("gain")),
        Column("wilcoxon_p", "p against raw", "p"),
        Column("auc", "AUC", 3),
        Column("log_loss", "log loss", 3),
        Column("left_out", "uses left out", "%"),
    ]
    note = "On words withheld from training. Which uses count was chosen on other words."
    parts = {"the whole corpus": result.metrics} | result.metrics["domains"]
    abilities = [
        Column("learner", "learner"),
        Column("ability", "ability (95% interval)", 2, interval=bounds("ability")),
        Column("answers", "answers", 0),
        Column("known", "known", "%"),
    ]
    return [
        *(
            table(f"Predicting answers: {name}", note, _predictors(found), columns, wide=True)
            for name, found in parts.items()
        ),
        table("Abilities", "On the scale of difficulty.", result.learners, abilities),
    ]


def methods(metrics: dict[str, Any], run: Record) -> str:
    if not (account := run["responses"]):
        return ""
    split = metrics["split"]
    return (
        f"The data were {account['answers']:,} answers of "
        f"{many(len(account['learners']), 'learner')} to {account['words']:,} words. For "
        f"evaluation, {split['training_answers']:,} answers were used in training, and "
        f"{split['unseen_words']:,} words were withheld entirely; settings were chosen on "
        f"{split['validation_words']:,} of the training words (seed {run['settings']['seed']}). "
        "Accuracies were compared by Wilcoxon's signed-rank test over words."
    )
