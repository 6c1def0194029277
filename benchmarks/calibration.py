"""Do the tests keep quiet where nothing changed, and find what was planted?

    python benchmarks/calibration.py demo:all
    python benchmarks/calibration.py oanc.jsonl.gz --where genre slate

Random documents of the corpus are encoded once and split again and again, by document.
Planting needs en_core_web_sm, to tell nouns.
"""

import argparse
import random
import warnings
from collections import Counter

import numpy as np
import pandas as pd
import spacy
from spacy.tokens import Doc

from spacy_semconc import SemconcWarning
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.pipeline.annotations import VECTORS
from spacy_semconc.settings import DEFAULTS

SPLITS, PLANTED = 10, 20
nlp = spacy.blank("en")
vectors = nlp.add_pipe("semconc_vectors")
aggregator = nlp.add_pipe("semconc_aggregator")


def sample(args: argparse.Namespace, rng: random.Random) -> list[Doc]:
    """Documents up to the token budget, each cut to `--most` tokens."""
    source = Reader(DEFAULTS, nlp).open(args.corpus)
    records = [
        r for r in source.records() if not args.where or r[1][args.where[0]] == args.where[1]
    ]
    rng.shuffle(records)
    docs, tokens = [], 0
    for text, _ in records:
        docs.append(nlp.tokenizer(text)[: args.most].as_doc())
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
    copy = Doc(nlp.vocab, words=words, spaces=[bool(token.whitespace_) for token in doc])
    if encode:
        return copy
    copy.user_data[VECTORS] = doc.user_data[VECTORS]
    return copy


def choose_pairs(source: list[Doc], target: list[Doc], rng: random.Random) -> dict[str, str]:
    """For some nouns, the least similar noun that will make up 30 to 50% of 50 uses or more."""
    tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger", "attribute_ruler"])
    tagged = [token for doc in tagger.pipe(doc.text for doc in target) for token in doc]
    before = Counter(token.lower_ for doc in source for token in doc)
    after = Counter(token.lower_ for doc in target for token in doc)
    as_noun = Counter(token.lower_ for token in tagged if token.pos_ == "NOUN")
    nouns = [w for w, n in as_noun.items() if w.isalpha() and n >= max(15, 0.9 * after[w])]
    means = dict.fromkeys(nouns, 0)
    for token in (t for doc in target for t in doc if t.lower_ in means):
        means[token.lower_] = means[token.lower_] + token._.semconc_vector
    means = {word: total / np.linalg.norm(total) for word, total in means.items()}
    pairs: dict[str, str] = {}
    for word in rng.sample(nouns, len(nouns)):
        taken = {*pairs, *pairs.values()}
        totals = {w: after[w] + after[word] for w in nouns if w != word and w not in taken}
        donors = [w for w, n in totals.items() if n >= 50 and 0.3 <= after[w] / n <= 0.5]
        if donors and word not in taken and before[word] > 15 and len(pairs) < PLANTED:
            pairs[min(donors, key=lambda w: means[w] @ means[word])] = word
    return pairs


def planted(source: list[Doc], target: list[Doc], pairs: dict[str, str], encode: bool) -> dict:
    docs = [rewrite(doc, [pairs.get(t.lower_, t.text) for t in doc], encode) for doc in target]
    scores = compare(source, docs).reindex(pairs.values())
    row = {
        "words": len(scores),
        "q<.05": (scores[["change_q", "shift_q"]].min(axis=1) < 0.05).mean(),
        "p<.05": (scores[["change_p", "shift_p"]].min(axis=1) < 0.05).mean(),
        "broader": (scores["change_score"] < 0).mean(),
    }
    if encode:  # Examples are encoded from the text, so only here are they the planted vectors.
        texts = ["".join(doc.text.lower().split()) for doc in target]
        hits = []
        for word in scores.dropna(subset="change_score").index:
            for x in aggregator.examples(word, "target", 10).itertuples():
                around = "".join((x.left[-25:] + x.word + x.right[:25]).lower().split())
                hits.append(not any(around in text for text in texts))
        row["top 10 planted"] = np.mean(hits)
    return row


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
    parser.add_argument("--where", nargs=2, metavar=("FIELD", "VALUE"))
    parser.add_argument("--tokens", type=int, default=300_000)
    parser.add_argument("--most", type=int, default=4000, help="tokens taken from a document")
    parser.add_argument("--restyle", action="store_true", help="also cut one side's sentences")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    warnings.simplefilter("ignore", SemconcWarning)
    rng = random.Random(args.seed)
    docs = sample(args, rng)
    table = pd.DataFrame(null_split(docs, (0.5, 0.1)[i % 2], rng) for i in range(SPLITS))
    print(table.round(3).to_string(), table.agg(["mean", "median"]).round(3).to_string(), sep="\n")
    print(table.groupby("share").mean().round(3).to_string(), flush=True)
    source, target = docs[::2], docs[1::2]
    pairs = choose_pairs(source, target, rng)
    print("relabelled after encoding:", planted(source, target, pairs, encode=False))
    print("rewritten before encoding:", planted(source, target, pairs, encode=True))
    if args.restyle:
        print("restyled:", restyled(source, target))


if __name__ == "__main__":
    main()
