"""What a file format yields: documents, long ones in parts, with their metadata."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..errors import SemconcError
from .documents import Document
from .tokens import Tokens

if TYPE_CHECKING:
    from spacy.tokens import Doc

# A longer document is tokenised in parts, so that memory does not follow its length.
PART_CHARACTERS = 1_000_000
PART_TOKENS = 200_000
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
# Where to cut, best first: a paragraph, a sentence, a line, a word.
_CUTS = [re.compile(x) for x in (r"\n\s*\n", r"[.!?]\s+(?=[^a-z])|。", r"\n", r"\s")]
_LINE_CUTS = _CUTS[2:]


@dataclass(slots=True)
class Record:
    """A document, or with `more` a part of one that the next record continues.

    `redacted` text may have sentences that its publisher blanked out.
    """

    content: "str | Tokens | Doc | Document"
    meta: dict[str, Any]
    more: bool = False
    redacted: bool = False


def checked(text: str, where: str) -> str:
    if found := _NOT_TEXT.search(text):
        raise SemconcError(
            f"{where} holds {found[0]!a}, which is not text. If the file is UTF-16, give "
            "--encoding utf-16-le; otherwise remove that character."
        )
    return text


def cut_text(blocks: Iterable[str], size: int, at_lines: bool = False) -> Iterator[str]:
    """The text of `blocks` in one part or more of at most `size` characters."""
    rest = ""
    for block in blocks:
        rest, start = rest + block, 0
        while len(rest) - start > size:
            places = (
                cut.search(rest, start + size // 2, start + size)
                for cut in (_LINE_CUTS if at_lines else _CUTS)
            )
            end = next((place.end() for place in places if place), start + size)
            yield rest[start:end]
            start = end
        rest = rest[start:]
    yield rest


def in_parts(
    parts: Iterable[str | Tokens], meta: dict[str, Any], **flags: bool
) -> Iterator[Record]:
    """The records of one document."""
    stream = iter(parts)
    held = next(stream)
    for part in stream:
        yield Record(held, meta, more=True, **flags)
        held = part
    yield Record(held, meta, **flags)
