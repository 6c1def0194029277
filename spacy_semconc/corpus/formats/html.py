"""HTML pages."""

import re
from collections.abc import Iterator
from typing import Any

from ...settings import Settings
from ..cleaning.aozora import without_notes
from ..cleaning.html import page_text
from ..files import File, open_text
from ..records import Record, checked
from .text import text_records

_CHARSET = re.compile(rb"""<(?:meta\s[^>]*charset|\?xml[^>]*encoding)\s*=\s*["']?([\w-]+)""", re.I)
# As in a browser, these names stand for Windows' larger sets.
_MEANT = {"iso-8859-1": "cp1252", "us-ascii": "cp1252", "shift_jis": "cp932", "gb2312": "gbk"}


def _encoding(file: File, settings: Settings) -> str:
    """That of --encoding, or else the one that the page states."""
    if settings.encoding != Settings.model_fields["encoding"].default:
        return settings.encoding
    with file.open() as stream:
        start = stream.read(4096)
    stated = None if start.startswith(b"\xef\xbb\xbf") else _CHARSET.search(start)
    name = stated[1].decode().lower() if stated else settings.encoding
    return _MEANT.get(name, name)


def read_html(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    with open_text(file, _encoding(file, settings)) as stream:
        text, fields = page_text(checked(stream.read(), str(file)), notes["taken_out"])
    text = without_notes(text, notes["taken_out"])
    return text_records([text], {"id": file.name} | fields, settings, notes, parsed=True)
