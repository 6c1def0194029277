"""The paper's idea with whole senses: count only those that learners know."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from .rasch import Answers, FrequencyModel, minimise

# A sense with less than this share of its word's uses is rare. Without answers, it does not count.
RARE_SHARE = 0.1
# The deviation that is assumed of what a sense's centre adds to its score.
_CENTRE_SPREAD = 2.0
_THRESHOLDS = np.linspace(0.05, 1, 20)


@dataclass(frozen=True)
class Tally:
    """For each sense, a word's largest first: its word among `words`, its uses and its centre."""

    word: np.ndarray
    uses: np.ndarray
    centres: np.ndarray
    words: int

    @cached_property
    def main(self) -> np.ndarray:
        return np.diff(self.word, prepend=-1) > 0

    @cached_property
    def shares(self) -> np.ndarray:
        return self.uses / np.bincount(self.word, self.uses)[self.word]

    @cached_property
    def traits(self) -> np.ndarray:
        return np.column_stack([np.log(self.shares.clip(1e-3)), self.centres]).astype(np.float32)

    def usual(self) -> np.ndarray:
        """Which senses count where there are no answers to learn that from."""
        return self.main | (self.shares >= RARE_SHARE)

    def counts(self, counted: np.ndarray) -> Tensor:
        """Each word's uses in these senses."""
        totals = np.bincount(self.word, self.uses * counted, self.words)
        return torch.tensor(totals, dtype=torch.float32)


@dataclass(frozen=True)
class Rule:
    """A sense counts if traits . `weights` > `threshold`, or with `keeps_main` if it is largest."""

    weights: np.ndarray
    threshold: float
    keeps_main: bool

    def counted(self, tally: Tally) -> np.ndarray:
        return (tally.traits @ self.weights > self.threshold) | (tally.main & self.keeps_main)


def fit_rule(tally: Tally, answers: Answers, keeps_main: bool = True) -> Rule:
    """As with a region, a soft count gives the direction, and hard counts settle the threshold."""
    width, deviation = tally.centres.shape[1], tally.traits.std(0)
    priors = np.repeat([1, _CENTRE_SPREAD / np.sqrt(width)], [1, width])
    scale = (priors / np.where(deviation > 1e-6, deviation, np.inf)).astype(np.float32)
    inputs = torch.from_numpy((tally.traits - tally.traits.mean(0)) * scale)
    word, uses, sure = map(torch.tensor, (tally.word, tally.uses, tally.main & keeps_main))
    free, offset = nn.Parameter(torch.zeros(width + 1)), nn.Parameter(torch.ones(()))
    head = FrequencyModel(answers.learners, answers.levels)

    def objective() -> Tensor:
        chances = torch.where(sure, 1, torch.sigmoid(inputs @ free + offset))
        counts = torch.zeros(tally.words).index_add(0, word, uses * chances)
        penalty = head.penalty() + ((free**2).sum() + offset**2) / 2
        return (head.loss(answers, counts[answers.word]).sum() + penalty) / len(answers)

    minimise([free, offset, *head.parameters()], objective)
    weights = free.detach().numpy() * scale
    open_to_choice = (tally.traits @ weights)[~sure.numpy()]
    cuts = np.quantile(open_to_choice, _THRESHOLDS) if len(open_to_choice) else [-np.inf]
    return min(
        (Rule(weights, float(cut), keeps_main) for cut in cuts),
        key=lambda x: head.profile_loss(answers, tally.counts(x.counted(tally))[answers.word]),
    )


def apportion(total: int, sizes: np.ndarray) -> np.ndarray:
    """Whole numbers in the proportions of `sizes` that add up to `total`, by largest remainder."""
    whole, remainders = np.divmod(total * sizes, sizes.sum())
    whole[np.argsort(-remainders, kind="stable")[: total - whole.sum()]] += 1
    return whole
