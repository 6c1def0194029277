"""The page of `grammaticalize`."""

from ..analyses.grammaticalization.study import Result
from . import wording
from .figures import estimates, figure
from .html import Details, Page, Panel, sentence
from .tables import Column, table
from .wording import Record


def _sentences(result: Result) -> Details:
    for word, own in result.examples.groupby("word"):
        lines = own.groupby("kind", sort=False)[["left", "text", "right", "document"]]
        yield word, [{"name": kind, "uses": [sentence(*x) for x in y.values]} for kind, y in lines]


def grammaticalization_page(result: Result, run: Record) -> Page:
    degree = Column("grammaticalization", "degree", 3, interval=("low", "high"))
    columns = [Column("word", "candidate"), degree, Column("freq", "tagged uses", 0)]
    rows = estimates(result.table.dropna(subset=degree.name), "word", [degree.name, "low", "high"])
    drawn = figure("intervals", "Degrees", "", "degree", "candidate", rows=rows, digits=3)
    return Page(
        title="From content word to function word",
        lead=f"From {wording.sizes(run)}.",
        methods=f"{wording.software(run)} {wording.corpora(run)}",
        sources=[wording.DEVERBAL, *wording.SCALES],
        words=table("Candidates", "", result.table, columns),
        panel=Panel("The table lists the candidates.", "The page has no sentences of it."),
        figures=[drawn] * bool(rows["label"]),
        sentences=lambda room: _sentences(result),
    )
