"""Beyond the paper: difficulty as a linear function of all that is known of a word."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from .rasch import Answers, Learners, minimise

# Prior deviations of the vectors' part of a difficulty, to choose from on validation words.
SPREADS = (0.0, 0.5, 1.0, 2.0)
# That of a tested word's own difficulty around its prediction.
_OWN_SPREAD = 1.0
_TRAIT_SPREAD = 1.0


@dataclass(frozen=True)
class Features:
    """For each word: a few traits, and its vectors side by side.

    `widths` are those of the vectors. Each may explain as much, however many columns it has.
    """

    traits: np.ndarray
    vectors: np.ndarray
    widths: tuple[int, ...] = ()

    def priors(self, spread: float) -> np.ndarray:
        """The deviation that is assumed of each standardised column's weight."""
        widths = np.array([x for x in self.widths if x] or [self.vectors.shape[1]])
        deviations = [_TRAIT_SPREAD, *(spread / np.sqrt(widths * len(widths)))]
        return np.repeat(deviations, [self.traits.shape[1], *widths])

    def joined(self) -> np.ndarray:
        return np.hstack([self.traits, self.vectors], dtype=np.float32)


@dataclass(frozen=True)
class Best:
    """difficulty = features . weights + offset."""

    learners: Learners
    weights: np.ndarray
    offset: float

    def difficulty(self, features: Features) -> Tensor:
        return torch.from_numpy(features.joined() @ self.weights + np.float32(self.offset))

    def own_parts(self, answers: Answers, predicted: Tensor) -> Tensor:
        """What its own answers add to each word's predicted difficulty."""
        own = nn.Parameter(torch.zeros(len(predicted)))

        def objective() -> Tensor:
            loss = self.learners.loss(answers, (predicted + own)[answers.word]).sum()
            return loss + (own**2).sum() / (2 * _OWN_SPREAD**2)

        minimise([own], objective)
        return own.detach()


def fit_best(features: Features, answers: Answers, spread: float) -> Best:
    """Ridge regression: the columns are standardised over the words that were asked."""
    asked, rows = answers.word.unique(return_inverse=True)
    table = features.joined()[asked.numpy()]
    mean, deviation = table.mean(0), table.std(0)
    priors = features.priors(spread)
    scale = (priors / np.where(deviation > 1e-6, deviation, np.inf)).astype(np.float32)
    inputs = torch.from_numpy((table - mean) * scale)
    # Steps of one size suit all weights only if each is scaled by its curvature.
    curvature = ((inputs**2).mean(0) / 5 + 1 / len(answers)).rsqrt()
    learners, free = (
        Learners(answers.learners, answers.levels),
        nn.Parameter(torch.zeros(len(mean))),
    )

    def objective() -> Tensor:
        weights = free * curvature
        loss = learners.loss(answers, (inputs @ weights)[rows]).sum()
        return (loss + learners.penalty() + (weights**2).sum() / 2) / len(answers)

    minimise([free, *learners.parameters()], objective, 150)
    weights = (free * curvature).detach().numpy() * scale
    return Best(learners, weights, float(-mean @ weights))


def best_spread(features: Features, fitting: Answers, held: Answers) -> float:
    """The strength of the ridge under which a fit predicts the `held` answers best."""

    def loss(spread: float) -> float:
        best = fit_best(features, fitting, spread)
        return float(best.learners.loss(held, best.difficulty(features)[held.word]).detach().sum())

    return min(SPREADS, key=loss)
