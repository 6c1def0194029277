"""Do the tests and the verdicts keep quiet where nothing changed, and find what was planted?

    python benchmarks/calibration.py splits demo:old demo:new --documents 12 12
    python benchmarks/calibration.py slips demo:new --documents 6 6
    python benchmarks/calibration.py planted demo:old demo:new --documents 30 30 --times 3

The corpora are encoded once, and their documents are dealt to two sides again and again.
Planting needs en_core_web_sm, to tell nouns.
"""

import argparse
import random
import string
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import spacy
from spacy.tokens import Doc
from splitting import Uses

from spacy_semconc.analyses.compare import compare_corpora
from spacy_semconc.analyses.timeline import trace
from spacy_semconc.corpus.source import Source
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.lists import Lists, word_lists
from spacy_semconc.methods.significance import FDR
from spacy_semconc.settings import Settings
from spacy_semconc.store.corpus import side_by_side
from spacy_semconc.store.spec import StoreSpec

TESTS = ("change", "shift", "sense")
SLIPS, PLANTED, TAGGED_TOKENS = 0.02, 20, 60_000


class Remembering(Encoder):
    """Planting rewrites few sentences, so the others are not encoded again."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.known: dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]] = {}

    def on_device(self, sentences: Lists, stay: bool) -> tuple[np.ndarray, np.ndarray]:
        keys = [tuple(words) for words in sentences.to_pylist()]
        if new := [key for key in keys if key not in self.known]:
            cuts = np.cumsum([len(key) for key in new])[:-1]
            parts = (np.split(array, cuts) for array in super().on_device(word_lists(new), False))
            self.known.update(zip(new, zip(*parts, strict=True), strict=True))
        return tuple(map(np.concatenate, zip(*(self.known[key] for key in keys), strict=True)))


class Study:
    """Random documents of the corpora, up to a number of tokens, with their vectors."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.settings = Settings(where=args.where, model=args.model, adapter=args.adapter)
        self.sizes, self.rng = args.documents, random.Random(args.seed)
        self.nlp, encoder = spacy.blank("en"), Remembering(self.settings)
        self.vectors = self.nlp.add_pipe("semconc_vectors")
        self.vectors.model.attrs["encoder"] = encoder
        self.spec = StoreSpec.of(encoder.spec, self.settings)
        records = [record for path in args.corpora for record in Source(path, self.settings)]
        docs, tokens = [], 0
        for record in self.rng.sample(records, len(records)):
            docs.append(self.nlp.tokenizer(record.content)[: args.most].as_doc())
            if (tokens := tokens + len(docs[-1])) >= args.tokens:
                break
        print(f"{len(docs)} documents, {tokens:,} tokens", flush=True)
        self.docs = list(self.vectors.pipe(docs))

    def deal(self) -> list[list[int]]:
        """The numbers of each side's documents."""
        numbers = iter(self.rng.sample(range(len(self.docs)), sum(self.sizes)))
        return [[next(numbers) for _ in range(size)] for size in self.sizes]

    def scores(self, uses: Uses, sides: Sequence[Sequence[int]]) -> pd.DataFrame:
        """scores.tsv, or with more than two sides timeline.tsv."""
        corpora = (uses.corpus(side, self.rng.getrandbits(32)) for side in sides)
        named = side_by_side({str(i): corpus for i, corpus in enumerate(corpora)})
        if len(sides) > 2:
            return trace(named, self.settings, spec=self.spec).table.set_index("word")
        found = compare_corpora(*named.values(), self.settings, spec=self.spec)
        return found.scores.set_index("word")

    def between(self, source: list[Doc], target: list[Doc]) -> pd.DataFrame:
        cut, docs = len(source), source + target
        return self.scores(Uses.of_docs(docs), [range(cut), range(cut, len(docs))])

    def rewritten(self, docs: list[Doc], rewrite: Callable[[str], str]) -> list[Doc]:
        """The Docs with other words, encoded as they now read."""
        new = (
            Doc(doc.vocab, [rewrite(t.text) for t in doc], [bool(t.whitespace_) for t in doc])
            for doc in docs
        )
        return list(self.vectors.pipe(new))


