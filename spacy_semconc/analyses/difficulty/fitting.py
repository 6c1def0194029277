"""Learners' answers: their evaluation on unseen words, and the last fit, on all of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from ...errors import SemconcError, some
from ...learners.responses import Responses
from ...methods.difficulty.best import Best, Features, fit_best
from ...methods.difficulty.counting import Rule, Tally, fit_rule
from ...methods.difficulty.protocol import (
    FORMS,
    SENSES,
    Evaluation,
    Split,
    evaluate,
    raw_model,
    start,
)
from ...methods.difficulty.rasch import Answers
from ...methods.difficulty.region import Cloud, Region, descend
from ...settings import Settings
from .senses import Counted, count_senses
from .uses import Uses

FEWEST_WORDS = 20
LEARNER_COLUMNS = [
    "learner",
    "answers",
    "known",
    "ability",
    "ability_low",
    "ability_high",
    "radius",
]
# The fit holds this many vectors at most: 0.8 GB with plain bert-base.
_FITTED_USES = 250_000


@dataclass(frozen=True)
class Fitted:
    """`region` and `rule` say which uses count. `words` has `answers known own` of the tested."""

    region: Region
    rule: Rule | None
    plane: Region
    best: Best
    words: pd.DataFrame
    learners: pd.DataFrame
    metrics: dict[str, Any]


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    """At most so many uses of each word that all fit in memory."""
    if len(table) <= _FITTED_USES:
        return table
    draw = pd.Series(pd.util.hash_array(table["place"].to_numpy()), table.index)
    ranks = draw.groupby(table["word"]).rank(method="first")
    return table[ranks <= max(ranks.sort_values().iloc[_FITTED_USES] - 1, 1)]


class Quiz:
    """Responses as the fits take them. `asked` names the words that `answers` numbers."""

    def __init__(self, responses: Responses, settings: Settings) -> None:
        self.given, self.settings = responses.table, settings
        self.asked = pd.Index(sorted(set(self.given["word"])))
        if len(self.asked) < FEWEST_WORDS:
            raise SemconcError(
                f"{responses.account['source']} has answers to {len(self.asked)} words, and "
                f"fitting on some to predict others takes {FEWEST_WORDS}. Add words."
            )
        learner, names = pd.factorize(self.given["learner"], sort=True)
        word, level = self.asked.get_indexer(self.given["word"]), self.given["level"].to_numpy()
        first, second, third = (torch.tensor(x, dtype=torch.int64) for x in (learner, word, level))
        self.answers = Answers(first, second, third, len(names), responses.levels)
        self.split = Split.of(self.answers, settings.seed)

    def require_found(self, freq: pd.Series, what: str) -> None:
        if (found := int((freq[self.asked] > 1).sum())) < FEWEST_WORDS // 2:
            raise SemconcError(
                f"{what} has {found} of the {len(self.asked):,} tested words more than once, and "
                f"the fit needs {FEWEST_WORDS // 2}. Check the words ({some(self.asked, 3)}), or "
                "use a larger corpus."
            )

    def _data(
        self, uses: Uses, lone: np.ndarray, senses: Counted | None = None
    ) -> tuple[Cloud, Tally, Features]:
        rows = uses.words.index.get_indexer(self.asked)
        table = _thinned(uses.table[uses.table["word"].isin(rows)])
        described, features = uses.described(rows, table, lone)
        return described.cloud, (senses or count_senses(uses, rows)).tally(rows, lone), features

    def evaluate(self, uses: Uses, lone: np.ndarray) -> dict[str, Any]:
        return evaluate(*self._data(uses, lone), self.answers, self.split, self.settings).metrics

    def _last_region(self, form: str, found: Evaluation, cloud: Cloud) -> Region:
        """Fitted for as many steps as the validation words chose."""
        answers, steps = self.answers, found.choices[form].fit.steps
        region, head = start(form, cloud, answers, self.settings), raw_model(cloud, answers)
        *_, last = descend(region, head, cloud, answers, self.settings.seed, steps)
        return last.region.requires_grad_(False)

    def _shares(self, by: str) -> pd.DataFrame:
        known = pd.Series(self.answers.known.numpy(), self.given.index)
        return known.groupby(self.given[by]).agg(answers="size", known="mean")

    def _learners(self, best: Best, difficulty: torch.Tensor, region: Region) -> pd.DataFrame:
        ability = best.learners.ability.detach().double().numpy()
        errors = best.learners.standard_errors(self.answers, difficulty[self.answers.word]).numpy()
        table = self._shares("learner").assign(
            ability=ability,
            ability_low=ability - 1.96 * errors,
            ability_high=ability + 1.96 * errors,
            radius=np.broadcast_to(region.radii().double(), len(ability)),
        )
        return table.reset_index()[LEARNER_COLUMNS]

    def fit(self, uses: Uses, lone: np.ndarray, senses: Counted) -> Fitted:
        answers, split = self.answers, self.split
        cloud, tally, features = self._data(uses, lone, senses)
        found = evaluate(cloud, tally, features, answers, split, self.settings)
        forms = {"plane", found.form} & set(FORMS)
        regions = {form: self._last_region(str(form), found, cloud) for form in forms}
        region = regions.get(found.form) or Region(None).requires_grad_(False)
        rule = fit_rule(tally, answers) if found.form == SENSES else None
        best = fit_best(features, answers, found.spread)
        predicted = best.difficulty(features)
        own = best.own_parts(answers, predicted)
        sizes = {
            "training_answers": int(split.training.sum()),
            "test_answers": int((~split.training).sum()),
            "unseen_words": len(answers.word[split.unseen].unique()),
            "validation_words": len(answers.word[split.validation].unique()),
        }
        return Fitted(
            region,
            rule,
            regions["plane"],
            best,
            self._shares("word").assign(own=own.numpy()),
            self._learners(best, predicted + own, region),
            found.metrics | {"split": sizes},
        )
