"""One corpus of a store: its words' counts, their vectors, and its text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ..atomic import SHARED_FROM, link_tree
from ..methods.blockwise import MIN_BLOCKS, Cells
from .blocks import FEW_UNITS, coarsen
from .files import map_array, read_table
from .format_2 import SAMPLES, sampled, samples_of
from .text import Text
from .vectors import PLACES, Kept, Vectors, write_words

RUNS = "run of sentences"
HASHES = ("documents", "sentences", "units")
# Hashes that older stores lack, and that may stand several times: see templates.py.
TEMPLATES = "templates"
# The text pass's counts, which stay with the first shard until all are merged.
VOCABULARY = "vocabulary.parquet"
# What the text pass gives a corpus.
OF_TEXT_PASS = ["text", VOCABULARY, *(f"{name}.npy" for name in (*HASHES, TEMPLATES))]


class CorpusInfo(BaseModel):
    """The defaults are true of formats 1 and 2."""

    counts: dict[str, int]
    floor: int
    texts: int
    # The most uses that a word keeps.
    cap: int = 0
    sums_hold_all: bool = True
    # Which blocks there are follows from the number of units. With 1, they stay as stored.
    units: int = 1


@dataclass(frozen=True)
class Corpus:
    """One corpus's folder, which never changes once written."""

    folder: Path
    info: CorpusInfo
    # Whether to resample documents although they are few: see `side_by_side`.
    whole_units: bool = False

    def __reduce__(self) -> tuple[object, ...]:
        """Another process reads the tables for itself."""
        return Corpus, (self.folder, self.info, self.whole_units)

    @cached_property
    def vectors(self) -> Vectors:
        return Vectors(self.folder, self.info.sums_hold_all)

    @property
    def words(self) -> pd.DataFrame:
        """`freq documents capitalized kept` of every word, in code point order."""
        return self.vectors.words

    def cells(self, words: Sequence[str]) -> Cells:
        """The sums of all uses, by block. Words in their stored order are read fastest."""
        return self.vectors.block_sums(words, FEW_UNITS if self.whole_units else self.info.units)

    @property
    def keeps_uses(self) -> bool:
        """Whether senses can be found. Formats 1 and 2 keep none, nor does a merge with one."""
        return self.info.cap > 0

    def kept(self, words: Sequence[str]) -> list[Kept]:
        """Each word's kept uses. Without `keeps_uses`, there may be a few, only to show."""
        if self._samples:
            return sampled(self._samples, words)
        found = self.vectors.kept(words)
        if self.whole_units:
            return [replace(x, blocks=coarsen(x.blocks, FEW_UNITS)) for x in found]
        return found

    @cached_property
    def _samples(self) -> list[Vectors]:
        return samples_of(self.texts) if not self.keeps_uses and self.has_text else []

    @cached_property
    def texts(self) -> list[Text]:
        return [Text(self.folder / "text" / str(n)) for n in range(self.info.texts)]

    @property
    def has_text(self) -> bool:
        """All of it: a merged corpus may have parts that came without."""
        documents = sum(len(text.ids) for text in self.texts)
        return bool(self.texts) and documents == self.info.counts["documents"]

    def hashes(self, name: str) -> np.ndarray:
        path = self.folder / f"{name}.npy"
        return map_array(path) if name in HASHES or path.exists() else hashes_of(None, name)

    def repeats(self) -> pd.DataFrame:
        return pd.concat([text.repeats() for text in self.texts] or [pd.DataFrame()])

    def resampling(self, unit: str | None) -> dict[str, int | str]:
        """What error bars rest on."""
        units, blocks = len(self.hashes("units")), len(self.vectors.blocks(self.info.units))
        if unit is None and units < FEW_UNITS and not self.whole_units:
            return {"unit": RUNS, "units": blocks, "blocks": blocks}
        return {"unit": unit or "document", "units": units, "blocks": min(units, blocks)}

    def copy(self, folder: Path, text: bool = True, least: int = SHARED_FROM) -> "Corpus":
        folder.mkdir(parents=True)
        for path in self.folder.iterdir():
            if text or path.name not in ("text", PLACES, SAMPLES):
                link_tree(path, folder / path.name, least)
        return Corpus(folder, self.info if text else self.info.model_copy(update={"texts": 0}))


def hashes_of(corpus: Corpus | None, name: str) -> np.ndarray:
    return corpus.hashes(name) if corpus else np.zeros(0, np.uint64)


def side_by_side(corpora: Mapping[str, Corpus]) -> dict[str, Corpus]:
    """The corpora of one analysis, each with its unit of resampling.

    Runs of one document understate how much documents differ. So beside a corpus of many
    documents, one of three or four is resampled by document too.
    """
    units = {name: len(corpus.hashes("units")) for name, corpus in corpora.items()}
    many = max(units.values(), default=0) >= FEW_UNITS
    whole = {name: many and MIN_BLOCKS <= count < FEW_UNITS for name, count in units.items()}
    return {
        name: x if x.whole_units == whole[name] else replace(x, whole_units=whole[name])
        for name, x in corpora.items()
    }


def count_documents(folder: Path) -> None:
    """Complete a corpus whose sums are all there: each word gets its number of documents."""
    words = Vectors(folder).words
    counted = read_table(folder / VOCABULARY).to_pandas().set_index("word")["documents"]
    words.insert(1, "documents", np.minimum(counted.reindex(words.index), words["freq"]))
    write_words(folder, words)
    (folder / VOCABULARY).unlink()
    if (folder / "text").is_dir() and (folder / SAMPLES).is_dir():
        (folder / SAMPLES).rename(folder / "text" / "0" / SAMPLES)
