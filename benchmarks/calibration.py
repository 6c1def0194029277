"""Do the tests keep quiet where nothing changed, and find what was planted?

    python benchmarks/calibration.py demo:all
    python benchmarks/calibration.py oanc.jsonl.gz --where genre=slate

Random documents of the corpus are encoded once and split again and again, by document.
Planting needs en_core_web_sm, to tell nouns.
"""

import argparse
import copy
import math
import random
import warnings
from collections import Counter

import numpy as np
import pandas as pd
import spacy
from spacy.tokens import Doc

from spacy_semconc import SemconcWarning
from spacy_semconc.corpus.source import Source
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.lists import Lists, word_lists
from spacy_semconc.pipeline.annotations import VECTORS
from spacy_semconc.settings import DEFAULTS, Settings

PLANTINGS, PLANTED = 5, 20


class Remembering(Encoder):
    """Planting rewrites few sentences, so the others are not encoded again."""

    def __init__(self) -> None:
        super().__init__(DEFAULTS)
        self.known: dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]] = {}

    def on_device(self, sentences: Lists, stay: bool) -> tuple[np.ndarray, np.ndarray]:
        keys = [tuple(words) for words in sentences.to_pylist()]
        if new := [key for key in keys if key not in self.known]:
            cuts = np.cumsum([len(key) for key in new])[:-1]
            parts = (np.split(array, cuts) for array in super().on_device(word_lists(new), False))
            self.known.update(zip(new, zip(*parts, strict=True), strict=True))
        return tuple(map(np.concatenate, zip(*(self.known[key] for key in keys), strict=True)))


nlp = spacy.blank("en")
vectors = nlp.add_pipe("semconc_vectors")
vectors.model.attrs["encoder"] = Remembering()
aggregator = nlp.add_pipe("semconc_aggregator")


def sample(args: argparse.Namespace, rng: random.Random) -> list[Doc]:
    """Documents up to the token budget, each cut to `--most` tokens."""
    records = list(Source(args.corpus, Settings(where=args.where)))
    rng.shuffle(records)
    docs, tokens = [], 0
    for record in records:
        docs.append(nlp.tokenizer(record.content)[: args.most].as_doc())
        if (tokens := tokens + len(docs[-1])) >= args.tokens:
            break
    print(f"{len(docs)} documents, {tokens:,} tokens")
    return list(vectors.pipe(docs))


def compare(source: list[Doc], target: list[Doc]) -> pd.DataFrame:
    aggregator.reset()
    aggregator.add(source, corpus="source")
    aggregator.add(target, corpus="target")
    return aggregator.compare().set_index("word")


def null_split(docs: list[Doc], share: float, rng: random.Random) -> dict[str, float]:
    docs = rng.sample(docs, len(docs))
    cut = round(len(docs) * share)
    scores = compare(docs[:cut], docs[cut:])
    rare = scores[["freq_source", "freq_target"]].min(axis=1) <= 20
    row = {"share": share, "words": len(scores), "rare mean": scores["change_score"][rare].mean()}
    for test in ("change", "shift"):
        row[f"{test} p<.05"] = (scores[f"{test}_p"].dropna() < 0.05).mean()
        row[f"{test} q<.05"] = (scores[f"{test}_q"] < 0.05).sum()
    return row


def rewrite(doc: Doc, words: list[str], encode: bool) -> Doc:
    """The Doc with other words: encoded as they now read, or with the vectors that it had."""
    new = Doc(nlp.vocab, words=words, spaces=[bool(token.whitespace_) for token in doc])
    if not encode:
        new.user_data[VECTORS] = doc.user_data[VECTORS]
    return new


def noun_means(docs: list[Doc]) -> dict[str, np.ndarray]:
    """The mean direction of each word that is a noun in nine of ten uses."""
    tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger", "attribute_ruler"])
    tagged = [token for doc in tagger.pipe(doc.text for doc in docs) for token in doc]
    uses = Counter(token.lower_ for token in tagged)
    as_noun = Counter(token.lower_ for token in tagged if token.pos_ == "NOUN")
    means = {w: 0 for w, n in as_noun.items() if w.isalpha() and n >= max(15, 0.9 * uses[w])}
    for token in (t for doc in docs for t in doc if t.lower_ in means):
        means[token.lower_] = means[token.lower_] + token._.semconc_vector
    return {word: total / np.linalg.norm(total) for word, total in means.items()}


