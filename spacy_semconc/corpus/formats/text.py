"""Running text: plain, or as word/TAG."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ..cleaning import cleaned
from ..cleaning.gutenberg import without_gutenberg
from ..files import File, open_text
from ..records import PART_CHARACTERS, Record, cut_text, in_parts
from ..tokens import Tokens

_TAGGED = {mark: re.compile(rf"\S*[^\s<]{mark}[^\s{mark}]{{1,20}}") for mark in "/_"}


def text_records(
    blocks: Iterable[str],
    meta: dict[str, Any],
    settings: Settings,
    notes: dict[str, Any],
    redacted: bool = False,
    parsed: bool = False,
) -> Iterator[Record]:
    """The records of one document. In text that was `parsed` from markup, a < is only a <."""
    parts = cut_text(blocks, PART_CHARACTERS, at_lines=settings.format == "tokenized")
    if settings.format not in ("text", "tokenized"):
        parts = (without_gutenberg if parsed else cleaned)(parts, notes["taken_out"])
    return in_parts(parts, meta, redacted=redacted)


def text_blocks(file: File, settings: Settings) -> Iterator[str]:
    with open_text(file, settings.encoding) as stream:
        yield from iter(partial(stream.read, PART_CHARACTERS), "")


def read_text(
    file: File, blocks: Iterator[str], settings: Settings, notes: dict[str, Any]
) -> Iterator[Record]:
    return text_records(blocks, {"id": file.name}, settings, notes)


def tag_mark(start: str) -> str | None:
    """What joins words to their tags, if nearly every token has one."""
    tokens = start[:2000].split()[:100]
    marks = {
        mark: x for mark, x in _TAGGED.items() if start.count(mark, 0, 2000) >= 0.9 * len(tokens)
    }
    shares = {mark: sum(bool(x.fullmatch(t)) for t in tokens) for mark, x in marks.items()}
    mark = max(shares, key=shares.__getitem__, default=None)
    return mark if mark and shares[mark] >= max(0.9 * len(tokens), 2) else None


def read_tagged(
    file: File, blocks: Iterator[str], settings: Settings, notes: dict[str, Any]
) -> Iterator[Record]:
    start = next(blocks, "")

    def parts() -> Iterator[Tokens]:
        number, mark = 0, tag_mark(start) or "/"
        for part in cut_text(chain([start], blocks), PART_CHARACTERS, at_lines=True):
            lines = part.removesuffix("\n").split("\n")
            yield _tagged_tokens(lines, mark, file, number + 1)
            number += part.count("\n")

    return in_parts(parts(), {"id": file.name})


def _tagged_tokens(lines: list[str], mark: str, file: File, first: int) -> Tokens:
    """Lines are sentences, unless they are so long or so short that they cannot be."""
    words: list[str] = []
    tags: list[str] = []
    starts: list[int] = []
    for number, line in enumerate(lines, first):
        pairs = [token.rpartition(mark) for token in line.split()]
        if bare := [tag for word, _, tag in pairs if not word]:
            raise SemconcError(
                f"{file}, line {number}: '{bare[0][:40]}' is not of the form word{mark}TAG. Tag it "
                "or remove it; if the file is plain text, give --format text."
            )
        starts += [len(words)] * bool(pairs)
        words += [word.replace("\\/", "/") for word, _, _ in pairs]
        tags += [tag for _, _, tag in pairs]
    if len(words) > 2 and sum(mark in word for word in words) > 0.9 * len(words):
        raise SemconcError(
            f"{file} has tokens of three parts, such as '{words[0]}{mark}{tags[0]}'. Save it as "
            f"word{mark}TAG, or as VRT: a token a line, with tabs between its parts."
        )
    by_line = 2 * len(starts) <= len(words) <= 80 * len(starts) and len(starts) > 1
    return Tokens(words, [True] * len(words), starts if by_line else None, {"tags": tags})
