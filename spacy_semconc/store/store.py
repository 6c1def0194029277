"""The store: named corpora, and the manifest that lists their files.

docs/store.md describes the format.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

from ..atomic import SHARED_FROM
from ..cores import on_all_cores
from ..errors import SemconcError
from ..written import STORE_MANIFEST
from .checksums import check_files, checksum
from .corpus import Corpus, CorpusInfo
from .spec import StoreSpec

FORMAT_VERSION = 3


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
    by: str | None = None
    bin: int | None = None
    sizes: dict[str, int]
    checksums: dict[str, str] = {}


def is_store(path: object) -> bool:
    return isinstance(path, str | Path) and (Path(path).expanduser() / STORE_MANIFEST).is_file()


@dataclass(frozen=True)
class Store:
    spec: StoreSpec
    corpora: dict[str, Corpus]
    shards: Shards | None = None
    # How many values of a field each corpus spans, if that is known. Its name gives just the first.
    bin: int | None = None
    # That field, if it is known.
    by: str | None = None

    @classmethod
    def open(cls, path: str | Path, shards: bool = False) -> "Store":
        """`shards` allows a store that holds only some shards of its run."""
        folder = Path(path).expanduser()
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
        check_files(folder, {name: manifest.checksums.get(name) for name in manifest.sizes})
        infos = enumerate(manifest.corpora.items())
        corpora = {name: Corpus(folder / str(i), x) for i, (name, x) in infos}
        return cls(manifest.spec, corpora, manifest.shards, manifest.bin, manifest.by)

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
        names = [path.relative_to(folder).as_posix() for path in files]
        manifest = _Manifest(
            spec=self.spec,
            corpora={name: corpus.info for name, corpus in corpora.items()},
            shards=self.shards,
            by=self.by,
            bin=self.bin,
            sizes={name: (folder / name).stat().st_size for name in names},
            checksums=dict(zip(names, on_all_cores(checksum, zip(files)), strict=True)),
        )
        (folder / STORE_MANIFEST).write_text(manifest.model_dump_json(indent=1), "utf-8")
        return replace(self, corpora=corpora)
