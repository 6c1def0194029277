"""A card that takes no time, so that `gpu.py` can time the CPU's and the disk's share alone.

It is PyTorch's meta device, whose tensors have shapes and no values. What comes back from it is
made up, and of the real size.
"""

from contextlib import ExitStack
from typing import Any
from unittest.mock import Mock, patch

import numpy as np
import torch

from spacy_semconc.build import encoding as summing
from spacy_semconc.encoder import encoder, hardware, network
from spacy_semconc.encoder.prepared import shape_of
from spacy_semconc.store import sums

META = torch.device("meta")


def stand_in(model: encoder.Encoder) -> ExitStack:
    # One buffer for all results, as PyTorch uses its pinned memory again.
    values, spec = np.random.default_rng(0).random(1 << 27, np.float32), model.spec
    split, layers = network.split_pieces, {n for view in spec.views for n in view}

    width = shape_of(model.files)[1]

    def fetch(rows: Any) -> np.ndarray:
        if isinstance(rows, np.ndarray):
            return rows
        kind = np.int8 if rows.dtype == torch.int8 else np.float32
        return values.view(kind)[: rows.numel()].reshape(rows.shape)

    def backend(ids: np.ndarray, lengths: np.ndarray) -> dict[int, torch.Tensor]:
        return {n: torch.empty(len(ids), width, device=META) for n in layers}

    _, loaded = spec.standardization and model._moments, model._network
    loaded.projection = loaded.projection and [x.to(META) for x in loaded.projection]
    loaded.backend, loaded.device, loaded.resident = backend, META, True
    loaded.budget = hardware._LARGE_BUDGET
    stack = ExitStack()
    for replacement in (
        patch.object(encoder.Encoder, "device", Mock(type="cuda")),
        patch.object(network, "split_pieces", lambda *given: split(*given[:-1], True)),
        *(patch.object(module, "fetch", fetch) for module in (encoder, summing, sums)),
    ):
        stack.enter_context(replacement)
    return stack
