"""Eq. 4 and 5: count only the uses that lie within a radius of the word's centre."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .rasch import Answers, FrequencyModel

# The paper's M is 100, at which almost no use has a gradient. Here M rises to it from the
# inverse of the distances' deviation.
FINAL_SHARPNESS = 100
_STEPS = 200
_CHECK_EVERY = 40
_BATCH_USES = 20_000
_RADII = 30
# The descent starts with this share of the uses inside. From the best radius of the first plane,
# which often holds nearly all, it finds nothing to gain.
_FIRST_SHARE = 0.35
_RATE = 0.3
# The deviations that are assumed of a learner's log radius, and of a centre's move in radii.
_RADIUS_PRIOR = 0.3
_CENTRE_PRIOR = 0.25


@dataclass(frozen=True)
class Cloud:
    """Uses as offsets from their word's centre, in the order of `word`.

    `weight` scales a word's sampled uses back to its frequency, `freq`.
    """

    offsets: Tensor
    word: Tensor
    weight: Tensor
    freq: Tensor

    def __getitem__(self, rows: Tensor | slice) -> "Cloud":
        return Cloud(self.offsets[rows], self.word[rows], self.weight, self.freq)


def principal_plane(offsets: Tensor) -> Tensor:
    """The first two principal components of uses around their centres, as columns."""
    sample = offsets[:: len(offsets) // 30_000 + 1]
    moments = (sample.T @ sample).double()
    plane = torch.linalg.eigh(moments).eigenvectors[:, -2:].flip(1)
    return torch.where(plane.sum(0) < 0, -plane, plane).float().contiguous()


class Region(nn.Module):
    """`projection` is A, or None for the identity. The radius may be infinite."""

    def __init__(
        self, projection: Tensor | None, learners: int = 0, centres: tuple[int, int] = (0, 0)
    ):
        super().__init__()
        self.projection = None if projection is None else nn.Parameter(projection.clone())
        self.log_radius = nn.Parameter(torch.tensor(torch.inf))
        # Extensions: each learner's log radius less the common one, and each centre's move.
        self.own_radii = nn.Parameter(torch.zeros(learners))
        self.moves = nn.Parameter(torch.zeros(centres))

    def radii(self) -> Tensor:
        """Each learner's, or one for all."""
        return (self.log_radius + (self.own_radii if len(self.own_radii) else 0)).exp().reshape(-1)

    def for_words(self, rows: np.ndarray) -> "Region":
        """For the typical learner and other words. `rows` are their numbers here, or -1."""
        own = Region(self.projection, 0, (len(rows) * bool(len(self.moves)), self.moves.shape[1]))
        own.requires_grad_(False).log_radius.copy_(self.log_radius)
        if len(self.moves):
            known = torch.from_numpy(rows >= 0)
            own.moves[known] = self.moves[torch.from_numpy(rows)[known]]
        return own

    def places(self, cloud: Cloud) -> Tensor:
        places = cloud.offsets if self.projection is None else cloud.offsets @ self.projection
        return places - self.moves[cloud.word] if len(self.moves) else places

    def centres(self, centres: np.ndarray) -> np.ndarray:
        """The words' centres in the space of A, after their moves."""
        seen = centres if self.projection is None else centres @ self.projection.detach().numpy()
        return seen + self.moves.detach().numpy() if len(self.moves) else seen

    def distances(self, cloud: Cloud) -> Tensor:
        # Unlike a square root of a sum, this has a gradient of 0 at the centre itself.
        return torch.linalg.vector_norm(self.places(cloud), dim=1)

    def counts(self, cloud: Cloud, distances: Tensor, sharpness: float | None = None) -> Tensor:
        """Adjusted frequencies, words x radii: hard (eq. 4), or soft (eq. 5) for an M."""
        room = self.radii() - distances[:, None]
        inside = room >= 0 if sharpness is None else torch.tanh(sharpness * F.relu(room))
        outside = torch.zeros(len(cloud.freq), room.shape[1]).index_add(
            0, cloud.word, 1 - inside.float()
        )
        return (cloud.freq[:, None] - cloud.weight[:, None] * outside).clamp(min=0)

    def of_answers(self, counts: Tensor, answers: Answers) -> Tensor:
        return counts[answers.word, answers.learner if len(self.own_radii) else 0]

    def frequencies(self, cloud: Cloud, answers: Answers) -> Tensor:
        """The hard count for each answer."""
        with torch.no_grad():
            return self.of_answers(self.counts(cloud, self.distances(cloud)), answers)


@dataclass(frozen=True)
class Fit:
    region: Region
    head: FrequencyModel
    steps: int


