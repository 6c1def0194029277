"""Running text: plain, word/TAG, or as COHA, CCOHA and COCA come."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ..files import File, open_text
from ..records import PART_CHARACTERS, Record, checked, cut_text, in_parts
from ..tokens import Tokens

_DOCUMENT_ID = re.compile(r"^[ \t]*(?:@@|##)(\d+)(?!\S)", re.MULTILINE)
_STRAY_NAME = re.compile(r"@@\d+\.txt")
_GENRES = "fic|mag|news|nf|acad|spok|blog|web|tvm"
_COHA_NAME = re.compile(rf"(?:w_|text_)?({_GENRES})_(\d{{4}})(_\d+)?", re.IGNORECASE)
_PARAGRAPH = re.compile(r"</?[ph]>", re.IGNORECASE)
_MARKUP = re.compile(r"</?[A-Za-z]\w{0,15}\s?/?>")
_TAGGED = {mark: re.compile(rf"\S+{mark}[^\s{mark}]{{1,20}}") for mark in "/_"}


def text_records(
    blocks: Iterable[str], meta: dict[str, Any], settings: Settings, redacted: bool = False
) -> Iterator[Record]:
    parts = cut_text(blocks, PART_CHARACTERS, at_lines=settings.format == "tokenized")
    return in_parts(parts, meta, redacted=redacted)


def _blocks(file: File, settings: Settings) -> Iterator[str]:
    with open_text(file, settings.encoding) as stream:
        for block in iter(partial(stream.read, PART_CHARACTERS), ""):
            yield checked(block, str(file))


def _tag_mark(start: str) -> str | None:
    """What joins words to their tags, if nearly every token has one."""
    tokens = start[:2000].split()[:100]
    shares = {mark: sum(bool(x.fullmatch(t)) for t in tokens) for mark, x in _TAGGED.items()}
    mark = max(shares, key=shares.__getitem__)
    return mark if tokens and shares[mark] >= 0.9 * len(tokens) and shares[mark] > 1 else None


def coha_fields(file: File) -> dict[str, Any]:
    named = _COHA_NAME.fullmatch(file.plain_name.stem)
    return {"genre": named[1].lower(), "year": named[2]} if named else {}


def read_text(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    """With the format `auto`, the start of the file tells whether it is more than plain."""
    rest = _blocks(file, settings)
    start = next(rest, "")
    blocks, meta = chain([start], rest), {"id": file.name}
    named = _COHA_NAME.fullmatch(file.plain_name.stem)
    marked: object = re.match(r"\s*(@@|##)\d+(\s|\.txt)", start)
    marked = marked or (named and (named[3] or _DOCUMENT_ID.search(start[:2000])))
    if (
        marked
        and settings.format == "auto"
        and start[:2000].count("\t") > start[:2000].count(" ") + 20
    ):
        raise SemconcError(
            f"{file} has a token a line, with its lemma and tag. Use the corpus's text files, or "
            "give --format vrt and its --columns, such as word,lemma,pos."
        )
    if settings.format == "coha" or (marked and settings.format in ("auto", "tokenized")):
        return _coha(blocks, meta, settings, notes)
    if settings.format == "auto" and (mark := _tag_mark(start)):
        return _tagged(blocks, mark, meta, file)
    return text_records(blocks, meta, settings)


def _coha_documents(blocks: Iterable[str]) -> Iterator[tuple[str | None, str]]:
    number, parts = None, []
    for part in cut_text(blocks, PART_CHARACTERS, at_lines=True):
        first, *others = _DOCUMENT_ID.split(part)
        parts.append(first)
        for following, text in zip(others[::2], others[1::2], strict=True):
            yield number, "".join(parts)
            number, parts = following, [text]
    yield number, "".join(parts)


def _coha(
    blocks: Iterable[str], meta: dict[str, Any], settings: Settings, notes: dict[str, Any]
) -> Iterator[Record]:
    """Cleaned as in Appendix C of the paper on deverbal prepositions."""
    for number, text in _coha_documents(blocks):
        if _STRAY_NAME.search(text):
            notes["noisy_documents"] += 1
        elif number or text.strip():
            text = _MARKUP.sub(" ", _PARAGRAPH.sub("\n\n", text))
            own = meta | {"id": number} if number else meta
            yield from text_records([text], own, settings, redacted=True)


def read_tagged(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    rest = _blocks(file, settings)
    start = next(rest, "")
    return _tagged(chain([start], rest), _tag_mark(start) or "/", {"id": file.name}, file)


def _tagged(blocks: Iterable[str], mark: str, meta: dict[str, Any], file: File) -> Iterator[Record]:
    def parts() -> Iterator[Tokens]:
        number = 0
        for part in cut_text(blocks, PART_CHARACTERS, at_lines=True):
            lines = part.removesuffix("\n").split("\n")
            yield _tagged_tokens(lines, mark, file, number + 1)
            number += part.count("\n")

    return in_parts(parts(), meta)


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
