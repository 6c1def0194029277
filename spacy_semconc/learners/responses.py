"""A sheet of answers as numbers, and an account of how it was read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..corpus.normal import normal_form
from ..corpus.tables import Sheet, field_name, side_sheets
from ..errors import SemconcError, some
from ..settings import Settings
from .headings import KEY
from .layouts import Answers, Cell, read_answers, read_key
from .names import with_one_spelling

_RIGHT = {
    "1",
    "yes",
    "y",
    "true",
    "correct",
    "right",
    "known",
    "wahr",
    "vrai",
    "ja",
    "○",
    "〇",
    "✓",
}
_WRONG = {
    "0",
    "no",
    "n",
    "false",
    "incorrect",
    "wrong",
    "unknown",
    "falsch",
    "faux",
    "nein",
    "×",
    "✗",
}
_MOST_LEVELS = 101
_GARBLED = re.compile("[ÃÂ][\x80-\xbf]|â€")


@dataclass(frozen=True)
class Responses:
    """`table` has `learner word level`. Levels run from 0, not known, to `levels` - 1."""

    table: pd.DataFrame
    levels: int
    account: dict[str, Any]


def headword(text: str, key: str) -> str:
    form = " ".join(normal_form(text).split())
    return form if key == "text" else form.lower()


def _value(text: str) -> str:
    """As a spreadsheet may write 1: 1.0, 1,00 or a full-width digit."""
    return re.sub(r"(?<=\d)([.,]0+)?(e\+?0+)?$", "", normal_form(text).casefold())


def _is_choice(text: str) -> bool:
    return bool(re.fullmatch("[a-h1-9]", _value(text)))


def _scale(settings: Settings) -> list[str] | None:
    """The ratings, from least known to best known."""
    if settings.scale is None and settings.known is None:
        return None
    found = re.fullmatch(r"(\d+)\s*[-–]\s*(\d+)", settings.scale or "")
    if not (found and settings.known and 0 < int(found[2]) - int(found[1]) < _MOST_LEVELS):
        raise SemconcError(
            "Ratings need their scale and its direction, as in --scale 1-6 --known low, where "
            "--known says which end means that the word is known."
        )
    ratings = [str(n) for n in range(int(found[1]), int(found[2]) + 1)]
    return ratings if settings.known == "high" else ratings[::-1]


def _sheets(path: Path, settings: Settings) -> tuple[Sheet, Sheet | None]:
    """The sheet of answers, and that of the key if it has one."""
    if not path.is_file():
        raise SemconcError(f"There is no file {path}. Check the path of the responses.")
    sheets, named = side_sheets(path, settings), settings.answer_key
    names = [field_name(named)] if named else ["key", "answer_key", "solution"]
    keys = [x for x in sheets if field_name(x.name) in names and (named or len(sheets) > 1)]
    if named and Path(named).expanduser().is_file():
        keys = side_sheets(Path(named).expanduser(), settings)
    others = [sheet for sheet in sheets if sheet not in keys]
    if settings.sheet:
        others = side_sheets(path, settings, settings.sheet)
    if len(others) != 1:
        raise SemconcError(
            f"{path} has the sheets {some((x.name for x in sheets), 12)}. Name the one with the "
            "learners' answers with --sheet."
        )
    return others[0], next(iter(keys), None)


def _answer_key(answers: Answers, sheet: Sheet | None, settings: Settings) -> dict[str, str] | None:
    """From a sheet, a file, or a row among the learners, which is then taken out."""
    named = settings.answer_key
    rows = [field_name(named)] if named and not sheet else KEY
    own = {x.word: x.value for x in answers.cells if field_name(x.learner) in rows}
    answers.cells = [x for x in answers.cells if field_name(x.learner) not in rows]
    if named and not (sheet or own):
        raise SemconcError(
            f"--answer-key {named} is no file, no sheet and no row of the responses."
        )
    found = read_key(sheet) if sheet else own
    key = {headword(k, settings.key): _value(v) for k, v in found.items() if v}
    # A sheet named Key may be a legend.
    about_words = named or any(headword(x.word, settings.key) in key for x in answers.cells)
    return key if about_words else None


def _coder(
    scale: list[str] | None, key: dict[str, str] | None, place: str
) -> tuple[str, Callable[[str, str], int | None]]:
    """A description of the coding, and the level of a word's answer, or None if it has none."""
    if scale:
        ratings = {rating: level for level, rating in enumerate(scale)}
        return (
            f"ratings from {scale[0]} (not known) to {scale[-1]} (known)",
            lambda _, x: ratings.get(x),
        )
    if key is None:
        levels = dict.fromkeys(_RIGHT, 1) | dict.fromkeys(_WRONG, 0)
        return "right and wrong", lambda _, value: levels.get(value)

    def by_key(word: str, value: str) -> int | None:
        if word not in key:
            raise SemconcError(f"The answer key has no choice for '{word}' of {place}. Add it.")
        usable = _is_choice(value) or not _is_choice(key[word])
        return int(value == key[word]) if usable else None

    return "choices, against the key", by_key


