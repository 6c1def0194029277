"""A token a line: CoNLL-U and VRT."""

import html
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ..files import File, lines_of, open_text
from ..records import PART_TOKENS, Record, checked
from ..tokens import Tokens

_UNIVERSAL = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
_POS = {*_UNIVERSAL.split(), ""}
_OF_SENTENCE = re.compile(r"(sent_id|text|newpar|global\.|s_|translit).*")
_TAG = re.compile(r"<(/?)([A-Za-z_][\w.-]*)((?:\s.*?)?)/?>")
_ATTRIBUTE = re.compile(r"""([\w.:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_DECLARATION = re.compile(r"<!--\s*#vrt positional-attributes:(.*?)-->")
_VRT_COLUMNS = {"lemmas": "lemma", "tags": "pos tag upos xpos", "deps": "deprel dep"}


def _lines(file: File, settings: Settings) -> Iterator[tuple[int, str]]:
    with open_text(file, settings.encoding) as stream:
        yield from enumerate((line.strip("\n") for line in lines_of(stream, file)), 1)


class _Rows:
    """The token rows of the document that is being read."""

    def __init__(self, file: File) -> None:
        self.file, self.count = file, 0
        self.rows: list[list[str]] = []
        self.starts: list[int] = []
        self.meta: dict[str, Any] = {}
        self.begun = False

    def tokens(self) -> Tokens:
        raise NotImplementedError

    def take(self, more: bool = False) -> Iterator[Record]:
        if self.rows or self.begun:
            self.count += not self.begun
            meta = {"id": f"{self.file.name}:{self.count}"} | self.meta
            tokens = self.tokens()
            checked("".join(tokens.words), str(self.file))
            yield Record(tokens, meta, more)
        self.rows, self.starts, self.begun = [], [], more
        if not more:
            self.meta = {}


class _Conllu(_Rows):
    """A row has ten fields. Its head is an index into `rows`, and its last field its spacing."""

    def tokens(self) -> Tokens:
        fields = list(zip(*self.rows, strict=True)) or [()] * 10
        columns: dict[str, list[Any]] = {}
        for name, i in {"lemmas": 2, "pos": 3, "tags": 4, "morphs": 5, "deps": 7}.items():
            if any(value != "_" for value in fields[i]):
                columns[name] = ["" if value == "_" else value for value in fields[i]]
        if not _POS.issuperset(columns.get("pos", ())):
            columns["tags"] = columns.pop("pos")
        if "deps" in columns:
            columns["heads"] = [int(head) for head in fields[6]]
        spaces = ["SpaceAfter=No" not in misc for misc in fields[9]]
        return Tokens(list(fields[1]), spaces, self.starts, columns)

    def add_sentence(self, lines: list[tuple[int, str]]) -> None:
        rows, fused = [], {}
        for number, line in lines:
            row = line.rstrip().split("\t")
            if len(row) != 10 or not re.fullmatch(r"\d+([-.]\d+)?", row[0]) or not row[1]:
                raise SemconcError(
                    f"{self.file}, line {number} is not a CoNLL-U token: it needs ten fields with "
                    f"tabs between them, a number first, and has {len(row)}."
                )
            if "-" in row[0]:
                fused[row[0].partition("-")[2]] = row[9]
            elif "." not in row[0]:
                rows.append((number, [*row[:9], fused.get(row[0], row[9])]))
        base = len(self.rows)
        for i, (number, row) in enumerate(rows):
            if row[6] != "_" and not (row[6].isdecimal() and int(row[6]) <= len(rows)):
                raise SemconcError(
                    f"{self.file}, line {number}: the head {row[6]} is no token of its sentence."
                )
            row[6] = str(base + (i if row[6] in ("0", "_") else int(row[6]) - 1))
            self.rows.append(row)
        self.starts += [base] * bool(rows)


def read_conllu(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    """`# newdoc` starts a document. Comments before its first sentence are its metadata."""
    document = _Conllu(file)
    sentence: list[tuple[int, str]] = []
    for number, line in chain(_lines(file, settings), [(0, "")]):
        ends = not line.strip() or line.startswith("#")
        if sentence and (
            ends or (line.startswith("1\t") and sentence[-1][1][:2] not in ("1-", "0."))
        ):
            if len(document.rows) >= PART_TOKENS:
                yield from document.take(more=True)
            document.add_sentence(sentence)
            sentence = []
        if not ends:
            sentence.append((number, line))
            continue
        name, _, value = (part.strip() for part in line[1:].partition("="))
        if name.startswith("newdoc"):
            if name in ("newdoc", "newdoc id", "newdoc_id"):
                yield from document.take()
            name = name[len("newdoc ") :]
        if value and not (document.rows or document.begun or _OF_SENTENCE.fullmatch(name)):
            document.meta[name.removeprefix("meta::")] = value
    yield from document.take()


class _Vrt(_Rows):
    """A row is a token's attributes, then "1" if a space follows it."""

    names: list[str] | None = None

    def _guess_names(self) -> list[str]:
        """The lemma is the column that most often spells the word; the first other is the tag."""
        rows = self.rows[:5000]
        width = min(map(len, rows)) - 1
        alike = [
            sum(row[i].lower() == row[0].lower() for row in rows if row[0].isalpha())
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
        if "lemmas" in columns:
            columns["lemmas"] = ["" if x == "<unknown>" else x for x in columns["lemmas"]]
        words = [word or "_" for word in column(" ".join(["word", "form", *names[:1]])) or []]
        return Tokens(words, [bool(row[-1]) for row in self.rows], self.starts or None, columns)


def read_vrt(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    """`<text>` or `<doc>` is a document, with attributes as metadata, and `<s>` a sentence."""
    document, opened = _Vrt(file), dict[str, dict[str, str]]()
    if settings.columns:
        document.names = [name.strip().lower() for name in settings.columns.split(",")]
    for number, line in _lines(file, settings):
        text = line.strip()
        tag = _TAG.fullmatch(text) if text.startswith("<") and "\t" not in text else None
        if declared := _DECLARATION.match(text):
            document.names = document.names or declared[1].lower().replace("/", "").split()
        elif tag:
            closes, name = tag[1], tag[2].lower()
            if name in ("text", "doc"):
                if closes or document.rows:
                    yield from document.take()
                found = _ATTRIBUTE.findall(tag[3])
                opened[name] = {key: html.unescape("".join(value)) for key, *value in found}
                document.meta = opened.get("doc", {}) | opened.get("text", {})
            elif name in ("s", "sentence") and not closes:
                if len(document.rows) >= PART_TOKENS:
                    yield from document.take(more=True)
                document.starts.append(len(document.rows))
            elif name == "g" and document.rows:
                document.rows[-1][-1] = ""
        elif text and not text.startswith(("<!--", "<?")):
            if "\t" not in text and len(text.split()) > 2:
                raise SemconcError(
                    f"{file}, line {number} is not a VRT token. Each line must be one tag, or one "
                    "token with tabs between its attributes."
                )
            if len(document.rows) >= 2 * PART_TOKENS:
                yield from document.take(more=True)
            document.rows.append([*text.split("\t"), "1"])
    yield from document.take()
