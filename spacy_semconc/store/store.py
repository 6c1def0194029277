"""The store: statistics and text of named corpora, and the settings that they were made with.

docs/store.md describes the files.
"""

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from ..encoder.spec import VectorSpec, differences
from ..errors import SemconcError, SemconcWarning
from ..settings import Settings
from ..written import STORE_MANIFEST
from .atomic import SHARED_FROM
from .blocks import FEW_UNITS, MIN_BLOCKS
from .reading import copy_files, map_array, note_store, read_table
from .sums import SAMPLES, Sums, write_words
from .text import Text

FORMAT_VERSION = 2
RUNS = "run of sentences"
HASHES = ("documents", "sentences", "units")
# Hashes that older stores lack, and that may stand several times: see templates.py.
TEMPLATES = "templates"
HASH_FILES = [f"{name}.npy" for name in (*HASHES, TEMPLATES)]
# The text pass's counts, which stay with the first shard until all are merged.
VOCABULARY = "vocabulary.parquet"


class StoreSpec(BaseModel):
    """Everything that must agree before statistics are compared or merged."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    vectors: VectorSpec
    key: str
    simple_words: bool
    keep_repeats: bool
    unit: str | None
    seed: int
    targets: str | None
    # How text was tokenised. Docs may come tokenised, so these only advise.
    lang: str
    pipeline: str | None

    @classmethod
    def of(cls, vectors: VectorSpec, settings: Settings, targets: str | None = None) -> "StoreSpec":
        shared = settings.model_dump(include=set(cls.model_fields) - {"targets", "vectors"})
        return cls(vectors=vectors, targets=targets, **shared)

    def require_same(self, other: "StoreSpec", what: str) -> None:
        if bool(self.vectors.width) != bool(other.vectors.width):
            raise SemconcError(
                f"{what} cannot be mixed: only one has vectors. Add all corpora with "
                "vectors=False, or none."
            )
        conflicts = self.vectors.conflicts(other.vectors)
        conflicts += differences(
            self.model_dump(exclude={"vectors", "lang", "pipeline"}), other.model_dump()
        )
        if conflicts:
            raise SemconcError(
                f"{what} differ in {'; '.join(conflicts)}, so their statistics cannot be mixed. "
                "Make both with the same settings."
                + " Every machine has --precision float."
                * any("int8" in x for x in conflicts)
            )
        if self.lang != other.lang:
            warnings.warn(
                f"{what} differ in language ({self.lang} against {other.lang}). Text that is "
                "tokenised in two ways will seem to differ in meaning.",
                SemconcWarning,
                stacklevel=2,
            )


class CorpusInfo(BaseModel):
    counts: dict[str, int]
    floor: int
    texts: int


@dataclass(frozen=True)
class Corpus:
    """One corpus's folder, which never changes once written."""

    folder: Path
    info: CorpusInfo
    # Whether to resample documents although they are few: see `side_by_side`.
    whole_units: bool = False

    @classmethod
    def describe(cls, folder: Path, counts: Mapping[str, int], floor: int, texts: int) -> "Corpus":
        return cls(folder, CorpusInfo(counts=dict(counts), floor=floor, texts=texts))

    @cached_property
    def sums(self) -> Sums:
        return Sums(self.folder)

    @property
    def texts(self) -> list[Text]:
        return [Text(self.folder / "text" / str(n)) for n in range(self.info.texts)]

    @property
    def has_text(self) -> bool:
        """All of it: a merged corpus may have parts that came without."""
        return (
            bool(self.texts)
            and sum(len(x.ids) for x in self.texts) == self.info.counts["documents"]
        )

    @property
    def samples(self) -> list[tuple[Text, Sums]]:
        """Each text with the vectors of some of its uses, if all have them."""
        pairs = [(text, Sums(text.folder / SAMPLES)) for text in self.texts]
        return pairs if self.has_text and all(x.folder.is_dir() for _, x in pairs) else []

    def hashes(self, name: str) -> np.ndarray:
        path = self.folder / f"{name}.npy"
        return map_array(path) if name in HASHES or path.exists() else hashes_of(None, name)

    def repeats(self) -> pd.DataFrame:
        return pd.concat([text.repeats() for text in self.texts] or [pd.DataFrame()])

    def resampling(self, unit: str | None) -> dict[str, int | str]:
        """What error bars rest on."""
        units, blocks = len(self.hashes("units")), int(self.sums.cells["block"].nunique())
        if unit is None and units < FEW_UNITS and not self.whole_units:
            return {"unit": RUNS, "units": blocks, "blocks": blocks}
        return {"unit": unit or "document", "units": units, "blocks": min(units, blocks)}

    def copy(self, folder: Path, text: bool = True, least: int = SHARED_FROM) -> "Corpus":
        folder.mkdir(parents=True)
        for path in self.folder.iterdir():
            if text or path.name not in ("text", SAMPLES):
                copy_files(path, folder / path.name, least)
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
    few = {name for name in corpora if many and MIN_BLOCKS <= units[name] < FEW_UNITS}
    return {name: replace(x, whole_units=True) if name in few else x for name, x in corpora.items()}


