"""Project Gutenberg's header, licence and transcription marks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

_NAME = r"(?:TH(?:E|IS)\s+)?(?:COPYRIGHTED\s+)?PROJECT\s+GUTENBERG"
# A long title wraps, so the closing stars may be a line or two further on.
_TITLE = r"(?:[^*\n]*(?:\n{1,2}[^*\n]+){0,2}?\*{3,}|.*)"
_STARRED = rf"\*(?: ?\*){{1,9}} *(?:(?P<start>START)|END) +OF +{_NAME}{_TITLE}"
_MARK = re.compile(
    rf"^[ \t\ufeff]*(?:{_STARRED}"
    # Before 2003 the licence came first, as "the small print".
    r'|(?P<small_print>\*END[* ]+THE SMALL PRINT.*|\["Small Print" V\..*)'
    rf"|End of {_NAME}(?:['’]s|\s+E-?(?:book|text)).*)",
    re.IGNORECASE | re.MULTILINE,
)
# A table's cell may have lost its line breaks.
_MARK_IN_ONE_LINE = re.compile(_STARRED, re.IGNORECASE)
_HEADER = re.compile(r"^.{0,100}Project\s+Gutenberg", re.IGNORECASE | re.MULTILINE)
_LONGEST_HEADER = 30_000
_LICENCE_TITLE = re.compile(r"Terms of use|FULL LICENSE|file should be named", re.IGNORECASE)
_LICENCE_END = re.compile(r"to\s+hear\s+about\s+new\s+eBooks\.")
# Licences end in many ways, but none goes on for this many characters without naming its subject.
_LICENCE_WORD = re.compile(r"Gutenberg|\be-?(?:book|text)|small print|donation", re.IGNORECASE)
_LONGEST_CLAUSE = 4000
_CREDIT = re.compile(
    # "Produced by the heat of the sun" is the book's own start.
    r"(?:\s*(?:Produced by(?! (?-i:(?:the|an?) (?!anon|volunt)[a-z]))"
    r"|(?:This )?e-?(?:text|book) (?:was )?(?:prepared|produced|scanned) by"
    r"|Scanned (?:and proof\w+ )?by|Note: Project Gutenberg also"
    r"|Transcribed (?:from|by)) (?:.+\n){1,6}(?=[ \t]*\n))+",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"\[(?:Illustration|Transcriber['’]s Note)[^\[\]]{0,2000}\]"
    # The first edition of Shakespeare has its copyright between the acts.
    r"|<<THIS ELECTRONIC VERSION[^<>]{0,1000}>>",
    re.IGNORECASE,
)
_ITALICS = re.compile(r"(?<!\w)_(?=[^\s_])([^_]{1,2000})(?<=\S)_(?!_)")


def _marks(part: str, in_book: bool) -> list[re.Match[str]]:
    if "UTENBERG" not in part and "utenberg" not in part:
        return []
    flattened = "\n" not in part.strip() and _HEADER.match(part)
    marks = list((_MARK_IN_ONE_LINE if flattened else _MARK).finditer(part))
    if in_book or any(mark.lastgroup or "*" in mark[0] for mark in marks):
        return marks
    # With no other sign of a book, "end of Project Gutenberg's" may be a line of prose.
    return [mark for mark in marks[-1:] if _closes(mark[0], part[mark.end() :])]


def _closes(line: str, rest: str) -> bool:
    """Whether the text ends with this line and its wrapped title, or has only a licence to come."""
    last = rest.strip().count("\n") == 0 and not re.match(r"\s*\n\s*\n\s*\S", rest)
    return line.lstrip()[0] == "E" and (last or bool(_LICENCE_TITLE.search(rest, 0, 1000)))


def _before_header(text: str) -> str:
    """What a file holds before a book's header, as when texts were joined."""
    header = _HEADER.search(text, max(len(text) - _LONGEST_HEADER, 0))
    before = text[: header.start()] if header else text
    # Old headers open with a paragraph on copyright, and a few name only the title.
    return before if len(before) > 500 else ""


def _after_licence(text: str) -> str:
    """What follows a licence, as when texts were joined. A licence may have been cut off."""
    last = _LICENCE_END.search(text)
    stop = last.end() if last else len(text)
    for end, following in pairwise(
        [0, *(x.end() for x in _LICENCE_WORD.finditer(text, 0, stop)), stop]
    ):
        if following - end > _LONGEST_CLAUSE:
            return text[end:].partition("\n")[2] if end else text
    return text[stop:]


def without_gutenberg(parts: Iterable[str], taken: Counter[str]) -> Iterator[str]:
    """A document may hold several books, and a book may lack either mark."""
    in_book = in_licence = False

    def book(text: str) -> str:
        text, notes = _NOTE.subn("", text)
        text, italics = _ITALICS.subn(r"\1", text)
        taken.update(+Counter(gutenberg_marks=notes + italics))
        return text

    for part in parts:
        marks = _marks(part, in_book)
        if not (marks or in_book or in_licence):
            yield part
            continue
        kept, place, words = [], 0, len(part.split())
        for mark in [*marks, None]:
            text = part[place : mark.start() if mark else None]
            starts = bool(mark and mark.lastgroup)
            if in_licence:
                text = _after_licence(text)
                in_licence = not text
            if starts and (not in_book or _HEADER.search(text)):
                text = _before_header(text)
            words -= len(text.split())
            kept.append(book(text) if in_book or (mark and not starts) else text)
            if mark:
                credit = starts and _CREDIT.match(part, mark.end())
                place, in_book, in_licence = (credit or mark).end(), starts, not starts
        taken.update(+Counter(gutenberg_words=words))
        yield "\n\n".join(text for text in kept if text.strip())
