"""Choose layers on simulated change, away from any gold words.

For each SemCor lemma, two samples of its sense-tagged uses are drawn with random sense
weights. A layer is good for shift and apd if they follow the Jensen-Shannon distance of the
samples' senses, and good for kappa if the change score follows their gain in entropy.

    python benchmarks/choose_layers.py semcor.jsonl.gz google-bert/bert-base-uncased
"""

import argparse
import gzip
import json
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy, pearsonr, spearmanr

from spacy_semconc.encoder.encoder import reference_moments, reference_sentences
from spacy_semconc.encoder.files import find_model
from spacy_semconc.encoder.hardware import choose_device, choose_precision
from spacy_semconc.encoder.loading import read_config
from spacy_semconc.encoder.network import Network
from spacy_semconc.encoder.on_device import fetch
from spacy_semconc.lists import word_lists

LEMMAS, USES, DRAWS = 80, 60, 20


def sample_uses(path: str, rng: np.random.Generator) -> list[list[tuple[str, int, str]]]:
    """For each of some nouns and verbs, uses as (sentence, token index, sense)."""
    uses = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            text = row["text"]
            for start, end, lemma, sense in row["senses"]:
                if sense[0] in "12" and text[start:end].isalpha() and len(text) < 200:
                    uses[lemma, sense[0]].append((text, text[:start].count(" "), sense))
    frequent = [rows for rows in uses.values() if len(rows) >= USES]
    chosen = [frequent[i] for i in rng.permutation(len(frequent))[:LEMMAS]]
    return [[rows[i] for i in rng.permutation(len(rows))[:USES]] for rows in chosen]


def encode(model: str, lemmas: list[list[tuple[str, int, str]]]) -> tuple[np.ndarray, ...]:
    """Every layer's vector of every use, and of the reference text."""
    files, device = find_model(model), choose_device("auto")
    config, precision = read_config(files), choose_precision("float", device, files.revision)
    views = [[n] for n in range(config.num_hidden_layers + 1)]
    network = Network(files, views, config.hidden_size, device, precision, reference_sentences())
    vectors = []
    for rows in lemmas:
        sentences = [text.split(" ") for text, _, _ in rows]
        starts = np.cumsum([0, *map(len, sentences)])[:-1]
        vectors.append(
            fetch(network(word_lists(sentences), True, False)[0])[starts + [i for _, i, _ in rows]]
        )
    reference, pieces = network(word_lists(reference_sentences()), True, False)
    return np.stack(vectors), fetch(reference), pieces


def draw(senses: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float, float]:
    """Two disjoint samples, their distance in senses and the second's gain in entropy."""
    count = senses.max() + 1
    leaning = rng.normal(size=count) * rng.uniform(0, 4)
    order = np.argsort(leaning[senses] + rng.logistic(size=len(senses)))
    sides = np.stack([order[: USES // 3], order[-USES // 3 :]])
    first, second = (np.bincount(senses[side], minlength=count) for side in sides)
    return sides, jensenshannon(first, second, 2), entropy(second) - entropy(first)


def judge(vectors: np.ndarray, draws: list[list[tuple]]) -> dict[str, float]:
    vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    n, rows = USES // 3, []
    for uses, samples in zip(vectors, draws, strict=True):
        for sides, distance, gain in samples:
            means = uses[sides].mean(1)
            l2 = (n * (means**2).sum(1) - 1) / (n - 1)
            kappa = np.sqrt(l2) / (1 - l2)
            dot = means[0] @ means[1]
            shift = 1 - dot / np.sqrt(l2.prod())
            rows.append((distance, gain, 1 - dot, shift, np.log(kappa[0] / kappa[1])))
    distance, gain, apd, shift, broader = np.array(rows).T
    return {
        "apd": spearmanr(apd, distance)[0],
        "shift": spearmanr(shift, distance)[0],
        "breadth": pearsonr(broader, gain)[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semcor")
    parser.add_argument("model")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    lemmas = sample_uses(args.semcor, rng)
    senses = [np.unique([use[2] for use in rows], return_inverse=True)[1] for rows in lemmas]
    draws = [[draw(labels, rng) for _ in range(DRAWS)] for labels in senses]
    vectors, reference, pieces = encode(args.model, lemmas)
    depth = vectors.shape[2] - 1
    step = depth // 12
    edges = range(depth // 2, depth + 1, step)
    table = []
    for first, last in ((a, b) for a in edges for b in edges if a <= b):
        view = vectors[:, :, first : last + 1].mean(2)
        mean, deviation = reference_moments(reference[:, first : last + 1].mean(1), pieces)
        for standardized, values in ((False, view), (True, (view - mean) / deviation)):
            table.append({"layers": f"{first}-{last}", "std": standardized} | judge(values, draws))
    frame = pd.DataFrame(table)
    frame["distance"] = (frame["apd"] + frame["shift"]) / 2
    print(frame.sort_values("distance", ascending=False).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
