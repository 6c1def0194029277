"""What the start of a file says about its format. Corpora of every kind come as .txt."""

import re
from collections.abc import Iterator
from itertools import chain

from ...settings import Settings
from ..files import File
from ..records import checked
from .coha import is_coha, is_wlp
from .tei import xml_format
from .text import tag_mark, text_blocks

_START = 4096
_CHAT = re.compile(r"\s*(?:@(?:UTF8|PID|Font|Window|Color).*\s+)*@Begin\s+@")
_CONLLU = re.compile(r"\s*(?:#.*\n\s*)*1(?:-\d+)?(?:\t[^\t\n]+){9}\n")
_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE|TEI|teiCorpus|bncDoc)")


def _is_vertical(start: str) -> bool:
    lines = [x for x in start.split("\n")[:-1] if x.strip() and not x.startswith("<")]
    tokens = sum("\t" in line.strip() and " " not in line.strip() for line in lines)
    return tokens >= max(3, 0.9 * len(lines))


def _format_of(text: str, file: File, format: str, settings: Settings) -> str:
    start = text[:_START]
    if "\t" in start and is_wlp(start, file):
        return "wlp"
    if format != "text":
        return format
    # A first document without its id may be long, so this looks further.
    if is_coha(text, file):
        return "coha"
    if settings.format != "auto":
        return format
    if _CHAT.match(start):
        return "chat"
    if "\t" in start and _CONLLU.match(start):
        return "conllu"
    if "\t" in start and _is_vertical(start):
        return "vrt"
    if _XML.match(start) and (kind := xml_format(file, settings)):
        return kind
    return "tagged" if tag_mark(start) else format


def recognised(file: File, format: str, settings: Settings) -> tuple[str, Iterator[str]]:
    """A closer name for the `format` that an ending or --format gave, and the file's text.

    The text is read on demand, and only once, so that a pipe can stand for a text file.
    """
    blocks = text_blocks(file, settings)
    if format in ("coha", "vrt") or (format == "text" and settings.format != "text"):
        start = next(blocks, "")
        format, blocks = _format_of(start, file, format, settings), chain([start], blocks)
    return format, (checked(block, str(file)) for block in blocks)
