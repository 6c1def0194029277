"""Choose how word2vec reads the text on simulated words, away from the linguists' scales.

    python benchmarks/choose_training.py oanc.semconc wikipedia.semconc

A simulated word takes over some uses of one preposition and some of one -ing form. A measure is
good if it follows the share that came from the preposition. The inputs are stores with their text.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import spacy
from gensim.models import KeyedVectors, Word2Vec
from scipy.stats import bootstrap, spearmanr
from spacy.tokens import Doc

from spacy_semconc.analyses.grammaticalization import word2vec
from spacy_semconc.analyses.grammaticalization.tagging import fold
from spacy_semconc.methods.grammaticalization.inventory import PREPOSITIONS
from spacy_semconc.methods.grammaticalization.measures import Poles, degrees
from spacy_semconc.methods.vmf import unit_vectors
from spacy_semconc.store.store import Store
from spacy_semconc.store.text import lengths

WORDS, FEWEST, MOST = 300, 30, 1000
DEFAULT = "lower case, punctuation", "as in the paper"


def read(stores: list[Path], rng: np.random.Generator) -> tuple[list[str], list[np.ndarray]]:
    """The word types, and the sentences as their numbers, in random order."""
    texts = [x for path in stores for own in Store.open(path).corpora.values() for x in own.texts]
    table = pa.concat_tables(x.table(i, ["words"]) for x in texts for i in range(len(x)))
    table = table.take(rng.permutation(len(table)))
    coded = pc.list_flatten(table["words"]).combine_chunks().dictionary_encode()
    types = ["_".join(word.split()) for word in coded.dictionary.to_pylist()]
    return types, np.split(coded.indices.to_numpy(), np.cumsum(lengths(table))[:-1])


def verb_forms(types: list[str], sentences: list[np.ndarray]) -> list[str]:
    nlp = spacy.load("en_core_web_sm", exclude=["parser", "ner"])
    forms: dict[str, Counter] = defaultdict(Counter)
    for doc in nlp.pipe(Doc(nlp.vocab, [types[i] for i in row]) for row in sentences[:12_000]):
        for token in (t for t in doc if t.pos_ == "VERB" and t.is_alpha):
            forms[token.lemma_.lower()][token.lower_] += 1
    top = sorted(forms.values(), key=Counter.total)[-200:]
    return sorted({form for own in top for form in own} - set(PREPOSITIONS))


def plant(
    types: list[str], codes: np.ndarray, verbs: list[str], rng: np.random.Generator
) -> pd.Series:
    """Each new word's share of prepositional uses. No real word loses more than half its own."""
    folded = pd.Series(types).str.lower()

    def pools(words: list[str]) -> list[list[int]]:
        found = (np.flatnonzero(np.isin(codes, np.flatnonzero(folded == word))) for word in words)
        return [rng.permutation(places)[: len(places) // 2].tolist() for places in found]

    sources = pools(list(PREPOSITIONS)), pools([x for x in verbs if x.endswith("ing")])
    shares = pd.Series(rng.uniform(size=WORDS), [f"simulated{i}" for i in range(WORDS)])
    sizes = np.sort(np.exp(rng.uniform(np.log(FEWEST), np.log(MOST), WORDS)))[::-1]
    for (name, share), size in zip(shares.items(), sizes, strict=True):
        for own, part in zip(sources, (share, 1 - share), strict=True):
            count = round(part * size)
            fitting = [pool for pool in own if len(pool) >= count]
            pool = fitting[rng.integers(len(fitting))]
            codes[pool[:count]] = len(types)
            del pool[:count]
        types.append(name)
    return shares


def train(spellings: list[str], sentences: list[np.ndarray]) -> KeyedVectors:
    words = np.array(spellings, object)
    with tempfile.TemporaryDirectory() as scratch:
        with (path := Path(scratch, "text")).open("w", encoding="utf-8") as file:
            file.writelines(" ".join(filter(None, words[row])) + "\n" for row in sentences)
        shape = {"vector_size": word2vec.WIDTH, "window": word2vec.WINDOW}
        return Word2Vec(corpus_file=str(path), min_count=word2vec.MIN_COUNT, workers=1, **shape).wv


def treatments(model: KeyedVectors) -> dict[str, np.ndarray]:
    unit = unit_vectors(model.vectors.copy())
    frequent = unit[:20_000]
    logs = np.log(model.expandos["count"][: len(frequent)])
    axis = unit_vectors((logs - logs.mean()) @ frequent)
    return {
        DEFAULT[1]: model.vectors,
        "unit vectors": unit,
        "centred": unit - frequent.mean(0),
        "without the axis of frequency": model.vectors - np.outer(model.vectors @ axis, axis),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", nargs="+", type=Path)
    rng = np.random.default_rng(0)
    types, sentences = read(parser.parse_args().stores, rng)
    poles, codes = Poles(PREPOSITIONS, verb_forms(types, sentences)), np.concatenate(sentences)
    shares = plant(types, codes, list(poles.content), rng)
    sentences = np.split(codes, np.cumsum([len(row) for row in sentences])[:-1])
    readings = {}
    for case, spellings in (("lower case", [*map(fold, types)]), ("as written", types)):
        readings[f"{case}, punctuation"] = spellings
        readings[f"{case}, no punctuation"] = [x * any(map(str.isalnum, x)) for x in spellings]
    with ThreadPool(2) as pool:
        models = pool.starmap(train, [(own, sentences) for own in readings.values()])
    found = {
        (reading, name): degrees(vectors, model.key_to_index, shares.index, poles)["combined"]
        for reading, model in zip(readings, models, strict=True)
        for name, vectors in treatments(model).items()
    }

    def gain(truth: np.ndarray, ours: np.ndarray, default: np.ndarray) -> float:
        return spearmanr(truth, ours)[0] - spearmanr(truth, default)[0]

    rows = {}
    for name, values in found.items():
        samples = shares, values, found[DEFAULT]
        error = bootstrap(samples, gain, paired=True, n_resamples=500, method="basic", rng=rng)
        rows[name] = spearmanr(shares, values)[0], gain(*samples), error.standard_error
    print(pd.DataFrame(rows, ["Spearman", "gain", "its standard error"]).T.round(3).to_string())


if __name__ == "__main__":
    main()
