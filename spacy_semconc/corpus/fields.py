"""A document's metadata fields, and choosing documents by them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ..errors import SemconcError, some
from .tables import field_name

NUMBER = r"-?\d+(?:\.\d+)?"
_RANGE = re.compile(rf"({NUMBER})\s*(?:-|–|—|\.\.)\s*({NUMBER})")
_YEAR = re.compile(r"(?<![\d:.])[12]\d{3}(?!\d)|(?<=\d\.)[12]\d{3}$")
_COMPACT_DATE = re.compile(r"([12]\d{3})(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")

Fields = Mapping[str, Any]


def number_of(value: str) -> float | None:
    """The number that a value is, or the year of a date, in whichever order it is written."""
    if compact := _COMPACT_DATE.fullmatch(value):
        return int(compact[1])
    if re.fullmatch(NUMBER, value):
        return float(value)
    years = set(_YEAR.findall(re.sub(r"[T ]\d\d:\d\d.*", "", value)))
    return int(years.pop()) if len(years) == 1 else None


def ends_of(value: str) -> list[float]:
    """That number, or the years of a span such as 1850-1859."""
    number = number_of(value)
    return list(map(float, _YEAR.findall(value))) if number is None else [number]


def find_value(fields: Fields, name: str) -> str | None:
    """A field as text. Its name may differ in case, and a date gives the year."""
    value = fields.get(name)
    if value is None:
        alike = {field_name(key): value for key, value in fields.items()}
        value = alike.get(field_name(name))
        if value is None and field_name(name) == "year":
            value = number_of(str(alike.get("date", "")))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None or value != value else str(value).strip() or None


def value_of(fields: Fields, name: str) -> str:
    if (value := find_value(fields, name)) is not None:
        return value
    advice = (
        f"Give it one, leave such documents out with --where '{name}=*', or choose from its "
        f"fields: {some(fields, 12)}. Fields also come from --metadata and --pattern."
    )
    if re.search(r"\.spacy(\.\w+)?:\d+$", str(fields["id"])) and set(fields) <= {"id", "folder"}:
        advice = "Its DocBin was saved without metadata: save it with store_user_data=True."
    raise SemconcError(
        f"The document {fields['id']} has no value for the field '{name}'. {advice} In a Doc, "
        "fields are entries of doc.user_data."
    )


@dataclass(frozen=True)
class Selector:
    """Values as a user names them: `fiction`, `1810-1860`, `B1_*`, or a list with commas."""

    text: str

    def __call__(self, value: str) -> bool:
        items = {self.text.strip(), *(item.strip() for item in self.text.split(","))}
        return any(self._matches(item, value) for item in items)

    @staticmethod
    def _matches(item: str, value: str) -> bool:
        if item.casefold() == value.casefold() or fnmatchcase(value.casefold(), item.casefold()):
            return True
        if not (bounds := _RANGE.fullmatch(item)):
            return bool(re.fullmatch(NUMBER, item)) and float(item) == number_of(value)
        inside = {float(bounds[1]) <= end <= float(bounds[2]) for end in ends_of(value)}
        if len(inside) != 1 and re.search(r"\d", value):
            raise SemconcError(
                f"It is unclear whether '{value}' lies in the range {item}. Give its document one "
                "number, or a date with a year of four digits."
            )
        return any(inside)


@dataclass(frozen=True)
class Condition:
    """One --where."""

    field: str
    values: Selector
    negated: bool

    @classmethod
    def parse(cls, text: str) -> "Condition":
        found = re.fullmatch(r"([^=!<>]+)(!?)==?(.+)", text)
        if not found:
            raise SemconcError(
                f"--where cannot be '{text}'. Give FIELD=VALUES or FIELD!=VALUES, as in "
                "genre=fic,mag or year=1810-1860."
            )
        return cls(found[1].strip(), Selector(found[3]), bool(found[2]))

    def __call__(self, fields: Fields) -> bool:
        value = find_value(fields, self.field)
        return (value is not None and self.values(value)) != self.negated
