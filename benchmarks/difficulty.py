"""Set the difficulties of a run of `semconc difficulty` against a graded word list.

python benchmarks/difficulty.py OUT cefrj-vocabulary-profile-1.5.csv

Only words of the corpus count, and of the list only the half that set no cut-off.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import bootstrap, spearmanr

from spacy_semconc.analyses.difficulty.grading import read_graded, sets_cut_offs
from spacy_semconc.analyses.difficulty.levels import LEVELS
from spacy_semconc.analyses.difficulty.model import Model


def agreement(difficulty: pd.Series, freq: pd.Series, grade: pd.Series) -> dict[str, float]:
    def lead(ours: np.ndarray, counts: np.ndarray, gold: np.ndarray) -> float:
        return spearmanr(ours, gold)[0] - spearmanr(-counts, gold)[0]

    columns = difficulty, freq, grade
    found = bootstrap(
        columns, lead, n_resamples=500, paired=True, method="percentile", random_state=0
    )
    return {
        "words": len(grade),
        "difficulty": spearmanr(difficulty, grade)[0],
        "frequency": spearmanr(-freq, grade)[0],
        "lead": lead(*columns),
        **found.confidence_interval._asdict(),
    }


def measure(out: Path, graded: Path) -> pd.DataFrame:
    model, listed = Model.read(out / "model"), read_graded(graded)
    grades = listed[~sets_cut_offs(listed.index)].str.replace(r"C\d", "C", regex=True)
    words = model.words.join(grades.map(LEVELS.index).rename("grade"), how="inner")
    words, rows = words[words["freq"] > 0], {}
    if len(model.learners):
        table = pd.read_csv(out / "difficulty.tsv", sep="\t", keep_default_na=False)
        own = words[words.index.isin(table["word"][table["answers"] == 0])]
        rows["fitted, untested words"] = agreement(own["difficulty"], own["freq"], own["grade"])
    if levels := model.levels:
        unrated = words[~words.index.isin(levels.own)]
        for name, own in {"levels, unrated words": unrated, "levels, all words": words}.items():
            apart = (levels.level(own["graded"]).map(LEVELS.index) - own["grade"]).abs()
            shares = {"same level": (apart == 0).mean(), "within one": (apart <= 1).mean()}
            rows[name] = agreement(own["graded"], own["freq"], own["grade"]) | shares
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    print(measure(*map(Path, sys.argv[1:])).round(3).to_string())
