"""Finding a model's files, and naming exactly which files they are."""

import hashlib
import json
import re
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants

from ..errors import SemconcError, logger, some
from ..settings import BERT
from .adapter import Adapter, find_adapter

_VOCABULARY = ["tokenizer.json", "vocab.*", "merges.txt", "*.model"]
_SMALL = ["config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"]
_SMALL += _VOCABULARY
_WEIGHTS = [
    ["model.safetensors", "model-*.safetensors", "model.safetensors.index.json"],
    ["pytorch_model.bin", "pytorch_model-*.bin", "pytorch_model.bin.index.json"],
]


@dataclass(frozen=True)
class ModelFiles:
    """A model on disk. `revision` is its commit on the hub, or a hash of a folder's files."""

    name: str
    revision: str
    folder: Path
    adapter: Adapter | None = None

    @property
    def identity(self) -> str:
        """Of the weights that are run. An adapter has one base model."""
        return self.adapter.revision if self.adapter else self.revision

    def paths(self) -> list[Path]:
        return _matching(self.folder, _SMALL) + _weights(self.folder)

    def weights_hash(self) -> str:
        """The same wherever the weights lie, and whatever lies beside them."""
        return _hash(_weights(self.folder))


def _hash(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


def _matching(folder: Path, patterns: list[str]) -> list[Path]:
    return sorted(p for p in folder.iterdir() if any(fnmatch(p.name, x) for x in patterns))


def _weights(folder: Path) -> list[Path]:
    return next(filter(None, (_matching(folder, patterns) for patterns in _WEIGHTS)), [])


def _lacking(folder: Path) -> list[str]:
    """What a model needs and this folder has not, as after an interrupted download."""
    weights = _weights(folder)
    needed = {"config.json"} | ({"model.safetensors"} if not weights else set())
    for path in weights:
        if path.name.endswith(".index.json"):
            with suppress(ValueError, KeyError):  # transformers reports a damaged one.
                needed |= set(json.loads(path.read_bytes())["weight_map"].values())
        elif "-" in path.name:
            needed.add(f"{path.name.partition('-')[0]}{path.suffix}.index.json")
    if (folder / "merges.txt").exists() and not (folder / "tokenizer.json").exists():
        needed.add("vocab.json")
    return sorted(name for name in needed if not (folder / name).is_file())


def _from_folder(folder: Path) -> ModelFiles:
    if lacking := _lacking(folder):
        raise SemconcError(
            f"The model folder {folder} lacks {some(lacking)}. "
            "Give a folder that save_pretrained() wrote, or a Hugging Face name."
        )
    return ModelFiles(str(folder), _hash(_matching(folder, _SMALL) + _weights(folder)), folder)


def _snapshot(name: str, revision: str | None, cached_only: bool) -> Path | None:
    for weights in _WEIGHTS:
        # Of several cached files, the client may tell that one is missing.
        with suppress(FileNotFoundError) if cached_only else nullcontext():
            found = huggingface_hub.snapshot_download(
                name,
                revision=revision,
                allow_patterns=_SMALL + weights,
                local_files_only=cached_only,
            )
            # Another program may have cached the weights without the tokenizer, or the reverse.
            if not _lacking(folder := Path(str(found))) and _matching(folder, _VOCABULARY):
                return folder
    return None


def _from_hub(name: str, revision: str | None) -> Path:
    """The cached copy if it is whole, so that a run needs no network and repeats exactly."""
    if folder := _snapshot(name, revision, cached_only=True):
        return folder
    logger.info("Fetching the model %s.", name)
    if folder := _snapshot(name, revision, cached_only=False):
        return folder
    raise FileNotFoundError("it lacks PyTorch weights or a tokenizer")


def find_model(name: str, revision: str | None = None) -> ModelFiles:
    """The files of a folder or of a hub model, downloaded if need be."""
    revision = None if revision and revision.startswith("sha256:") else revision
    path = Path(name).expanduser()
    if path.is_dir():
        return _from_folder(path.resolve())
    advice = (
        "Give a Hugging Face name such as google-bert/bert-base-uncased, or a model's folder. "
        "A model's first use needs the network."
    )
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        raise SemconcError(f"There is no model folder {name}. {advice}")
    # The hub client reads its environment at import, which may be before ours runs.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        folder = _from_hub(name, revision)
    except Exception as error:  # The client's errors share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise SemconcError(f"Cannot get the model '{name}' ({cause}). {advice}") from error
    return ModelFiles(name, folder.name, folder)


def find_encoder(model: str, adapter: str | None) -> ModelFiles:
    """A plain model, or an adapter with its base model. `model` may say where that lies."""
    if adapter is None:
        return find_model(BERT if model == "auto" else model)
    found = find_adapter(adapter)
    about = found.about
    own = model in ("auto", about.model)
    base = find_model(about.model, about.revision) if own else find_model(model)
    if base.revision != about.revision and base.weights_hash() != about.weights:
        raise SemconcError(
            f"The adapter '{found.name}' was tuned on {about.model} at revision {about.revision}, "
            f"and '{base.name}' has other weights. Give --model that revision's folder, or leave "
            "it out. For this model as it is, give --adapter none."
        )
    return replace(base, revision=about.revision, adapter=found)
