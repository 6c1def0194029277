"""What CoNLL-U and VRT share: a token a line, gathered into documents."""

from collections.abc import Iterator
from typing import Any

from ...settings import Settings
from ..files import File, lines_of, open_text
from ..records import PART_TOKENS, Record, checked
from ..tokens import Tokens


def numbered_lines(file: File, settings: Settings) -> Iterator[tuple[int, str]]:
    with open_text(file, settings.encoding) as stream:
        yield from enumerate((line.strip("\n") for line in lines_of(stream, file)), 1)


class Rows:
    """The token rows of the document that is being read."""

    def __init__(self, file: File) -> None:
        self.file, self.count = file, 0
        self.rows: list[list[str]] = []
        self.starts: list[int] = []
        self.meta: dict[str, Any] = {}
        self.begun = False

    def tokens(self) -> Tokens:
        raise NotImplementedError

    def take_part(self, parts: int = 1) -> Iterator[Record]:
        """What there is of a long document, once it fills this many parts."""
        if len(self.rows) >= parts * PART_TOKENS:
            yield from self.take(more=True)

    def take(self, more: bool = False) -> Iterator[Record]:
        if self.rows or self.begun:
            self.count += not self.begun
            meta = {"id": f"{self.file.name}:{self.count}"} | self.meta
            tokens = self.tokens()
            checked("".join(tokens.words), str(self.file))
            yield Record(tokens, meta, more)
        self.rows, self.starts, self.begun = [], [], more
        if not more:
            self.meta = {}
