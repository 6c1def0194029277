"""The int8 network. That of a verified BERT is kept on disk, to start without transformers."""

import hashlib
import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import constants
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from tokenizers import Tokenizer
from torch import Tensor

from ..errors import SemconcError
from . import backends, int8
from .attention import Groups
from .backends import Backend, Embeddings, UnpaddedBert, int8_backend
from .files import ModelFiles
from .hardware import INT8_VERIFIED
from .pieces import Splitter

_ABOUT = "about"
_CPU = torch.device("cpu")


def shape_of(files: ModelFiles) -> tuple[int, int]:
    """A model's depth and width."""
    if files.revision in INT8_VERIFIED:
        config = json.loads((files.folder / "config.json").read_bytes())
        return config["num_hidden_layers"], config["hidden_size"]
    from .loading import read_config

    config = read_config(files)
    return config.num_hidden_layers, config.hidden_size


def _calibrate(files: ModelFiles, texts: Sequence[str]) -> tuple[Splitter, Any, list[int8.Parts]]:
    from .loading import load as load_model

    splitter, model = load_model(files)
    if not UnpaddedBert.fits(model.config):
        raise SemconcError("int8 is for BERT, RoBERTa, XLM-R and CamemBERT. Use --precision float.")
    rows = sorted((splitter.tokenizer.encode(x).ids[: splitter.limit] for x in texts), key=len)
    groups = Groups(np.array([len(row) for row in rows]), _CPU)
    layers = model.encoder.layer[: files.adapter and files.adapter.about.layers]
    with torch.no_grad():
        x = torch.cat([model.embeddings(torch.tensor([row]))[0] for row in rows])
        return splitter, model, int8.quantize(layers, x, groups)


def _packed(splitter: Splitter, model: Any, parts: list[int8.Parts]) -> dict[str, Tensor]:
    parts[0]["embeddings"] = Embeddings.of(model, _CPU)
    about = {
        "tokenizer": splitter.tokenizer.to_str(),
        "unknown_id": splitter.unknown_id,
        "limit": splitter.limit,
        "config": model.config.to_dict(),
    }
    text = json.dumps(about).encode()
    tensors = {
        f"{number:03} {name} {i}": tensor.detach().contiguous()
        for number, layer in enumerate(parts)
        for name, group in layer.items()
        for i, tensor in enumerate(group)
    }
    return tensors | {_ABOUT: torch.frombuffer(bytearray(text), dtype=torch.uint8)}


def _unpacked(tensors: dict[str, Tensor], layers: Collection[int]) -> tuple[Splitter, Backend]:
    about = json.loads(tensors.pop(_ABOUT).numpy().tobytes())
    config = about["config"]
    parts: list[int8.Parts] = [{} for _ in range(config["num_hidden_layers"] + 1)]
    for key in sorted(tensors):
        number, name, _ = key.split()
        parts[int(number)][name] = (*parts[int(number)].get(name, ()), tensors[key])
    embeddings = Embeddings(*parts[0]["embeddings"])
    splitter = Splitter(Tokenizer.from_str(about["tokenizer"]), about["unknown_id"], about["limit"])
    return splitter, int8_backend(embeddings, parts, config, layers)


def _keep(tensors: dict[str, Tensor], path: Path) -> None:
    """Several processes may write at once, and a shared cache may be read-only."""
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    with suppress(OSError, SafetensorError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(save(tensors))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def load_int8(
    files: ModelFiles, layers: Collection[int], reference: Sequence[Sequence[str]]
) -> tuple[Splitter, Backend]:
    # With a long sentence and lone words, since corpora have those too.
    texts = [*map(" ".join, reference), " ".join(chain(*reference[:8])), *reference[3][:6]]
    if files.identity not in INT8_VERIFIED:
        splitter, model, parts = _calibrate(files, texts)
        embeddings = Embeddings.of(model, _CPU)
        return splitter, int8_backend(embeddings, parts, model.config.to_dict(), layers)
    code = [Path(source).read_bytes() for source in (__file__, backends.__file__, int8.__file__)]
    name = hashlib.sha256(repr((files.identity, texts, code)).encode()).hexdigest()[:24]
    path = Path(constants.HF_ASSETS_CACHE, "spacy-semconc", f"{name}.safetensors")
    with suppress(OSError, SafetensorError):
        return _unpacked(load_file(path), layers)
    tensors = _packed(*_calibrate(files, texts))
    _keep(tensors, path)
    return _unpacked(tensors, layers)
