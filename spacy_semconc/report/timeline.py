"""The page of `timeline`."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ..analyses.timeline import Timeline
from ..store.store import Store
from . import change, change_methods, wording
from .figures import axis, curve, figure
from .html import Curve, Details, Page
from .names import corpus_name
from .tables import Column, Spec, bounds, counts, frequency, table, values
from .word_classes import word_classes
from .wording import Record

_ALONE = "one-period"
_CURVED, _DATED = 5, 20
_SEEN = "It has {uses} uses, the first in {first_seen} and the last in {last_seen}."
_WHEN = "between {changed_after} and {changed_by}: {finding}."
_SUMMARIES = {
    "broader": f"“{{word}}” became broader {_WHEN}",
    "narrower": f"“{{word}}” became narrower {_WHEN}",
    "shifted": f"“{{word}}” shifted {_WHEN}",
    change.UNCHANGED: "No change was found in “{word}”.",
    change.UNTESTED: "“{word}” has no verdict.",
}
_DRIFT = "shift since the start"


def _reasons(notes: Sequence[str], min_count: int) -> list[tuple[str, str]]:
    """That of a period without a use, and then one for each of `notes`."""
    wider = "Wider periods (--bin)"
    known = {
        "too few uses": (
            f"too few uses, under {min_count}",
            f"Shift and concentration were not estimated. {wider} or a lower --min-count would "
            "give them.",
        ),
        "too few documents": (
            "too few documents for an interval",
            f"{wider} or more documents would give one.",
        ),
    }
    absent = ("no use of the word", f"{wider} would join these to their neighbours.")
    return [absent, *(known.get(note, (note, "")) for note in notes)]


def _frequencies(store: Store, least: int) -> pd.DataFrame:
    """Each period's uses of every word that is frequent in one."""
    counts = {name: corpus.words["freq"] for name, corpus in store.corpora.items()}
    words = pd.concat([x[x >= least] for x in counts.values()]).index.unique()
    return pd.DataFrame({name: x.reindex(words, fill_value=0) for name, x in counts.items()})


def _rows(result: Timeline, freq: pd.DataFrame, alone: pd.Index, least: int) -> pd.DataFrame:
    rows = result.table.drop_duplicates("word")
    rows = rows.assign(kind=change.kinds(rows, rows["least_change"].isna()))
    rows = rows.assign(
        finding=change.in_words(rows),
        note="too few documents",
        summary=rows["kind"].map(_SUMMARIES),
        support=change.support(rows, result.basis, _SEEN),
        verdict=rows["kind"].replace(change.UNCHANGED, ""),
    )
    seen = freq.loc[alone] > 0
    others = {
        "word": alone,
        "kind": _ALONE,
        "verdict": "one period",
        "first_seen": seen.idxmax(axis=1).to_numpy(),
        "last_seen": seen.iloc[:, ::-1].idxmax(axis=1).to_numpy(),
        "summary": "“{word}” is frequent in one period only.",
        "support": f"{_SEEN} Its senses were not followed, which takes {least} uses in each of "
        "two periods (--min-count).",
    }
    rows = pd.concat([rows, pd.DataFrame(others)], ignore_index=True)
    span = rows["changed_after"].fillna("") + " and " + rows["changed_by"].fillna("")
    return rows.assign(uses=rows["word"].map(freq.sum(axis=1)), span=span.replace(" and ", ""))


def _columns(basis: str) -> list[Column]:
    return [
        Column("word", "word"),
        Column("verdict", "verdict"),
        Column("span", "between", help="The span of time that the data allow for the change"),
        change.least_change(basis),
        Column("sense_q", "q", "p", wording.Q, place="table" if basis == "senses" else "panel"),
        Column("uses", "uses", 0, "In all periods"),
        Column("senses", digits=0, place="saved"),
        *(Column(x, place="saved") for x in ("class", "finding", "first_seen", "last_seen")),
        Column("sense_change", "Sense change", 2, wording.SENSE_CHANGE, place="saved"),
        Column("trend", "Trend", 3, "The slope of log kappa, by period.", bounds("trend"), "saved"),
        *(Column(x, place="panel") for x in ("kind", "note", "summary", "support")),
        *(Column(x, place="panel") for x in ("changed_after", "changed_by")),
    ]


def _curves(reference: str | None) -> list[Curve]:
    start = f"From {reference}." if reference else "From the word's first period with enough uses."
    shift = axis("shift", "zero")
    return [
        Curve("per_million", "frequency", axis("uses per million", "zero"), 1, main=True),
        Curve("drift", _DRIFT, shift, 3, f"{start} {wording.SHIFT}"),
        Curve("shift", "shift at each step", shift, 3, "From the last period with enough uses."),
        Curve("kappa", "concentration", axis("kappa"), 0, "The higher, the more alike its uses."),
    ]