def _unknown(cell: Cell, place: str, coding: str) -> SemconcError:
    return SemconcError(
        f"{place}, cell {cell.name}: '{cell.value[:40]}' is not an answer (learner {cell.learner}, "
        f"word '{cell.word}'). Read so far as {coding}. Correct it; or give --ignore-columns for "
        "a column that is no word, --missing for a mark that means not asked, --answer-key for "
        "choices such as A to D, or --scale and --known for ratings."
    )


def read_responses(path: str | Path, settings: Settings) -> Responses:
    scale = _scale(settings)
    sheet, key_sheet = _sheets(Path(path).expanduser(), settings)
    missing = {_value(mark) for mark in (settings.missing or "").split(",")} - {""}
    labels = {field_name(cell) for _, cells in sheet.rows() for cell in cells[:3]}
    choices = bool(key_sheet or settings.answer_key or labels & {"key", "answer_key"})
    allowed = {*(scale or _RIGHT | _WRONG), *missing}

    def is_answer(text: str) -> bool:
        return _value(text) in allowed or (choices and _is_choice(text))

    answers = read_answers(sheet, settings.ignore_columns, is_answer)
    coding, level_of = _coder(scale, _answer_key(answers, key_sheet, settings), sheet.place)
    found: dict[tuple[str, str], tuple[int, Cell]] = {}
    cells = with_one_spelling(answers.cells, sheet.place)
    seen: dict[int, set[str]] = {}
    blanks, words = 0, set()
    for cell in cells:
        value, word = _value(cell.value), headword(cell.word, settings.key)
        learner = cell.learner
        if word not in words and _GARBLED.search(cell.word):
            raise SemconcError(
                f"{sheet.place} has the word '{cell.word}', which looks like UTF-8 read as another "
                "encoding. Give --table-encoding utf-8."
            )
        words.add(word)
        blanks += not value
        if value in missing or (not value and settings.blank == "skip"):
            continue
        level = level_of(word, value) if value else 0
        if level is None:
            raise _unknown(cell, sheet.place, coding)
        seen.setdefault(level, set()).add(value or "an empty cell")
        earlier, other = found.setdefault((learner, word), (level, cell))
        if earlier != level:
            raise SemconcError(
                f"{sheet.place}, cell {cell.name}: the learner {learner} has '{cell.value}' for "
                f"'{word}', and '{other.value}' in cell {other.name}. Keep one of them."
            )
    rows = sorted((*pair, level) for pair, (level, _) in found.items())
    table = pd.DataFrame(rows, columns=["learner", "word", "level"])
    if table["level"].nunique() < 2:
        raise SemconcError(
            f"{sheet.place} has {len(table):,} answers, and no two differ. If wrong answers are "
            "left empty, give --blank wrong."
        )
    if not scale and coding.startswith("right"):
        coding = "; ".join(
            f"{some(sorted(seen[n]))} = {x}" for n, x in [(1, "right"), (0, "wrong")]
        )
    account = {
        "source": sheet.place,
        "layout": answers.layout,
        "coding": coding,
        "learners": sorted(set(table["learner"])),
        "words": table["word"].nunique(),
        "first_words": list(dict.fromkeys(word for _, word in found))[:8],
        "answers": len(table),
        "empty_cells": blanks,
        "ignored": answers.ignored,
        "without_answers": sorted(
            {*(cell.learner for cell in cells), *words} - {*table["learner"], *table["word"]}
        ),
    }
    return Responses(table, len(scale) if scale else 2, account)