def found_in(scores: pd.DataFrame) -> dict[str, pd.Series]:
    found = {f"{x}_q": scores[f"{x}_q"] < FDR for x in (*TESTS, "trend") if f"{x}_q" in scores}
    return found | {"verdict": scores["verdict"].fillna("") != ""}


def splits(study: Study, times: int) -> None:
    uses, rows = Uses.of_docs(study.docs), []
    for _ in range(times):
        scores = study.scores(uses, study.deal())
        row = {name: x.any() for name, x in found_in(scores).items()}
        row |= {f"{x}_p": (scores[f"{x}_p"].dropna() < 0.05).mean() for x in TESTS}
        rows.append(row | {"words": scores.index.nunique()})
    table = pd.DataFrame(rows)
    print(f"Splits with any finding, of {times}:", table.select_dtypes(bool).sum().to_dict())
    print("Means, of p under 0.05:", table.select_dtypes("number").mean().round(3).to_dict())


def slips(study: Study, times: int) -> None:
    """One letter in fifty is misread on one side, whose text is the other side's or its own."""
    rng = study.rng

    def misread(word: str) -> str:
        wrong = (x.isalpha() and rng.random() < SLIPS for x in word)
        return "".join(rng.choice(string.ascii_lowercase) if next(wrong) else x for x in word)

    for _ in range(times):
        first, second = ([study.docs[i] for i in side] for side in study.deal())
        scanned = study.rewritten(second, misread)
        for name, source in (("the same documents", second), ("other documents", first)):
            scores = study.between(source, scanned)
            counts = {test: int(x.sum()) for test, x in found_in(scores).items()}
            print(f"Against {name}, of {len(scores)} words:", counts)


def noun_means(docs: list[Doc]) -> dict[str, np.ndarray]:
    """The mean direction of each word that is a noun in nine of ten uses."""
    tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger", "attribute_ruler"])
    texts = (doc[: TAGGED_TOKENS // len(docs)].text for doc in docs)
    tagged = [token for doc in tagger.pipe(texts) for token in doc]
    uses = Counter(token.lower_ for token in tagged)
    as_noun = Counter(token.lower_ for token in tagged if token.pos_ == "NOUN")
    means = {w: 0 for w, n in as_noun.items() if w.isalpha() and n >= max(5, 0.9 * uses[w])}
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


def plantings(study: Study, times: int) -> Iterator[pd.DataFrame]:
    """For each planted word, what found it."""
    means = noun_means(study.docs)
    for _ in range(times):
        sides = source, target = [[study.docs[i] for i in side] for side in study.deal()]
        counts = [Counter(token.lower_ for doc in docs for token in doc) for docs in sides]
        pairs = choose_pairs(means, *counts, study.rng)
        changed = study.rewritten(target, lambda word, pairs=pairs: pairs.get(word.lower(), word))
        scores = study.between(source, changed).reindex(pairs.values())
        table = pd.DataFrame(found_in(scores))
        table["any q"] = table.filter(like="_q").any(axis=1)
        table["any p"] = (scores[[f"{x}_p" for x in TESTS]] < 0.05).any(axis=1)
        yield table.assign(lower_kappa=scores["change_score"] < 0)


def planted(study: Study, times: int) -> None:
    table = pd.concat(plantings(study, times))
    print(f"Of {len(table)} planted words:", table.mean().round(2).to_dict())


def main(arguments: Sequence[str] | None = None) -> None:
    checks = {"splits": (splits, 200), "slips": (slips, 1), "planted": (planted, 5)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--where", action="append", default=[])
    parser.add_argument(
        "--documents", type=int, nargs="+", default=[12, 12], help="on each side, or in each period"
    )
    parser.add_argument("--times", type=int, help="how often to deal the documents")
    parser.add_argument("--tokens", type=int, default=310_000, help="how many to encode")
    parser.add_argument("--most", type=int, help="tokens taken from a document")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--adapter", default="auto")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args(arguments)
    check, times = checks[args.check]
    check(Study(args), args.times or times)


if __name__ == "__main__":
    main()
