"""The page of `compare`."""

from functools import partial

import numpy as np
import pandas as pd

from ..analyses.compare import Comparison
from ..store.store import Store
from . import change, change_methods, wording
from .figures import axis, figure
from .html import Page
from .names import compared
from .tables import Column, Spec, bounds, counts, frequency, table, values
from .word_classes import word_classes
from .wording import Record

_SIDES = ("source", "target")
_DRAWN = 20
_EVIDENCE = (
    "Its uses: {freq_source} in {source} and {freq_target} in {target}. The documents with any: "
    "{documents_source} and {documents_target}."
)
_SUMMARIES = {
    "broader": "“{word}” is broader in {target} than in {source}: {finding}.",
    "narrower": "“{word}” is narrower in {target} than in {source}: {finding}.",
    "shifted": "“{word}” shifted from {source} to {target}: {finding}.",
    change.UNCHANGED: "No change was found in “{word}”.",
    change.UNTESTED: "“{word}” has no verdict.",
}


def _one_sided(apart: pd.DataFrame, min_count: int) -> pd.DataFrame:
    sides = [
        apart["freq_source"] > apart["freq_target"],
        apart["freq_source"] < apart["freq_target"],
    ]
    cases = {}
    for side, other, own in zip(_SIDES, _SIDES[::-1], sides, strict=True):
        cases[f"“{{word}}” occurs only in {{{side}}}."] = own & (apart[f"freq_{other}"] == 0)
        cases[f"“{{word}}” is rare in {{{other}}}."] = own
    return apart.assign(
        kind=np.where(sides[0], *_SIDES),
        verdict="one side only",
        summary=np.select(list(cases.values()), list(cases), ""),
        support="It has {freq_source} uses in {source} and {freq_target} in {target}. Its senses "
        f"were not compared, which takes {min_count} uses on each side (--min-count).",
    )


def _rows(result: Comparison, apart: pd.DataFrame, min_count: int) -> pd.DataFrame:
    rows = result.scores
    rows = rows.assign(kind=change.kinds(rows, rows["least_change"].isna()))
    rows = rows.assign(
        finding=change.in_words(rows),
        note=rows["note"].replace("", "too few documents"),
        summary=rows["kind"].map(_SUMMARIES),
        support=change.support(rows, result.basis, _EVIDENCE),
        verdict=rows["kind"].replace(change.UNCHANGED, ""),
    )
    rows = pd.concat([rows, _one_sided(apart, min_count)], ignore_index=True)
    return rows.assign(uses=rows["freq_source"] + rows["freq_target"], change=rows["change_score"])


def _columns(basis: str, names: list[str], papers_order: bool) -> list[Column]:
    sure = (
        [Column("sense_q", "q", "p", wording.Q), Column("senses", "senses", 0)]
        if basis == "senses"
        else [Column("sense_q", "", "p", place="panel"), Column("senses", "", 0, place="panel")]
    )
    short = names if max(map(len, names)) <= 12 else _SIDES
    return [
        Column("word", "word"),
        Column("verdict", "verdict"),
        change.least_change(basis),
        *sure,
        *[Column("change", "change score", 2, wording.CHANGE_SCORE)] * papers_order,
        *(
            Column(f"freq_{side}", f"uses in\n{label}", 0, f"Uses in {name}")
            for side, label, name in zip(_SIDES, short, names, strict=True)
        ),
        *(Column(x, place="saved") for x in ("class", "finding")),
        *(Column(f"documents_{side}", digits=0, place="saved") for side in _SIDES),
        Column("sense_change", "Sense change", 2, wording.SENSE_CHANGE, place="saved"),
        Column("shift", "Shift", 3, wording.SHIFT, bounds("shift"), "saved"),
        Column("change_score", "Change score", 2, wording.CHANGE_SCORE, bounds("change"), "saved"),
        *(Column(x, place="panel") for x in ("kind", "note", "summary", "support")),
        Column("uses", digits=0, place="panel"),
    ]


def _moves(result: Comparison, found: pd.DataFrame, names: list[str], subject: str) -> list[Spec]:
    """For the largest findings, the share of the sense that differs most."""
    if not (result.senses and (moved := change.moved_senses(result, found["word"][:_DRAWN]))):
        return []
    rows, named = result.senses.scores.loc[list(moved)], [name for _, name in moved.values()]
    ends = {"start": values(rows["share_before"]), "end": values(rows["share_after"])}
    made = figure(
        "spans",
        f"The largest changes{subject}",
        "For each word, the sense that differs most surely. A click opens the word.",
        axis("the sense's share of the word's uses", "percent"),
        "word (sense)",
        rows={"label": named, "word": rows.index.tolist(), **ends},
        ends=names,
    )
    return [made]


def comparison_page(result: Comparison, apart: pd.DataFrame, store: Store, run: Record) -> Page:
    """`apart` are the words that are frequent on one side only."""
    (corpus, names), least = compared(run), run["settings"]["min_count"]
    senses, basis = result.senses, result.basis
    title = f"{corpus}: " * bool(corpus) + f"{names[0]} against {names[1]}"
    subject = f", {corpus}" * bool(corpus) + f", {names[0]} against {names[1]}"
    rows = _rows(result, apart, least)
    rows["class"], classes, of_classes = word_classes(store, rows["word"], senses and senses.table)
    labels = {side: f"mostly in {name}" for side, name in zip(_SIDES, names, strict=True)}
    verdicts = change.verdict_filter(rows, labels)
    found, order = change.main_findings(rows), change.by_importance(rows)
    first = found[: change.MAIN_FINDINGS]
    note = "The largest sure changes come first."
    if papers_order := not run["settings"]["corrected"]:
        note = "In the paper's order: by change score."
    return Page(
        title=title,
        lead=f"{change.changed(run, len(result.scores))}, among those with at least {least} uses "
        f"in both. From {wording.listed([wording.size([x]) for x in run['corpora'].values()])}.",
        counts=counts(rows, verdicts),
        findings=dict(zip(first["word"], first["finding"], strict=True)),
        explanations=change.explanations(basis) | {"Word class": of_classes},
        notes=[*change.lacks(store, senses, basis), *wording.cautions(run)],
        methods=change_methods.comparison(run, corpus, names, result),
        sources=change_methods.SOURCES,
        words=table(
            "Words",
            note,
            rows,
            _columns(basis, names, papers_order),
            [verdicts, classes, frequency("uses")],
        ),
        panel=change.panel(
            store,
            change.listed(run, "on one side or both"),
            names=dict(zip(_SIDES, names, strict=True)),
            sides=names,
            subject=subject,
            measures=["sense_change", "shift", "change_score"],
        ),
        figures=[*_moves(result, found, names, subject), *change.overview(rows, subject, basis)],
        numbers=change.sense_numbers(senses, order, list(store.corpora)),
        sentences=partial(change.sentences, store, senses, order),
    )
