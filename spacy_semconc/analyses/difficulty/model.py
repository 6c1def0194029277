"""The fitted model: what it takes to judge a new text. It is saved as JSON, Parquet and arrays."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...encoder.spec import VectorSpec
from ...errors import SemconcError, some
from .levels import Levels

FORMAT_VERSION = 2
_TABLES = ("words", "learners", "senses")
_ARRAYS = ("centres", "projection", "weights", "sense_centres")
_LEVELS = "levels.json"


def _part(path: Path) -> Any:
    try:
        return pd.read_parquet(path) if path.suffix == ".parquet" else np.load(path)
    except (pa.ArrowException, OSError, ValueError, EOFError) as error:
        state = "damaged" if path.exists() else "missing"
        raise ValueError(f"{path.name} is {state}. Copy the model again, or refit it") from error


@dataclass(frozen=True)
class Model:
    """`words` has `freq adjusted_freq difficulty graded`, and `learners` has `ability radius`.

    `centres` has a row for each word, in the space of `projection`, with NaN for a word without
    encoded uses. It has no columns unless a region counts. `weights` are those of `best`, its
    offset last. `senses` has `word sense share counted sampled` for each of `sense_centres`, and
    no labels, which are corpus text. `graded` is the difficulty by `levels`.
    Format 1 has no senses and no levels.
    """

    key: str
    vectors: VectorSpec
    words: pd.DataFrame
    learners: pd.DataFrame
    centres: np.ndarray
    projection: np.ndarray | None
    weights: np.ndarray
    senses: pd.DataFrame | None = None
    sense_centres: np.ndarray | None = None
    levels: Levels | None = None

    def write(self, folder: Path) -> None:
        folder.mkdir()
        about = {
            "version": 1 if self.senses is None else FORMAT_VERSION,
            "key": self.key,
            "vectors": self.vectors.model_dump(),
            "levels": bool(self.levels),
        }
        (folder / "model.json").write_text(json.dumps(about, indent=1), "utf-8")
        for name, part in vars(self).items():
            if name in _TABLES and part is not None:
                part.to_parquet(folder / f"{name}.parquet")
            elif name in _ARRAYS and part is not None:
                np.save(folder / f"{name}.npy", part)
        if self.levels:
            self.levels.write(folder / _LEVELS)

    @classmethod
    def read(cls, folder: Path) -> "Model":
        try:
            about = json.loads((folder / "model.json").read_bytes())
            if about["version"] > FORMAT_VERSION:
                raise ValueError("it is of a newer release; upgrade spacy-semconc")
            names = ["words.parquet", "learners.parquet", "centres.npy", "weights.npy"]
            names += ["senses.parquet", "sense_centres.npy"] * (about["version"] > 1)
            parts = {Path(name).stem: _part(folder / name) for name in names}
            plane = _part(path) if (path := folder / "projection.npy").exists() else None
            levels = Levels.read(folder / _LEVELS) if about.get("levels") else None
            spec = VectorSpec(**about["vectors"])
            return cls(about["key"], spec, projection=plane, levels=levels, **parts)
        except (OSError, ValueError, KeyError, EOFError) as error:
            cause = str(error).rstrip(".")
            raise SemconcError(f"Cannot read the fitted model {folder}: {cause}.") from error

    def reader(self, learner: str | None, level: str | None) -> tuple[float, float]:
        """The ability and the radius of a learner, or of one at a level."""
        if (learner is None) == (level is None):
            raise SemconcError("Say who reads: give --learner NAME or --level, such as B1.")
        if level is not None:
            if not self.levels:
                raise SemconcError(
                    "This model has no levels. Give --learner, or run difficulty again on English "
                    "text with the default encoder."
                )
            radius = self.learners["radius"].median() if len(self.learners) else np.inf
            return self.levels.ability(str(level)), radius
        if self.learners.empty:
            raise SemconcError("This model was made without responses. Give --level, such as B1.")
        names = self.learners.index
        rows = self.learners[names.str.casefold() == str(learner).strip().casefold()]
        if rows.empty:
            raise SemconcError(f"There is no learner '{learner}'. Choose from: {some(names, 12)}.")
        return rows["ability"].iloc[0], rows["radius"].iloc[0]
