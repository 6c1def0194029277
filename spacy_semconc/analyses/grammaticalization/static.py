"""The measures of word2vec, in which a candidate's measured uses are a word of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ...checkpoints import fingerprint
from ...errors import SemconcError, logger, some
from ...methods.grammaticalization.measures import (
    FEWEST_POLE_WORDS,
    Poles,
    degrees,
    over_halves,
    over_seeds,
)
from ...progress import progress_bar
from ...settings import Settings
from . import word2vec
from .tagging import tagged_type
from .training import count_types, write_slices

STATIC = ["preposition", "verb", "combined"]
DEGREE = ["grammaticalization", "low", "high"]
# Pairs of halves. Fewer would leave Student's t above 3.
_HALVINGS = 4


def _lacking(poles: Poles, known: Mapping[str, int]) -> str:
    for name, words in vars(poles).items():
        if (found := sum(word in known for word in words)) < FEWEST_POLE_WORDS:
            return (
                f"{found} of the {len(words)} {name} words ({some(words, 3)}) often enough, and a "
                f"pole needs {FEWEST_POLE_WORDS}"
            )
    return ""


def require_poles(poles: Poles, known: Mapping[str, int], where: object) -> None:
    if lacking := _lacking(poles, known):
        raise SemconcError(
            f"{where} has {lacking}. List single words of this corpus in --function-words and "
            "--content-words."
        )


def _no_table() -> pd.DataFrame:
    return pd.DataFrame(columns=STATIC + DEGREE, index=pd.Index([], dtype=str), dtype=float)


@dataclass(frozen=True)
class Measured:
    """`table` is by word2vec's types. `why` is the `note` and `remedy` of a word not in it."""

    why: tuple[str, str] = ("not among the vectors", "vectors of a run with this candidate")
    table: pd.DataFrame = field(default_factory=_no_table)
    by_seed: pd.DataFrame = field(default_factory=pd.DataFrame)
    files: list[Path] = field(default_factory=list)
    # What the intervals cover.
    covers: str = "the runs of word2vec"

    def joined(self, counts: pd.DataFrame, measure: str) -> pd.DataFrame:
        own = self.table.reindex(counts.index.map(tagged_type)).set_axis(counts.index)
        counts = counts.copy()
        if measure == "combined":
            counts.loc[own["combined"].isna() & (counts["note"] == ""), ["note", "remedy"]] = (
                self.why
            )
        return counts.join(own[counts["note"] == ""])


class WordVectors:
    def __init__(self, settings: Settings, candidates: Sequence[str], folder: Path) -> None:
        word2vec.require_gensim()
        self.settings, self.folder = settings, folder
        self.names = {tagged_type(word): word for word in candidates}
        self.given = word2vec.vector_files(settings.vectors) if settings.vectors else []

    def _too_small(self, tokens: int) -> str:
        least = self.settings.min_tokens
        return f"{tokens:,} tokens; stable vectors need {least:,}" if tokens < least else ""

    def require_text(self, tokens: int) -> None:
        if (small := self._too_small(tokens)) and not self.given:
            raise SemconcError(
                f"The corpus is too small for word2vec: it has {small}. Add text, or give "
                "--vectors from a larger run. --min-tokens lowers the limit, at your own risk."
            )

    def _train(
        self, surveys: Sequence[Path], label: str, half: tuple[int, int] | None = None
    ) -> list[Path]:
        settings = self.settings
        seeds = (
            [settings.seed + 2 * half[0] + half[1]]
            if half
            else range(settings.seed, settings.seed + settings.seeds)
        )
        name = fingerprint([path.name for path in surveys], settings.repeatable, half)
        results = {seed: self.folder / f"vectors-{name}" / f"seed-{seed}.bin" for seed in seeds}
        slices = list(write_slices(self.folder, surveys, half))
        counts = word2vec.count_words(slices) if half else count_types(surveys)
        todo = sum(not path.exists() for path in results.values())
        with progress_bar(label, 5 * todo * sum(x.tokens for x in slices)) as bar:
            word2vec.train(slices, counts, results, settings.repeatable, bar.update)
        return list(results.values())

    def _degrees(self, file: Path, poles: Poles) -> pd.DataFrame:
        vectors = word2vec.load_vectors(file)
        if file in self.given:
            require_poles(poles, vectors.key_to_index, file)
        return degrees(vectors.vectors, vectors.key_to_index, [*self.names, *poles.function], poles)

    def _measure(
        self, files: list[Path], poles: Poles, surveys: Sequence[Path], measure: str
    ) -> Measured:
        """Only where word2vec gives the degree are its intervals worth more training."""
        runs = [self._degrees(file, poles) for file in files]
        table, covers = over_seeds(runs), Measured.covers
        by_seed = pd.concat(
            [x["combined"].reindex([*self.names]) for x in runs], axis=1, ignore_index=True
        )
        if surveys and measure == "combined" and self.settings.corrected:
            pairs = (
                [self._train(surveys, "Training halves", (i, side))[0] for side in (0, 1)]
                for i in range(_HALVINGS)
            )
            halves = [[self._degrees(file, poles) for file in pair] for pair in pairs]
            table = table.assign(**over_halves(table["combined"], halves))
            covers = "the sampling of documents and the runs of word2vec"
        return Measured(table=table, by_seed=by_seed.rename(self.names), files=files, covers=covers)

    def of_whole(
        self, surveys: Sequence[Path], tokens: int, poles: Poles, counts: pd.DataFrame, measure: str
    ) -> Measured:
        if self.given:
            found = self._measure(self.given, poles, [], measure)
            scored = counts.index[counts["note"] == ""].map(tagged_type)
            if not scored.isin(found.table.index).any():
                raise SemconcError(
                    f"{self.settings.vectors} has no vectors of tagged uses, such as {scored[0]}. "
                    "Give those of an earlier run with these candidates."
                )
            return found
        if small := self._too_small(tokens):
            logger.info("The columns of word2vec stay empty: the corpus has %s.", small)
            return Measured()
        return self._measure(self._train(surveys, "Training"), poles, surveys, measure)

    def of_period(
        self,
        name: str,
        surveys: Sequence[Path],
        tokens: int,
        poles: Poles,
        counts: pd.DataFrame,
        measure: str,
    ) -> Measured:
        if small := self._too_small(tokens):
            logger.info("The period %s gets no vectors of word2vec: it has %s.", name, small)
            return Measured((f"period too small: {small}", "more text, or a wider --bin"))
        if (counts["note"] != "").all():
            return Measured()
        if lacking := _lacking(poles, count_types(surveys)):
            return Measured((f"the period has {lacking}", "more text, or a wider --bin"))
        return self._measure(self._train(surveys, f"Training {name}"), poles, surveys, measure)
