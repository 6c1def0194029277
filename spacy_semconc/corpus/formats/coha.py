"""COHA, CCOHA and COCA: their running text, and their files of word, lemma and tag.

Both are cleaned as in Appendix C of the paper on deverbal prepositions.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ..files import File, filled_lines
from ..records import PART_CHARACTERS, Record, cut_text
from ..sentences import sentence_starts
from ..tokens import Tokens
from .text import text_records

_DOCUMENT_ID = re.compile(r"^[ \t]*(?:@@|##)(\d+)(?!\S)", re.MULTILINE)
_STRAY_NAME = re.compile(r"@@\d+\.txt")
_GENRES = "fic|mag|news|nf|acad|spok|blog|web|tvm"
_NAME = re.compile(rf"(?:w_|text_|wlp_)?({_GENRES})_(\d{{4}})(_\d+)?", re.IGNORECASE)
_PARAGRAPH = re.compile(r"</?[ph]>", re.IGNORECASE)
_MARKUP = re.compile(r"</?[A-Za-z]\w{0,15}\s?/?>")
# COCA's transcripts name speakers as @!JANE-DOE, and have notes such as @(APPLAUSE).
_LABEL = re.compile(r"@(?:![A-Za-z]\S*(?: [:#](?!\S))?|\([A-Za-z][^\s()]*\)#?)")
_COLUMN_TITLES = re.compile(r"\s*textID\ttext[-\s]*")
_BLANKED = " ".join("@" * 10)
_ID_ROW = re.compile(r"^(?:\d+\t)* *(?:@@|##)\d+ *\t|^(?:\d+\t)*@\t@\tii$", re.MULTILINE)
# Columns of ids, then a word, its lemma and a tag of CLAWS in lower case.
_ROW = re.compile(r"((?:\d+\t)*)[^\t]*\t[^\t]*\t(?:[a-z][\w@%]*|\W*|<\w+>)\s*")


def coha_fields(file: File) -> dict[str, Any]:
    named = _NAME.fullmatch(file.plain_name.stem)
    return {"genre": named[1].lower(), "year": named[2]} if named else {}


def is_coha(start: str, file: File) -> bool:
    named = _NAME.fullmatch(file.plain_name.stem)
    if re.match(r"\s*(@@|##)\d+(\s|\.txt)", start) or (named and named[3]):
        return True
    ids = _DOCUMENT_ID.findall(start) if "##" in start or "@@" in start else []
    if named:
        return bool(ids) or _BLANKED in start or " <p> " in start
    # "##1" may be a heading.
    return (_BLANKED in start or any(len(number) > 3 for number in ids)) and " . " in start


def is_wlp(start: str, file: File) -> bool:
    start = start.replace("\0", "")
    lines = [line for line in start.split("\n")[:-1] if line.strip()]
    if re.search(r"^<(text|doc|s)[ >]", start, re.MULTILINE):
        return False
    if _ID_ROW.search(start):
        return 2 * sum(line.count("\t") > 1 for line in lines) > len(lines)
    rows = [row for row in map(_ROW.fullmatch, lines) if row]
    if 2 * len(rows) <= len(lines):
        return False
    name = file.plain_name.stem.lower()
    return bool("wlp" in name or _NAME.fullmatch(name)) or all(x[1].count("\t") == 2 for x in rows)


def _documents(blocks: Iterable[str]) -> Iterator[tuple[str | None, str]]:
    number, parts = None, []
    for part in cut_text(blocks, PART_CHARACTERS, at_lines=True):
        first, *others = _DOCUMENT_ID.split(part)
        parts.append(first)
        for following, text in zip(others[::2], others[1::2], strict=True):
            yield number, "".join(parts)
            number, parts = following, [text]
    yield number, "".join(parts)


def read_coha(
    file: File, blocks: Iterator[str], settings: Settings, notes: dict[str, Any]
) -> Iterator[Record]:
    for number, text in _documents(blocks):
        if _STRAY_NAME.search(text):
            notes["noisy_documents"] += 1
        elif number or (text.strip() and not _COLUMN_TITLES.fullmatch(text)):
            text, paragraphs = _PARAGRAPH.subn("\n\n", text)
            text, others = _MARKUP.subn(" ", text)
            text, labels = _LABEL.subn("\n\n", text)
            notes["taken_out"].update(+Counter(coha_tags=paragraphs + others + labels))
            yield from text_records([text], {"id": number or file.name}, settings, notes, True)


def _wlp_documents(file: File, settings: Settings) -> Iterator[tuple[str | None, list[list[str]]]]:
    """A document starts at a row with its id, or where a leading column of ids changes."""
    number, text_id, width, keyed = None, None, 0, False
    last = None
    rows: list[list[str]] = []
    for _, where, line in filled_lines(file, settings.encoding):
        cells = list(map(str.strip, line.replace("\0", "").split("\t")))
        if not width:
            if cells[0].lower() == "textid" or cells[:2] == ["word", "lemma"] or "--" in line[:2]:
                continue
            ids = len(cells) - 3
            width = 3 + next((i for i in range(ids) if not cells[i].isdecimal()), max(ids, 0))
        row = [*cells[width - 3 : width], "", "", ""][:3]
        if len(cells) == 1 and " " in cells[0]:
            raise SemconcError(f"{where} is not a word, its lemma and its tag, with tabs between.")
        marker = _DOCUMENT_ID.fullmatch(row[0]) if row[0][:1] in "@#" else None
        # A lone column of numbers may count the tokens instead. Then it never repeats.
        if width == 4 and not keyed and cells[0] == last:
            keyed, text_id, number = True, last, number or last
        last = cells[0]
        own = cells[0] if (width > 4 or keyed) and row[0] else text_id
        if marker or own != text_id:
            yield number, rows
            number, text_id, rows = marker[1] if marker else own, own, []
        if row[0] and not marker:
            rows.append(row)
    yield number, rows


def _wlp_tokens(rows: list[list[str]]) -> Tokens:
    kept: list[list[str]] = []
    breaks, has_ends = {0}, False
    for row in rows:
        if row[0].startswith("@") and _LABEL.fullmatch(row[0]):
            breaks.add(len(kept))
        elif not (row[0].startswith("<") and _MARKUP.fullmatch(row[0])):
            kept.append(row)
        elif row[0].lower() == "<eos>" or _PARAGRAPH.fullmatch(row[0]):
            breaks.add(len(kept))
            has_ends |= row[0].lower() == "<eos>"
    words, lemmas, tags = ([row[i] for row in kept] for i in range(3))
    spaces = [True] * len(words)
    starts = sorted(breaks - {len(words)})
    starts = starts if has_ends or not words else sentence_starts(words, spaces, starts)
    return Tokens(words, spaces, starts, {"lemmas": lemmas, "tags": tags})


def read_wlp(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    for number, rows in _wlp_documents(file, settings):
        if any(row[0].startswith("@@") and _STRAY_NAME.search(row[0]) for row in rows):
            notes["noisy_documents"] += 1
        elif rows:
            tokens = _wlp_tokens(rows)
            if len(tokens) < len(rows):
                notes["taken_out"]["coha_tags"] += len(rows) - len(tokens)
            yield Record(tokens, {"id": number or file.name}, redacted=True)
