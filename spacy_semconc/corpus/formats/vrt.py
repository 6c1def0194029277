"""VRT, the vertical text of CWB and Sketch Engine."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ..files import File
from ..records import Record
from ..tokens import Tokens
from .vertical import Rows, numbered_lines

_TAG = re.compile(r"<(/?)([A-Za-z_][\w.:-]*)((?:\s.*?)?)/?>")
_ATTRIBUTE = re.compile(r"""([\w.:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_DECLARATION = re.compile(r"<!--\s*#vrt positional-attributes:(.*?)-->")
_VRT_COLUMNS = {
    "lemmas": "lemma lempos lemma_lc lempos_lc",
    "tags": "pos tag upos xpos",
    "deps": "deprel dep",
}
_LEMPOS = re.compile(r"(?<=.)-[a-z]$")

_USUAL = ("text", "doc")
_DOCUMENTS = "text doc document article file post letter essay story book speech review".split()
_PARTS = "chapter div section page body".split()
_AROUND = "corpus subcorpus root vrt vertical collection texts docs documents articles".split()
_WITHIN = "s sentence p paragraph g head title l lg u seg ne name phr np q quote hi mwe".split()

# An open element's name and attributes.
_Element = tuple[str, dict[str, str]]


def _has_suffixes(values: Sequence[str]) -> bool:
    """Whether these are Sketch Engine's lemmas with a part of speech, such as bank-n."""
    words = [value for value in values[:5000] if value[:1].isalpha()]
    return sum(bool(_LEMPOS.search(word)) for word in words) > 0.8 * len(words)


def _lemma(value: str) -> str:
    """TreeTagger has codes for a lemma that it lacks. CWB writes a set of them as |saw|see|."""
    if value in ("<unknown>", "@card@", "@ord@"):
        return ""
    return value.split("|")[1] if value[:1] == value[-1:] == "|" else value


def _rank(element: _Element) -> int:
    """How surely an element is a document. At 0 it is none."""
    name, attributes = element
    if name in _AROUND or name in _WITHIN:
        return 0
    if name in _DOCUMENTS:
        return (7 if name in _USUAL else 6) if attributes else 5
    return 1 if name in _PARTS else 4 if "id" in attributes else 3 if attributes else 2


def _document_in(opened: list[_Element]) -> tuple[int | None, dict[str, str]]:
    """Which of the elements around a token is its document, and the fields that it has."""
    names = [name for name, _ in opened]
    outer = opened[: next((i for i, x in enumerate(names) if x in ("s", "sentence")), None)]
    rank, depth = max(((_rank(x), i) for i, x in enumerate(outer)), default=(0, 0))
    fields: dict[str, str] = {}
    for i, (name, attributes) in enumerate(outer):
        if name in _USUAL or (rank and i == depth):
            fields |= attributes
        elif (rank and i < depth) or name in _AROUND:
            fields |= {key: value for key, value in attributes.items() if key != "id"}
    return depth if rank else None, fields


class _Vrt(Rows):
    """A row is a token's attributes, then "1" if a space follows it."""

    names: list[str] | None = None

    def _guess_names(self) -> list[str]:
        """The lemma is the column that most often spells the word; the first other is the tag."""
        rows = self.rows[:5000]
        width = min(map(len, rows)) - 1
        lempos = [i for i in range(1, width) if _has_suffixes([row[i] for row in rows])]
        alike = [
            sum(
                _lemma(row[i])[: -2 if i in lempos else None].lower() == row[0].lower()
                for row in rows
                if row[0].isalpha()
            )
            for i in range(1, width)
        ]
        if width > 1 and len(rows) > 1 and all(row[0].isdecimal() for row in rows):
            raise SemconcError(
                f"{self.file} has numbers where its words should be. Name its attributes, as in "
                "--columns id,word,pos,lemma."
            )
        # A column that is always the word in lower case is no lemma, if another may be.
        copies = [i for i in range(1, width) if all(x[i] == x[0].lower() for x in rows)]
        others = [n for i, n in enumerate(alike, 1) if i not in copies]
        if others and max(others) > 0.2 * len(rows):
            alike = [0 if i in copies else n for i, n in enumerate(alike, 1)]
        names = ["word"] + [""] * len(alike)
        if alike and max(alike) > 0.2 * len(rows):
            names[1 + alike.index(max(alike))] = "lemma"
        for i in lempos:
            names[i] = "lempos"
        if "" in names:
            names[names.index("")] = "pos"
        return names

    def tokens(self) -> Tokens:
        if self.names is None and self.rows:
            self.names = self._guess_names()
        names = self.names or []

        def column(wanted: str) -> list[str] | None:
            i = next((names.index(name) for name in wanted.split() if name in names), None)
            if i is None:
                return None
            cells = (row[i] if i < len(row) - 1 else "" for row in self.rows)
            return [html.unescape(x) if "&" in x and ";" in x else x for x in cells]

        columns = {name: x for name, wanted in _VRT_COLUMNS.items() if (x := column(wanted))}
        if lemmas := columns.get("lemmas"):
            if ("lemma" not in names and "lempos" in names) or _has_suffixes(lemmas):
                lemmas = [_LEMPOS.sub("", lemma) for lemma in lemmas]
            columns["lemmas"] = [_lemma(x) if x[:1] in "<@|" else x for x in lemmas]
        words = [word or "_" for word in column(" ".join(["word", "form", *names[:1]])) or []]
        return Tokens(words, [bool(row[-1]) for row in self.rows], self.starts or None, columns)


def read_vrt(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    """A document is the element around the sentences, with its attributes as metadata."""
    document, opened = _Vrt(file), list[_Element]()
    depth = None
    if settings.columns:
        document.names = [name.strip().lower() for name in settings.columns.split(",")]
    for number, line in numbered_lines(file, settings):
        text = line.strip()
        tag = _TAG.fullmatch(text) if text.startswith("<") and "\t" not in text else None
        if tag:
            closes, name = tag[1], tag[2].lower()
            if name == "g":
                if document.rows:
                    document.rows[-1][-1] = ""
                continue
            found = _ATTRIBUTE.findall(tag[3]) if name not in _WITHIN else ()
            element = name, {key: html.unescape("".join(value)) for key, *value in found}
            # These elements do not nest, so a start also ends a namesake that was left open.
            names = [x for x, _ in opened]
            if name in names:
                del opened[names.index(name) :]
            if depth is None:
                ends = not closes and _rank(element) >= 4
            else:
                ends = len(opened) <= depth or (name in _USUAL and opened[depth][0] in _USUAL)
            if ends:
                yield from document.take()
                depth = None
            if not closes and not text.endswith("/>"):
                opened.append(element)
            if name in ("s", "sentence") and not closes:
                yield from document.take_part()
                document.starts.append(len(document.rows))
        elif text.startswith(("<!--", "<?", "<!DOCTYPE")):
            if declared := _DECLARATION.match(text):
                document.names = document.names or declared[1].lower().replace("/", "").split()
        elif text:
            if "\t" not in text and len(text.split()) > 2:
                raise SemconcError(
                    f"{file}, line {number} is not a VRT token. Each line must be one tag, or one "
                    "token with tabs between its attributes."
                )
            if not len(document.rows) % 50:
                yield from document.take_part(2)
                if not (document.rows or document.begun):
                    depth, document.meta = _document_in(opened)
            document.rows.append([*text.split("\t"), "1"])
    yield from document.take()
