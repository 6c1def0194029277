"""Splitting a corpus by its metadata."""

import dataclasses
import re
from collections.abc import Iterable, Sequence

from ..errors import SemconcError
from .fields import NUMBER, Fields, Selector, ends_of, value_of


@dataclasses.dataclass(frozen=True)
class Grouping:
    """A document's group is its value of `field`, or the first number of that value's bin."""

    field: str
    bin: int | None = None
    _spellings: dict[str, str] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.bin is not None and self.bin < 1:
            raise SemconcError(f"--bin cannot be {self.bin}. Give a width such as 10.")

    def __call__(self, fields: Fields) -> str:
        value = value_of(fields, self.field)
        if self.bin is None:
            return self._spellings.setdefault(value.casefold(), value)
        bins = {end // self.bin for end in ends_of(value)}
        if len(bins) != 1:
            raise SemconcError(
                f"The document {fields['id']} has the {self.field} '{value}', and --bin needs one "
                "number, or a date with a year of four digits. Correct it, or drop --bin."
            )
        return str(int(bins.pop() * self.bin))


def grouping(by: str | None, bin: int | None) -> Grouping | None:
    if by is None and bin is not None:
        raise SemconcError("--bin needs --by, the field to put in bins.")
    return Grouping(by, bin) if by else None


def side_of(value: str, selectors: Sequence[str]) -> int | None:
    """Which of --source and --target names a value."""
    if value in selectors and not re.fullmatch(NUMBER, value):  # Such as the period "1850-1859".
        return selectors.index(value)
    sides = [i for i, text in enumerate(selectors) if Selector(text)(value)]
    if len(sides) > 1:
        raise SemconcError(
            f"'{value}' is in both --source {selectors[0]} and --target {selectors[1]}. "
            "Ranges hold both their ends: choose two that do not overlap."
        )
    return sides[0] if sides else None


def in_order(names: Iterable[str]) -> list[str]:
    """Numbers by value; otherwise by text, with "p2" before "p10"."""
    names = sorted(names)
    if all(re.fullmatch(NUMBER, name) for name in names):
        return sorted(names, key=float)
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda m: m[0].zfill(20), name).casefold())
