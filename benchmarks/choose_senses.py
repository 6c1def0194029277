"""Choose the settings of methods/senses.py on the lemmas that the English adapter never learned.

    python benchmarks/choose_senses.py semcor.jsonl.gz /usr/share/wordnet
    python benchmarks/choose_senses.py semcor.jsonl.gz /usr/share/wordnet --plain --lemmas 30

Fine senses are WordNet's synsets, and coarse ones its lexicographer files.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import spacy
from scipy.spatial.distance import jensenshannon
from scipy.stats import spearmanr

from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.evaluation.senses import adjusted_rand
from spacy_semconc.methods import senses
from spacy_semconc.methods.vmf import unit_vectors
from spacy_semconc.settings import Settings, read_config
from spacy_semconc.tuning import tagged
from spacy_semconc.tuning.recipe import Recipe
from spacy_semconc.tuning.wordnet import read_wordnet

RECIPE = Path(__file__).parents[1] / "configs" / "adapter-english.cfg"
# A lemma's unit vectors, and the numbers of their fine and of their coarse senses.
Word = tuple[np.ndarray, np.ndarray, np.ndarray]


def held_out_words(args: argparse.Namespace) -> list[Word]:
    wordnet = read_wordnet(args.wordnet)
    text = tagged.read_tagged(args.semcor, wordnet, spacy.blank("en").tokenizer)
    _, held_out = tagged.split(text, [], wordnet, Recipe(**read_config(RECIPE)["tuning"]))
    lemmas = sorted({use.lemma for x in held_out for use in x.uses})[: args.lemmas]
    text = [x for x in text if any(use.lemma in lemmas for use in x.uses)]
    encoder, found = (
        Encoder(Settings(adapter="none" if args.plain else "english")),
        defaultdict(list),
    )
    for start in range(0, len(text), 200):
        vectors = encoder([x.words for x in text[start : start + 200]])[0][:, 0]
        for words, uses in text[start : start + 200]:
            for x in uses:
                coarse = wordnet.synsets[x.synset].supersense
                found[x.lemma].append((vectors[x.first : x.last].mean(0), x.synset, coarse))
            vectors = vectors[len(words) :]
    return [
        (unit_vectors(np.array(x)), *(np.unique(y, return_inverse=True)[1] for y in labels))
        for x, *labels in (zip(*found[lemma], strict=True) for lemma in lemmas)
    ]


def judge(words: list[Word], plain: bool) -> dict[str, float]:
    """`change` is the Spearman of sense_change with the true distance between simulated periods."""
    rng, rows, changes, unchanged = np.random.default_rng(0), [], [], []
    for vectors, *gold in words:
        clustering, uses = senses.induce(vectors, plain), np.arange(len(vectors))
        found = clustering.inventory.assign(vectors[clustering.order])
        gold = [labels[clustering.order] for labels in gold]
        rows.append([*(adjusted_rand(found, x) for x in gold), found.max() == 1])
        unchanged.append(
            senses.sense_change(clustering.clusters, uses, rng.permutation(uses) % 2 > 0)
        )
        for labels in gold * 4:
            sizes = np.bincount(labels)
            later = rng.beta(0.5, 0.5, len(sizes)).clip(0.01, 0.99)
            after = rng.random(len(labels)) < later[labels]
            if min(after.sum(), (~after).sum()) > 10:
                true = np.nan_to_num(jensenshannon(sizes * later, sizes * (1 - later)))
                changes.append([senses.sense_change(clustering.clusters, uses, after), true])
    figures = dict(zip(["ari fine", "ari coarse", "one sense"], np.mean(rows, 0), strict=True))
    return figures | {"change": spearmanr(changes)[0], "unchanged": np.mean(unchanged)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semcor", type=Path)
    parser.add_argument("wordnet", type=Path)
    parser.add_argument("--plain", action="store_true", help="bert-base-uncased with no adapter")
    parser.add_argument("--lemmas", type=int, default=100)
    args = parser.parse_args()
    words = held_out_words(args)
    tried = {"PLAIN_QUARTILE": [0.125, 0.15, 0.175, 0.2, 0.25]}
    if not args.plain:
        ranges = [(0.05, 0.25), (0.05, 0.35), (0.05, 0.45), (0.15, 0.35), (0.225, 0.225)]
        tried = {
            "HEIGHT": [0.15, 0.175, 0.2, 0.225, 0.25, 0.3],
            "FEWEST_USES": [2, 3, 5],
            "HEIGHTS": [np.linspace(*ends, 9) for ends in ranges],
        }
    table = {}
    for name, values in tried.items():
        for value in values:
            with patch.object(senses, name, value):
                shown = value if np.isscalar(value) else f"{value[0]} to {value[-1]}"
                table[f"{name} {shown}"] = judge(words, args.plain)
    print(f"{len(words)} lemmas, {sum(len(x[0]) for x in words):,} uses")
    print(pd.DataFrame(table).T.round(3).to_string())


if __name__ == "__main__":
    main()