def choose_pairs(
    means: dict[str, np.ndarray], before: Counter, after: Counter, rng: random.Random
) -> dict[str, str]:
    """For some nouns, a random one of the less similar half, to be 30% or more of 50 uses."""
    pairs: dict[str, str] = {}
    for word in rng.sample(list(means), len(means)):
        taken = {*pairs, *pairs.values()}
        unrelated = sorted(means, key=lambda w: means[w] @ means[word])[: len(means) // 2]
        totals = {w: after[w] + after[word] for w in unrelated if w not in taken}
        donors = [w for w, n in totals.items() if n >= 50 and after[w] >= 0.3 * n]
        if donors and word not in taken and before[word] > 15 and len(pairs) < PLANTED:
            pairs[rng.choice(donors)] = word
    return pairs


def told_p(source: list[Doc], target: list[Doc], word: str, donor: str) -> float:
    """Fisher's exact test on blocks of documents, for one who is told which uses are planted."""

    def blocks(docs: list[Doc], *words: str) -> int:
        wanted = [nlp.vocab.strings[word] for word in words]
        return len(
            {i % 32 for i, x in enumerate(docs) if np.isin(x.to_array("LOWER"), wanted).any()}
        )

    before, after, changed = (
        blocks(source, word),
        blocks(target, word, donor),
        blocks(target, donor),
    )
    return math.comb(after, changed) / math.comb(before + after, changed)


def planted(source: list[Doc], target: list[Doc], pairs: dict[str, str], encode: bool) -> list:
    """A row for each planted word."""
    docs = [rewrite(doc, [pairs.get(t.lower_, t.text) for t in doc], encode) for doc in target]
    scores = compare(source, docs)
    uses = Counter(token.lower_ for doc in target for token in doc)
    texts = ["".join(doc.text.lower().split()) for doc in target]
    rows = []
    for donor, word in pairs.items():
        score = scores.reindex([word]).iloc[0]
        row = {
            "relabelled": "in the text" if encode else "after encoding",
            "word": word,
            "donor": donor,
            "share": uses[donor] / (uses[donor] + uses[word]),
            "uses": uses[donor] + uses[word],
            "q<.05": score["change_q"] < 0.05 or score["shift_q"] < 0.05,
            "p<.05": score["change_p"] < 0.05 or score["shift_p"] < 0.05,
            "broader": score["change_score"] < 0,
            "told p<.001": told_p(source, target, word, donor) < 0.001,
        }
        if encode and word in scores.index:  # Examples are encoded from the text.
            top = aggregator.examples(word, "target", 10).itertuples()
            around = ["".join((x.left[-25:] + x.word + x.right[:25]).lower().split()) for x in top]
            row["top 10 planted"] = np.mean([all(x not in t for t in texts) for x in around])
        rows.append(row)
    return rows


def plantings(source: list[Doc], target: list[Doc], rng: random.Random) -> pd.DataFrame:
    means = noun_means(target)
    counts = [Counter(token.lower_ for doc in docs for token in doc) for docs in (source, target)]
    rows = []
    for _ in range(PLANTINGS):
        pairs = choose_pairs(means, *counts, rng)
        rows += planted(source, target, pairs, False) + planted(source, target, pairs, True)
    return pd.DataFrame(rows)


def summary(table: pd.DataFrame, by: list) -> str:
    groups = table.groupby(["relabelled", *by], observed=True)
    shares = groups[["q<.05", "p<.05", "broader", "top 10 planted", "told p<.001"]].mean()
    return shares.assign(words=groups.size()).round(3).to_string()


def restyled(source: list[Doc], target: list[Doc]) -> dict:
    """One side in short sentences: every comma a full stop. No word's meaning differs."""
    docs = [rewrite(d, ["." if t.text in ",;" else t.text for t in d], True) for d in target]
    scores = compare(source, docs)
    return {
        "words": len(scores),
        "offset": scores.attrs["offset"],
        "against zero": (scores["change_q"] < 0.05).sum(),
        "against zero and the offset": scores["verdict"].isin(["broader", "narrower"]).sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--where", action="append", default=[])
    parser.add_argument("--tokens", type=int, default=300_000)
    parser.add_argument("--most", type=int, default=4000, help="tokens taken from a document")
    parser.add_argument("--restyle", action="store_true", help="also cut one side's sentences")
    parser.add_argument("--splits", type=int, default=10, help="how many, from 2")
    parser.add_argument("--splits-only", action="store_true", help="plant nothing")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    warnings.simplefilter("ignore", SemconcWarning)
    rng = random.Random(args.seed)
    docs = sample(args, rng)
    planting = copy.copy(rng)
    table = pd.DataFrame(null_split(docs, (0.5, 0.1)[i % 2], rng) for i in range(args.splits))
    print(table.round(3).to_string(), table.agg(["mean", "median"]).round(3).to_string(), sep="\n")
    print(table.groupby("share").mean().round(3).to_string(), flush=True)
    if args.splits_only:
        return
    source, target = docs[::2], docs[1::2]
    table = plantings(source, target, planting)
    print(summary(table, []))
    print(summary(table, [pd.cut(table["share"], [0.29, 0.5, 1])]))
    print(summary(table, [pd.cut(table["uses"], [49, 99, np.inf])]))
    if args.restyle:
        print("restyled:", restyled(source, target))


if __name__ == "__main__":
    main()
