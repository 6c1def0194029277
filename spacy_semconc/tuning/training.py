"""The training loop. All that it draws follows from the seed, so it resumes exactly."""

import math
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..progress import progress_bar
from .losses import Losses
from .noise import with_noise
from .student import Batch, Student
from .tagged import Tagged

_WARM_UP, _WEIGHT_DECAY = 0.05, 0.01
SECONDS_BETWEEN_CHECKPOINTS = 120


def _steps(
    student: Student, losses: Losses, sentences: list[Tagged]
) -> Iterator[tuple[Batch, np.ndarray]]:
    """Batches with the senses of their uses. Each epoch has its own noise and order."""
    recipe, rng = student.recipe, Random(student.recipe.seed)
    for epoch in range(math.ceil(recipe.epochs)):
        drawn = rng.sample(sentences, math.ceil(min(recipe.epochs - epoch, 1) * len(sentences)))
        drawn = [with_noise(x, rng) if rng.random() < recipe.noise else x for x in drawn]
        numbers = losses.senses.numbers
        senses = np.array([numbers[use.lemma, use.synset] for x in drawn for use in x.uses])
        batches = list(student.batches(drawn))
        rng.shuffle(batches)
        yield from ((batch, senses[batch.uses]) for batch in batches)


class _Checkpoint:
    def __init__(
        self, path: Path, tensors: dict[str, Tensor], optimizer: torch.optim.Optimizer
    ) -> None:
        self.path, self.tensors, self.optimizer = path, tensors, optimizer

    def save(self, done: int) -> None:
        state = self.optimizer.state_dict()["state"]
        moments = {f"{n} {name}": x for n, own in state.items() for name, x in own.items()}
        draft = self.path.with_suffix(".draft")
        save_file(self.tensors | moments | {"done": torch.tensor(done)}, draft)
        draft.replace(self.path)

    def restore(self) -> int:
        """The number of steps that are done."""
        if not self.path.exists():
            return 0
        saved, state = load_file(self.path), self.optimizer.state_dict()
        done = int(saved.pop("done"))
        for name, tensor in self.tensors.items():
            tensor.data.copy_(saved.pop(name))
        for key, tensor in saved.items():
            number, name = key.split()
            state["state"].setdefault(int(number), {})[name] = tensor
        self.optimizer.load_state_dict(state)
        return done


def train(student: Student, losses: Losses, sentences: list[Tagged], path: Path) -> int:
    """Go on from the checkpoint at `path`, if there is one. Returns the number of steps."""
    steps = list(_steps(student, losses, sentences))
    parameters = [*student.trained().values(), *losses.parameters()]
    optimizer = torch.optim.AdamW(parameters, weight_decay=_WEIGHT_DECAY, foreach=True)
    checkpoint = _Checkpoint(path, student.trained() | losses.state_dict(), optimizer)
    done, saved_at = checkpoint.restore(), time.monotonic()
    with progress_bar("Tuning", len(steps) - done, "steps") as bar:
        for step, (batch, senses) in islice(enumerate(steps), done, None):
            rate = min((step + 1) / (_WARM_UP * len(steps)), 1 - step / len(steps))
            optimizer.param_groups[0]["lr"] = rate * student.recipe.learning_rate
            optimizer.zero_grad()
            losses(student(batch), senses).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0, error_if_nonfinite=True)
            optimizer.step()
            bar.update()
            if step + 1 == len(steps) or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                checkpoint.save(step + 1)
                saved_at = time.monotonic()
    return len(steps)
