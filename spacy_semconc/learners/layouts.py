"""Which cell of a sheet holds whose answer to which word."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..corpus.tables import Row, Sheet, cell_name, field_name
from ..errors import SemconcError, some
from .headings import ABOUT_LEARNERS, ANSWER, IDENTITY, KEY, LEARNER, WORD, is_summary


@dataclass(frozen=True, slots=True)
class Cell:
    learner: str
    word: str
    value: str
    row: int
    column: int

    @property
    def name(self) -> str:
        return cell_name(self.row, self.column)


@dataclass
class Answers:
    """`ignored` lists the columns and rows that hold no answers."""

    layout: str
    cells: list[Cell] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


class _Grid:
    """A sheet below its header. `columns` are those that hold anything and are not ignored."""

    def __init__(
        self, sheet: Sheet, header: Row, ignore: str | None, is_answer: Callable[[str], bool]
    ) -> None:
        self.place, self.top, self.is_answer = sheet.place, header[0], is_answer
        self.titles = [cell.strip() for cell in header[1]]
        self.names = [field_name(title) for title in self.titles]
        self.rows = [(n, [cell.strip() for cell in cells]) for n, cells in sheet.below(header)]
        self.told = ignore is not None
        ignored = [field_name(name) for name in re.split("[,;]", ignore or "") if name.strip()]
        if unknown := [name for name in ignored if name not in self.names]:
            raise SemconcError(
                f"--ignore-columns names '{unknown[0]}', and {sheet.place} has no such column. "
                f"It has: {some(self.titles, 12)}."
            )
        self.columns = [
            i
            for i, name in enumerate(self.names)
            if name not in ignored and (name or self.values(i))
        ]

    def values(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.rows if cells[column]]

    def answered(self, column: int) -> float:
        """The share of its filled cells that are answers."""
        values = self.values(column)
        return sum(map(self.is_answer, values)) / len(values) if values else 1

    def named(self, wanted: Iterable[str]) -> list[int]:
        return [i for name in wanted for i in self.columns if self.names[i] == name]

    def is_numbering(self, column: int) -> bool:
        values = self.values(column)
        return len(values) > 1 and values in (
            [*map(str, range(n, n + len(values)))] for n in (0, 1)
        )

    def unused(self, used: Iterable[int]) -> list[str]:
        rest = sorted(set(range(len(self.titles))) - set(used))
        return [f"column {self.titles[i]}" for i in rest if self.titles[i]]

    def empty(self, row: int, column: int, what: str) -> SemconcError:
        return SemconcError(
            f"{self.place}, cell {cell_name(row, column)} is empty. It needs the {what}."
        )


def _long(grid: _Grid, word: int) -> Answers:
    # A number for each row is no learner, and of the others the finest is.
    distinct = {i: len(set(grid.values(i))) for i in grid.named(LEARNER)}
    learner = max(distinct, key=lambda i: distinct[i] % max(len(grid.values(word)), 1))
    answer, *others = sorted(grid.named(ANSWER), key=lambda i: grid.answered(i) < 0.5)
    for other in (i for i in others if grid.answered(i) >= 0.5):
        if grid.values(other) != grid.values(answer):
            raise SemconcError(
                f"{grid.place} has two columns that may hold the answers: {grid.titles[answer]} "
                f"and {grid.titles[other]}. Give the other to --ignore-columns."
            )
    answers = Answers("a row for each answer", ignored=grid.unused([learner, word, answer]))
    for number, cells in grid.rows:
        if not cells[word] and any(is_summary(field_name(cell)) for cell in cells):
            answers.ignored.append(f"row {number}")
            continue
        for column, what in ((learner, "learner"), (word, "word")):
            if not cells[column]:
                raise grid.empty(number, column, what)
        answers.cells.append(Cell(cells[learner], cells[word], cells[answer], number, answer))
    return answers


def _about_learners(grid: _Grid) -> list[int]:
    """Columns such as Class and Total. These are also words that a test may ask."""
    words = [i for i in grid.columns if grid.names[i] not in ("", *ABOUT_LEARNERS)] or [0]
    found = [i for i in grid.columns if not grid.names[i] and i < words[0]]
    for i in grid.named(ABOUT_LEARNERS):
        at_edge, share = not words[0] < i < words[-1], grid.answered(i)
        if (grid.is_numbering(i) and at_edge) or share <= 0.5 or (at_edge and not grid.values(i)):
            found.append(i)
        elif at_edge and not grid.told:
            raise SemconcError(
                f"{grid.place}, cell {cell_name(grid.top, i)}: '{grid.titles[i]}' may be a word of "
                f"the test or a fact about learners. Give --ignore-columns '{grid.names[i]}' if it "
                "is no word, or --ignore-columns '' if it is one."
            )
    return found


def _learner_columns(grid: _Grid, apart: list[int]) -> list[int]:
    """One that tells all rows apart, or else all that say who a learner is."""
    known = [i for i in grid.named(IDENTITY) if i in apart]
    first = grid.columns[0]
    if (
        not known
        and first not in apart
        and grid.answered(first) == 1
        and not grid.is_numbering(first)
    ):
        raise SemconcError(
            f"{grid.place} has no column of learners: its first, '{grid.titles[first]}', holds "
            "answers. Add a column 'learner', or use the columns learner, word and correct."
        )
    unique = [
        i for i in grid.named(LEARNER) if i in known and len(set(grid.values(i))) == len(grid.rows)
    ]
    return unique[:1] or sorted(known) or [first]


def _by_learner(grid: _Grid) -> Answers:
    answers = Answers("a learner a row")
    labels = {n: [field_name(cells[i]) for i in grid.columns[:3]] for n, cells in grid.rows}
    answers.ignored += [f"row {n}" for n, names in labels.items() if any(map(is_summary, names))]
    keys = [(n, cells) for n, cells in grid.rows if set(labels[n]) & set(KEY)]
    grid.rows = [x for x in grid.rows if not any(map(is_summary, labels[x[0]])) and x not in keys]
    apart = _about_learners(grid)
    owners = _learner_columns(grid, apart)
    words = [i for i in grid.columns if i not in (*apart, *owners)]
    answers.ignored += grid.unused([*owners, *words])
    for number, cells in grid.rows + keys:
        learner = " ".join(filter(None, (cells[i] for i in owners)))
        learner = min(set(labels[number]) & set(KEY), default=learner)
        for i in (i for i in words if cells[i] or (learner and grid.titles[i])):
            if not grid.titles[i]:
                raise grid.empty(grid.top, i, "word")
            if not learner:
                raise grid.empty(number, owners[0], "learner")
            answers.cells.append(Cell(learner, grid.titles[i], cells[i], number, i))
    return answers


def _by_word(grid: _Grid, word: int) -> Answers:
    learners = [
        i
        for i in grid.columns
        if i > word and not (is_summary(grid.names[i]) or grid.names[i] == "pos")
    ]
    answers = Answers("a word a row", ignored=grid.unused([word, *learners]))
    # "Total" and "mean" are words too, but not at the end and with other numbers than 0 and 1.
    while grid.rows and is_summary(field_name(grid.rows[-1][1][word])):
        if not any(re.search("[2-9.,]|..%|1[01]", grid.rows[-1][1][i]) for i in learners):
            break
        answers.ignored.append(f"row {grid.rows.pop()[0]}")
    for number, cells in grid.rows:
        for i in (i for i in learners if cells[i] or (cells[word] and grid.titles[i])):
            if not (cells[word] and grid.titles[i]):
                raise grid.empty(
                    *((grid.top, i, "learner") if cells[word] else (number, word, "word"))
                )
            answers.cells.append(Cell(grid.titles[i], cells[word], cells[i], number, i))
    return answers


def read_answers(sheet: Sheet, ignore: str | None, is_answer: Callable[[str], bool]) -> Answers:
    kinds = (LEARNER, WORD, ANSWER)
    header = sheet.header_with(lambda names: all(set(names) & set(kind) for kind in kinds))
    header = header or sheet.widest()
    grid = header and _Grid(sheet, header, ignore, is_answer)
    if not grid or len(grid.columns) < 2:
        raise SemconcError(
            f"{sheet.place} is not a table of answers. It needs the columns learner, word and "
            "correct, or a learner a row and a word a column."
        )
    if 2 * sum(bool(re.fullmatch(r"-?\d", x)) for x in grid.titles) > len(grid.titles):
        raise SemconcError(
            f"{sheet.place}, row {grid.top} holds answers where the header should be. Add a "
            "first row that names the columns: learner,word,correct, or the test's words."
        )
    # A test with a word a column may ask "word" or "item". That column then holds answers.
    words = [i for i in grid.named(WORD) if grid.answered(i) < 0.5 and not grid.is_numbering(i)]
    if not words:
        return _by_learner(grid)
    repeats = len(set(grid.values(words[0]))) < len(grid.values(words[0]))
    if grid.named(LEARNER) and grid.named(ANSWER) and (repeats or len(grid.columns) <= 4):
        return _long(grid, words[0])
    return _by_word(grid, words[0])


def read_key(sheet: Sheet) -> dict[str, str]:
    """The right choices: a row for each word, or a row of words above a row of choices."""
    rows = [[cell.strip() for cell in cells] for _, cells in sheet.rows()]
    rows = [cells for cells in rows if sum(map(bool, cells)) > 1]
    if len(rows) == 2 and len(rows[0]) > 2:
        rows = [list(pair) for pair in zip(*rows, strict=False)]
    names = [field_name(cell) for cell in rows[0]] if rows else []
    word = next((names.index(name) for name in WORD if name in names), 0)
    answer = next((names.index(name) for name in KEY + ANSWER if name in names), word + 1)
    return {cells[word]: cells[answer] for cells in rows if len(cells) > max(word, answer)}
