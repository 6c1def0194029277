"""The page of `compare`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..analyses.compare import FDR
from ..analyses.sampled import sampled_uses
from ..store.store import Store
from . import wording
from .figures import BLUE, GREEN, GREY, ORANGE, figure, points
from .html import Column, Page, sentence, table, values
from .wording import Record

_PLOTTED = 3000
_WORDS_WITH_SENTENCES = 1200
# These first words have a sentence behind every point of their map; the rest, the typical ones.
_WORDS_WITH_ALL = 80
_TYPICAL = 4
_BROADER = (
    "The word is used in more varied ways in the target: it gained a sense, or spread to new "
    "contexts. Its change score is negative. Narrower is the reverse."
)


def _scatter(scores: pd.DataFrame, offset: float | None) -> dict[str, Any]:
    rows = scores.dropna(subset="change_q")
    caption = (
        "Broader words lie to the left and narrower ones to the right. The higher a word, the less "
        "likely it is chance; the dotted line is q = 0.05. Click a point to see its word."
    )
    if len(rows) > _PLOTTED:
        surest = rows.nsmallest(_PLOTTED // 2, "change_q")
        rest = rows.drop(surest.index).sample(_PLOTTED // 2, random_state=0)
        caption += f" Shown: the {len(surest):,} surest of {len(rows):,} words, and as many others."
        rows = pd.concat([surest, rest])
    verdicts = {"no clear change": GREY, "shifted": GREEN, "broader": BLUE, "narrower": ORANGE}
    groups = {
        name: rows[rows["verdict"].replace("", "no clear change") == name] for name in verdicts
    }
    traces = [
        points(
            name, x["word"], x["change_score"], -np.log10(x["change_q"].clip(1e-99)), verdicts[name]
        )
        for name, x in groups.items()
        if len(x)
    ]
    style, level = (
        {"type": "line", "line": {"color": "#555", "width": 1, "dash": "dot"}},
        -np.log10(FDR),
    )
    lines = [style | {"xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level}]
    if offset is not None:
        lines.append(style | {"yref": "paper", "y0": 0, "y1": 1, "x0": offset, "x1": offset})
        caption += " The upright line is the median word."
    return figure(
        "Score against evidence",
        caption,
        traces,
        "change score",
        "evidence: −log₁₀ q",
        shapes=lines,
    )


def _sentences(
    store: Store, words: list[str], names: list[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    for word, sides in sampled_uses(store, words, _WORDS_WITH_ALL, _TYPICAL):
        groups = [
            {
                "name": name,
                "x": values(side.places[:, 0], 2),
                "y": values(side.places[:, 1], 2),
                "uses": [sentence(*use.concordance(), use.document) for use in side.uses],
                "shown": _TYPICAL,
            }
            for name, side in zip(names, sides, strict=True)
        ]
        yield word, {"groups": groups}


def comparison_page(scores: pd.DataFrame, store: Store, run: Record) -> Page:
    groups, counts = run["groups"], scores["verdict"].value_counts()
    names = (
        [f"{groups['by'] or ''} {groups[x]}".strip() for x in store.corpora]
        if groups
        else [wording.short_name(path) for path in run["inputs"]]
    )
    columns = [
        Column("word", "word"),
        Column("verdict", "verdict", help="broader, narrower or shifted, beyond chance"),
        Column("change_score", "change", 2, "negative is broader in the target"),
        Column("change_q", "change q", "p", "of the change score"),
        Column("shift", "shift", 3, wording.SHIFT),
        Column("shift_q", "shift q", "p", "of the shift"),
        Column("freq_source", "source uses", 0),
        Column("freq_target", "target uses", 0),
    ]
    hidden = [Column(f"change_{x}", "", 2) for x in ("low", "high")]
    hidden += [Column(f"shift_{x}", "", 3) for x in ("low", "high")] + [Column("note", "")]
    found = ", ".join(f"{counts.get(x, 0):,} {x}" for x in ("broader", "narrower", "shifted"))
    notes = wording.cautions(run)
    if run["offset"] is not None:
        notes.append(
            f"The median word's change score is {run['offset']:+.2f}. Style moves all words, so "
            "broader and narrower are judged against this as well as against 0."
        )
    titles = [f"Source: {names[0]}", f"Target: {names[1]}"]
    return Page(
        title=f"{names[0]} against {names[1]}",
        lead=f"Of {len(scores):,} words: {found}. From {wording.sizes(run)}.",
        explanations={
            "Broader": _BROADER,
            "Shift": wording.SHIFT,
            "q": wording.Q,
        },
        notes=notes,
        methods=wording.concentration(run),
        sources=[wording.CONCENTRATION],
        words=table("Words", "The surest large differences come first.", scores, columns, hidden),
        figures=[_scatter(scores, run["offset"])],
        intervals=[
            {"label": "change score", "columns": ["change_score", "change_low", "change_high"]},
            {"label": "shift", "columns": ["shift", "shift_low", "shift_high"]},
        ],
        details=_sentences(store, scores["word"][:_WORDS_WITH_SENTENCES].tolist(), titles),
        captions={
            "sentences": "The most typical of each corpus, in a sample of about 32 uses from each. "
            "The command “semconc examples” ranks them all.",
            "map": "That sample on its two main axes. Uses that lie close together are alike.",
        },
        no_detail="The page has no sentences for this word. The command “semconc examples” shows "
        "them."
        if all(corpus.has_text for corpus in store.corpora.values())
        else "This report was made without the corpus's text.",
    )
