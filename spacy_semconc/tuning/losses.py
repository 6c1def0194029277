"""What makes a vector a sense vector. docs/tuning.md gives the losses in words."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..lists import ranges
from .recipe import Recipe
from .senses import Senses

# Two uses are as likely as not to share a sense at this cosine, whatever their word.
_MIDDLE, _SLOPE = 0.7, 10.0
_CHOICE_SCALE, _SUPERSENSE_SCALE = 20.0, 5.0
# The uses of one lemma rarely meet in a batch, so each sense's latest vectors are remembered.
_REMEMBERED = 4


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / weights.sum().clamp(min=1e-9)


class Losses(nn.Module):
    gloss: Tensor
    supersense: Tensor
    uses: Tensor
    memory: Tensor
    seen: Tensor

    def __init__(self, senses: Senses, recipe: Recipe) -> None:
        super().__init__()
        self.senses, self.recipe = senses, recipe
        self.to_gloss = nn.Linear(recipe.width, senses.gloss.shape[1])
        self.to_supersense = nn.Linear(recipe.width, int(senses.supersense.max()) + 1)
        for name in ("gloss", "supersense", "uses"):
            self.register_buffer(name, torch.as_tensor(getattr(senses, name)), persistent=False)
        count = len(senses.uses)
        self.register_buffer("memory", torch.zeros(count, _REMEMBERED, recipe.width).half())
        self.register_buffer("seen", torch.zeros(count, dtype=torch.int64))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.gloss.device)

    def _kinship(self, first: Tensor, second: Tensor) -> Tensor:
        """From 0 to 1. WordNet splits senses that most readers would take for one."""
        alike = (self.gloss[first] * self.gloss[second]).sum(1)
        same_field = self.supersense[first] == self.supersense[second]
        return (1.5 * (alike - 0.3) + 0.3 * same_field).clamp(0, 1)

    def _pairs(self, vectors: Tensor, own: Tensor, other: Tensor, weights: Tensor) -> Tensor:
        """Row i sets a use of sense `own[i]` against what is remembered of sense `other[i]`."""
        same = own == other
        cosines = torch.einsum("nd,nkd->nk", vectors, self.memory[other].float())
        wanted = torch.where(same, 1, self.recipe.kinship * self._kinship(own, other))
        losses = F.binary_cross_entropy_with_logits(
            _SLOPE * (cosines - _MIDDLE), wanted[:, None].expand_as(cosines), reduction="none"
        )
        filled = torch.arange(_REMEMBERED, device=own.device) < self.seen[other, None]
        counted = filled * weights[:, None]
        return (_mean(losses[same], counted[same]) + _mean(losses[~same], counted[~same])) / 2

    def _remember(self, vectors: Tensor, senses: np.ndarray) -> None:
        distinct, rows = map(self._tensor, np.unique(senses, return_index=True))
        self.memory[distinct, self.seen[distinct] % _REMEMBERED] = vectors[rows].detach().half()
        self.seen[distinct] += 1

    def forward(self, vectors: Tensor, senses: np.ndarray) -> Tensor:
        """The loss for these uses, each with the number of its sense."""
        vectors, own, recipe = F.normalize(vectors), self._tensor(senses), self.recipe
        weights = self.uses[own].float().rsqrt()  # Frequent senses must not drown the rest.
        # Each use, once for each sense of its lemma.
        counts = self.senses.sisters[senses]
        rows = self._tensor(np.repeat(np.arange(len(senses)), counts))
        columns = self._tensor(ranges(0, counts))
        first = self._tensor(self.senses.first[senses])
        other = first[rows] + columns

        # A use's other senses share one weight, by the square roots of their frequencies.
        rivals = self.uses[other].float().sqrt() * (other != own[rows])
        total = torch.zeros_like(weights).index_add(0, rows, rivals).clamp(min=1)
        shares = torch.where(other == own[rows], 1, rivals / total[rows])
        pair = self._pairs(vectors.index_select(0, rows), own[rows], other, weights[rows] * shares)

        pointed = F.normalize(self.to_gloss(vectors)).index_select(0, rows)
        cosines = vectors.new_full((len(senses), int(counts.max())), -torch.inf)
        cosines[rows, columns] = (pointed * self.gloss[other]).sum(1)
        gloss = 1 - cosines.gather(1, (own - first)[:, None])[:, 0]
        choice = F.cross_entropy(_CHOICE_SCALE * cosines, own - first, reduction="none")
        fields = _SUPERSENSE_SCALE * self.to_supersense(vectors)
        supersense = F.cross_entropy(fields, self.supersense[own], reduction="none")
        self._remember(vectors, senses)
        each = recipe.gloss_loss * gloss + recipe.choice_loss * choice
        return recipe.pair_loss * pair + _mean(each + recipe.supersense_loss * supersense, weights)
