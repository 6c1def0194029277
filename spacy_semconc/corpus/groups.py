"""Splitting a corpus by its metadata."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import SemconcError
from .documents import Document

_NUMBER = r"-?\d+(\.\d+)?"


@dataclass(frozen=True)
class Grouping:
    """A document's group is its value of `field`, or the first number of that value's bin."""

    field: str
    bin: int | None = None

    def __post_init__(self) -> None:
        if self.bin is not None and self.bin < 1:
            raise SemconcError(f"--bin cannot be {self.bin}. Give a width such as 10.")

    def __call__(self, document: Document) -> str:
        value = document.value(self.field)
        if self.bin is None:
            return value
        number = re.fullmatch(r"(\d{4})-\d\d-\d\d.*", value) or re.fullmatch(f"({_NUMBER})", value)
        if not number:
            raise SemconcError(
                f"The document {document.id} has the {self.field} '{value}', and --bin needs a "
                "number, such as 1850, or a date, such as 1850-12-02. Correct it, or drop --bin."
            )
        return str(int(float(number[1]) // self.bin * self.bin))


def in_order(names: Iterable[str]) -> list[str]:
    """Numbers by value; otherwise by text, with "p2" before "p10"."""
    names = sorted(names)
    if all(re.fullmatch(_NUMBER, name) for name in names):
        return sorted(names, key=float)
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda m: m[0].zfill(20), name).casefold())
