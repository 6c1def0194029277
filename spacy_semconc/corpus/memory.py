"""A corpus that is a list of texts or Docs."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import SemconcError
from ..settings import Settings
from .documents import metadata
from .formats.text import text_records
from .records import Record, checked

if TYPE_CHECKING:
    from spacy.tokens import Doc

Texts: TypeAlias = Iterable["str | Doc"]


class InMemory:
    def __init__(self, texts: Texts) -> None:
        from spacy.tokens import Doc

        self.texts: list[Any] = [texts] if isinstance(texts, Doc) else list(texts)
        for number, text in enumerate(self.texts, 1):
            if not isinstance(text, str | Doc):
                raise SemconcError(
                    f"Item {number} of the corpus is a {type(text).__name__}. Give a list of texts "
                    "or of Docs, or one path: put several files in a folder."
                )
        words = [x for x in self.texts[:100] if isinstance(x, str) and len(x) < 200]
        if self.texts and len(words) == len(self.texts[:100]) and all(map(_is_file, words)):
            raise SemconcError(
                f"A list holds texts, and these are names of files, such as {words[0]}. Give one "
                "path: put several files in a folder."
            )

    def __iter__(self) -> Iterator["str | Doc"]:
        return iter(self.texts)

    def __str__(self) -> str:
        return f"{len(self.texts):,} texts in memory"

    def records(self, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
        for number, text in enumerate(self.texts, 1):
            meta = {"id": str(number)}
            if isinstance(text, str):
                whole = checked(text, f"Text {number}")
                yield from text_records([whole], meta, settings, notes, parsed=True)
            else:
                yield Record(text, meta | metadata(text))


def _is_file(name: str) -> bool:
    return bool(name.strip(". ")) and os.path.exists(name)  # noqa: PTH110 (any text is allowed)


Input: TypeAlias = str | Path | InMemory


def as_corpus(corpus: Input | Texts) -> Input:
    return corpus if isinstance(corpus, Input) else InMemory(corpus)
