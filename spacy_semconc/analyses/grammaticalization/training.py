"""What word2vec and the verbs' pole take from the surveys of a corpus's files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from ...checkpoints import completing, fingerprint, load_tables
from ...lists import strings
from ...methods.grammaticalization.inventory import CANDIDATES, SOURCE_VERBS
from ...store.blocks import FEW_UNITS, coarsen, unit_of
from . import word2vec
from .tagging import Tagger

TOP_VERBS = 200
_SLICE_FILES = 48


def verb_forms(tagger: Tagger, surveys: Sequence[Path]) -> tuple[list[str], int]:
    """All attested forms of the most frequent verbs, less the candidates' sources.

    A form that is a preposition too, as *like* is, belongs to both poles.
    """
    table = pa.concat_tables(load_tables(path, "verbs")["verbs"] for path in surveys).to_pandas()
    table = table[table["form"].str.isalpha() & table["lemma"].str.isalpha()]
    firsts = {word for words in tagger.own_words.values() for word in words}
    sources = set(table["lemma"][table["form"].isin(firsts)])
    sources |= SOURCE_VERBS if set(tagger.candidates) & set(CANDIDATES) else set()
    counts = table[~table["lemma"].isin(sources)].groupby("lemma")["n"].sum()
    top = counts.sort_values(ascending=False, kind="stable").index[:TOP_VERBS]
    forms = set(table["form"][table["lemma"].isin(top)]) - firsts
    return sorted(forms), len(top)


def count_types(surveys: Sequence[Path]) -> dict[str, int]:
    total = []
    for start in range(0, len(surveys), _SLICE_FILES):
        total += [load_tables(x, "types")["types"] for x in surveys[start : start + _SLICE_FILES]]
        sums = pa.concat_tables(total).group_by("values").aggregate([("counts", "sum")])
        total = [pa.table([sums["values"], sums["counts_sum"]], total[0].schema)]
    kept = total[0].filter(pc.field("counts") >= word2vec.MIN_COUNT).sort_by("values")
    return dict(zip(*kept.to_pydict().values(), strict=True))


def _lines(survey: Path, half: tuple[int, int] | None, units: int) -> list[str]:
    table = load_tables(survey, "lines")["lines"]
    if half:
        documents = coarsen(table["block"].to_numpy(), min(units, FEW_UNITS))
        table = table.filter(hash_array(documents + np.uint64(half[0])) % 2 == half[1])
    return strings(table["line"].combine_chunks())


def write_slices(
    folder: Path, surveys: Sequence[Path], half: tuple[int, int] | None = None
) -> Iterator[word2vec.Slice]:
    """The training text, with the files of periods and of corpora mixed.

    `half` numbers a random split of the documents, and the side of it to take.
    """
    mixed = [surveys[i] for i in np.random.default_rng(0).permutation(len(surveys))]
    blocks = (load_tables(x, "lines")["lines"]["block"].unique() for x in surveys if half)
    units = {unit_of(block) for own in blocks for block in own.to_pylist()}
    for start in range(0, len(mixed), _SLICE_FILES):
        files = mixed[start : start + _SLICE_FILES]
        path = folder / "training" / f"{fingerprint([x.name for x in files], half)}.txt"
        if not path.exists():
            with completing(path) as draft, draft.open("wb") as out:
                for file in files:
                    out.write(
                        "".join(line + "\n" for line in _lines(file, half, len(units))).encode()
                    )
        text = path.read_bytes()
        yield word2vec.Slice(path, text.count(b" ") + text.count(b"\n"))
