"""Section 4 of the paper: fit on some answers, and predict the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import stats
from torch import Tensor

from ...settings import Settings
from .best import Features, best_spread, fit_best
from .counting import Tally, fit_rule
from .rasch import Answers, FrequencyModel
from .region import Cloud, Fit, Region, descend, principal_plane

FORMS = ("identity", "plane")
SENSES = "senses"
# Only evaluated: where a word may lose its main sense too, the count is no longer a frequency.
_SENSES_OR_NONE = "senses_or_none"
_UNSEEN, _TRAINING, _VALIDATION = 0.15, 0.6, 0.25
_RESAMPLES = 1000


@dataclass(frozen=True)
class Split:
    """Masks of answers. `validation` is the part of `training` on which settings are chosen."""

    training: np.ndarray
    validation: np.ndarray
    unseen: np.ndarray

    @classmethod
    def of(cls, answers: Answers, seed: int) -> "Split":
        """60% of the answers train, less those to 15% of the words, which are withheld entirely."""
        rng, word = np.random.default_rng(seed), answers.word.numpy()
        words = rng.permutation(np.unique(word))
        unseen, rest = np.split(words, [round(_UNSEEN * len(words))])
        training = (rng.permutation(len(word)) < _TRAINING * len(word)) & ~np.isin(word, unseen)
        held = np.isin(word, rest[: round(_VALIDATION * len(rest))])
        return cls(training, training & held, np.isin(word, unseen))

    @property
    def fitting(self) -> np.ndarray:
        return self.training & ~self.validation


@dataclass(frozen=True)
class Choice:
    """What the validation words chose. `helps` says that the region beat counting every use."""

    fit: Fit
    loss: float
    helps: bool


def start(form: str, cloud: Cloud, answers: Answers, settings: Settings) -> Region:
    plane = principal_plane(cloud.offsets) if form == "plane" else None
    width = 2 if form == "plane" else cloud.offsets.shape[1]
    centres = (len(cloud.freq), width) if settings.learn_centres else (0, 0)
    return Region(plane, answers.learners if settings.learner_radii else 0, centres)


def raw_model(cloud: Cloud, answers: Answers) -> FrequencyModel:
    return FrequencyModel(answers.learners, answers.levels).fit(answers, cloud.freq[answers.word])


def _by_word(values: Tensor | np.ndarray, answers: Answers) -> pd.core.groupby.SeriesGroupBy:
    return pd.Series(np.asarray(values, float)).groupby(answers.word.numpy())


def _losses(head: FrequencyModel, freq: Tensor, held: Answers) -> pd.Series:
    return _by_word(head.loss(held, freq).detach(), held).sum()


def _helps(losses: pd.Series, raw: pd.Series) -> bool:
    """Whether a count beats raw frequency by more than the standard error of its gain."""
    gain = raw - losses
    return bool(gain.mean() > gain.sem())


def _choose(fits: Iterable[Fit], raw: pd.Series, cloud: Cloud, held: Answers) -> Choice:
    scored = ((_losses(x.head, x.region.frequencies(cloud, held), held), x) for x in fits)
    losses, fit = min(scored, key=lambda pair: pair[0].sum())
    return Choice(fit, losses.sum(), _helps(losses, raw))


def _scores(p: Tensor, answers: Answers) -> dict[str, Any]:
    known, chance = answers.known.numpy(), p.double().numpy().clip(1e-9, 1 - 1e-9)
    yes, no = chance[known], chance[~known]
    auc = (
        stats.mannwhitneyu(yes, no).statistic / len(yes) / len(no) if len(yes) and len(no) else None
    )
    return {
        "accuracy": float(((chance > 0.5) == known).mean()),
        "auc": auc and float(auc),
        "log_loss": float(-np.log(np.where(known, chance, 1 - chance)).mean()),
        "answers": len(answers),
    }


def _against_raw(p: Tensor, raw: Tensor, answers: Answers, seed: int) -> dict[str, Any]:
    """Words are the independent units, since all answers to one share its frequency."""
    right, baseline = (_by_word((x > 0.5) == answers.known, answers) for x in (p, raw))
    gains, sizes = (right.sum() - baseline.sum()).to_numpy(), right.size().to_numpy()
    draws = np.random.default_rng(seed).integers(len(sizes), size=(_RESAMPLES, len(sizes)))
    low, high = np.quantile(gains[draws].sum(1) / sizes[draws].sum(1), [0.025, 0.975])
    test = float(stats.wilcoxon(gains / sizes).pvalue) if gains.any() else None
    return {
        "gain": gains.sum() / sizes.sum(),
        "gain_low": low,
        "gain_high": high,
        "wilcoxon_p": test,
    }


def _left_out(region: Region, cloud: Cloud) -> float:
    with torch.no_grad():
        counts = region.counts(cloud, region.distances(cloud)).mean(1)
    return float(1 - counts.sum() / cloud.freq.sum())


@dataclass(frozen=True)
class Evaluation:
    """`form` says what to count: `SENSES`, a region in one of `FORMS`, or with None every use."""

    metrics: dict[str, Any]
    choices: dict[str, Choice]
    form: str | None
    spread: float


def _form(choices: dict[str, Choice], helps: dict[str, bool], settings: Settings) -> str | None:
    asked: Sequence[str] = [settings.projection]
    if settings.projection == "auto":
        asked = FORMS if settings.learn_centres or settings.learner_radii else [SENSES]
    usable = [form for form in asked if helps[form] or not settings.guarded]
    return min(usable, key=lambda x: choices[x].loss if x in choices else 0, default=None)


def evaluate(
    cloud: Cloud,
    tally: Tally,
    features: Features,
    answers: Answers,
    split: Split,
    settings: Settings,
) -> Evaluation:
    fitting, held, training = (
        answers[x] for x in (split.fitting, split.validation, split.training)
    )

    def fitted(freq: Tensor, rows: np.ndarray) -> FrequencyModel:
        return FrequencyModel(answers.learners, answers.levels).fit(answers[rows], freq[rows])

    first = raw_model(cloud, fitting)
    baseline = _losses(first, cloud.freq[held.word], held)
    # For each way of counting: the count for each answer, and the share of uses left out.
    ways, helps, choices = {}, {}, {}
    for name in (SENSES, _SENSES_OR_NONE):
        counts = tally.counts(fit_rule(tally, fitting, name == SENSES).counted(tally))
        freq = counts[answers.word]
        ways[name] = freq, float(1 - counts.sum() / cloud.freq.sum())
        losses = _losses(fitted(freq, split.fitting), freq[split.validation], held)
        helps[name] = _helps(losses, baseline)
    for name in FORMS:
        fits = descend(start(name, cloud, answers, settings), first, cloud, fitting, settings.seed)
        choices[name] = choice = _choose(fits, baseline, cloud, held)
        region, helps[name] = choice.fit.region, choice.helps
        ways[name] = region.frequencies(cloud, answers), _left_out(region, cloud)

    raw = raw_model(cloud, training).probability(answers, cloud.freq[answers.word])
    predictions = {"raw": (raw, 0.0)}
    for name, (freq, share) in ways.items():
        forced = fitted(freq, split.training).probability(answers, freq), share
        used = helps[name] or not settings.guarded
        predictions |= {
            f"adjusted_{name}": forced if used else (raw, 0.0),
            f"unguarded_{name}": forced,
        }
    spread = best_spread(features, fitting, held)
    best = fit_best(features, training, spread)
    predictions["best"] = (
        best.learners.probability(answers, best.difficulty(features)[answers.word]),
        np.nan,
    )

    unseen = answers[split.unseen]
    models: dict[str, Any] = {
        name: {
            "unseen": _scores(p[split.unseen], unseen)
            | _against_raw(p[split.unseen], raw[split.unseen], unseen, settings.seed),
            "test": _scores(p[~split.training], answers[~split.training]),
            "left_out": None if np.isnan(share) else share,
        }
        for name, (p, share) in predictions.items()
    }
    form = _form(choices, helps, settings)
    names = {"raw": "raw", "adjusted": f"adjusted_{form}" if form else "raw", "best": "best"}
    metrics = {
        name: {k: models[v]["unseen"][name] for k, v in names.items()}
        for name in ("accuracy", "auc", "log_loss")
    }
    return Evaluation(metrics | counting(form) | {"models": models}, choices, form, spread)


def counting(form: str | None) -> dict[str, str | None]:
    """What metrics.json says of a way of counting."""
    region = form in FORMS
    return {
        "counting": "region" if region else form or "all",
        "projection": form if region else None,
    }
