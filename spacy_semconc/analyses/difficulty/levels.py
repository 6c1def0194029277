"""A model of how hard any word is, for those who have no responses. One for English ships."""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from ...encoder.spec import VectorSpec
from ...errors import SemconcError, logger
from ...methods.difficulty.best import Features
from ...methods.difficulty.traits import spelling

SHIPPED = Path(__file__).parents[2] / "levels" / "english.json"
FORMAT_VERSION = 1
GRADED = ("A1", "A2", "B1", "B2")
LEVELS = (*GRADED, "C")
# An unrated word takes after the rated ones that begin with the same letters, so many of them.
_STEM = 5


def language_of(lang: str) -> str:
    code = re.split("[-_]", lang.lower())[0]
    return "en" if code == "eng" else code


def lone_features(words: pd.DataFrame, lone: np.ndarray, width: int) -> Features:
    """`words` has `pieces`. Nothing here depends on a corpus."""
    return Features(spelling(words), lone.astype(np.float32), (width, lone.shape[1] - width))


class Levels(BaseModel):
    """difficulty = features . `weights` + `offset`, and for a word that was rated, its `own` part.

    `cut_offs` are the upper ends of the levels A1 to B2.
    """

    version: int = FORMAT_VERSION
    lang: str
    vectors: VectorSpec
    credit: list[str]
    cut_offs: dict[str, float]
    offset: float
    weights: list[float]
    own: dict[str, float]

    def write(self, path: Path) -> None:
        path.write_bytes(self.model_dump_json().encode() + b"\n")

    @classmethod
    def read(cls, path: Path) -> "Levels":
        try:
            found = cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged, or no model"
            raise SemconcError(
                f"Cannot read the model of levels {path}: {cause}. Check it, or make it again."
            ) from error
        if found.version > FORMAT_VERSION:
            raise SemconcError(f"The model {path} is of a newer release. Upgrade spacy-semconc.")
        return found

    def misfit(self, lang: str, spec: VectorSpec | None = None) -> str | None:
        """Why it cannot judge words of this language, or with this encoder."""
        if language_of(lang) != self.lang:
            return f"it is for the language '{self.lang}', and the corpus is in '{lang}'"
        # A word alone has one vector in any precision, but for noise.
        same = {"precision": self.vectors.precision, "normal_form": self.vectors.normal_form}
        if spec and (conflicts := self.vectors.conflicts(spec.model_copy(update=same))):
            return f"it was made with another encoder, which differs in {'; '.join(conflicts)}"
        return None

    def difficulty(self, words: pd.DataFrame, lone: np.ndarray) -> pd.Series:
        rows = lone_features(words, lone, self.vectors.width).joined()
        own, forms = pd.Series(self.own, dtype=float), words.index.str.lower()
        family = own.groupby(own.index.str[:_STEM])
        kin = (family.sum() / (family.size() + 1)).reindex(forms.str[:_STEM], fill_value=0)
        own = np.where(forms.isin(own.index), own.reindex(forms), kin)
        return pd.Series(rows @ np.array(self.weights) + self.offset + own, words.index)

    def level(self, difficulty: pd.Series) -> pd.Series:
        cuts = [self.cut_offs[name] for name in GRADED]
        return pd.Series(np.array(LEVELS)[np.searchsorted(cuts, difficulty)], difficulty.index)

    def ability(self, level: str) -> float:
        """That of a learner who probably knows the words of a level, and not those above it."""
        if level.upper() not in LEVELS:
            raise SemconcError(f"There is no level '{level}'. Choose from: {', '.join(LEVELS)}.")
        return self.cut_offs.get(level.upper(), np.inf)


@lru_cache(maxsize=1)
def _shipped(path: Path) -> Levels:
    return Levels.read(path)


def find_levels(
    path: Path | None, lang: str, spec: VectorSpec | None, needed: bool
) -> Levels | None:
    """The model at `path`, or the shipped one. That one may be passed over unless `needed`."""
    levels = Levels.read(path) if path else _shipped(SHIPPED)
    if (reason := levels.misfit(lang, spec)) is None:
        return levels
    if path:
        raise SemconcError(f"Cannot use --levels {path}: {reason}. Use its language and encoder.")
    if needed:
        raise SemconcError(
            f"Without responses, words are graded by the model that ships with the package, but "
            f"{reason}. Give your learners' responses, or for English use the default encoder: "
            "leave out --model, --adapter, --layer and --paper."
        )
    logger.info("Words get no level from the model that ships with the package: %s.", reason)
    return None
