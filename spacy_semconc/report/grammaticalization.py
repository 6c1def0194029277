"""The page of `grammaticalize`."""

from typing import Any

import numpy as np
import pandas as pd

from ..analyses.grammaticalization.study import Result
from ..methods.grammaticalization.measures import MEASURES
from . import grammaticalization_figures, wording
from .figures import axis, curve
from .html import Curve, Details, Page, Panel, sentence
from .names import corpus_name
from .tables import Column, Spec, bounds, choice, counts, frequency, option, table
from .wording import Record

_DEGREE = ("grammaticalization", "low", "high")
_MAIN_FINDINGS = _SHOWN = 4
_LABELLERS = {
    "parser": "These labels rest on a parser's analysis, and some are wrong.",
    "corpus": "These labels rest on the parse that came with the corpus.",
    "pattern": "These labels are the pattern's. Any tags and lemmas in it are a parser's.",
    "user": "Those marked “corrected” have the label that was given back.",
}
_KINDS = {
    "above": "above zero",
    "zero": "interval includes zero",
    "below": "below zero",
    "no-interval": "without an interval",
    "none": "without a degree",
}
_SCALES = {
    "hayashi": "Hayashi",
    "kortmann": "Kortmann and König",
    "kortmann_one_per_level": "Kortmann and König, one word a level",
}


def _rows(result: Result) -> pd.DataFrame:
    rows = result.table
    cases = [rows["note"] != "", rows["low"].isna(), rows["low"] > 0, rows["high"] < 0]
    kind = pd.Series(
        np.select(cases, ["none", "no-interval", "above", "below"], "zero"), rows.index
    )
    degree = "“{word}” has a degree of {grammaticalization}."
    tagged = np.where(
        rows["measured"] > rows["freq"],
        "Of its {uses} uses, {freq} were tagged. With those that may still be a participle's, "
        "{measured} were measured.",
        "Of its {uses} uses, {freq} were tagged.",
    )
    remarks = {
        "none": "What would give it one: {remedy}.",
        "zero": "The interval includes zero, so it may have gone no further than that.",
        "no-interval": "It has no interval.",
    }
    return rows.assign(
        kind=kind,
        summary=np.where(kind == "none", "“{word}” has no degree: {note}.", degree),
        support=(kind.map(remarks).fillna("") + " " + tagged).str.strip(),
    )


def _columns(rows: pd.DataFrame) -> list[Column]:
    measures = [
        Column(name, x.title, 3, x.meaning, place="saved")
        for name, x in MEASURES.items()
        if rows[name].notna().any() and name != "share"
    ]
    return [
        Column("word", "candidate"),
        Column("grammaticalization", "degree (95% interval)", 3, interval=("low", "high")),
        Column("measured", "measured uses", 0, "The uses on which the degree rests"),
        Column("freq", "tagged uses", 0),
        Column("share", "tagged share", "%", "Of all its uses"),
        *(Column(x, digits=0, place="saved") for x in ("uses", "documents")),
        *measures,
        *(Column(x, place="saved") for x in ("note", "remedy")),
        *(Column(x, place="panel") for x in ("kind", "summary", "support")),
    ]


def _numbers(result: Result, reasons: list[tuple[str, str]]) -> Details:
    codes = {reason: n for n, reason in enumerate(reasons, 1)}
    for word, own in result.periods.groupby("word", sort=False):
        curves = {
            "degree": curve(own, _DEGREE, 4),
            "share": curve(own, ["share", *bounds("share")], "%"),
            "per_million": curve(own, ["per_million"], 1),
        }
        notes = [codes.get(pair, 0) for pair in zip(own["note"], own["remedy"], strict=True)]
        yield str(word), {"curves": curves, "counts": own["measured"].tolist(), "notes": notes}


def _sentences(result: Result) -> Details:
    fillers = result.complements[result.complements["period"] == ""]
    for word, own in result.examples.groupby("word", sort=False):
        groups, slot = [], fillers[fillers["word"] == word]
        for kind, rows in own.groupby("kind", sort=False):
            about = [_LABELLERS[x] for x in rows["labelled_by"].unique()]
            if kind in ("prepositional", "construction") and len(slot):
                commonest = ", ".join(f"{x.complement} ({x.n:,})" for x in slot.itertuples())
                about.insert(0, f"Its commonest complements: {commonest}.")
            uses = [
                sentence(x.left, x.text, x.right, f"{x.document}; {why}".strip("; "), x.date)
                for x in rows.itertuples()
                for why in ["corrected" if x.labelled_by == "user" else x.reason]
            ]
            name = "Uses in the construction" if kind == "construction" else f"{kind} uses"
            group = {"name": name.capitalize(), "about": " ".join(about), "shown": _SHOWN}
            groups.append(group | {"uses": uses})
        yield str(word), groups


