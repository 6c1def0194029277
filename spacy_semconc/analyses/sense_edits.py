"""A user's merged and renamed senses, in the form of senses.tsv.

A row's `sense_id`, such as `s2.a1f9c3+b77e01.9c2d`, holds what was written in it: the sense's
number, its clusters and a checksum of its label, with `n` after that if a user chose the label. So
the file alone tells what was edited, now or in an earlier round.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from ..corpus.files import File
from ..corpus.tables import field_name, sheets_of
from ..errors import SemconcError, some
from ..methods.senses import Inventory

# One row for each cluster of an edited sense. `label` is empty unless a user chose it.
EDIT_COLUMNS = ["word", "cluster", "sense", "label", "place"]
_NEEDED = ["word", "sense", "label", "sense_id"]
_ID = re.compile(r"s(\d{1,4})\.([0-9a-f]{6}(?:\+[0-9a-f]{6})*)\.([0-9a-f]{4})(n?)")
_NUMBER = re.compile(r"'?0*([1-9]\d{0,3})(?:[.,]0+)?")
# What `tsv.as_text` puts before a formula.
_GUARD = re.compile(r"^'(?=\s*[=+@-])")


def _loosely(cell: str) -> str:
    """What is left of a text whatever a spreadsheet does to it."""
    text = normalize("NFC", cell).replace("\u2019", "'")
    return " ".join(text.split()).lstrip("' ").casefold()


def _checksum(label: str) -> str:
    return f"{zlib.crc32(_loosely(label).encode()) & 0xFFFF:04x}"


def cluster_ids(word: str, senses: np.ndarray, documents: np.ndarray, count: int) -> list[str]:
    """A name for each of a word's clusters, which changes if a use joins or leaves it."""
    sums = (int(documents[senses == n].sum()) for n in range(1, count + 1))
    return [f"{zlib.crc32(f'{word} {n} {x}'.encode()) >> 8:06x}" for n, x in enumerate(sums)]


def sense_id(number: int, clusters: str, label: str, named: bool) -> str:
    return f"s{number}.{clusters}.{_checksum(label)}{'n' * named}"


@dataclass(frozen=True)
class _Row:
    place: str
    number: int
    label: str


@dataclass(frozen=True)
class _Sense:
    """A sense as it was written, and what its rows now say. `name` is a label that a user chose."""

    clusters: list[str]
    written: int
    number: int
    label: str
    name: str
    place: str


def _one(rows: Sequence[_Row | _Sense], value: Callable, what: str) -> None:
    for row in rows:
        if value(row) != value(rows[0]):
            raise SemconcError(
                f"{row.place} gives a sense the {what} '{getattr(row, what)}', and "
                f"{rows[0].place.rpartition(', ')[2]} gives it '{getattr(rows[0], what)}'. "
                "Give all its rows the same."
            )


def _sense(parts: re.Match, rows: list[_Row]) -> _Sense:
    """It is enough to edit one of a sense's rows."""
    moved = [row for row in rows if row.number != int(parts[1])]
    labelled = [row for row in rows if row.label]
    renamed = [row for row in labelled if _checksum(row.label) != parts[3]]
    _one(moved, lambda row: row.number, "number")
    _one(renamed, lambda row: _loosely(row.label), "label")
    label = (renamed or labelled or rows)[0].label
    name = label if renamed or parts[4] else ""
    first = (moved or renamed or rows)[0]
    return _Sense(parts[2].split("+"), int(parts[1]), first.number, label, name, first.place)


