"""Project Gutenberg's header, licence and transcription marks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

_NAME = r"(?:TH(?:E|IS)\s+)?(?:COPYRIGHTED\s+)?PROJECT\s+GUTENBERG"
# A long title wraps, so the closing stars may be a line or two further on.
_TITLE = r"(?:[^*\n]*(?:\n{1,2}[^*\n]+){0,2}?\*{3,}|.*)"
_STARRED = rf"\*(?: ?\*){{1,9}} *(?:(?P<start>START)|END) +OF +{_NAME}{_TITLE}"
_MARK = re.compile(
    rf"^[ \t\ufeff]*(?:{_STARRED}"
    # Before 2003 the licence came first, as "the small print".
    r"|(?P<small_print>\*END[* ]+THE SMALL PRINT.*)"
    rf"|End of {_NAME}(?:['’]s|\s+E-?(?:book|text)).*)",
    re.IGNORECASE | re.MULTILINE,
)
# A table's cell may have lost its line breaks.
_MARK_IN_ONE_LINE = re.compile(_STARRED, re.IGNORECASE)
_HEADER = re.compile(r"^.{0,100}Project\s+Gutenberg", re.IGNORECASE | re.MULTILINE)
_LONGEST_HEADER = 30_000
_LICENCE_END = re.compile(r"to\s+hear\s+about\s+new\s+eBooks\.")
_CREDIT = re.compile(
    r"\s*(?:Produced by|(?:This )?e-?(?:text|book) (?:was )?(?:prepared|produced) by"
    r"|Transcribed (?:from|by)) (?:.+\n){1,6}(?=[ \t]*\n)",
    re.IGNORECASE,
)
_NOTE = re.compile(r"\[(?:Illustration|Transcriber['’]s Note)[^\[\]]{0,2000}\]", re.IGNORECASE)
_ITALICS = re.compile(r"(?<!\w)_(?=[^\s_])([^_]{1,2000})(?<=\S)_(?!_)")


def _marks(part: str) -> list[re.Match[str]]:
    if "UTENBERG" not in part and "utenberg" not in part:
        return []
    flattened = "\n" not in part.strip() and _HEADER.match(part)
    return list((_MARK_IN_ONE_LINE if flattened else _MARK).finditer(part))


def _before_header(text: str) -> str:
    """What a file holds before a book's header, as when texts were joined."""
    header = _HEADER.search(text, max(len(text) - _LONGEST_HEADER, 0))
    before = text[: header.start()] if header else text
    # Old headers open with a paragraph on copyright, and a few name only the title.
    return before if len(before) > 500 else ""


def _after_licence(text: str) -> str:
    end = _LICENCE_END.search(text)
    return text[end.end() :] if end else ""


def without_gutenberg(parts: Iterable[str], taken: Counter[str]) -> Iterator[str]:
    """A document may hold several books, and a book may lack either mark."""
    in_book = in_licence = False

    def book(text: str) -> str:
        text, notes = _NOTE.subn("", text)
        text, italics = _ITALICS.subn(r"\1", text)
        taken.update(+Counter(gutenberg_marks=notes + italics))
        return text

    for part in parts:
        marks = _marks(part)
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
