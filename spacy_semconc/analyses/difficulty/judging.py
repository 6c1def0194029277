"""The words of a new text, as a learner or a reader at some level will find them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import expit

from ...build.chosen import encode_chosen
from ...corpus.documents import Document
from ...encoder.encoder import SentenceEncoder
from ...methods.difficulty.counting import RARE_SHARE
from ...methods.vmf import unit_vectors
from ...store.text import Use
from .alone import alone, features_of
from .model import Model

_SHOWN = ["left", "text", "right", "document"]
JUDGED = ["word", "probability", "difficulty", "counted", *_SHOWN]
JUDGED += ["level", "sense", "sense_share", "rare_sense"]
# A use with a lower cosine to every centre is in none of its word's senses. That is told only of
# sense vectors, and of a word with so many sampled uses that a sense which is not rare would show.
_APART, _ENOUGH = 0.6, 20
# A use with this cosine to the centre of a common sense is only a shade of that sense.
_AKIN = 0.75


def _scores(model: Model, words: pd.Index, encoder: SentenceEncoder) -> pd.DataFrame:
    """A word that the corpus lacks is predicted as those of the test that it lacks were."""
    found = model.words.reindex(index=words, columns=["difficulty", "graded"])
    if len(new := words[found["difficulty"].isna()]):
        lone, pieces = alone(new, encoder)
        counts = pd.DataFrame({"freq": 0, "documents": 0, "pieces": pieces}, new)
        if model.levels:
            graded = model.levels.difficulty(counts, lone)
            found = found.fillna({"difficulty": graded, "graded": graded})
        if len(model.weights):
            rows = features_of(counts, np.zeros(len(new)), np.zeros_like(lone), lone, model.vectors)
            found.loc[new, "difficulty"] = rows.joined() @ model.weights[:-1] + model.weights[-1]
    return found.assign(level=model.levels.level(found["graded"]) if model.levels else "")


def _inside(model: Model, words: pd.Series, vectors: np.ndarray, radius: float) -> pd.Series:
    """Whether uses lie in their words' regions. All do where there is none."""
    places = model.words.index.get_indexer(words)
    distances = np.where((places >= 0) & (model.words["freq"].to_numpy()[places] > 0), 0, np.nan)
    if model.centres.shape[1]:
        seen = vectors if model.projection is None else vectors @ model.projection
        distances += np.linalg.norm(seen - model.centres[places], axis=1)
    return pd.Series(distances <= radius, words.index, "boolean").mask(np.isnan(distances))


def _senses(model: Model, words: pd.Series, vectors: np.ndarray) -> pd.DataFrame:
    """`sense share counted rare`. A sense that the corpus lacks is 0. NaN: nothing can be told."""
    found = np.full((len(words), 4), np.nan)
    if model.senses is not None and model.sense_centres is not None:
        table = model.senses[["sense", "share", "counted", "sampled"]].to_numpy(float)
        rows_of = model.senses.groupby("word").indices
        for word, rows in words.groupby(words).indices.items():
            if (own := rows_of.get(word)) is not None:
                cosines = unit_vectors(vectors[rows]) @ model.sense_centres[own].T
                found[rows, :3] = table[own[cosines.argmax(1)], :3]
                common = (table[own, 0] == 1) | (table[own, 1] >= RARE_SHARE)
                akin = cosines[:, common].max(1) >= (_AKIN if model.vectors.adapter else 1)
                found[rows, 3] = ~common[cosines.argmax(1)] & ~akin
                if model.vectors.adapter and table[own, 3].sum() >= _ENOUGH:
                    found[rows[cosines.max(1) < _APART]] = 0, 0, 0, 1
        found[np.isnan(vectors[:, 0])] = np.nan
    return pd.DataFrame(found, words.index, ["sense", "share", "counted", "rare"])


def judge(
    model: Model,
    documents: Iterable[Document],
    encoder: SentenceEncoder,
    learner: str | None = None,
    level: str | None = None,
) -> pd.DataFrame:
    """A row for each use. `counted` is empty for a word that the corpus lacks."""
    ability, radius = model.reader(learner, level)
    pairs = [(x.id, s) for x in documents for s in x.sentences if s.keys]
    rows = [
        (key, *Use(name, s, start, end).concordance(), name)
        for name, s in pairs
        for key, start, end in zip(s.keys, s.starts, s.ends, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["word", *_SHOWN])
    scores = _scores(model, pd.Index(table["word"].unique()), encoder)
    table["difficulty"] = table["word"].map(scores["graded" if level else "difficulty"])
    table["level"] = table["word"].map(scores["level"])
    table["probability"] = expit(ability - table["difficulty"].astype(float))

    parts = [np.zeros((0, model.vectors.width), np.float32)]
    for vectors, pieces in encode_chosen((s for _, s in pairs), encoder):
        vectors[pieces == 0] = np.nan
        parts.append(unit_vectors(vectors) if model.vectors.adapter else vectors)
    vectors = np.concatenate(parts)
    senses = _senses(model, table["word"], vectors)
    table["counted"] = _inside(model, table["word"], vectors, radius)
    if model.senses is not None and not model.senses["counted"].all():
        table.loc[senses["counted"] == 0, "counted"] = False
    table["sense"], table["sense_share"] = senses["sense"].astype("Int64"), senses["share"]
    table["rare_sense"] = senses["rare"] == 1
    return table[JUDGED]
