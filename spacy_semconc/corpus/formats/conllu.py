"""CoNLL-U."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ...settings.common import UNIVERSAL_POS
from ..files import File
from ..records import Record
from ..tokens import Tokens
from .vertical import Rows, numbered_lines

# `text_en` is a sentence's translation. `text_type` and `text_id` are about its document.
_OF_SENTENCE = re.compile(
    r"text(_(?!id|no|nr|url)[a-z]{2,3}|_ortho\w*|_orig\w*|_translit\w*|\W.*)?"
    r"|(sent_id|newpar|global\.|s_|translit).*"
)
_NO_SPACE = re.compile(r"(?:^|\|)SpaceAfter=No(?:$|\|)")
# Endings that spaCy, too, cuts from an English word, and words that a mark sets apart.
_CLITIC = re.compile(r"n?['’`´]\w*|-.*|nt|not|na|ta|s|m|d|ve|re|ll", re.IGNORECASE)


def _is_cut(form: str, words: list[str]) -> bool:
    """Whether a multiword token's words are its written form, cut as "do" and "n't" are."""
    return "".join(words) == form and all(map(_CLITIC.fullmatch, words[1:]))


def _as_written(
    rows: list[list[str]], ranges: list[tuple[int, int, list[str]]], taken: Counter[str]
) -> list[list[str]]:
    """With "au" in place of "à" and "le". It has the analysis of the word that heads the others."""
    owners = list(range(len(rows)))
    for first, last, token in ranges:
        words = rows[first : last + 1]
        for row in words:
            row[9] = "SpaceAfter=No"
        words[-1][9] = token[9]
        if not _is_cut(token[1], [row[1] for row in words]):
            heads = (i for i in range(first, last + 1) if not first < _head(rows[i]) <= last + 1)
            head = next(heads, first)
            rows[head][1], rows[head][9] = token[1], token[9]
            owners[first : last + 1] = [head] * len(words)
            taken["words_within_multiword_tokens"] += len(words) - 1
    places = {i: place for place, i in enumerate(sorted(set(owners)), 1)}
    for row in rows:
        row[6] = str(places[owners[_head(row) - 1]] if _head(row) else 0)
    return [rows[i] for i in places]


def _head(row: list[str]) -> int:
    return 0 if row[6] == "_" else int(row[6])


class _Conllu(Rows):
    """A row has ten fields. Its head is an index into `rows`, and its last field its spacing."""

    def tokens(self) -> Tokens:
        fields = list(zip(*self.rows, strict=True)) or [()] * 10
        columns: dict[str, list[Any]] = {}
        for name, i in {"lemmas": 2, "pos": 3, "tags": 4, "morphs": 5, "deps": 7}.items():
            if any(value != "_" for value in fields[i]):
                columns[name] = ["" if value == "_" else value for value in fields[i]]
        if not UNIVERSAL_POS.issuperset(filter(None, columns.get("pos", ()))):
            columns["tags"] = columns.pop("pos")
        if "deps" in columns:
            columns["heads"] = [int(head) for head in fields[6]]
        spaces = ["=No" not in misc or not _NO_SPACE.search(misc) for misc in fields[9]]
        return Tokens(list(fields[1]), spaces, self.starts, columns)

    def add_sentence(self, lines: list[tuple[int, str]], taken: Counter[str]) -> None:
        rows, ranges, numbers = [], [], []
        for number, line in lines:
            row = line.rstrip().split("\t")
            if len(row) != 10 or not re.fullmatch(r"\d+([-.]\d+)?", row[0]) or not row[1]:
                raise SemconcError(
                    f"{self.file}, line {number} is not a CoNLL-U token: it needs ten fields with "
                    f"tabs between them, a number first, and has {len(row)}."
                )
            if "-" in row[0]:
                first, last = (int(end) - 1 for end in row[0].split("-"))
                ranges.append((first, last, row))
            elif "." not in row[0]:
                rows.append(row)
                numbers.append(number)
        for number, row in zip(numbers, rows, strict=True):
            if row[6] != "_" and not (row[6].isdecimal() and int(row[6]) <= len(rows)):
                raise SemconcError(
                    f"{self.file}, line {number}: the head {row[6]} is no token of its sentence."
                )
        for first, last, row in ranges:
            if not 0 <= first <= last < len(rows):
                raise SemconcError(
                    f"{self.file}, line {lines[0][0]}: this sentence lacks the words {row[0]} of "
                    f"its token '{row[1]}'. Add them, or correct the range."
                )
        base = len(self.rows)
        for i, row in enumerate(_as_written(rows, ranges, taken) if ranges else rows):
            row[6] = str(base + (i if row[6] in ("0", "_") else int(row[6]) - 1))
            self.rows.append(row)
        self.starts += [base] * bool(rows)


def read_conllu(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    """`# newdoc` starts a document. Comments before its first sentence are its metadata."""
    document = _Conllu(file)
    sentence: list[tuple[int, str]] = []
    for number, line in chain(numbered_lines(file, settings), [(0, "")]):
        ends = not line.strip() or line.startswith("#")
        if sentence and (
            ends or (line.startswith("1\t") and sentence[-1][1][:2] not in ("1-", "0."))
        ):
            yield from document.take_part()
            document.add_sentence(sentence, notes["taken_out"])
            sentence = []
        if not ends:
            sentence.append((number, line))
            continue
        name, _, value = (part.strip() for part in line[1:].partition("="))
        if name.startswith("newdoc"):
            if name in ("newdoc", "newdoc id", "newdoc_id"):
                yield from document.take()
            name = name[len("newdoc ") :]
        if value and not (document.rows or document.begun or _OF_SENTENCE.fullmatch(name)):
            document.meta[name.removeprefix("meta::")] = value
    yield from document.take()
