"""The paper's idea with whole senses: count a word's main senses, and leave out its minor ones."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .rasch import Answers, FrequencyModel

# A sense counts if it has this share of the uses of the word's largest. At 1, only that one does.
_RATIOS = (0.1, 0.2, 0.33, 0.5, 0.75, 1.0)
# Where there are no answers to fit it to.
USUAL_RATIO = 0.33


@dataclass(frozen=True)
class Tally:
    """For each sense: the number of its word, among `words`, and its uses."""

    word: np.ndarray
    uses: np.ndarray
    words: int

    def counted(self, ratio: float) -> np.ndarray:
        largest = np.zeros(self.words)
        np.maximum.at(largest, self.word, self.uses)
        return self.uses >= ratio * largest[self.word]

    def counts(self, ratio: float) -> Tensor:
        """Each word's uses in the senses that count."""
        totals = np.bincount(self.word, self.uses * self.counted(ratio), self.words)
        return torch.tensor(totals, dtype=torch.float32)


def best_ratio(tally: Tally, head: FrequencyModel, answers: Answers) -> float:
    """The one whose counts fit the answers best. `head` was fitted to raw frequency."""
    return min(_RATIOS, key=lambda x: head.profile_loss(answers, tally.counts(x)[answers.word]))


def apportion(total: int, sizes: np.ndarray) -> np.ndarray:
    """Whole numbers in the proportions of `sizes` that add up to `total`, by largest remainder."""
    whole, remainders = np.divmod(total * sizes, sizes.sum())
    whole[np.argsort(-remainders, kind="stable")[: total - whole.sum()]] += 1
    return whole
