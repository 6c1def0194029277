"""Is any way into the product slow, on short documents, long ones or a tiny corpus?

    python benchmarks/interfaces.py

Each way takes the same text to scores, in one process, and loads the encoder anew. Ratios are to
`compare`, which the command calls. Run nothing else meanwhile.
"""

import argparse
import json
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pandas as pd
import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from speed import write_corpora

import spacy_semconc

Texts = list[list[str]]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def pipeline() -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("semconc_vectors")
    nlp.add_pipe("semconc_aggregator")
    return nlp


def score(nlp: Language, corpora: Iterable[Iterable[Doc] | DocBin]) -> None:
    aggregator = nlp.get_pipe("semconc_aggregator")
    for name, docs in zip("ab", corpora, strict=True):
        aggregator.add(docs, corpus=name)
    aggregator.compare("a", "b")


def ways_in(texts: Texts, folder: Path) -> tuple[dict[str, float], Language]:
    files = [folder / f"{name}.jsonl" for name in "ab"]
    for file, own in zip(files, texts, strict=True):
        file.write_text("".join(json.dumps({"text": text}) + "\n" for text in own))
    bins = [DocBin(docs=spacy.blank("en").pipe(own)) for own in texts]
    found = {"compare": seconds(partial(spacy_semconc.compare, *files, folder / "out"))}
    ways = {
        "nlp.pipe": lambda nlp: (nlp.pipe(own) for own in texts),
        "nlp(text)": lambda nlp: (map(nlp, own) for own in texts),
        "DocBins": lambda nlp: bins,
    }
    for name, corpora in ways.items():
        nlp = pipeline()
        found[name] = seconds(partial(score, nlp, corpora(nlp)))
    return found, nlp


def afterwards(nlp: Language, text: str, folder: Path) -> dict[str, float]:
    doc = nlp.make_doc(text)
    each = 1e6 / len(doc)
    return {
        "token._.change_score, µs": each * seconds(lambda: [t._.change_score for t in doc]),
        "doc._.change_scores, µs a token": each * seconds(lambda: doc._.change_scores),
        "to_disk, s": seconds(lambda: nlp.to_disk(folder)),
        "spacy.load and a first Doc, s": seconds(lambda: spacy.load(folder)("The plane landed.")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=40_000)
    args = parser.parse_args()
    warnings.simplefilter("ignore", spacy_semconc.SemconcWarning)
    with tempfile.TemporaryDirectory() as scratch:
        files, _ = write_corpora(Path(scratch), args.words)
        lines = [Path(file).read_text("utf-8").splitlines() for file in files]
        shapes = {
            "tiny": [own[:60] for own in lines],
            "a sentence a document": lines,
            "one document": [[" ".join(own)] for own in lines],
        }
        pipeline()("The first use imports and caches.")
        rows = {}
        for name, texts in shapes.items():
            (folder := Path(scratch, name)).mkdir()
            rows[name], nlp = ways_in(texts, folder)
        table = pd.DataFrame(rows)
        print(table.round(1), (table / table.loc["compare"]).round(2), sep="\n")
        print(pd.Series(afterwards(nlp, texts[0][0], Path(scratch, "saved"))).round(2).to_string())


if __name__ == "__main__":
    main()
