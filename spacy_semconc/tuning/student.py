"""The network that is trained: tagged sentences in batches, to a vector for each use."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..encoder.backends import Padded, layers_of
from ..encoder.files import ModelFiles
from ..encoder.loading import load
from ..encoder.on_device import combine
from ..encoder.pieces import batch_windows, range_means, split_pieces, windows_of
from ..errors import SemconcError
from ..lists import firsts_of, ranges, word_lists
from .lora import adapt
from .recipe import Recipe
from .tagged import Tagged


class Batch(NamedTuple):
    """Sentences end to end. The use numbered `uses[i]` is the pieces `first[i]:last[i]`."""

    ids: np.ndarray
    lengths: np.ndarray
    uses: np.ndarray
    first: np.ndarray
    last: np.ndarray


class Student(nn.Module):
    def __init__(
        self, files: ModelFiles, recipe: Recipe, device: torch.device, precision: str
    ) -> None:
        super().__init__()
        self.splitter, self.model = load(files)
        self.recipe, self.device, self.bf16 = recipe, device, precision == "bf16"
        layers = layers_of(self.model.requires_grad_(False))
        if layers is None or not any(type(part) is nn.Linear for part in layers.modules()):
            raise SemconcError(f"The layers of '{files.name}' cannot be tuned. Try a BERT.")
        if recipe.layers > len(layers):
            raise SemconcError(f"'{files.name}' has {len(layers)} layers. Give fewer --layers.")
        if recipe.frozen >= recipe.layers:
            raise SemconcError(f"--frozen {recipe.frozen} leaves no layer to tune. Give fewer.")
        torch.manual_seed(recipe.seed)
        for number in range(recipe.layers):
            adapt(layers[number], recipe.rank * (number >= recipe.frozen), precision == "int8")
        self.projection = nn.Linear(self.model.config.hidden_size, recipe.width)
        self.backend = Padded(self.model, {recipe.layers}, device, torch.float32)
        self.to(device)

    def batches(self, sentences: list[Tagged]) -> Iterator[Batch]:
        """Of sentences of like length. Uses are numbered through all sentences."""
        splitter, words = self.splitter, word_lists([sentence.words for sentence in sentences])
        pieces = split_pieces(splitter, words, normalize=True, threads=False)
        starts = firsts_of(np.array([len(sentence.words) for sentence in sentences]))
        spans = [
            (at + x.first, at + x.last)
            for at, (_, uses) in zip(starts, sentences, strict=True)
            for x in uses
        ]
        first, last = pieces.first[np.array(spans)[:, 0]], pieces.last[np.array(spans)[:, 1] - 1]
        order = np.argsort(first, kind="stable")
        order = order[(last > first)[order]]
        ordered = first[order]
        windows = windows_of(pieces.sentence_sizes, splitter.limit - splitter.specials)
        for batch in batch_windows(windows, self.recipe.batch, splitter.specials, padded=True):
            start, end = batch.T[:2]
            low, high = np.searchsorted(ordered, batch.T[2:])
            uses, rows = order[ranges(low, high - low)], np.repeat(np.arange(len(low)), high - low)
            ids, lengths, bodies = splitter.framed(pieces.ids, start, end)
            moved, stop = (bodies - start)[rows], np.minimum(last[uses], end[rows])
            if len(uses):
                yield Batch(ids, lengths, uses, first[uses] + moved, stop + moved)

    def forward(self, batch: Batch) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            states = self.backend(batch.ids, batch.lengths)[self.recipe.layers].float()
        return self.projection(combine(range_means(batch.first, batch.last, len(states)), states))

    def trained(self) -> dict[str, Tensor]:
        """The tensors of the adapter."""
        named = self.named_parameters()
        return {name.removeprefix("model."): x for name, x in named if x.requires_grad}