def _edited(word: str, senses: list[_Sense]) -> Iterator[tuple[str, ...]]:
    """Senses of one number, or of one label that a user gave to any of them, become one."""
    merged = DisjointSet(range(len(senses)))
    for i, one in enumerate(senses):
        for j, other in enumerate(senses[:i]):
            if set(one.clusters) & set(other.clusters):
                raise SemconcError(
                    f"{one.place} and {other.place.rpartition(', ')[2]} come from different runs "
                    f"on '{word}'. Keep the rows of one."
                )
            alike = (one.name or other.name) and _loosely(one.label) == _loosely(other.label)
            if alike or one.number == other.number:
                merged.merge(i, j)
    for members in merged.subsets():
        group = [senses[i] for i in sorted(members)]
        named = [sense for sense in group if sense.name]
        _one(named, lambda sense: _loosely(sense.name), "label")
        if len(group) == 1 and all(group[0].number != sense.written for sense in senses):
            raise SemconcError(
                f"{group[0].place} moves a sense of '{word}' to number {group[0].number}, which "
                "no row has. To merge two senses, keep a row of each and give both one number."
            )
        if named or len(group) > 1 or len(group[0].clusters) > 1:
            name = named[0].name if named else ""
            yield from (
                (word, c, str(min(members)), name, x.place) for x in group for c in x.clusters
            )


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    sheets = sheets_of(File(path), "utf-8", option="", column="sense_id")
    for sheet in sheets:
        if header := sheet.header_with(lambda names: set(_NEEDED) <= set(names)):
            columns = [[*map(field_name, header[1])].index(name) for name in _NEEDED]
            unit = "line" if sheet.delimited else "row"
            for number, cells in sheet.below(header):
                yield (
                    f"{sheet.place}, {unit} {number}",
                    [normalize("NFC", cells[i].strip()) for i in columns],
                )
            return
    raise SemconcError(
        f"{path} has no line that names the columns {some(_NEEDED)}. Edit a copy of the "
        "senses.tsv that a run wrote, and keep those columns."
    )


def read_edits(path: str | Path, words: Iterable[str] | None = None) -> pd.DataFrame:
    """The merged and renamed senses of a table, or only those of some words."""
    wanted = None if words is None else set(map(_loosely, words))
    found: dict[str, dict[str, list[_Row]]] = defaultdict(lambda: defaultdict(list))
    for place, (word, number, label, written) in _rows(Path(path).expanduser()):
        if wanted is not None and _loosely(word) not in wanted:
            continue
        if not word or not _ID.fullmatch(written := written.lstrip("'").lower()):
            raise SemconcError(
                f"{place} needs the word and the sense_id that senses.tsv gave it. Edit only sense "
                "and label: senses can be merged and renamed, but not added."
            )
        if not (digits := _NUMBER.fullmatch(number)):
            raise SemconcError(f"{place}: sense must be a number from 1, and is '{number}'.")
        row = _Row(place, int(digits[1]), _GUARD.sub("", label))
        found[_GUARD.sub("", word)][written].append(row)
    edits: list[tuple[str, ...]] = []
    for word, senses in found.items():
        parsed = ((_ID.fullmatch(written), rows) for written, rows in senses.items())
        edits += _edited(word, [_sense(parts, rows) for parts, rows in parsed if parts])
    return pd.DataFrame(edits, columns=EDIT_COLUMNS, dtype=object)


def edits_by_word(edits: pd.DataFrame, known: Callable[[str], bool]) -> dict[str, pd.DataFrame]:
    """A spreadsheet may have put a word in capitals (TRUE), or taken its apostrophe ('tis)."""
    found = {}
    for cell, rows in edits.groupby("word", sort=False):
        forms = (cell, cell.lower(), cell.removeprefix("'"), f"'{cell}")
        if (word := next(filter(known, forms), None)) is None:
            raise SemconcError(
                f"{rows['place'].iloc[0]}: these corpora have no word '{cell}'. Delete its rows, "
                "or edit the senses.tsv of a run on these corpora."
            )
        found[word] = rows
    return found


def apply_edits(
    inventory: Inventory, clusters: list[str], edits: pd.DataFrame
) -> tuple[Inventory, dict[str, str]]:
    """The merged senses, and the names that a user gave, by cluster.

    `clusters` has the id of each sense of `inventory`, in the order of their numbers.
    """
    groups, names = {cluster: cluster for cluster in clusters}, {}
    for word, cluster, sense, label, place in edits[EDIT_COLUMNS].itertuples(index=False):
        if cluster not in groups:
            raise SemconcError(
                f"{place}: '{word}' has no such sense here, so this row comes from a run on other "
                "corpora or periods, or with other settings. Run on the stores of that run, or run "
                "without --senses and edit the new senses.tsv."
            )
        groups[cluster], names[cluster] = f"sense {sense}", label
    numbers = pd.factorize(np.array(list(groups.values())))[0] + 1
    return Inventory(inventory.centres, numbers[inventory.senses - 1]), names
