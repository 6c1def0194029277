"""Making a model of levels from learners' ratings and a graded word list."""

import csv
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from ...corpus.files import File
from ...corpus.tables import field_name, sheets_of
from ...encoder.encoder import SentenceEncoder
from ...errors import SemconcError
from ...learners.responses import headword
from ...methods.difficulty.best import best_spread, fit_best
from ...methods.difficulty.protocol import Split
from ...methods.difficulty.rasch import Answers
from .alone import alone
from .levels import GRADED, Levels, language_of, lone_features

_HARDEST_RATING = 6
# The list ends at B2. What is harder than this share of its B2 words is called C.
_WITHIN_B2 = 0.9


def read_ratings(path: Path) -> tuple[pd.Index, Answers]:
    """A word to a line, and after tabs each learner's rating: 1 (easy) to 6, or -1 for none."""
    plain = {"sep": "\t", "header": None, "quoting": csv.QUOTE_NONE, "keep_default_na": False}
    try:
        table = pd.read_csv(path, encoding="utf-8-sig", dtype=str, **plain)
    except (OSError, ValueError) as error:
        raise SemconcError(f"Cannot read {path}: {error}. Check its path and form.") from error
    ratings = table.iloc[:, 1:].apply(pd.to_numeric, errors="coerce")
    bad = ~ratings.isin([-1, *range(1, _HARDEST_RATING + 1)]).all(axis=1)
    if ratings.empty or bad.any():
        raise SemconcError(
            f"{path}, line {bad.argmax() + 1}: give a word, and after tabs each learner's rating "
            f"from 1 (easy) to {_HARDEST_RATING}, or -1 for none."
        )
    numbers, words = pd.factorize(table[0].map(lambda x: headword(x, "lower")), sort=True)
    rows, learners = np.nonzero(ratings.to_numpy() > 0)
    columns = learners, numbers[rows], _HARDEST_RATING - ratings.to_numpy(int)[rows, learners]
    learner, word, level = (torch.tensor(x, dtype=torch.int64) for x in columns)
    return words, Answers(learner, word, level, ratings.shape[1], _HARDEST_RATING)


def read_graded(path: Path) -> pd.Series:
    """Each word's lowest level, from the columns `headword` and `CEFR`. `a/b` is two words."""
    sheet = sheets_of(File(path), "utf-8-sig", column="cefr")[0]
    if not (header := sheet.header_with(lambda names: {"headword", "cefr"} <= set(names))):
        raise SemconcError(f"{path} must have the columns headword and CEFR, as CEFR-J's list has.")
    word, level = map([*map(field_name, header[1])].index, ("headword", "cefr"))
    rows = [(cells[word], cells[level].strip().upper()) for _, cells in sheet.below(header)]
    table = pd.DataFrame([row for row in rows if row[1]], columns=["headword", "CEFR"])
    table = table.assign(word=table["headword"].str.split("/")).explode("word")
    return table.groupby(table["word"].map(lambda x: headword(x, "lower")))["CEFR"].min()


def sets_cut_offs(words: pd.Index) -> np.ndarray:
    """Half of a list's words, by hash. The others are left to test the model on."""
    return np.array([zlib.crc32(word.encode()) % 2 == 0 for word in words], bool)


def cut_offs(difficulty: pd.Series, levels: pd.Series) -> dict[str, float]:
    """Up to B1, as many of these words lie under a cut-off as the list has up to that level."""
    if lacking := set(GRADED) - set(levels):
        raise SemconcError(f"The graded list has too few words of {min(lacking)}. Add some.")
    cuts = [difficulty.quantile((levels <= name).mean()) for name in GRADED[:-1]]
    cuts.append(max(difficulty[levels == GRADED[-1]].quantile(_WITHIN_B2), cuts[-1]))
    return {name: round(float(cut), 3) for name, cut in zip(GRADED, cuts, strict=True)}


def make_levels(
    ratings: Path, graded: Path, encoder: SentenceEncoder, lang: str, credit: list[str]
) -> Levels:
    """The weights come from the ratings alone. The list only says where levels end."""
    (rated, answers), listed = read_ratings(ratings), read_graded(graded)
    listed = listed[sets_cut_offs(listed.index) & listed.isin(GRADED)]
    words = pd.DataFrame(index=rated.append(listed.index.difference(rated)))
    lone, words["pieces"] = alone(words.index, encoder)
    features = lone_features(words, lone, encoder.spec.width)
    held = Split.of(answers, 0).unseen
    best = fit_best(features, answers, best_spread(features, answers[~held], answers[held]))
    own = best.own_parts(answers, best.difficulty(features)).tolist()
    levels = Levels(
        lang=language_of(lang),
        vectors=encoder.spec,
        credit=credit,
        cut_offs={},
        offset=best.offset,
        weights=[float(f"{x:.5g}") for x in best.weights],
        own={word: round(x, 2) for word, x in zip(rated, own, strict=False)},
    )
    levels.cut_offs = cut_offs(levels.difficulty(words, lone)[listed.index], listed)
    return levels
