"""Finding a model's files, and naming exactly which files they are."""

import hashlib
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants

from ..errors import SemconcError, logger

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

    def paths(self) -> list[Path]:
        return _matching(self.folder, _SMALL) + _weights(self.folder)


def _matching(folder: Path, patterns: list[str]) -> list[Path]:
    return sorted(p for p in folder.iterdir() if any(fnmatch(p.name, x) for x in patterns))


def _weights(folder: Path) -> list[Path]:
    return next(filter(None, (_matching(folder, patterns) for patterns in _WEIGHTS)), [])


def _is_model(folder: Path) -> bool:
    return (folder / "config.json").is_file() and bool(_weights(folder))


def _from_folder(folder: Path) -> ModelFiles:
    if not _is_model(folder):
        raise SemconcError(
            f"The model folder {folder} lacks config.json or weights. "
            "Give a folder that save_pretrained() wrote, or a Hugging Face name."
        )
    digest = hashlib.sha256()
    for path in _matching(folder, _SMALL) + _weights(folder):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return ModelFiles(str(folder), f"sha256:{digest.hexdigest()}", folder)


def _from_hub(name: str, revision: str | None) -> Path:
    """The cached copy if there is one, so that a run needs no network and repeats exactly."""
    for cached_only in (True, False):
        if not cached_only:
            logger.info("Fetching the model %s.", name)
        for weights in _WEIGHTS:
            try:
                found = huggingface_hub.snapshot_download(
                    name,
                    revision=revision,
                    allow_patterns=_SMALL + weights,
                    local_files_only=cached_only,
                )
            except FileNotFoundError:
                if cached_only:
                    continue
                raise
            # Another program may have cached the weights without the tokenizer, or the reverse.
            if _is_model(folder := Path(str(found))) and _matching(folder, _VOCABULARY):
                return folder
    raise FileNotFoundError("it lacks PyTorch weights or a tokenizer")


def find_model(name: str, revision: str | None = None) -> ModelFiles:
    """The files of a folder or of a hub model, downloaded if need be."""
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
