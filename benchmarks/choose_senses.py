"""Choose the settings of methods/senses.py on the lemmas that the English adapter never learned.

    python benchmarks/choose_senses.py semcor.jsonl.gz /usr/share/wordnet
    python benchmarks/choose_senses.py semcor.jsonl.gz /usr/share/wordnet --plain --lemmas 30

Fine senses are WordNet's synsets, and coarse ones its lexicographer files. `change` is the
Spearman of sense_change with the distance in those senses, and `unchanged` its mean on 11 uses a
side that are dealt at random.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import spacy
from scipy.spatial.distance import jensenshannon
from scipy.stats import spearmanr

from spacy_semconc.corpus.files import filled_lines
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.evaluation.senses import adjusted_rand
from spacy_semconc.methods import senses
from spacy_semconc.methods.vmf import unit_vectors
from spacy_semconc.settings import Settings, read_config
from spacy_semconc.tuning import tagged
from spacy_semconc.tuning.recipe import Recipe
from spacy_semconc.tuning.wordnet import read_wordnet

RECIPE = Path(__file__).parents[1] / "configs" / "adapter-english.cfg"
# Brown's letters for genres: prose against fiction, press against learned writing, and so on.
GENRES = [("abcdefghj", "klmnpr"), ("abcdef", "ghj"), ("hj", "gklmnpr"), ("abcefklmnpr", "dghj")]
# A lemma's unit vectors, the numbers of their fine and of their coarse senses, and their genres.
Word = tuple[np.ndarray, ...]


def held_out_words(args: argparse.Namespace) -> list[Word]:
    wordnet = read_wordnet(args.wordnet)
    text = tagged.read_tagged(args.semcor, wordnet, spacy.blank("en").tokenizer)
    _, held_out = tagged.split(text, [], wordnet, Recipe(**read_config(RECIPE)["tuning"]))
    lemmas = sorted({use.lemma for x in held_out for use in x.uses})[: args.lemmas]
    genres = [json.loads(line)["id"][3] for *_, line in filled_lines(args.semcor, "utf-8")]
    rows = [
        (x, y) for x, y in zip(text, genres, strict=True) if any(u.lemma in lemmas for u in x.uses)
    ]
    encoder = Encoder(Settings(adapter="none" if args.plain else "english"))
    found = defaultdict(list)
    for start in range(0, len(rows), 200):
        vectors = encoder([x.words for x, _ in rows[start : start + 200]])[0][:, 0]
        for (words, uses), genre in rows[start : start + 200]:
            for x in uses:
                coarse = wordnet.synsets[x.synset].supersense
                found[x.lemma].append((vectors[x.first : x.last].mean(0), x.synset, coarse, genre))
            vectors = vectors[len(words) :]
    return [
        (
            unit_vectors(np.array(x)),
            *(np.unique(y, return_inverse=True)[1] for y in gold),
            np.array(z),
        )
        for x, *gold, z in (zip(*found[lemma], strict=True) for lemma in lemmas)
    ]


def periods(word: Word, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some uses, and which come later. Periods are genres, since time changes style and topic too.

    Each pair is taken whole, and again with fewer uses of random senses.
    """
    _, _, coarse, genres = word
    for first, second in GENRES:
        after, chosen = np.isin(genres, [*second]), np.isin(genres, [*first, *second])
        chances = rng.beta(0.7, 0.4, (2, coarse.max() + 1))[after * 1, coarse]
        for rows in (chosen, chosen & (rng.random(len(chosen)) < chances)):
            if min(after[rows].sum(), (~after[rows]).sum()) >= 15:
                yield rows, after[rows]


def change_of(vectors: np.ndarray, after: np.ndarray, plain: bool) -> float:
    found = senses.induce(vectors, plain)
    return senses.sense_change(found.clusters, found.order, after[found.order])


def judge(words: list[Word], plain: bool) -> dict[str, float]:
    rng, rows, changes = np.random.default_rng(0), [], []
    for word in words:
        vectors, gold = word[0], word[1:3]
        found = senses.induce(vectors, plain).inventory.assign(vectors)
        rare = change_of(rng.permutation(vectors)[:22], np.arange(22) < 11, plain)
        rows.append([*(adjusted_rand(found, x) for x in gold), found.max() == 1, rare])
        for uses, after in periods(word, rng):
            counts = ([np.bincount(x[uses], side) for side in (after, ~after)] for x in gold)
            true = (np.nan_to_num(jensenshannon(*pair)) for pair in counts)
            changes.append([change_of(vectors[uses], after, plain), *true])
    names = ["ari fine", "ari coarse", "one sense", "unchanged", "change fine", "change coarse"]
    return dict(zip(names, [*np.mean(rows, 0), *spearmanr(changes)[0][0, 1:]], strict=True))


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
        ranges = [(0.05, 0.35), (0.1, 0.3), (0.15, 0.35), (0.2, 0.4), (0.225, 0.225)]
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
