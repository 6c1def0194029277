"""The page of `difficulty`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..analyses.difficulty.scoring import Result
from . import wording
from .figures import BLUE, GREY, Spec, figure, points
from .html import Column, Page, labels, sentence, table, values
from .wording import Record

_PLOTTED = 3000
_USES = 60
_WORDS = 1200
# These first words have a sentence behind every point; the rest, those that are listed.
_WORDS_WITH_ALL = 120
_SHOWN = 3
_NAMES = {
    "raw": "raw frequency",
    "adjusted_identity": "adjusted, in the whole space",
    "adjusted_plane": "adjusted, in a learned plane",
    "best": "best: all that is known of a word",
}


def _abilities(learners: pd.DataFrame) -> Spec:
    rows = learners.sort_values("ability")
    bars = {
        "type": "bar",
        "x": labels(rows["learner"]),
        "y": values(rows["ability"]),
        "marker": {"color": BLUE},
    }
    caption = "A learner probably knows the words whose difficulty is below their ability."
    return figure("Abilities", caption, [bars], {"title": "learner", "type": "category"}, "ability")


def _frequencies(tested: pd.DataFrame, adjusted: bool) -> Spec:
    rows = tested[tested["freq"] > 0]
    caption = (
        "Each point is a tested word. Those below the diagonal have uses that were not counted."
    )
    caption += " Here every use was counted." * (not adjusted)
    if len(rows) > _PLOTTED:
        caption += f" Shown: {_PLOTTED:,} of {len(rows):,}."
        rows = rows.sample(_PLOTTED, random_state=0)
    trace = points("words", rows["word"], rows["freq"], rows["adjusted_freq"], BLUE)
    ends = [1, int(rows["freq"].max())]
    diagonal = {"x": ends, "y": ends, "mode": "lines", "hoverinfo": "skip", "line": {"color": GREY}}
    axes = [
        {"title": title, "type": "log", "dtick": 1}
        for title in ("raw frequency", "adjusted frequency")
    ]
    return figure(
        "Raw against adjusted frequency", caption, [diagonal, trace], *axes, showlegend=False
    )


def _planes(result: Result, words: pd.Series) -> Iterator[tuple[str, dict[str, Any]]]:
    """The nearest uses first among those inside the circle, and the farthest among the others."""
    uses, radius = result.uses.dropna(subset="x"), result.plane_radius
    rows = uses.groupby("word").indices
    for number, word in enumerate(words[words.isin(list(rows))][:_WORDS]):
        own = uses.iloc[rows[word]]
        own = own.assign(reach=np.hypot(own["x"], own["y"])).sort_values("reach")
        own = own.iloc[np.unique(np.linspace(0, len(own) - 1, _USES).round().astype(int))]
        inside = own["reach"] <= radius
        sides = {"Inside the circle": own[inside], "Outside the circle": own[~inside][::-1]}
        most = None if number < _WORDS_WITH_ALL else _SHOWN
        groups = [
            {
                "name": name,
                "x": values(side["x"], 2),
                "y": values(side["y"], 2),
                "uses": [
                    sentence(*x)
                    for x in side[["left", "text", "right", "document"]].values[:most]
                    if x[1]
                ],
                "shown": _SHOWN,
            }
            for name, side in sides.items()
        ]
        yield word, {"groups": groups, "radius": round(radius, 3)}


def _accuracy(name: str, metrics: dict[str, Any]) -> dict[str, Any]:
    models = metrics["models"]
    rows = pd.DataFrame(
        {"model": label, "left_out": models[x]["left_out"]} | models[x]["unseen"]
        for x, label in _NAMES.items()
    )
    columns = [
        Column("model", "predictor"),
        Column("accuracy", "accuracy", 3),
        Column("auc", "AUC", 3),
    ]
    columns += [
        Column("log_loss", "log loss", 3),
        Column("wilcoxon_p", "p against raw", "p"),
        Column("left_out", "uses left out", "%"),
    ]
    return table(
        f"Predicting answers: {name}", "On words that were withheld from training.", rows, columns
    )


def _methods(result: Result, run: Record) -> str:
    settings, account, split = run["settings"], run["responses"], result.metrics["split"]
    space = {"identity": "the vectors' own space", "plane": "a plane, which was learned with it"}
    form = result.metrics["projection"]
    region = (
        f"The radius was learned in {space[form]}."
        if form
        else "No radius improved on raw frequency for validation words, so every use was counted."
    )
    return (
        f"{wording.software(run)} {wording.corpora(run)} We counted "
        f"{wording.KEYS[settings['key']]}, "
        f"and encoded up to about {settings['sample']:,} uses of each word with "
        f"{wording.encoder(run)}, "
        f"{wording.layers(run['vectors']['layer'])}. The data were {account['answers']:,} answers "
        "of "
        f"{len(account['learners']):,} learners to {account['words']:,} words. Following Ehara, a "
        "learner knows a word with a probability that is logistic in ability less difficulty, and "
        "adjusted frequency counts the uses within a radius of the use nearest the word's "
        "centroid. "
        f"{region} Difficulty is a ridge regression on frequency, spread over documents, "
        "concentration, length and the word's vectors, updated by a tested word's own answers. For "
        f"evaluation, {split['training_answers']:,} answers were used in training, and "
        f"{split['unseen_words']:,} words were withheld entirely; settings were chosen on "
        f"{split['validation_words']:,} of the training words (seed {settings['seed']}). "
        "Accuracies were compared by Wilcoxon's signed-rank test over words."
    )


def difficulty_page(result: Result, run: Record) -> Page:
    metrics, rows = result.metrics, result.table
    # Words with enough uses to show a pattern, before those with all too many.
    order = np.lexsort([(np.log1p(rows["freq"]) - np.log(120)).abs(), rows["answers"] == 0])
    rows, form = rows.iloc[order], metrics["projection"]
    columns = [
        Column("word", "word"),
        Column("difficulty", "difficulty", 2, "on the scale of the learners' abilities"),
        Column("freq", "frequency", 0),
        Column("adjusted_freq", "adjusted", 0, "the uses near the word's centre"),
        Column("answers", "answers", 0),
        Column("known", "known by", "%"),
    ]
    if result.learners.empty:
        return Page(
            title=f"How hard {len(rows):,} words are",
            lead=metrics["rule"],
            explanations={},
            notes=[],
            methods=metrics["method"],
            sources=metrics["levels"]["credit"],
            words=table("Words", "", rows, [*columns[:4], Column("level", "level")]),
        )
    accuracy, missing = metrics["accuracy"], metrics["missing_words"]
    notes = [f"{len(missing):,} tested words are not in the corpus, and have frequency 0."] * bool(
        missing
    )
    notes += ["Leaving out uses did not predict answers better, so every use was counted."] * (
        not form
    )
    circle = (
        " Only those inside the circle count."
        if form == "plane"
        else " The circle is the best one in this plane, and was not used in counting."
    )
    return Page(
        title=f"How hard {len(rows):,} words are",
        lead=f"For {len(result.learners):,} learners. On words withheld from training, raw "
        "frequency predicts "
        f"{accuracy['raw']:.0%} of answers, adjusted frequency {accuracy['adjusted']:.0%}, and "
        f"difficulty {accuracy['best']:.0%}.",
        explanations={
            "Difficulty": "A learner whose ability equals it has an even chance of knowing the "
            "word.",
            "Adjusted frequency": "Its uses in the senses that learners respond to.",
        },
        notes=notes,
        methods=_methods(result, run),
        sources=[wording.FREQUENCY],
        words=table("Words", "Tested words come first.", rows, columns),
        figures=[_abilities(result.learners), _frequencies(rows[rows["answers"] > 0], bool(form))],
        tables=[
            _accuracy(name, found)
            for name, found in [("the whole corpus", metrics), *metrics["domains"].items()]
        ],
        details=_planes(result, rows["word"]),
        captions={
            "sentences": "The uses nearest to the word's centre, and those farthest from it.",
            "map": f"Up to {_USES} uses in the learned plane. For the first {_WORDS_WITH_ALL} "
            f"words, point at one to read it.{circle}",
        },
        no_detail="The page has no uses of this word. uses.tsv has those of all tested words.",
    )
