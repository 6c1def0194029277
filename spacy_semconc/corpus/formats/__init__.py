"""One reader for each file format: a file in, records out."""

from collections.abc import Callable, Iterator
from typing import Any

from ...settings import Settings
from ..files import File
from ..records import Record
from .docbin import read_docbin
from .rows import read_json_lines, read_table
from .text import read_tagged, read_text
from .vertical import read_conllu, read_vrt

# The last argument takes counts of what a reader leaves out.
READERS: dict[str, Callable[[File, Settings, dict[str, Any]], Iterator[Record]]] = {
    "text": read_text,
    "coha": read_text,
    "tagged": read_tagged,
    "jsonl": read_json_lines,
    "table": read_table,
    "conllu": read_conllu,
    "vrt": read_vrt,
    "docbin": read_docbin,
}
