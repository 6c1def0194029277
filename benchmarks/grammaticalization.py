"""The figures of docs/grammaticalization.md.

    python benchmarks/grammaticalization.py tags gum.conllu.gz
    python benchmarks/grammaticalization.py simulate oanc.jsonl.gz --every 6
    python benchmarks/grammaticalization.py agreement RESULTS OTHER-RESULTS [MORE ...]

`tags` parses a treebank's sentences anew, and takes its `case` and `mark` as gold.
`simulate` lets participles take over some uses of prepositions, and sees which measures notice.
`agreement` reads folders that `semconc grammaticalize` wrote. It sets the first two against each
other, and each against the linguists' scales.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import spacy
from spacy.tokens import Doc

import spacy_semconc
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.corpus.source import Source
from spacy_semconc.methods.grammaticalization.inventory import CANDIDATES, PREPOSITIONS
from spacy_semconc.methods.grammaticalization.measures import MEASURES
from spacy_semconc.settings import Settings

# The first three are easy. Universal Dependencies treats the others otherwise.
LEFT_OUT = {"during", "including", "according to", "given", "considering", "ago"}
SIMULATED_USES = 30, 90
# Tokens, as lists of words for each sentence of each document.
Documents = list[list[list[str]]]


def documents(path: str, every: int = 1) -> list[Any]:
    records = list(islice(Source(path, Settings()), 0, None, every))
    return [x.sentences for x in Reader(Settings()).documents(records)]


def tags(treebank: str) -> pd.DataFrame:
    """The rule was written with the odd documents in view, and without the even ones."""
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    rules = {
        name: nlp.create_pipe("semconc_deverbal", config={"labels": labels})
        for name, labels in {"default": None, "paper": ["paper"]}.items()
    }
    counts: dict[tuple[str, str], Counter] = defaultdict(Counter)
    for number, sentences in enumerate(documents(treebank)):
        for s in sentences:
            found = rules["default"].tagger.matches([word.lower() for word in s.words])
            if not (found := [start for start, _, word in found if word not in LEFT_OUT]):
                continue
            written = [word + " " * space for word, space in zip(s.words, s.spaces, strict=True)]
            doc = nlp("".join(written).strip())
            for name, rule in rules.items():
                tagged = {span.start_char for span in rule(doc).spans["deverbal"]}
                for i in found:
                    pair = s.deps[i] in ("case", "mark"), len("".join(written[:i])) in tagged
                    for half in ("even" if number % 2 else "odd", "all"):
                        counts[name, half][pair] += 1
    rows = pd.DataFrame(
        {k: [x[True, True], x[False, True], x[True, False]] for k, x in sorted(counts.items())},
        ["right", "wrong", "missed"],
    ).T
    return rows.eval(
        """
        precision = right / (right + wrong)
        recall = right / (right + missed)
        f1 = 2 * right / (2 * right + wrong + missed)
        """
    )


def participles(texts: Documents, nlp: Any) -> list[str]:
    """The -ing forms that are frequent enough, and nearly always a verb's."""
    places = defaultdict(list)
    for words in (words for text in texts for words in text):
        for i, word in enumerate(words):
            if word.endswith("ing") and word.islower():
                places[word].append(words[max(i - 5, 0) : i + 5])
    taken = {name.split()[0] for name in CANDIDATES}
    often = sorted(
        x for x, own in places.items() if len(own) >= SIMULATED_USES[1] and x not in taken
    )

    def is_verb(word: str) -> bool:
        docs = nlp.pipe(Doc(nlp.vocab, x) for x in places[word][:: len(places[word]) // 10])
        return np.mean([t.tag_ == "VBG" for doc in docs for t in doc if t.text == word]) >= 0.8

    return list(filter(is_verb, often))


def plant(texts: Documents, forms: list[str], rng: np.random.Generator) -> pd.Series:
    """Write each form in some places of one preposition. Returns the share of its uses there.

    Its own uses beyond the rest are struck out, so that frequency says nothing of that share.
    """
    places = defaultdict(list)
    for words in (words for text in texts for words in text):
        for i, word in enumerate(words):
            places[word.lower()].append((words, i))
    pools = {
        x: [places[x][i] for i in rng.permutation(len(places[x]))] for x in (*PREPOSITIONS, *forms)
    }
    shares = pd.Series(rng.uniform(size=len(forms)), forms)
    for form, share in shares.items():
        size = rng.integers(*SIMULATED_USES)
        count = round(share * size)
        pool = pools[rng.choice([x for x in PREPOSITIONS if len(pools[x]) >= 2 * count])]
        for words, i in (pool.pop() for _ in range(count)):
            words[i] = form.capitalize() if words[i].istitle() else form
        for words, i in pools[form][size - count :]:
            words[i] = "something"
    return shares


def simulate(corpus: str, every: int, words: int, **options: Any) -> pd.Series:
    """Each measure's Spearman correlation with the planted share."""
    rng, nlp = np.random.default_rng(0), spacy.load("en_core_web_sm", exclude=["ner"])
    texts = [[s.words for s in sentences] for sentences in documents(corpus, every)]
    shares = plant(texts, rng.permutation(participles(texts, nlp))[:words].tolist(), rng)
    with tempfile.TemporaryDirectory() as folder:
        lines = (json.dumps({"text": "\n".join(map(" ".join, text))}) + "\n" for text in texts)
        (path := Path(folder, "planted.jsonl")).write_text("".join(lines), "utf-8")
        options = {"labels": "*", "seeds": 1, "min_uses": 10, "keep_repeats": True} | options
        table = spacy_semconc.grammaticalize(
            path, Path(folder, "out"), candidates=list(shares.index), **options
        ).set_index("word")
    # There every use counted. For the share, the rule has to tell them apart.
    nlp.add_pipe("semconc_deverbal", config={"candidates": list(shares.index)})
    own = (x for text in texts for x in text if not set(shares.index).isdisjoint(map(str.lower, x)))
    docs = nlp.pipe(Doc(nlp.vocab, words) for words in own)
    tagged = Counter(span.label_ for doc in docs for span in doc.spans["deverbal"])
    table["share"] = table.index.map(tagged) / table["uses"]
    found = table[[*MEASURES, "measured"]].corrwith(shares, method="spearman")
    return found.rename({"measured": "frequency"}).rename(f"{len(shares)} words")


def agreement(folders: list[Path]) -> pd.DataFrame:
    first, second = (
        pd.read_csv(folder / "grammaticalization.tsv", sep="\t", index_col="word")
        .dropna(subset="grammaticalization")
        .rename(columns={"measured": "frequency"})[[*MEASURES, "frequency"]]
        for folder in folders[:2]
    )
    shared = len(first.index.intersection(second.index))
    columns = {("corpora", f"{shared} words"): first.corrwith(second, method="spearman")}
    for folder in folders:
        measures = json.loads((folder / "metrics.json").read_bytes())["measures"]
        for scale in ("hayashi", "kortmann"):
            title = f"{folder.name}, {scale} ({measures['frequency'][scale]['words']})"
            for value in ("spearman", "partial"):
                columns[title, value] = pd.Series({k: x[scale][value] for k, x in measures.items()})
    return pd.DataFrame(columns, [*MEASURES, "frequency"]).astype(float).T


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["tags", "simulate", "agreement"])
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take every Nth document")
    parser.add_argument("--words", type=int, default=60, help="to simulate")
    parser.add_argument("--adapter", default="auto", help="none for plain vectors")
    args = parser.parse_args(arguments)
    if args.what == "tags":
        found = tags(args.paths[0])
    elif args.what == "simulate":
        found = simulate(args.paths[0], args.every, args.words, adapter=args.adapter).to_frame()
    else:
        found = agreement([*map(Path, args.paths)])
    print(found.round(2).to_string())


if __name__ == "__main__":
    main()