def count_documents(folder: Path) -> None:
    """Complete a corpus whose sums are all there: each word gets its number of documents."""
    words = Sums(folder).words
    counted = read_table(folder / VOCABULARY).to_pandas().set_index("word")["documents"]
    words.insert(1, "documents", np.minimum(counted.reindex(words.index), words["freq"]))
    write_words(folder, words)
    (folder / VOCABULARY).unlink()
    if (folder / "text").is_dir() and (folder / SAMPLES).is_dir():
        (folder / SAMPLES).rename(folder / "text" / "0" / SAMPLES)


class Shards(BaseModel):
    """Which of the `count` shards of a run a store holds. `run` names its text and settings."""

    numbers: list[int]
    count: int
    run: str

    def missing(self) -> list[int]:
        return sorted(set(range(1, self.count + 1)) - set(self.numbers))


class _Manifest(BaseModel):
    format: str = "spacy-semconc store"
    version: int = FORMAT_VERSION
    spec: StoreSpec
    corpora: dict[str, CorpusInfo]
    shards: Shards | None = None
    bin: int | None = None
    sizes: dict[str, int]


def is_store(path: Path) -> bool:
    return (path / STORE_MANIFEST).is_file()


@dataclass(frozen=True)
class Store:
    spec: StoreSpec
    corpora: dict[str, Corpus]
    shards: Shards | None = None
    # How many values of a field each corpus spans, if that is known. Its name gives just the first.
    bin: int | None = None

    @classmethod
    def open(cls, folder: Path, shards: bool = False) -> "Store":
        """`shards` allows a store that holds only some shards of its run."""
        if not is_store(folder):
            raise SemconcError(
                f"{folder} is not a store, or is unfinished: it has no {STORE_MANIFEST}. "
                "If `semconc reduce` was making it, run that again."
            )
        damaged = f"The store {folder} is damaged: {{}}. Copy it again, or make it again."
        try:
            fields = json.loads((folder / STORE_MANIFEST).read_bytes())
            newer = fields["version"] > FORMAT_VERSION
            manifest = None if newer else _Manifest(**fields)
        except (ValueError, KeyError, TypeError) as error:
            raise SemconcError(damaged.replace("{}", f"{STORE_MANIFEST} is invalid")) from error
        if manifest is None:
            raise SemconcError(
                f"The store {folder} has format version {fields['version']}, and this release "
                f"reads up to {FORMAT_VERSION}. Upgrade spacy-semconc."
            )
        for name, size in manifest.sizes.items():
            if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                raise SemconcError(damaged.replace("{}", f"{name} is missing or cut short"))
        if manifest.shards and not shards:
            raise SemconcError(
                f"{folder} holds {len(manifest.shards.numbers)} of {manifest.shards.count} shards. "
                "Join all of them with `semconc merge` first."
            )
        note_store(folder)
        infos = enumerate(manifest.corpora.items())
        corpora = {name: Corpus(folder / str(i), x) for i, (name, x) in infos}
        return cls(manifest.spec, corpora, manifest.shards, manifest.bin)

    def write(self, folder: Path, *, text: bool = True, scratch: bool = False) -> "Store":
        """Write into a new folder. The manifest comes last, so half a store does not open.

        `scratch` says that the corpora's folders are about to go, so no file needs copying.
        """
        folder.mkdir(parents=True)
        corpora = {
            name: corpus.copy(folder / str(number), text, 0 if scratch else SHARED_FROM)
            for number, (name, corpus) in enumerate(self.corpora.items())
        }
        files = sorted(path for path in folder.rglob("*") if path.suffix in (".npy", ".parquet"))
        manifest = _Manifest(
            spec=self.spec,
            corpora={name: corpus.info for name, corpus in corpora.items()},
            shards=self.shards,
            bin=self.bin,
            sizes={path.relative_to(folder).as_posix(): path.stat().st_size for path in files},
        )
        (folder / STORE_MANIFEST).write_text(manifest.model_dump_json(indent=1), "utf-8")
        return replace(self, corpora=corpora)
