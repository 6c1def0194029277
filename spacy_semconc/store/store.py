"""The store: statistics and text of named corpora, and the settings that they were made with.

docs/store.md describes the files.
"""

import json
import shutil
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from ..corpus.files import STORE_MANIFEST
from ..encoder.encoder import VectorSpec, differences
from ..errors import SemconcError, SemconcWarning, logger
from ..settings import Settings
from .blocks import FEW_UNITS, MIN_BLOCKS
from .sums import Sums, merge_sums
from .text import Text

FORMAT_VERSION = 1
RUNS = "run of sentences"
_HASHES = ("documents", "sentences", "units")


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
        shared = settings.model_dump(include=set(cls.model_fields) - {"targets"})
        return cls(vectors=vectors, targets=targets, **shared)

    def require_same(self, other: "StoreSpec", what: str) -> None:
        conflicts = self.vectors.conflicts(other.vectors)
        conflicts += differences(
            self.model_dump(exclude={"vectors", "lang", "pipeline"}), other.model_dump()
        )
        if conflicts:
            raise SemconcError(
                f"{what} differ in {'; '.join(conflicts)}, so their statistics cannot be mixed. "
                "Make both with the same settings."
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

    def hashes(self, name: str) -> np.ndarray:
        return np.load(self.folder / f"{name}.npy")

    def repeats(self) -> pd.DataFrame:
        return pd.concat([text.repeats() for text in self.texts] or [pd.DataFrame()])

    def resampling(self, unit: str | None) -> dict[str, int | str]:
        """What error bars rest on."""
        units, blocks = len(self.hashes("units")), int(self.sums.cells["block"].nunique())
        if unit is None and units < FEW_UNITS and not self.whole_units:
            return {"unit": RUNS, "units": blocks, "blocks": blocks}
        return {"unit": unit or "document", "units": units, "blocks": min(units, blocks)}

    def copy(self, folder: Path, text: bool = True) -> "Corpus":
        shutil.copytree(self.folder, folder, ignore=None if text else lambda *_: ["text"])
        return Corpus(folder, self.info if text else self.info.model_copy(update={"texts": 0}))


def side_by_side(corpora: Mapping[str, Corpus]) -> dict[str, Corpus]:
    """The corpora of one analysis, each with its unit of resampling.

    Runs of one document understate how much documents differ. So beside a corpus of many
    documents, one of three or four is resampled by document too.
    """
    units = {name: len(corpus.hashes("units")) for name, corpus in corpora.items()}
    many = max(units.values(), default=0) >= FEW_UNITS
    few = {name for name in corpora if many and MIN_BLOCKS <= units[name] < FEW_UNITS}
    return {name: replace(x, whole_units=True) if name in few else x for name, x in corpora.items()}


def merge_corpora(parts: Sequence[Corpus], folder: Path, name: str) -> Corpus:
    """One corpus from parts that share no document."""
    if any(part.info.floor > 1 for part in parts):
        raise SemconcError(
            f"A part of the corpus '{name}' comes from an analysis, which keeps no sums for rare "
            "words, so merging would miscount them. Merge stores made by `semconc reduce`."
        )
    hashes = {kind: np.concatenate([part.hashes(kind) for part in parts]) for kind in _HASHES}
    distinct = {kind: np.unique(values) for kind, values in hashes.items()}
    if shared := len(hashes["documents"]) - len(distinct["documents"]):
        raise SemconcError(
            f"The parts of the corpus '{name}' share {shared:,} documents, which would count "
            "twice. Merge each part once."
        )
    if shared := len(hashes["sentences"]) - len(distinct["sentences"]):
        logger.info("%d sentences of '%s' stand in several parts, and count in each.", shared, name)
    merge_sums([part.sums for part in parts], folder, len(distinct["units"]))
    for kind, values in distinct.items():
        np.save(folder / f"{kind}.npy", values)
    texts = [text for part in parts for text in part.texts]
    for number, text in enumerate(texts):
        shutil.copytree(text.folder, folder / "text" / str(number))
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part.info.counts)
    return Corpus.describe(folder, counts, 1, len(texts))


class _Manifest(BaseModel):
    format: str = "spacy-semconc store"
    version: int = FORMAT_VERSION
    spec: StoreSpec
    corpora: dict[str, CorpusInfo]
    sizes: dict[str, int]


def is_store(path: Path) -> bool:
    return (path / STORE_MANIFEST).is_file()


@dataclass(frozen=True)
class Store:
    spec: StoreSpec
    corpora: dict[str, Corpus]

    @classmethod
    def open(cls, folder: Path) -> "Store":
        if not is_store(folder):
            raise SemconcError(f"{folder} is not a store: it has no {STORE_MANIFEST}.")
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
        infos = enumerate(manifest.corpora.items())
        return cls(manifest.spec, {name: Corpus(folder / str(i), x) for i, (name, x) in infos})

    def write(self, folder: Path, *, text: bool = True, move: bool = False) -> "Store":
        """Write into a new folder. The manifest comes last, so half a store does not open."""
        folder.mkdir(parents=True)
        corpora = {}
        for number, (name, corpus) in enumerate(self.corpora.items()):
            place = folder / str(number)
            if move:
                corpora[name] = Corpus(corpus.folder.rename(place), corpus.info)
            else:
                corpora[name] = corpus.copy(place, text)
        files = sorted(path for path in folder.rglob("*") if path.suffix in (".npy", ".parquet"))
        manifest = _Manifest(
            spec=self.spec,
            corpora={name: corpus.info for name, corpus in corpora.items()},
            sizes={path.relative_to(folder).as_posix(): path.stat().st_size for path in files},
        )
        (folder / STORE_MANIFEST).write_text(manifest.model_dump_json(indent=1), "utf-8")
        return Store(self.spec, corpora)


def merge_stores(stores: Mapping[str, Store], scratch: Path) -> Store:
    """Corpora of one name are added up; the others are copied. All end up under `scratch`."""
    (first_name, first), *others = stores.items()
    for name, store in others:
        first.spec.require_same(store.spec, f"{first_name} and {name}")
    corpora = {}
    names = dict.fromkeys(name for store in stores.values() for name in store.corpora)
    for number, name in enumerate(names):
        parts = [store.corpora[name] for store in stores.values() if name in store.corpora]
        folder = scratch / str(number)
        corpora[name] = merge_corpora(parts, folder, name) if parts[1:] else parts[0].copy(folder)
    return Store(first.spec, corpora)
