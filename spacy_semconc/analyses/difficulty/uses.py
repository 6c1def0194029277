"""Every word's uses and frequency, and the vectors of a sample of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ...checkpoints import Mapper, fill, fingerprint, load_tables
from ...encoder.spec import VectorSpec
from ...methods.difficulty.best import Features
from ...methods.difficulty.traits import Described, describe
from ...progress import progress_bar
from ...store.text import Text, address
from .alone import features_of
from .lexicon import USES, Census

_SLICE = 16_384
_FILES_AT_ONCE = 32


@dataclass(frozen=True)
class Listed:
    """The uses in one file of a text. `inside` says which documents are in the domain."""

    text: int
    file: int
    path: Path
    inside: np.ndarray

    def read(self) -> pd.DataFrame:
        table = load_tables(self.path)["uses"].to_pandas()
        return table.assign(inside=self.inside[table["document"]])


@dataclass(frozen=True)
class Uses:
    """`words` has `freq` and `documents`. `table` has a row for each sampled use that has a
    vector, in the order of `word`, a row number of `words`; `place` is its row in the file.
    """

    words: pd.DataFrame
    table: pd.DataFrame
    path: Path
    spec: VectorSpec

    @cached_property
    def sampled(self) -> np.ndarray:
        return np.bincount(self.table["word"], minlength=len(self.words))

    @cached_property
    def bounds(self) -> np.ndarray:
        """Word i has the rows of `table` from `bounds[i]` up to `bounds[i + 1]`."""
        return np.append(0, np.cumsum(self.sampled))

    def vectors(self, places: np.ndarray) -> np.ndarray:
        """Those at `places`, which rise."""
        vectors = np.empty((len(places), self.spec.width), np.float32)
        # Pages of a mapped file count as memory, so it is mapped anew for each stretch.
        for stretch in np.unique(places // _SLICE):
            part = slice(*np.searchsorted(places, [stretch * _SLICE, (stretch + 1) * _SLICE]))
            vectors[part] = np.load(self.path, mmap_mode="r")[places[part]]
        return vectors

    def described(
        self, rows: np.ndarray, table: pd.DataFrame, lone: np.ndarray
    ) -> tuple[Described, Features]:
        """The words at `rows`, which rise, from `table`, some of their uses."""
        words, vectors = self.words.iloc[rows], self.vectors(table["place"].to_numpy())
        found = describe(vectors, np.searchsorted(rows, table["word"]), words["freq"].to_numpy())
        return found, features_of(words, found.l2, found.means, lone[rows], self.spec)


def sentence_addresses(uses: pd.DataFrame) -> np.ndarray:
    return address(uses["file"].to_numpy(np.int64), uses["row"].to_numpy(np.int64), 0)


def list_uses(
    texts: Sequence[Text],
    inside: Sequence[np.ndarray],
    census: Census,
    folder: Path,
    recipe: object,
    mapper: Mapper,
) -> list[Listed]:
    name = fingerprint(recipe, census.lexicon.key, census.lexicon.entries, USES.names)
    files = [
        Listed(i, file, folder / "census" / fingerprint(name, text.identity, file), inside[i])
        for i, text in enumerate(texts)
        for file in range(len(text))
    ]
    with progress_bar("Counting", len(files), "files") as bar:

        def jobs() -> Iterator[tuple[Path, tuple]]:
            for listed in files:
                yield listed.path, (texts[listed.text].table(listed.file),)
                bar.update()

        fill(mapper, census, jobs())
    return files


def count_words(files: Sequence[Listed], entries: Sequence[str]) -> pd.DataFrame:
    """`freq` and `documents`, and the same within the domain, for lemmas and `entries`."""
    parts: list[pd.DataFrame] = []
    holders = Counter((x.text, n) for x in files for n in x.read()["document"].unique().tolist())
    seen: set[tuple[int, int, str]] = set()
    for listed in files:
        uses = listed.read().assign(freq=1)
        uses["documents"] = ~uses.duplicated(["word", "document"])
        # A long document lies in several files.
        long = [n for n in uses["document"].unique().tolist() if holders[listed.text, n] > 1]
        firsts = uses[uses["documents"] & uses["document"].isin(long)]
        keys = [(listed.text, *x) for x in zip(firsts["document"], firsts["word"], strict=True)]
        uses.loc[firsts.index[[key in seen for key in keys]], "documents"] = False
        seen.update(keys)
        for name in ("freq", "documents"):
            uses[f"{name}_inside"] = uses[name] & uses["inside"]
        names = ["own", "freq", "documents", "freq_inside", "documents_inside"]
        parts.append(uses.groupby("word")[names].sum())
        if len(parts) > _FILES_AT_ONCE:
            parts = [pd.concat(parts).groupby(level=0).sum()]
    counts = pd.concat(parts).groupby(level=0).sum().astype(np.int64)
    words = counts.index[counts.pop("own") > 0].union(pd.Index(entries, dtype=str))
    return counts.reindex(words, fill_value=0).rename_axis("word")


def list_forms(files: Sequence[Listed], words: pd.Index) -> pd.Series:
    """Each word's forms, the most frequent first, with commas between them."""
    counts = files[0].read().value_counts(["word", "form"])
    for listed in files[1:]:
        counts = pd.concat([counts, listed.read().value_counts(["word", "form"])])
        counts = counts.groupby(level=["word", "form"]).sum()
    forms: dict[str, list[str]] = {}
    for word, form in counts.sort_index().sort_values(ascending=False, kind="stable").index:
        forms.setdefault(word, []).append(form)
    return pd.Series([", ".join(forms.get(word, ())) for word in words], words)