def _best_radius(region: Region, head: FrequencyModel, cloud: Cloud, answers: Answers) -> Fit:
    """Hard counts have no gradient, so the radius is settled by trying the distances' quantiles."""
    region, head = copy.deepcopy(region), copy.deepcopy(head)
    with torch.no_grad():
        if region.projection is not None and not region.projection.isfinite().all():
            region.projection.zero_()
        distances = region.distances(cloud)
        spread = distances[distances > 0].numpy()
    if not len(spread):  # No use lies apart from its centre, so every one counts.
        region.log_radius.data.fill_(torch.inf)
        return Fit(region, head.fit(answers, cloud.freq[answers.word]), 0)
    best = None
    for radius in np.quantile(spread, np.linspace(0.02, 0.995, _RADII)):
        with torch.no_grad():
            region.log_radius.fill_(float(np.log(radius)))
            freq = region.of_answers(region.counts(cloud, distances), answers)
        loss = head.profile_loss(answers, freq)
        if best is None or loss < best[0]:
            best = loss, float(np.log(radius)), freq
    assert best
    region.log_radius.data.fill_(best[1])
    return Fit(region, head.fit(answers, best[2]), 0)


def _batches(
    cloud: Cloud, answers: Answers, rng: np.random.Generator
) -> Iterator[tuple[Cloud, Answers]]:
    """Whole words, with their answers. Words are in no order that matters."""
    count = len(cloud.word) // _BATCH_USES + 1
    firsts = cloud.word[np.linspace(0, len(cloud.word), count, endpoint=False).astype(int)].unique()
    bounds = [0, *firsts[1:].tolist(), len(cloud.freq)]
    rows = torch.searchsorted(cloud.word, torch.tensor(bounds)).tolist()
    batches = [
        (
            cloud[rows[i] : rows[i + 1]],
            answers[(answers.word >= a) & (answers.word < bounds[i + 1])],
        )
        for i, a in enumerate(bounds[:-1])
    ]
    while True:
        yield from (batches[i] for i in rng.permutation(len(batches)))


def descend(
    region: Region,
    head: FrequencyModel,
    cloud: Cloud,
    answers: Answers,
    seed: int,
    most: int = _STEPS,
) -> Iterator[Fit]:
    """Fits with hard counts, at the start and along the annealing, up to `most` steps.

    If the descent diverges, the fits so far are all that there are.
    """
    start = _best_radius(region, head, cloud, answers)
    yield start
    movable = region.projection is not None or len(region.own_radii) or len(region.moves)
    if not (movable and start.region.log_radius.isfinite()):
        return
    region, head = copy.deepcopy(start.region), copy.deepcopy(start.head)
    with torch.no_grad():
        distances = region.distances(cloud)
        deviation = float(distances[distances > 0].std().nan_to_num(1)) or 1
        radius = float(np.quantile(distances[distances > 0].numpy(), _FIRST_SHARE))
        region.log_radius.fill_(float(np.log(radius)))
    width = cloud.offsets.shape[1]
    rates = [
        {"params": head.parameters(), "lr": 0.03},
        {"params": [region.log_radius, region.own_radii], "lr": 0.05 * deviation / radius},
        {"params": [region.moves], "lr": 0.03 * deviation / max(region.moves.shape[1], 1) ** 0.5},
        {
            "params": [] if region.projection is None else [region.projection],
            "lr": _RATE / width**0.5,
        },
    ]
    optimiser = torch.optim.Adam(rates)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
    # Slowly at first, since little moves once M is large.
    sharpness = max(FINAL_SHARPNESS * deviation, 1) ** np.linspace(0, 1, _STEPS) ** 2 / deviation
    batches = _batches(cloud, answers, np.random.default_rng(seed))
    for step in range(1, most + 1):
        uses, asked = next(batches)
        counts = region.counts(uses, region.distances(uses), sharpness[step - 1])
        penalty = head.penalty() + (region.own_radii**2).sum() / (2 * _RADIUS_PRIOR**2)
        penalty = penalty + (region.moves**2).sum() / (2 * (_CENTRE_PRIOR * radius) ** 2)
        loss = head.loss(asked, region.of_answers(counts, asked)).sum() / max(len(asked), 1)
        optimiser.zero_grad()
        (loss + penalty / len(answers)).backward()
        optimiser.step()
        schedule.step()
        if not all(x.isfinite().all() for x in (*region.parameters(), *head.parameters())):
            return
        if step % _CHECK_EVERY == 0:
            fit = _best_radius(region, head, cloud, answers)
            yield Fit(fit.region, fit.head, step)
