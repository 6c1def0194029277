"""The int8 network. That of a verified BERT is kept on disk, to start without transformers."""

import json
import os
import pickle
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import constants
from tokenizers import Tokenizer

from ..checkpoints import fingerprint
from ..errors import SemconcError
from .attention import Groups
from .backends import Backend, Embeddings, UnpaddedBert
from .files import ModelFiles
from .hardware import INT8_VERIFIED, gains_by_convolution
from .int8 import Convolution, Int8Layer, Product, quantize
from .pieces import Splitter

# Of what `_prepare` gives. Raise it when that changes, so that older files are not used.
_VERSION = 1
_CPU = torch.device("cpu")


def shape_of(files: ModelFiles) -> tuple[int, int]:
    """A model's depth and width."""
    if files.revision in INT8_VERIFIED:
        config = json.loads((files.folder / "config.json").read_bytes())
        return config["num_hidden_layers"], config["hidden_size"]
    from .loading import read_config

    config = read_config(files)
    return config.num_hidden_layers, config.hidden_size


def _prepare(files: ModelFiles, texts: Sequence[str]) -> dict[str, Any]:
    from .loading import load

    splitter, model = load(files)
    if not UnpaddedBert.fits(model.config):
        raise SemconcError("int8 is for BERT, RoBERTa, XLM-R and CamemBERT. Use --precision float.")
    rows = sorted((splitter.tokenizer.encode(x).ids[: splitter.limit] for x in texts), key=len)
    groups = Groups(np.array([len(row) for row in rows]), _CPU)
    layers = model.encoder.layer[: files.adapter and files.adapter.about.layers]
    with torch.no_grad():
        x = torch.cat([model.embeddings(torch.tensor([row]))[0] for row in rows])
        return {
            "splitter": (splitter.tokenizer.to_str(), splitter.unknown_id, splitter.limit),
            "shape": (model.config.num_attention_heads, model.config.layer_norm_eps),
            "embeddings": tuple(Embeddings.of(model, _CPU)),
            "layers": quantize(layers, x, groups),
        }


def _kept(files: ModelFiles, texts: Sequence[str]) -> dict[str, Any]:
    name = fingerprint(_VERSION, files.identity, texts)
    path = Path(constants.HF_ASSETS_CACHE, "spacy-semconc", f"{name}.pt")
    with suppress(OSError, RuntimeError, pickle.UnpicklingError):
        return torch.load(path, weights_only=True, mmap=True)
    prepared = _prepare(files, texts)
    # Several processes may write at once, and a shared cache may be read-only or full.
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    with suppress(OSError, RuntimeError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.save(prepared, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return prepared


def load_int8(
    files: ModelFiles, wanted: Collection[int], reference: Sequence[Sequence[str]]
) -> tuple[Splitter, Backend]:
    # With a long sentence and lone words, since corpora have those too.
    texts = [*map(" ".join, reference), " ".join(chain(*reference[:8])), *reference[3][:6]]
    prepared = (_kept if files.identity in INT8_VERIFIED else _prepare)(files, texts)
    (tokenizer, unknown_id, limit), (heads, epsilon) = prepared["splitter"], prepared["shape"]
    first, *parts = prepared["layers"][: max(wanted) + 1]
    (middle, step), product = first["output"], Convolution if gains_by_convolution() else Product
    return Splitter(Tokenizer.from_str(tokenizer), unknown_id, limit), UnpaddedBert(
        Embeddings(*prepared["embeddings"]),
        epsilon,
        lambda x: (x - middle).div_(step),
        [Int8Layer(own, heads, epsilon, product) for own in parts],
        wanted,
        few_shapes=product is Product,
    )
