"""The page of `grammaticalize`, with the paper's three figures."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from ..analyses.grammaticalization import word2vec
from ..analyses.grammaticalization.study import Result
from ..methods.grammaticalization.inventory import HAYASHI
from . import wording
from .figures import BLUE, COLOURS, ORANGE, Spec, band, figure, period_axis, points
from .html import Column, Page, labels, sentence, table, values
from .wording import Record

_GROUPS = 4


def _against_hayashi(scored: pd.DataFrame) -> list[Spec]:
    rows = scored.assign(gold=scored["word"].map(HAYASHI)).dropna(subset="gold")
    titles = {"combined": "both poles", "preposition": "prepositions alone"}
    return [
        figure(
            f"Against Hayashi's scale: {title}",
            "As in the paper's Figure 1. Each point is a candidate.",
            [points(title, rows["word"], rows["gold"], rows[name], colour, named=True)],
            "Hayashi's score",
            f"degree, by {title}",
        )
        for (name, title), colour in zip(titles.items(), (BLUE, ORANGE), strict=True)
        if len(rows)
    ]


def _histogram(scored: pd.DataFrame, prepositions: pd.DataFrame) -> Spec:
    groups = {"function words": (prepositions, ORANGE), "candidates": (scored, BLUE)}
    traces = [
        {"type": "histogram", "name": name, "x": values(rows["combined"], 4)}
        | {"marker": {"color": colour}, "bingroup": "all", "nbinsx": 24}
        for name, (rows, colour) in groups.items()
    ]
    caption = (
        "As in the paper's Figure 2. Each function word is scored against the mean of the others."
    )
    return figure("Between the poles", caption, traces, "degree", "words", barmode="group")


def _over_time(result: Result, periods: list[str]) -> list[Spec]:
    """Only candidates that have a degree in every period with any."""
    known = result.periods.dropna(subset="grammaticalization")
    counts = known["word"].value_counts()
    steady = [w for w in result.table["word"] if counts.get(w) == known["period"].nunique()]
    steady.sort(key=lambda word: -HAYASHI.get(word, 0))
    groups = np.array_split(np.array(steady, object), min(_GROUPS, len(steady) // 5 + 1))
    return [
        figure(
            "By period" + f", group {number} of {len(groups)}" * (len(groups) > 1),
            "As in the paper's Figure 3: candidates with enough uses in every period, the highest "
            "on Hayashi's scale first. Bands are 95% intervals over the runs of word2vec.",
            [
                trace
                for word, colour in zip(words, cycle(COLOURS))
                for trace in band(
                    word,
                    known[known["word"] == word],
                    "grammaticalization",
                    ["low", "high"],
                    colour,
                )
            ],
            period_axis(periods),
            "degree",
        )
        for number, words in enumerate(groups, 1)
        if len(words)
    ]


def _details(result: Result) -> Iterator[tuple[str, dict[str, Any]]]:
    for word in result.table["word"]:
        kinds = result.examples[result.examples["word"] == word].groupby("kind", sort=False)
        columns = ["left", "text", "right", "document"]
        groups = [
            {
                "name": f"{kind} uses".capitalize(),
                "uses": [sentence(*x) for x in rows[columns].values],
                "shown": 5,
            }
            for kind, rows in kinds
        ]
        own = result.periods[result.periods["word"] == word]
        curve = [values(own[x], 4) for x in ("grammaticalization", "low", "high")]
        yield (
            word,
            {
                "groups": groups,
                "curves": {"degree": curve} if own["combined"].notna().any() else {},
            },
        )


def _agreement(metrics: dict[str, Any]) -> dict[str, Any]:
    named = {k: v for k, v in metrics["measures"].items() if k != "grammaticalization"}
    scales = metrics["scales"]
    named["Hayashi's scale"] = {
        "kortmann": scales["hayashi_kortmann"],
        "kortmann_one_per_level": scales["hayashi_kortmann_one_per_level"],
    }
    titles = {
        "hayashi": "Hayashi",
        "kortmann": "Kortmann and König",
        "kortmann_one_per_level": "one word a level",
    }
    rows = pd.DataFrame(
        {"measure": name}
        | {
            k: f"{v['spearman']:.2f} (p = {v['p']:.1g})"
            for k, v in found.items()
            if v["spearman"] is not None
        }
        for name, found in named.items()
    ).reindex(columns=["measure", *titles])
    columns = [Column("measure", "measure"), *(Column(*pair) for pair in titles.items())]
    note = "Spearman correlations, as in the paper's Table 1. Frequency is the baseline to beat."
    return table("Agreement with linguists", note, rows.dropna(thresh=2), columns)


def _methods(result: Result, run: Record) -> str:
    settings, metrics = run["settings"], result.metrics
    parser = (
        f" as parsed by {settings['pipeline']} {run['parser']}, unless the corpus came parsed,"
        * bool(run["parser"])
    )
    labels_ = settings["labels"] or "prep or advcl (case, mark or fixed in Universal Dependencies)"
    content = f"{metrics['content_words']} content words"
    if metrics["verbs"]:
        content = (
            f"the {metrics['content_words']} forms of the {metrics['verbs']} most frequent verbs"
        )
    vectors = (
        f"Word2vec (gensim {run['versions']['gensim']}; CBOW, {word2vec.WIDTH} dimensions, window "
        f"{word2vec.WINDOW}, minimum count {word2vec.MIN_COUNT}) was trained on the lower-cased "
        "text"
    )
    if settings["vectors"]:
        vectors = f"Word vectors came from {settings['vectors']}"
    contextual = f" 1/kappa is from {wording.encoder(run)}." if run["model"] else ""
    return (
        f"{wording.software(run)} {wording.corpora(run)} Following Nagata, Kawasaki, Otani and "
        f"Takamura, a use of a candidate was tagged where its dependency label,{parser} was "
        f"{labels_}, "
        f"and tagged uses were treated as a word of their own. {vectors}. A candidate's degree is "
        f"half its cosine with the mean of {metrics['function_words']} function words, less half "
        "its "
        f"cosine with the mean of {content}, averaged over {metrics['seeds']} runs. Intervals "
        "(95%) "
        f"are Student's, over those runs. Candidates with under {settings['min_uses']} tagged uses "
        f"were not scored.{contextual}"
    )


def grammaticalization_page(result: Result, run: Record) -> Page:
    rows, periods = result.table, list(run["corpora"])
    scored = rows[rows["note"] == ""]
    columns = [
        Column("word", "candidate"),
        Column("grammaticalization", "degree", 3, "the mean of the next two"),
        Column("preposition", "like function words", 3),
        Column("verb", "unlike content words", 3),
        Column("freq", "tagged uses", 0),
        Column("share", "of all uses", "%"),
    ]
    hidden = [Column("low", "", 3), Column("high", "", 3), Column("note", "")]
    tables = [_agreement(result.metrics)] * (result.metrics["hayashi"] is not None)
    if len(result.disagreements.dropna()):
        shown = [
            Column("word", "candidate"),
            Column("kortmann", "Kortmann and König", 0),
            Column("hayashi", "Hayashi", 1),
        ]
        shown += [Column("grammaticalization", "degree", 3), Column("nearer", "nearer in rank to")]
        note = "Those of the paper's Table 2 come first."
        disputed = result.disagreements.dropna(subset="grammaticalization")
        tables.append(table("Where the scales disagree", note, disputed, shown))
    page = Page(
        title="From content word to function word",
        lead=f"{len(scored)} of {len(rows)} candidates have a degree, from {wording.sizes(run)}.",
        explanations={
            "Degree": "The higher it is, the more a word's tagged uses keep the company of "
            "function "
            "words, such as prepositions, and the less that of content words, such as verbs.",
            "Interval": "How much the degree varies between runs of word2vec on this corpus. "
            "Another corpus would move it more.",
        },
        methods=_methods(result, run),
        sources=[wording.DEVERBAL, *wording.SCALES],
        words=table("Candidates", "The most grammaticalized come first.", rows, columns, hidden),
        figures=[
            *_against_hayashi(scored),
            _histogram(scored, result.prepositions),
            *_over_time(result, periods),
        ],
        tables=tables,
        intervals=[{"label": "degree", "columns": ["grammaticalization", "low", "high"]}],
        details=_details(result),
        captions={
            "sentences": "Drawn at random, short sentences first.",
            "degree": "Degree by period",
        },
    )
    page.words["periods"] = labels(periods)
    return page
