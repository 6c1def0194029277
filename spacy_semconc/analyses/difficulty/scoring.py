"""The last fit, on all answers, and what it says of every word, learner and use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...encoder.spec import VectorSpec
from ...methods.difficulty.best import Features, fit_best
from ...methods.difficulty.protocol import Evaluation, raw_model, start
from ...methods.difficulty.rasch import Answers
from ...methods.difficulty.region import Cloud, Region, descend
from ...settings import Settings
from ...store.metadata import ANNOTATIONS, Annotations
from ...store.text import Text, Use, address, cut_rows
from .model import Model
from .uses import Uses

COLUMNS = ["word", "freq", "adjusted_freq", "difficulty", "documents", "answers", "known"]
_SHOWN = ["left", "text", "right", "document"]
USE_COLUMNS = ["word", "distance", "counted", "x", "y", *_SHOWN, *ANNOTATIONS]
_SLICE = 16_384


@dataclass(frozen=True)
class Result:
    """`uses` are the sampled uses of the words that were asked or listed, nearest first.

    Their `x y` lie in the learned plane, whose circle has the radius `plane_radius`.
    """

    table: pd.DataFrame
    metrics: dict[str, Any]
    learners: pd.DataFrame
    uses: pd.DataFrame
    model: Model
    plane_radius: float


def _last_region(
    form: str, found: Evaluation, cloud: Cloud, answers: Answers, settings: Settings
) -> Region:
    """Fitted for as many steps as the validation words chose."""
    region, head = start(form, cloud, answers, settings), raw_model(cloud, answers)
    *_, last = descend(region, head, cloud, answers, settings.seed, found.choices[form].fit.steps)
    return last.region.requires_grad_(False)


def _with_sentences(texts: Sequence[Text], uses: pd.DataFrame) -> pd.DataFrame:
    parts, annotations = [], [Annotations(text) for text in texts]
    for (text, file), own in uses.groupby(["source", "file"]):
        places = address(file, own["row"].to_numpy(np.int64), 0).tolist()
        spans = zip(texts[text].at(places), own["start"], own["end"], strict=True)
        rows = [(*Use(name, s, a, b).concordance(), name) for (name, s, _), a, b in spans]
        shown = pd.DataFrame(rows, columns=_SHOWN).join(annotations[text].at(places, own["start"]))
        parts.append(own.join(shown.set_axis(own.index)))
    return pd.concat(parts)


class Scoring:
    """`asked` names the words that `answers`, `cloud` and `features` number."""

    def __init__(
        self,
        asked: pd.Index,
        answers: Answers,
        cloud: Cloud,
        features: Features,
        found: Evaluation,
        settings: Settings,
    ) -> None:
        self.asked, self.answers, self.found, self.settings = asked, answers, found, settings
        forms = {"plane", found.form or "plane"}
        regions = {form: _last_region(form, found, cloud, answers, settings) for form in forms}
        self.plane = regions["plane"]
        self.region = regions[found.form] if found.form else Region(None).requires_grad_(False)
        self.best = fit_best(features, answers, found.spread)
        own = self.best.own_parts(answers, self.best.difficulty(features))
        self.own_parts = pd.Series(own.numpy(), asked)

    def _slice(
        self, uses: Uses, rows: np.ndarray, table: pd.DataFrame, lone: np.ndarray
    ) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame]:
        """Some words' scores and centres, and where their uses, `table`, lie."""
        words, (part, features) = uses.words.index[rows], uses.described(rows, table, lone)
        tested = self.asked.get_indexer(words)
        region, plane = self.region.for_words(tested), self.plane.for_words(tested)
        distances = region.distances(part.cloud)
        scores = {
            "adjusted_freq": region.counts(part.cloud, distances)[:, 0].round().long().numpy(),
            "difficulty": self.best.difficulty(features).double().numpy(),
        }
        centres = region.centres(part.centres)[:, : None if self.found.form else 0].copy()
        centres[uses.sampled[rows] == 0] = np.nan
        x, y = plane.places(part.cloud).numpy().T
        placed = table.rename(columns={"text": "source"}).assign(
            word=uses.words.index[table["word"]],
            distance=distances.numpy(),
            counted=(distances <= region.log_radius.exp()).numpy(),
            x=x,
            y=y,
        )
        return pd.DataFrame(scores, words), centres, placed

    def result(
        self,
        uses: Uses,
        lone: np.ndarray,
        given: pd.DataFrame,
        explained: Sequence[str],
        texts: Sequence[Text],
        vectors: VectorSpec,
    ) -> Result:
        """`given` has the learner and word of each answer. Uses of `explained` are listed."""
        bounds = np.append(0, np.cumsum(uses.sampled))
        slices = [
            self._slice(uses, np.arange(a, b), uses.table[bounds[a] : bounds[b]], lone)
            for a, b in cut_rows(uses.sampled + 1, _SLICE)
        ]
        scores, centres, placed = zip(*slices, strict=True)
        words = uses.words.join(pd.concat(scores))
        words["difficulty"] = words["difficulty"].add(self.own_parts, fill_value=0)
        given = given.assign(known=self.answers.known.numpy())
        by_word, learners = (
            given.groupby(name)["known"].agg(answers="size", known="mean")
            for name in ("word", "learner")
        )
        learners["ability"] = self.best.learners.ability.detach().double().numpy()
        learners["radius"] = np.broadcast_to(self.region.radii().double(), len(learners))
        model = Model(
            self.settings.key,
            vectors,
            words[COLUMNS[1:4]],
            learners[["ability", "radius"]],
            np.concatenate(centres),
            None if self.region.projection is None else self.region.projection.numpy(),
            np.append(self.best.weights, self.best.offset),
        )
        table = words.join(by_word).fillna({"answers": 0}).astype({"answers": np.int64})
        listed = pd.concat(x[x["word"].isin(explained)] for x in placed)
        listed = _with_sentences(texts, listed) if self.settings.text else listed
        listed = listed.sort_values(["word", "distance"], ignore_index=True)
        return Result(
            table.sort_values("freq", ascending=False, kind="stable").reset_index()[COLUMNS],
            self.found.metrics,
            learners.replace(np.inf, np.nan).reset_index(),
            listed.reindex(columns=USE_COLUMNS, fill_value=""),
            model,
            float(self.plane.log_radius.exp()),
        )
