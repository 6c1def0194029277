"""One learner or word under several spellings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..corpus.normal import normal_form
from ..errors import SemconcError
from .layouts import Cell

_STRAY = " .,;:'\""


def _plain(name: str) -> str:
    """Without letter case, a stray mark at either end, or the ".0" that Excel gives a number."""
    plain = " ".join(normal_form(name).lower().split())
    return re.sub(r"^(\d+)\.0$", r"\1", plain).strip(_STRAY) or plain


def _bare(name: str) -> str:
    """Without accents, and without spaces and marks other than those between digits."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", _plain(name)))
    return re.sub(r"(?<!\d)[\W_]+|[\W_]+(?!\d)", "", letters)


def with_one_spelling(cells: Sequence[Cell], place: str) -> list[Cell]:
    """`Ann.` is `Ann`, and `river.` is `river` if it answers for those who lack `river`."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(cell.learner for cell in cells):
        known = spellings.setdefault(_plain(name), name)
        spellings[_plain(name)] = min(known, name, key=len)
    names = {name: spellings[_plain(name)] for name in {cell.learner for cell in cells}}
    asked: dict[str, set[str]] = defaultdict(set)
    for cell in cells:
        asked[cell.word].add(names[cell.learner])
    # A test may ask both "no" and "no.", and then the same learners answer both.
    words = {
        word: bare
        for word, learners in asked.items()
        if (bare := word.strip(_STRAY)) in asked and learners.isdisjoint(asked[bare])
    }
    cells = [
        replace(cell, learner=names[cell.learner], word=words.get(cell.word, cell.word))
        if names[cell.learner] != cell.learner or cell.word in words
        else cell
        for cell in cells
    ]
    _refuse_lookalikes(cells, place)
    return cells


def _refuse_lookalikes(cells: Sequence[Cell], place: str) -> None:
    """Two near names that never answer the same word may well be one learner."""
    own: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        own[cell.learner].append(cell)
    first: dict[str, str] = {}
    for name, answers in own.items():
        other = first.setdefault(_bare(name) or name, name)
        if other != name and {x.word for x in answers}.isdisjoint(x.word for x in own[other]):
            raise SemconcError(
                f"{place} has the learners '{other}' (row {own[other][0].row}) and '{name}' (row "
                f"{answers[0].row}). If they are one, spell them alike; if not, add a letter or "
                "a number to one name."
            )
