"""The encoder as a thinc model."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model

from ..corpus.documents import Layout, lay_out
from ..encoder.encoder import Encoder, chunked
from ..encoder.hardware import survive_forks
from ..errors import SemconcError
from ..settings import Settings

# For one Doc: its layout, and the vectors and pieces of the layout's tokens.
Encoded = tuple[Layout, np.ndarray, np.ndarray]


def build_encoder(settings: Settings) -> Model[list[Doc], list[Encoded]]:
    survive_forks()
    return Model("semconc_encoder", _forward, init=_init, attrs={"encoder": Encoder(settings)})


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    """Fetch the model and check the layers, so that `spacy assemble` fails early."""
    _ = model.attrs["encoder"].spec


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Encoded], Callable]:
    encoder: Encoder = model.attrs["encoder"]
    layouts = [lay_out(doc) for doc in docs]
    sentences = (sentence for layout in layouts for sentence in layout.sentences())
    chunks = [encoder(chunk) for chunk in chunked(sentences)] or [encoder([])]
    vectors, pieces = (np.concatenate(column) for column in zip(*chunks, strict=True))
    bounds = pairwise(np.cumsum([0, *(len(layout.tokens) for layout in layouts)]))
    encoded = [(x, vectors[a:b], pieces[a:b]) for x, (a, b) in zip(layouts, bounds, strict=True)]
    return encoded, _no_backprop


def _no_backprop(gradient: Any) -> None:
    raise SemconcError("The encoder of semconc_vectors is frozen: it cannot be trained.")