def _agreement(metrics: dict[str, Any]) -> list[Spec]:
    named = {
        MEASURES[name].title + " (the degree)" * (name == metrics["measure"]): found
        for name, found in metrics["measures"].items()
        if name in MEASURES
    }
    named["frequency"] = metrics["measures"].get("frequency", {})
    named["Hayashi's scale"] = {x: metrics["scales"].get(f"hayashi_{x}") for x in _SCALES}
    found = [
        {"measure": name, "scale": _SCALES[scale], "size": x.get("words") or x.get("levels")} | x
        for scale in _SCALES
        for name, scales in named.items()
        if (x := scales.get(scale)) and x["spearman"] is not None
    ]
    columns = [
        Column("measure", "measure"),
        Column("scale", "scale"),
        Column("size", "words", 0, "The sample size"),
        Column("spearman", "Spearman (95% interval)", 2, interval=("low", "high")),
        Column("p", "p", "p"),
        Column("partial", "with frequency partialled out", 2),
    ]
    rows = pd.DataFrame(found).reindex(columns=[*(x.name for x in columns), "low", "high"])
    note = "As in the paper's Table 1. Frequency is the baseline to beat."
    return [table("Agreement with linguists' scales", note, rows, columns, wide=True)] * bool(found)


def _disagreements(result: Result) -> list[Spec]:
    rows = result.disagreements.dropna(subset="grammaticalization")
    columns = [
        Column("word", "candidate"),
        Column("kortmann", "Kortmann and König", 0),
        Column("hayashi", "Hayashi", 1),
        Column("grammaticalization", "degree", 3),
        Column("nearer", "nearer in rank to"),
    ]
    note = "Those of the paper's Table 2 come first."
    return [table("Where the scales disagree", note, rows, columns)] * bool(len(rows))


def _methods(result: Result, run: Record, corpus: str) -> str:
    encoded = f" Contextual vectors are from {wording.encoder(run)}." if run["model"] else ""
    return (
        f"{wording.software(run)} The corpus was “{corpus}”. {wording.corpora(run)} "
        f"{result.metrics['methods']}{encoded}"
    )


def grammaticalization_page(result: Result, run: Record) -> Page:
    rows, metrics, periods = _rows(result), result.metrics, list(run["corpora"])
    corpus = wording.listed([corpus_name(path) for path in run["inputs"]])
    field = (run["groups"] or {"by": "period"})["by"] if len(periods) > 1 else ""
    scored, measure = rows[rows["note"] == ""], MEASURES[metrics["measure"]]
    options = [option(kind, label) for kind, label in _KINDS.items() if kind in set(rows["kind"])]
    kinds = choice("degree", "degree", "kind", options)
    gaps = result.periods[result.periods["note"] != ""]
    reasons = list(dict.fromkeys(zip(gaps["note"], gaps["remedy"], strict=True)))
    columns, agreement = _columns(rows), _agreement(metrics)
    panel = Panel(
        unlisted="The table lists the candidates. --candidates names others.",
        no_sentences="The corpus has no use of it." if run["settings"]["text"] else wording.NO_TEXT,
        sentences="Drawn at random, short sentences first. examples.tsv has them too.",
        sides=periods if field else (),
        axis=field,
        subject=f", {corpus}",
        curves=[
            Curve("degree", "degree", axis("degree"), 3, main=True),
            Curve("share", "tagged share", axis("share of its uses", "percent"), "%", main=True),
            Curve("per_million", "frequency", axis("tagged uses per million", "zero"), 1),
        ],
        reasons=[(note, f"What would give it a degree: {x}." if x else "") for note, x in reasons],
        measures=[x.name for x in columns if x.name in MEASURES and x.help],
    )
    words = table(
        "Candidates",
        f"The most grammaticalized come first. Degree: {measure.meaning}",
        rows,
        columns,
        [kinds, frequency("measured", "measured uses")],
    )
    return Page(
        title=f"From content word to function word: {corpus}",
        lead=f"{len(scored)} of {wording.many(len(rows), 'candidate')} have a degree of "
        f"grammaticalization. From {wording.sizes(run)}.",
        counts=counts(rows, kinds),
        findings={
            x.word: f"a degree of {x.grammaticalization:z.3f}, from {x.measured:,} uses"
            for x in scored[:_MAIN_FINDINGS].itertuples()
        },
        explanations={
            "Degree": measure.meaning,
            "Interval": f"It covers {metrics['interval']}.",
            "Tagged use": "One that was taken for a preposition, or that matches a construction.",
            "Measured use": "A tagged one, or one that heads a phrase but may still be a "
            "participle's, as in “the problems facing us”.",
        },
        methods=_methods(result, run, corpus),
        sources=[wording.DEVERBAL, *wording.SCALES * bool(agreement)],
        words=words,
        panel=panel,
        figures=grammaticalization_figures.figures(result, scored, corpus, periods, field),
        tables=[*agreement, *_disagreements(result)],
        numbers=_numbers(result, reasons) if field else (),
        sentences=lambda room: _sentences(result),
    )