def _numbers(
    result: Timeline,
    freq: pd.DataFrame,
    rates: pd.DataFrame,
    words: Sequence[str],
    notes: list[str],
) -> Details:
    periods, curves = list(freq), {"drift": 3, "shift": 3, "kappa": 0}
    codes = {note: n for n, note in enumerate(notes, 2)}
    for batch in change.batches(words):
        senses = change.senses_of(result.senses, batch, periods)
        rows = result.table[result.table["word"].isin(batch)]
        places = rows.groupby("word").indices
        own = {x: rows[[x, *bounds(x)]].to_numpy(float).T for x in curves}
        coded = rows["note"].map(codes).fillna(0).to_numpy(int)
        for word, uses, rate in zip(
            batch, *(x.loc[batch].to_numpy() for x in (freq, rates)), strict=True
        ):
            drawn = {"per_million": [values(rate, 1)]}
            numbers: Spec = {"counts": uses.tolist(), "curves": drawn}
            if (at := places.get(word)) is not None:
                drawn |= {x: [values(y, curves[x]) for y in own[x][:, at]] for x in curves}
                numbers["notes"] = np.where(uses > 0, coded[at], 1).tolist()
                numbers["senses"] = senses.get(word, [])
            yield word, numbers


def _courses(result: Timeline, found: pd.DataFrame, periods: list[str]) -> tuple[str, str, Spec]:
    """The title, caption and curves of the first words: of their senses, or else of their shift."""
    if moved := change.moved_senses(result, found["word"][:_CURVED]):
        senses = change.senses_of(result.senses, list(moved), periods)
        series = [
            {"name": name, "word": word, "curve": senses[word][sense - 1]["shares"]}
            for word, (sense, name) in moved.items()
        ]
        y = axis("the sense's share of the word's uses", "percent")
        caption = "For each of the first words, the sense that differs most surely."
        return "Senses that came and went", caption, {"y": y, "series": series, "digits": "%"}
    series = [
        {"name": word, "word": word, "curve": curve(own, ["drift", *bounds("drift")], 3)}
        for word in result.table["word"].unique()[:_CURVED]
        if (own := result.table[result.table["word"] == word])["drift"].notna().any()
    ]
    drawn = {"y": axis("shift", "zero"), "series": series, "digits": 3}
    return _DRIFT.capitalize(), f"The first words of the table. {wording.SHIFT}", drawn


def _overview(result: Timeline, rows: pd.DataFrame, periods: list[str], run: Record) -> list[Spec]:
    found, subject = change.main_findings(rows), f", {corpus_name(run['inputs'][0])}"
    field = run["groups"]["by"] or "period"
    title, caption, drawn = _courses(result, found, periods)
    caption += " A click on a point opens its word."
    courses = figure("curves", title + subject, caption, field, periods=periods, **drawn)
    first = found[:_DATED]
    ends = {"start": "changed_after", "end": "changed_by"}
    spans = {k: [periods.index(x) for x in first[column]] for k, column in ends.items()}
    dates = figure(
        "spans",
        f"When the largest changes came{subject}",
        "The data allow each change anywhere in its span. A click opens the word.",
        field,
        "word",
        rows=dict.fromkeys(("label", "word"), first["word"].tolist()) | spans,
        periods=periods,
        ends=["after", "by"],
    )
    figures = [courses] * bool(drawn["series"]) + [dates] * bool(len(first))
    return figures + change.overview(rows, subject, result.basis)


def timeline_page(
    result: Timeline, store: Store, run: Record, wanted: Callable[[str], bool]
) -> Page:
    """Words that are `wanted` and frequent in one period only are listed too."""
    periods, least = list(store.corpora), run["settings"]["min_count"]
    senses, basis, corpus = result.senses, result.basis, corpus_name(run["inputs"][0])
    freq = _frequencies(store, least)
    rates = 1e6 * freq / [x.info.counts["tokens"] for x in store.corpora.values()]
    alone = freq.drop(result.table["word"].unique()).sum(axis=1).sort_values(ascending=False)
    rows = _rows(result, freq, pd.Index(filter(wanted, alone.index), dtype=str), least)
    rows["class"], classes, of_classes = word_classes(store, rows["word"], senses and senses.table)
    verdicts = change.verdict_filter(rows, {_ALONE: "frequent in one period only"})
    first, order = change.main_findings(rows)[: change.MAIN_FINDINGS], change.by_importance(rows)
    notes = sorted(set(result.table["note"]) - {""})
    dated = all(period[:1].isdigit() for period in periods)
    title = f"{corpus}, {periods[0]} to {periods[-1]}"
    if not dated:
        title = f"{corpus}, by {run['groups']['by'] or 'group'}"
    return Page(
        title=title,
        lead=f"{change.changed(run, result.table['word'].nunique())}, among those with at least "
        f"{least} uses in two periods. From {wording.sizes(run)}.",
        counts=counts(rows, verdicts),
        findings=dict(
            zip(first["word"], first["finding"] + ", between " + first["span"], strict=True)
        ),
        explanations=change.explanations(basis) | {"Word class": of_classes},
        notes=[*change.lacks(store, senses, basis), *wording.cautions(run)],
        methods=change_methods.timeline(run, corpus, result),
        sources=change_methods.SOURCES,
        words=table(
            "Words",
            "The largest sure changes come first.",
            rows,
            _columns(basis),
            [verdicts, classes, frequency("uses")],
        ),
        panel=change.panel(
            store,
            change.listed(run, "in some period"),
            sides=periods,
            axis=run["groups"]["by"] or "period",
            subject=f", {corpus}",
            shares=f"A pale bar rests on under {least} uses. “More numbers” has the intervals.",
            least=least,
            curves=_curves(run["groups"]["reference"]),
            reasons=_reasons(notes, least),
            measures=["sense_change", "trend"],
        ),
        figures=_overview(result, rows, periods, run),
        numbers=_numbers(result, freq, rates, order, notes),
        sentences=partial(change.sentences, store, senses, order),
    )
