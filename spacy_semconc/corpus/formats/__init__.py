"""One reader for each file format: a file in, records out."""

from collections.abc import Iterator
from typing import Any

from ...settings import Settings
from ..files import File
from ..records import Record
from .chat import read_chat
from .coha import read_coha, read_wlp
from .conllu import read_conllu
from .docbin import read_docbin
from .html import read_html
from .recognition import recognised
from .rows import read_json_lines, read_table
from .tei import read_tei
from .text import read_tagged, read_text
from .vrt import read_vrt

_OF_TEXT = {"text": read_text, "coha": read_coha, "tagged": read_tagged, "chat": read_chat}
_OF_FILES = {
    "wlp": read_wlp,
    "jsonl": read_json_lines,
    "table": read_table,
    "conllu": read_conllu,
    "vrt": read_vrt,
    "tei": read_tei,
    "bnc": read_tei,
    "html": read_html,
    "docbin": read_docbin,
}


def read(file: File, format: str, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    """`format` is what the file's name says. `notes` takes counts of what is left out."""
    format, blocks = recognised(file, format, settings)
    if format in _OF_TEXT:
        return _OF_TEXT[format](file, blocks, settings, notes)
    return _OF_FILES[format](file, settings, notes)
