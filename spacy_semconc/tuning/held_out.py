"""How well the vectors tell the senses of words that had no labels in training."""

from collections import defaultdict

import numpy as np
import torch
from scipy.spatial.distance import jensenshannon
from scipy.stats import mannwhitneyu, spearmanr

from .student import Student
from .tagged import Tagged

_SIMULATIONS = 50


def _change(vectors: np.ndarray, senses: np.ndarray, rng: np.random.Generator) -> list[float]:
    """Two periods, of half the uses each and with random sense weights: their apd and distance."""
    counts, means, shares = np.bincount(senses), [], []
    for half in np.array_split(rng.permutation(len(senses)), 2):
        weights = (rng.gamma(0.3, size=len(counts)) / np.sqrt(counts))[senses[half]] + 1e-12
        means.append(np.average(vectors[half], 0, weights))
        shares.append(np.bincount(senses[half], weights, len(counts)))
    return [1 - means[0] @ means[1], np.nan_to_num(jensenshannon(*shares))]


def figures(words: list[tuple[np.ndarray, np.ndarray]]) -> dict[str, float]:
    """From each word's unit vectors and the numbers of their senses. docs/tuning.md names them."""
    pairs = [np.triu_indices(len(senses), 1) for _, senses in words]
    cosines = [(x @ x.T)[pair] for (x, _), pair in zip(words, pairs, strict=True)]
    same = [y[pair[0]] == y[pair[1]] for (_, y), pair in zip(words, pairs, strict=True)]
    if len({x.mean() for x in same}) < 2:
        return {}
    cosine, alike = np.concatenate(cosines), np.concatenate(same)
    rng = np.random.default_rng(0)
    with np.errstate(invalid="ignore"):  # Between equal shares, rounding gives a root of -0.
        changes = np.array([_change(*word, rng) for word in words for _ in range(_SIMULATIONS)])
    wins = mannwhitneyu(cosine[alike], cosine[~alike]).statistic
    found = {
        "pair_auc": wins / alike.sum() / (~alike).sum(),
        "breadth": spearmanr([x.mean() for x in cosines], [x.mean() for x in same]).statistic,
        "change": spearmanr(changes).statistic,
    }
    return {name: round(float(value), 3) for name, value in found.items()}


@torch.inference_mode()
def measure(student: Student, sentences: list[Tagged]) -> dict[str, float]:
    uses = [use for sentence in sentences for use in sentence.uses]
    found = defaultdict(list)
    for batch in student.batches(sentences) if uses else ():
        vectors = torch.nn.functional.normalize(student(batch)).cpu().numpy()
        for number, vector in zip(batch.uses, vectors, strict=True):
            found[uses[number].lemma].append((vector, uses[number].synset))
    words = (zip(*found[lemma], strict=True) for lemma in sorted(found))
    return figures([(np.array(x), np.unique(y, return_inverse=True)[1]) for x, y in words])
