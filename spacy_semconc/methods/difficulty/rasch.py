"""Eq. 1: a learner of ability a knows a word of difficulty d with probability sigmoid(a - d).

Ratings follow the ordered logit: one of level k or more has probability sigmoid(a - d - cut_k).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

# The deviation of abilities that is assumed before any answer is seen. It keeps finite the
# ability of a learner with every answer right, and hardly moves the others'.
_ABILITY_PRIOR = 3.0
_FAR = 1e4
_NEWTON_STEPS = 5


@dataclass(frozen=True)
class Answers:
    """Numbers of learners and of words, and each answer's level."""

    learner: Tensor
    word: Tensor
    level: Tensor
    learners: int
    levels: int

    def __len__(self) -> int:
        return len(self.word)

    def __getitem__(self, rows: np.ndarray | Tensor) -> "Answers":
        return Answers(
            self.learner[rows], self.word[rows], self.level[rows], self.learners, self.levels
        )

    @property
    def known(self) -> Tensor:
        """Ratings count as known if they are above the middle of the scale."""
        return self.level >= (self.levels + 1) // 2


class Learners(nn.Module):
    """Abilities, and the cuts between levels. The cut above which a word is known is 0."""

    def __init__(self, count: int, levels: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(()))
        self.deviation = nn.Parameter(torch.zeros(count))
        self.steps = nn.Parameter(torch.zeros(levels - 2))

    @property
    def ability(self) -> Tensor:
        return self.mean + self.deviation

    def loss(self, answers: Answers, difficulty: Tensor) -> Tensor:
        """The negative log-likelihood of each answer."""
        margin = self.ability[answers.learner] - difficulty
        if answers.levels == 2:
            return F.softplus(torch.where(answers.level > 0, -margin, margin))
        cuts = F.pad(F.softplus(self.steps).cumsum(0), (1, 0))
        cuts = cuts - cuts[(answers.levels + 1) // 2 - 1]
        cuts = torch.cat([cuts.new_tensor([-_FAR]), cuts, cuts.new_tensor([_FAR])])
        above, below = margin - cuts[answers.level], margin - cuts[answers.level + 1]
        return F.softplus(-above) + F.softplus(below) - torch.log1p(-torch.exp(below - above))

    def penalty(self) -> Tensor:
        return (self.deviation**2).sum() / (2 * _ABILITY_PRIOR**2) + (self.steps**2).sum() / 200

    def probability(self, answers: Answers, difficulty: Tensor) -> Tensor:
        """That each word is known."""
        return torch.sigmoid(self.ability[answers.learner] - difficulty).detach()

    def standard_errors(self, answers: Answers, difficulty: Tensor) -> Tensor:
        """Of the abilities, from the curvature of the loss, with the difficulties as known."""
        loss = self.loss(answers, difficulty).sum() + self.penalty()
        [slopes] = torch.autograd.grad(loss, self.deviation, create_graph=True)
        # One learner's slope does not depend on another's ability.
        [curvatures] = torch.autograd.grad(slopes.sum(), self.deviation)
        return curvatures.rsqrt()


def minimise(
    parameters: Iterable[Tensor], objective: Callable[[], Tensor], steps: int = 100
) -> None:
    optimiser = torch.optim.LBFGS(
        [x for x in parameters if x.numel()],
        max_iter=steps,
        history_size=20,
        tolerance_change=1e-7,
        line_search_fn="strong_wolfe",
    )

    def step() -> Tensor:
        optimiser.zero_grad()
        loss = objective()
        loss.backward()
        return loss

    optimiser.step(step)


class FrequencyModel(nn.Module):
    """Eq. 2 and 3: d = -w log(freq + 1), with one weight for all words, tested or not."""

    def __init__(self, learners: int, levels: int) -> None:
        super().__init__()
        self.learners = Learners(learners, levels)
        self.weight = nn.Parameter(torch.ones(()) / 2)

    def difficulty(self, freq: Tensor) -> Tensor:
        return -self.weight * torch.log1p(freq)

    def loss(self, answers: Answers, freq: Tensor) -> Tensor:
        """`freq` has a value for each answer."""
        return self.learners.loss(answers, self.difficulty(freq))

    def penalty(self) -> Tensor:
        return self.learners.penalty() + self.weight**2 / 200

    def fit(self, answers: Answers, freq: Tensor) -> "FrequencyModel":
        minimise(
            self.parameters(),
            lambda: (self.loss(answers, freq).sum() + self.penalty()) / len(answers),
        )
        return self

    def probability(self, answers: Answers, freq: Tensor) -> Tensor:
        return self.learners.probability(answers, self.difficulty(freq))

    def profile_loss(self, answers: Answers, freq: Tensor) -> float:
        """About the loss after refitting the weight and the mean ability alone."""
        with torch.no_grad():
            traits = torch.stack([torch.ones_like(freq), torch.log1p(freq)], 1)
            rest = self.learners.deviation[answers.learner]
            values, known = torch.stack([self.learners.mean, self.weight]), answers.known.float()
            for _ in range(_NEWTON_STEPS):
                p = torch.sigmoid(rest + traits @ values)
                curvature = traits.T @ (traits * (p * (1 - p))[:, None]) + torch.eye(2)
                step = torch.linalg.solve(curvature, traits.T @ (known - p))
                values = values + step / step.abs().max().clamp(min=1)
            return float(self.learners.loss(answers, self.learners.mean - traits @ values).mean())
