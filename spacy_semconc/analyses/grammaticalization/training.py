"""What word2vec and the verbs' pole take from the surveys of a corpus's files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...checkpoints import completing, fingerprint, load_tables
from ...methods.grammaticalization.inventory import CANDIDATES, SOURCE_VERBS
from . import word2vec
from .tagging import Tagger

TOP_VERBS = 200
_SLICE_FILES = 48


def verb_forms(
    tagger: Tagger, function: Sequence[str], surveys: Sequence[Path]
) -> tuple[list[str], int]:
    """All attested forms of the most frequent verbs, less the candidates' sources."""
    table = pa.concat_tables(load_tables(path, "verbs")["verbs"] for path in surveys).to_pandas()
    table = table[table["form"].str.isalpha() & table["lemma"].str.isalpha()]
    firsts = tagger.first_words
    sources = set(table["lemma"][table["form"].isin(firsts)])
    sources |= SOURCE_VERBS if set(tagger.candidates) & set(CANDIDATES) else set()
    counts = table[~table["lemma"].isin(sources)].groupby("lemma")["n"].sum()
    top = counts.sort_values(ascending=False, kind="stable").index[:TOP_VERBS]
    forms = set(table["form"][table["lemma"].isin(top)]) - {*function, *firsts}
    return sorted(forms), len(top)


def count_types(surveys: Sequence[Path]) -> dict[str, int]:
    total = []
    for start in range(0, len(surveys), _SLICE_FILES):
        total += [load_tables(x, "types")["types"] for x in surveys[start : start + _SLICE_FILES]]
        sums = pa.concat_tables(total).group_by("values").aggregate([("counts", "sum")])
        total = [pa.table([sums["values"], sums["counts_sum"]], total[0].schema)]
    kept = total[0].filter(pc.field("counts") >= word2vec.MIN_COUNT).sort_by("values")
    return dict(zip(*kept.to_pydict().values(), strict=True))


def write_slices(folder: Path, surveys: Sequence[Path]) -> Iterator[word2vec.Slice]:
    """The training text, with the files of periods and of corpora mixed."""
    mixed = [surveys[i] for i in np.random.default_rng(0).permutation(len(surveys))]
    for start in range(0, len(mixed), _SLICE_FILES):
        files = mixed[start : start + _SLICE_FILES]
        path = folder / "training" / f"{fingerprint([x.name for x in files])}.txt"
        if not path.exists():
            with completing(path) as draft, draft.open("wb") as out:
                for file in files:
                    lines = load_tables(file, "lines")["lines"]["line"].to_pylist()
                    out.write("".join(line + "\n" for line in lines).encode())
        tokens = sum(pc.sum(load_tables(x, "types")["types"]["counts"]).as_py() for x in files)
        yield word2vec.Slice(path, tokens)
