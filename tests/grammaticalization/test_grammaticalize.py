import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy
from gensim.models import KeyedVectors, Word2Vec
from scipy import stats
from support import (
    NOUNS,
    WIDTH,
    deverbal_documents,
    plain_vectors,
    read_json,
    read_tsv,
    write_jsonl,
)

import spacy_semconc
from spacy_semconc.analyses.grammaticalization import word2vec
from spacy_semconc.methods.grammaticalization import agreement as analyses
from spacy_semconc.methods.grammaticalization import inventory

TEXTS = deverbal_documents()
SMALL = {"min_tokens": 0, "repeatable": True, "keep_repeats": True}
FLAGS = ["--min-tokens", 0, "--repeatable", "--keep-repeats"]
PUBLIC = "word freq preposition verb combined inverse_kappa grammaticalization low high"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, options):
    folder = tmp_path_factory.mktemp("deverbal")
    write_jsonl(folder / "corpus.jsonl", TEXTS, year=[1851] * 11 + [1903])
    spacy_semconc.grammaticalize(folder / "corpus.jsonl", folder / "out", **SMALL, **options)
    return folder


@pytest.fixture(scope="module")
def docs():
    """The plain way: every sentence is parsed."""
    return list(spacy.load("en_core_web_sm").pipe("\n".join(TEXTS).splitlines()))


