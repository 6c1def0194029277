"""A page's parts as data, and the file that shows them. The scripts in page/ draw them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from .tables import Count, Spec, to_json

REPORT = "report.html"
MAX_BYTES = 9_800_000
# Of the room that the tables leave, numbers take at most this much, and sentences the rest.
_FOR_NUMBERS = 0.4
_CONTEXT = 170
_SCRIPTS = ("common", "rows", "table", "figures", "charts", "panel", "page")

# Words with what is known of each, the most important first: the page takes as many as fit.
Details = Iterable[tuple[str, Any]]


def sentence(left: str, word: str, right: str, document: str, date: str = "") -> list[Any]:
    """A use with its source. A long sentence is cut between words."""
    if len(left) > _CONTEXT:
        left = "… " + (left[-_CONTEXT:].partition(" ")[2] or left[-_CONTEXT:])
    if len(right) > _CONTEXT:
        right = (right[:_CONTEXT].rpartition(" ")[0] or right[:_CONTEXT]) + " …"
    return [left, word, right, document if date in document else f"{date}, {document}"]


@dataclass(frozen=True)
class Curve:
    """One of a word's `curves`. Those that are not `main` lie folded under its sentences."""

    name: str
    title: str
    y: Spec
    digits: int | str
    caption: str = ""
    main: bool = False


@dataclass
class Panel:
    """What the panels of all words share.

    A panel opens with the word's `summary` and `support`, two columns of the table, in which
    {name} stands for another column or for one of `names`.
    """

    # What is said of a word without a row, without sentences, and with them.
    unlisted: str
    no_sentences: str
    sentences: str = ""
    # The commands that show a word's "sentences" and "senses", up to the word.
    commands: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    # The corpora. With an `axis` to name them, they are periods.
    sides: Sequence[str] = ()
    axis: str = ""
    # The end of each figure's title, and the caption of the senses' shares.
    subject: str = ""
    shares: str = ""
    # Shares of fewer uses are drawn pale.
    least: int = 0
    curves: Sequence[Curve] = ()
    # Why a period may have no estimate, and what would give it one. `notes` count from 1.
    reasons: Sequence[tuple[str, str]] = ()
    # Columns to list with their help, and the headings of a word's own `table`.
    measures: Sequence[str] = ()
    headings: Sequence[str] = ()
    region: Spec | None = None


@dataclass
class Page:
    """A word's `numbers` may hold `senses`, `curves`, `counts`, `notes` and a `table`.

    Its `sentences` are groups of `uses`, each with a `sense` or a `name`. They are costly to
    find, so they come from a function that is told how many bytes there is room for.
    """

    title: str
    lead: str
    methods: str
    sources: Sequence[str]
    words: Spec
    panel: Panel
    counts: Sequence[Count] = ()
    findings: Mapping[str, str] = field(default_factory=dict)
    explanations: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    figures: Sequence[Spec] = ()
    tables: Sequence[Spec] = ()
    numbers: Details = ()
    sentences: Callable[[int], Details] = lambda room: ()


def _encoded(text: str) -> bytes:
    """A file's name may hold bytes that are no text."""
    return text.encode(errors="replace")


def _lines(details: Details, words: Sequence[str], room: int) -> str:
    """A line for each row of the table, so that the page reads only the word that is opened."""
    lines, rows = [""] * len(words), {word: i for i, word in reversed(list(enumerate(words)))}
    room -= len(lines)
    for word, detail in details:
        if word in rows:
            if (room := room - len(_encoded(line := to_json(detail)))) < 0:
                break
            lines[rows[word]] = line
    return "\n".join(lines)


def _asset(path: str) -> str:
    return files(__package__).joinpath(path).read_text("utf-8")


def write_page(page: Page, path: Path) -> None:
    panel = vars(page.panel) | {"curves": [vars(curve) for curve in page.panel.curves]}
    data = {name: getattr(page, name) for name in ("title", "words", "figures", "tables")}
    scripts = [f"/* {_asset('vendor/LICENSE')} */", _asset("vendor/d3.min.js")]
    scripts += [_asset("vendor/plot.umd.min.js"), *(_asset(f"page/{x}.js") for x in _SCRIPTS)]
    template = jinja2.Environment(autoescape=True).from_string(_asset("page/page.html"))
    parts = {
        "page": page,
        "style": Markup(_asset("page/page.css")),
        "scripts": list(map(Markup, scripts)),
        "data": Markup(to_json(data | {"panel": panel, "findings": list(page.findings)})),
    }
    room = MAX_BYTES - len(_encoded(template.render(parts)))
    words = page.words["data"]["word"]
    if isinstance(words, dict):
        words = [words["levels"][code] for code in words["codes"]]
    numbers = _lines(page.numbers, words, int(_FOR_NUMBERS * room))
    room -= len(_encoded(numbers))
    sentences = _lines(page.sentences(room), words, room)
    details = {"numbers": Markup(numbers), "sentences": Markup(sentences)}
    path.write_bytes(_encoded(template.render(parts | details)))
