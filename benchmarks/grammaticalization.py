"""Time `grammaticalize` against the plain way: parse everything, then train.

    python benchmarks/grammaticalization.py oanc.jsonl.gz

The plain way's tokenising and parsing are timed on every Nth document, in one process without
NER, and scaled up. Its training is the same work as ours, and is taken at our time. The tags of
both ways are compared on those documents. Run nothing else meanwhile.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import spacy
from measuring import SEMCONC, measure
from spacy.tokens import Doc

from spacy_semconc.analyses.grammaticalization.study import make_tagger
from spacy_semconc.analyses.grammaticalization.survey import PREPOSITIONAL, Survey
from spacy_semconc.corpus.documents import Sentence, to_document
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.corpus.source import Source
from spacy_semconc.corpus.tokens import Tokens
from spacy_semconc.settings import Settings
from spacy_semconc.store.text import to_table


def plain(texts: list[str]) -> tuple[list[Sentence], Counter, float]:
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    nlp.add_pipe("semconc_deverbal")
    start = time.perf_counter()
    documents = [to_document(Tokens.of(nlp.tokenizer(x)), {"id": ""}, "lower")[0] for x in texts]
    sentences = [sentence for document in documents for sentence in document.sentences]
    docs = nlp.pipe(
        Doc(nlp.vocab, words=s.words, spaces=[*s.spaces[:-1], False]) for s in sentences
    )
    tags = Counter((i, x.start) for i, doc in enumerate(docs) for x in doc.spans["deverbal"])
    return sentences, tags, time.perf_counter() - start


def our_tags(sentences: list[Sentence]) -> Counter:
    reader = Reader(Settings(pipeline="en_core_web_sm"))
    table = to_table(sentences).append_column("block", [[0] * len(sentences)])
    survey = Survey(make_tagger(reader.settings, reader.nlp.tokenizer), reader, 0, 0)
    hits = survey(table.set_column(table.num_columns - 1, "block", table["block"].cast("uint64")))
    rows = hits["hits"].to_pylist()
    return Counter((x["row"], x["start"]) for x in rows if x["kind"] == PREPOSITIONAL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--every", type=int, default=25)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as out:
        ours = measure(*SEMCONC, "grammaticalize", *args.corpora, "-q", "-o", out)
        run, metrics = (json.loads(Path(out, f"{x}.json").read_bytes()) for x in ("run", "metrics"))
    print(f"ours: {ours.seconds:.0f} s, {ours.peak_gb:.2f} GB, {run['seconds']}")
    print(
        {name: x["hayashi"] for name, x in metrics["measures"].items()},
        metrics["kortmann"],
        flush=True,
    )
    texts = [x.content for path in args.corpora for x in Source(path, Settings())]
    sentences, tags, seconds = plain(texts[:: args.every])
    seconds *= metrics["tokens"] / sum(map(len, sentences))
    total = seconds + run["seconds"]["train"]
    print(
        f"plain: {seconds:.0f} s to parse, {total:.0f} s in all, {total / ours.seconds:.1f} times "
        "ours"
    )
    found = our_tags(sentences)
    print(f"{tags.total()} tags, of which {((tags - found) + (found - tags)).total()} differ")


if __name__ == "__main__":
    main()
