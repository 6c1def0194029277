"""The fitted model: what it takes to judge a new text. It is saved as JSON, Parquet and arrays."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit

from ...build.chosen import encode_chosen
from ...corpus.documents import Document
from ...encoder.encoder import SentenceEncoder, chunked
from ...encoder.spec import VectorSpec
from ...errors import SemconcError, some
from ...methods.difficulty.best import Features
from ...methods.difficulty.traits import traits
from ...store.text import Use

FORMAT_VERSION = 1
JUDGED = ["word", "probability", "difficulty", "counted", "left", "text", "right", "document"]
_ARRAYS = ("centres", "projection", "weights")


def alone(words: Iterable[str], encoder: SentenceEncoder) -> tuple[np.ndarray, np.ndarray]:
    """Each word's vector as a sentence of its own, and its pieces. It needs no corpus."""
    vectors, pieces = encoder([[word] for word in words])
    return vectors[:, 0].astype(np.float16), pieces


def features_of(
    words: pd.DataFrame, l2: np.ndarray, means: np.ndarray, lone: np.ndarray
) -> Features:
    return Features(traits(words, l2), np.hstack([means, lone], dtype=np.float32))


def _part(path: Path) -> Any:
    try:
        return pd.read_parquet(path) if path.suffix == ".parquet" else np.load(path)
    except (pa.ArrowException, OSError, ValueError, EOFError) as error:
        state = "damaged" if path.exists() else "missing"
        raise ValueError(f"{path.name} is {state}. Copy the model again, or refit it") from error


@dataclass(frozen=True)
class Model:
    """`words` has `freq adjusted_freq difficulty`, and `learners` has `ability radius`.

    `centres` has a row for each word, in the space of `projection`, with NaN for a word without
    uses. It has no columns where every use counts. `weights` are those of `best`, its offset last.
    """

    key: str
    vectors: VectorSpec
    words: pd.DataFrame
    learners: pd.DataFrame
    centres: np.ndarray
    projection: np.ndarray | None
    weights: np.ndarray

    def write(self, folder: Path) -> None:
        folder.mkdir()
        about = {"version": FORMAT_VERSION, "key": self.key, "vectors": self.vectors.model_dump()}
        (folder / "model.json").write_text(json.dumps(about, indent=1), "utf-8")
        self.words.to_parquet(folder / "words.parquet")
        self.learners.to_parquet(folder / "learners.parquet")
        for name in _ARRAYS:
            if getattr(self, name) is not None:
                np.save(folder / f"{name}.npy", getattr(self, name))

    @classmethod
    def read(cls, folder: Path) -> "Model":
        try:
            about = json.loads((folder / "model.json").read_bytes())
            if about["version"] > FORMAT_VERSION:
                raise ValueError("it is of a newer release; upgrade spacy-semconc")
            words, learners = (_part(folder / f"{x}.parquet") for x in ("words", "learners"))
            centres, weights = (_part(folder / f"{x}.npy") for x in ("centres", "weights"))
            plane = _part(path) if (path := folder / "projection.npy").exists() else None
            spec = VectorSpec(**about["vectors"])
            return cls(about["key"], spec, words, learners, centres, plane, weights)
        except (OSError, ValueError, KeyError, EOFError) as error:
            raise SemconcError(f"Cannot read the fitted model {folder}: {error}.") from error

    def learner(self, name: str) -> pd.Series:
        rows = self.learners[self.learners.index.str.casefold() == name.strip().casefold()]
        if rows.empty:
            raise SemconcError(
                f"There is no learner '{name}'. Choose from: {some(self.learners.index, 12)}."
            )
        return rows.iloc[0]

    def _difficulty(self, words: pd.Index, encoder: SentenceEncoder) -> pd.Series:
        """A word that the corpus lacks is predicted as those of the test that it lacks were."""
        found = self.words["difficulty"].reindex(words)
        for chunk in chunked([word] for word in words[found.isna()]):
            new = pd.Index([word for [word] in chunk])
            lone, pieces = alone(new, encoder)
            counts = pd.DataFrame({"freq": 0, "documents": 0, "pieces": pieces}, new)
            rows = features_of(counts, np.zeros(len(new)), np.zeros_like(lone), lone).joined()
            found[new] = rows @ self.weights[:-1] + self.weights[-1]
        return found

    def judge(
        self, documents: Iterable[Document], learner: str, encoder: SentenceEncoder
    ) -> pd.DataFrame:
        """A row for each use. `counted` is empty for a word that the corpus lacks."""
        who = self.learner(learner)
        pairs = [(x.id, s) for x in documents for s in x.sentences if s.keys]
        rows = [
            (key, *Use(name, s, start, end).concordance(), name)
            for name, s in pairs
            for key, start, end in zip(s.keys, s.starts, s.ends, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["word", *JUDGED[4:]])
        table["difficulty"] = table["word"].map(
            self._difficulty(pd.Index(table["word"].unique()), encoder)
        )
        table["probability"] = expit(who["ability"] - table["difficulty"].astype(float))
        places = self.words.index.get_indexer(table["word"])
        distances = np.where((places >= 0) & (self.words["freq"].to_numpy()[places] > 0), 0, np.nan)
        start = 0
        for vectors, pieces in encode_chosen(
            (s for _, s in pairs if self.centres.shape[1]), encoder
        ):
            seen = vectors if self.projection is None else vectors @ self.projection
            span, start = slice(start, start + len(seen)), start + len(seen)
            lengths = np.linalg.norm(seen - self.centres[places[span]], axis=1)
            distances[span] += np.where(pieces > 0, lengths, np.nan)
        table["counted"] = pd.Series(distances <= who["radius"], dtype="boolean").mask(
            np.isnan(distances)
        )
        return table[JUDGED]