@pytest.fixture
def table(folder, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return read_tsv(folder / "out/grammaticalization.tsv").set_index("word")


def test_the_tags_are_those_of_parsing_everything(table, docs, folder):
    assert ["word", *table][:9] == PUBLIC.split()
    found = [t for doc in docs for t in doc if t.lower_ in ("during", "according", "following")]
    tagged = Counter(t.lower_ for t in found if t.dep_ in ("prep", "advcl"))
    assert {word.split()[0]: n for word, n in table["freq"].items() if n} == tagged
    share = tagged["following"] / sum(t.lower_ == "following" for t in found)
    assert table.at["following", "share"] == pytest.approx(share) and share < 0.8
    assert "cannot tag it: 0 of" in table.at["ago", "note"]
    assert table.at["bating", "note"] == "not in the corpus"
    examples = read_tsv(folder / "out/examples.tsv").query("word == 'following'")
    assert examples["left"][examples["kind"] == "verbal"].str.startswith("He was").any()
    assert not examples["left"][examples["kind"] == "prepositional"].str.startswith("He").any()


def test_the_measures_follow_the_formulas(table, docs, folder):
    verbs = {t.lower_ for doc in docs for t in doc if t.pos_ == "VERB"} - {"following", "according"}
    rows = []
    for path in sorted((folder / "out/vectors").iterdir()):
        vectors = KeyedVectors.load_word2vec_format(path, binary=True)
        assert vectors.vector_size == 200 and "following" in vectors

        def cosine(word, others, vectors=vectors):
            mean = np.mean([vectors[x] for x in others if x in vectors and x != word], 0)
            return vectors.cosine_similarities(vectors[word], [mean])[0]

        poles = inventory.PREPOSITIONS, verbs
        rows.append([cosine(x, pole) for x in ("according_to_TAGGED", "with") for pole in poles])
    preposition, verb, *own = np.array(rows).T
    combined = (preposition - verb) / 2
    interval = stats.t.interval(0.95, 2, combined.mean(), stats.sem(combined))
    expected = [preposition.mean(), -verb.mean(), combined.mean(), combined.mean(), *interval]
    columns = ["preposition", "verb", "combined", "grammaticalization", "low", "high"]
    assert table.loc["according to", columns].tolist() == pytest.approx(expected, abs=2e-6)
    left_out = read_tsv(folder / "out/prepositions.tsv").set_index("word")
    assert left_out.at["with", "combined"] == pytest.approx((own[0] - own[1]).mean() / 2, abs=2e-6)


def test_inverse_kappa_is_that_of_the_tagged_uses(table, docs, options):
    uses = []
    for doc in docs:
        for t in (t for t in doc if t.lower_ == "during" and t.dep_ in ("prep", "advcl")):
            [x] = plain_vectors(options["model"], doc.text, [(t.idx, t.idx + len(t))])
            uses.append(x / np.linalg.norm(x))
    dots = np.array(uses) @ np.array(uses).T
    l2 = dots[~np.eye(len(uses), dtype=bool)].mean()
    expected = (1 - l2) / (np.sqrt(l2) * (WIDTH - l2))
    assert table.at["during", "inverse_kappa"] == pytest.approx(expected, rel=0.03)


def test_a_run_repeats_and_its_vectors_serve_again(table, folder, semconc, monkeypatch):
    corpus, columns = folder / "corpus.jsonl", ["freq", "combined", "low"]
    printed = semconc(
        "grammaticalize", corpus, *FLAGS, "--by", "year", "--bin", 50, "-o", "decades"
    )
    periods = read_tsv("decades/periods.tsv").set_index(["word", "period"])
    assert periods["freq"].groupby("word").sum().equals(table["freq"].sort_index())
    assert periods.loc["during", "combined"].notna().to_dict() == {
        1850: True,
        1900: False,
    }
    assert "too rare" in periods.at[("during", 1900), "note"] and "during" in printed.out
    semconc("grammaticalize", corpus, *FLAGS)
    assert (
        read_tsv("output/grammaticalization.tsv").set_index("word")[columns].equals(table[columns])
    )
    monkeypatch.setattr(word2vec, "train", None)
    semconc("grammaticalize", corpus, "--keep-repeats", "--vectors", "output/vectors")
    assert (
        read_tsv("output/grammaticalization.tsv").set_index("word")[columns].equals(table[columns])
    )
    assert len(list(Path("output/vectors").iterdir())) == 3
    assert "\tverbal\t" in semconc("examples", "output", "Following").out


def test_training_that_was_stopped_ends_as_one_that_was_not(table, folder, semconc, monkeypatch):
    monkeypatch.setattr(word2vec, "_SAVE_SECONDS", -1)
    train, calls = Word2Vec.train, []

    def failing(*arguments, **more):
        calls.append(1)
        if len(calls) == 3:
            raise OSError("no room")
        return train(*arguments, **more)

    monkeypatch.setattr(Word2Vec, "train", failing)
    command = ["grammaticalize", folder / "corpus.jsonl", *FLAGS, "--seeds", 1]
    semconc.fails(*command)
    semconc(*command)
    assert len(calls) == 6
    assert (
        Path("output/vectors/seed-0.bin").read_bytes()
        == (folder / "out/vectors/seed-0.bin").read_bytes()
    )


def test_own_poles_in_another_language_need_no_parser(table, semconc):
    texts = [text.replace("during", "während") for text in TEXTS]
    for name, words in {"c": ["Während"], "f": ["in", "on", "with", "bei"], "v": NOUNS}.items():
        Path(name).write_text("\n".join(words), "utf-8")
    lists = ["--candidates", "c", "--function-words", "f", "--content-words", "v", "--labels", "*"]
    semconc("grammaticalize", write_jsonl("de.jsonl", texts), "--lang", "de", *lists, *FLAGS)
    [row] = read_tsv("output/grammaticalization.tsv").itertuples()
    assert (row.word, row.freq) == ("während", "".join(texts).count("während"))
    metrics = read_json("output/metrics.json")
    assert (metrics["hayashi"], metrics["function_words_missing"]) == (None, ["bei"])


def test_a_candidate_may_be_a_function_word_too(table, folder):
    poles = {"function_words": ["following", "in", "on", "with"], "content_words": NOUNS}
    found = spacy_semconc.grammaticalize(folder / "corpus.jsonl", seeds=1, **poles, **SMALL)
    assert found.set_index("word").at["following", "freq"] == table.at["following", "freq"]


def test_a_store_brings_its_language(table, folder, semconc):
    semconc("reduce", folder / "corpus.jsonl", "--lang", "de", "-o", "store")
    assert "dependency parse" in semconc.fails("grammaticalize", "store", "--min-tokens", 0)
    assert "left out already" in semconc.fails("grammaticalize", "store", "--paper")


def test_bad_input_is_told_with_its_counts(table, folder, semconc):
    corpus = folder / "corpus.jsonl"
    Path("none.txt").write_text("zwecks\nlaut")
    Path("model").write_bytes(pickle.dumps({}))
    Path("plain.vec").write_text(
        "6 2\n" + "".join(f"{w} 1 0.5\n" for w in "in on with saw took found".split())
    )
    for arguments, message in [
        ([], "tokens; stable vectors need 500,000"),
        ([*FLAGS, "--candidates", "none.txt"], "None of the 2 candidates"),
        ([*FLAGS, "--min-uses", 999], f"during {table.at['during', 'freq']} of"),
        ([*FLAGS, "--function-words", "none.txt"], "has 0 of the 2 function words"),
        (["--vectors", "model"], "save_word2vec_format"),
        (["--vectors", "plain.vec"], "no vectors of tagged uses"),
        (["--lang", "de"], "--pipeline"),
    ]:
        assert message in semconc.fails("grammaticalize", corpus, *arguments)
    assert not Path("output").exists()


def test_the_aggregator_scores_without_an_encoder(table):
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    nlp.add_pipe("semconc_deverbal")
    aggregator = nlp.add_pipe("semconc_aggregator", config={"keep_repeats": True})
    docs = list(nlp.pipe(TEXTS))
    aggregator.add(docs, corpus="all")
    found = aggregator.grammaticalize(min_tokens=0, seeds=2).set_index("word")
    tagged = Counter(span.label_ for doc in docs for span in doc.spans["deverbal"])
    assert found["freq"][found["freq"] > 0].to_dict() == tagged
    nlp.to_disk("model")
    doc = spacy.load("model")("He was following us during the storm.")
    degree = found.at["during", "grammaticalization"]
    assert doc._.grammaticalization == {"during": degree}
    assert (doc[4]._.grammaticalization, doc[2]._.grammaticalization) == (degree, None)
    assert doc.vocab.lookups.get_table("semconc_grammaticalization")["during"] == degree
    with pytest.raises(spacy_semconc.SemconcError, match="without vectors"):
        aggregator.kappa("all")


def test_agreement_with_the_scales():
    rng, words = np.random.default_rng(0), list(inventory.CANDIDATES)
    table = pd.DataFrame(rng.normal(size=(len(words), 6)), columns=[*analyses.MEASURES, "freq"])
    table = table.assign(word=words, verb=[inventory.KORTMANN.get(word, 0) for word in words])
    metrics = analyses.agreement(table, table.set_index("word")[["combined"]], 0)
    rows = table.set_index("word").loc[list(inventory.HAYASHI)]
    for name, column in {"grammaticalization": "grammaticalization", "frequency": "freq"}.items():
        expected = stats.spearmanr(rows[column], list(inventory.HAYASHI.values()))
        found = metrics["measures"][name]["hayashi"]
        assert (found["spearman"], found["p"], found["words"]) == pytest.approx((*expected, 37))
    assert metrics["hayashi"] == metrics["measures"]["grammaticalization"]["hayashi"]["spearman"]
    assert metrics["measures"]["verb"]["kortmann_one_per_level"]["low"] == pytest.approx(1)
    table["grammaticalization"] = table["word"].map(inventory.HAYASHI)
    disputed = analyses.disagreements(table)[:5]
    assert set(disputed["word"]) == set(inventory.DISPUTED) and set(disputed["nearer"]) == {
        "hayashi"
    }


def test_training_where_gensim_could_not_open_the_path(tmp_path, monkeypatch):
    """As on Windows. Words that share their contexts must still come out alike."""
    monkeypatch.setattr(word2vec, "_PATH_ENCODING", "ascii")
    rng, topics = np.random.default_rng(0), [[f"{x}{i}" for i in range(40)] for x in "éž"]
    lines = [" ".join(rng.choice(topics[i % 2], 10)) for i in range(3000)]
    (path := tmp_path / "Müller.txt").write_text("\n".join(lines) + "\n", "utf-8")
    text = word2vec.Slice(path, 30_000)
    assert list(text.as_corpus()) == ["corpus_iterable"]
    assert list(word2vec.Slice(Path("Miller.txt"), 1).as_corpus()) == ["corpus_file"]
    result = tmp_path / "Müller.bin"
    word2vec.train([text], Counter(" ".join(lines).split()), {0: result}, True, lambda _: None)
    vectors = word2vec.load_vectors(result)
    assert {word for word, _ in vectors.most_similar("é0", topn=39)} == set(topics[0][1:])
