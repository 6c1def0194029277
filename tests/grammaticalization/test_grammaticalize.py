import pickle
from collections import Counter
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy
from gensim.models import KeyedVectors, Word2Vec
from scipy import stats
from support import (
    NOUNS,
    ROOT,
    WIDTH,
    deverbal_documents,
    plain_vectors,
    read_json,
    read_tsv,
    write_jsonl,
)

import spacy_semconc
from spacy_semconc.analyses.grammaticalization import contextual, word2vec
from spacy_semconc.methods.grammaticalization import inventory

TEXTS = deverbal_documents()
SMALL = {"min_tokens": 0, "repeatable": True, "keep_repeats": True}
# The paper's degree, which needs no encoder.
STATIC = ["--measure", "combined", "--no-corrected"]
FLAGS = ["--min-tokens", 0, "--repeatable", "--keep-repeats", *STATIC]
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
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    nlp.add_pipe("semconc_deverbal")
    return list(nlp.pipe("\n".join(TEXTS).splitlines()))


@pytest.fixture
def table(folder, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return read_tsv(folder / "out/grammaticalization.tsv").set_index("word")


def test_the_tags_are_those_of_parsing_everything(table, docs, folder):
    assert ["word", *table][:9] == PUBLIC.split()
    tagged = Counter(span.label_ for doc in docs for span in doc.spans["deverbal"])
    assert table["freq"][table["freq"] > 0].to_dict() == tagged
    text = "".join(TEXTS).lower()
    assert all(tagged[word] == text.count(f"{word}") for word in ("during", "ago"))
    verbal = text.count("was following") / text.count("following")
    row = table.loc["following"]
    assert row["measured"] / row["uses"] == pytest.approx(1 - verbal, abs=0.05)
    assert row["share_low"] < row["freq"] / row["uses"] < row["share_high"]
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
    expected = [preposition.mean(), -verb.mean(), combined.mean()]
    columns = ["preposition", "verb", "combined"]
    assert table.loc["according to", columns].tolist() == pytest.approx(expected, abs=2e-6)
    again = spacy_semconc.grammaticalize(
        folder / "corpus.jsonl",
        vectors=folder / "out/vectors",
        measure="combined",
        keep_repeats=True,
    ).set_index("word")
    interval = stats.t.interval(0.95, 2, combined.mean(), stats.sem(combined))
    found = again.loc["according to", ["grammaticalization", "low", "high"]].tolist()
    assert found == pytest.approx([combined.mean(), *interval], abs=2e-6)
    left_out = read_tsv(folder / "out/prepositions.tsv").set_index("word")
    assert left_out.at["with", "combined"] == pytest.approx((own[0] - own[1]).mean() / 2, abs=2e-6)


def test_the_contextual_measures_follow_the_formulas(table, docs, options):
    """The product samples each pole, and this takes a tenth of the text."""

    def vectors(chosen, among=docs):
        """Of each use: its own, and those of the tokens before and after it."""
        rows, tokens = [], [t for doc in among for t in doc if chosen(t)]
        for t in tokens:
            spans = [(x.idx, x.idx + len(x)) for x in (t, t.doc[t.i - 1], t.doc[t.i + 1])]
            found = np.array(plain_vectors(options["model"], t.doc.text, spans))
            found *= np.array([1, t.i > 0, 1])[:, None] / np.linalg.norm(found, axis=1)[:, None]
            rows.append(found.ravel())
        return pd.DataFrame(rows, [t.lower_ for t in tokens])

    uses, row = vectors(lambda t: t.lower_ == "during").to_numpy(), table.loc["during"]
    l2 = (uses[:, :WIDTH] @ uses[:, :WIDTH].T)[~np.eye(len(uses), dtype=bool)].mean()
    assert row["inverse_kappa"] == pytest.approx((1 - l2) / (np.sqrt(l2) * (WIDTH - l2)), rel=0.03)
    function, content = (
        vectors(chosen, docs[::10]).groupby(level=0).mean().mean().to_numpy()
        for chosen in (
            lambda t: t.lower_ in inventory.PREPOSITIONS,
            lambda t: t.pos_ == "VERB" and t.lower_ not in ("following", "according"),
        )
    )
    for name, part in {"word_likeness": slice(WIDTH), "slot_likeness": slice(WIDTH, None)}.items():
        axis = (function - content)[part]
        expected = (uses.mean(0) - content)[part] @ axis / (axis @ axis)
        assert row[name] == pytest.approx(expected, abs=0.15)
    mean = (row["word_likeness"] + row["slot_likeness"] + row["share"]) / 3
    assert row["low"] < row["grammaticalization"] == pytest.approx(mean, abs=1e-6)
    assert row["high"] > mean


def test_constructions_are_followed_through_time(table, options, monkeypatch):
    """*Going to* leaves motion for the future, and the last period is too short to tell."""
    monkeypatch.setattr(contextual, "_POLE_USES", 30)
    years, futures = [1800] * 4 + [1900] * 4 + [2000], [2] * 4 + [8] * 4 + [1]
    texts = [
        "\n".join(
            ["She is going to sing."] * n
            + ["She is going to Rome."] * (10 - n)
            + ["They go home.", "They like her.", "He eats like a horse.", *text.splitlines()[:9]]
        )
        for n, text in zip(futures, TEXTS, strict=False)
    ]
    more = {"candidates": ["be going to VERB"], "min_uses": 5, "keep_repeats": True, "by": "year"}
    found = spacy_semconc.grammaticalize(
        write_jsonl("a.jsonl", texts, year=years), **more, **options
    )
    assert found.loc[0, ["freq", "uses", "note"]].tolist() == [41, 90, ""]
    assert found["divergence"].isna().all(), "nine uses of *go* are too few"
    metrics = found.attrs["metrics"]
    assert (metrics["seeds"], metrics["in_both_poles"]) == (0, ["like"])
    assert "be going to VERB" in metrics["methods"] and "Word2vec" not in metrics["methods"]
    periods = read_tsv("output/periods.tsv").set_index("period")
    assert periods["share"].tolist() == [0.2, 0.8, 0.1]
    assert periods["low"].notna().tolist() == [True, True, False]
    assert periods.at[2000, "remedy"].startswith("about 5 times the text")
    assert read_tsv("output/complements.tsv")["n"].tolist() == [41, 8, 32, 1]
    assert set(read_tsv("output/examples.tsv").query("kind == 'other'")["period"]) == {*years}


def test_corrected_examples_are_given_back(table, folder, semconc):
    rows = pd.read_csv(folder / "out/examples.tsv", sep="\t", dtype=str, keep_default_na=False)
    changed = rows.index[(rows["word"] == "following") & (rows["kind"] == "verbal")][:3]
    rows.loc[changed, "kind"] = " Prepositional"
    rows.loc[0, "left"] = "no such sentence"
    rows.to_csv("mine.csv", sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    command = ["grammaticalize", folder / "corpus.jsonl", *FLAGS, "--seeds", 1, "--corrections"]
    assert "1 rows of the corrections match no use: 2" in semconc(*command, "mine.csv").err
    found = read_tsv("output/grammaticalization.tsv").set_index("word")
    assert (found["freq"] - table["freq"]).sum() == found.at["following", "corrected"] == 3
    listed = read_tsv("output/examples.tsv").query("labelled_by == 'user'")
    assert sorted(listed["right"]) == sorted(rows.loc[changed, "right"])
    for bad, message in [
        (rows.assign(kind="prep"), "row 2 has the kind 'prep'"),
        (rows.drop(columns="left"), "lacks one of the columns"),
        (pd.concat([rows, rows[5:6].assign(kind="other")]), "two kinds"),
    ]:
        bad.to_csv("bad.tsv", sep="\t", index=False)
        assert message in semconc.fails(*command, "bad.tsv")


def test_word2vecs_interval_covers_documents_too(table, folder):
    more = {"measure": "combined", "seeds": 1, "content_words": NOUNS, "labels": "*"}
    found = spacy_semconc.grammaticalize(folder / "corpus.jsonl", **more, **SMALL)
    assert (found["low"] < found["combined"])[found["note"] == ""].all()
    assert "documents" in found.attrs["metrics"]["interval"]


def test_a_run_repeats_and_its_vectors_serve_again(table, folder, semconc, monkeypatch):
    corpus, columns = folder / "corpus.jsonl", ["freq", "combined"]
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
    first = read_tsv("output/grammaticalization.tsv").set_index("word")
    assert first.loc[table.index, columns].equals(table[columns])
    monkeypatch.setattr(word2vec, "train", None)
    semconc("grammaticalize", corpus, "--keep-repeats", *STATIC, "--vectors", "output/vectors")
    assert read_tsv("output/grammaticalization.tsv").set_index("word").equals(first)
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
    found = spacy_semconc.grammaticalize(
        folder / "corpus.jsonl", seeds=1, inverse_kappa=False, **poles, **SMALL
    )
    assert found.set_index("word").at["following", "freq"] == table.at["following", "freq"]


def test_a_store_brings_its_language(table, folder, semconc):
    semconc("reduce", folder / "corpus.jsonl", "--lang", "de", "-o", "store")
    assert "dependency parse" in semconc.fails(
        "grammaticalize", "store", "--min-tokens", 0, *STATIC
    )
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
        assert message in semconc.fails("grammaticalize", corpus, *STATIC, *arguments)
    assert not Path("output").exists()


def test_the_aggregator_scores_docs_without_vectors(table, toy_defaults):
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    nlp.add_pipe("semconc_deverbal")
    aggregator = nlp.add_pipe("semconc_aggregator", config={"keep_repeats": True})
    docs = list(nlp.pipe(TEXTS))
    aggregator.add(docs, corpus="all")
    found = aggregator.grammaticalize().set_index("word")
    assert found.attrs["metrics"]["measure"] == "overall"
    scored = found[found["note"] == ""]
    parts = scored[["word_likeness", "slot_likeness", "share"]]
    assert scored["grammaticalization"].tolist() == pytest.approx(parts.mean(axis=1).tolist())
    assert scored["grammaticalization"].between(scored["low"], scored["high"]).all()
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


def test_the_benchmark_runs(table, folder, options, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    benchmark = import_module("grammaticalization")
    words = "We passed laws concerning trade to save jobs".split()
    labels = "nsubj root obj case nmod mark advcl obj".split()
    rows = enumerate(zip(words, labels, "20253727", strict=True), 1)
    lines = (f"{i}\t{word}\t_\t_\t_\t_\t{head}\t{label}\t_\t_\n" for i, (word, label, head) in rows)
    Path("gold.conllu").write_text("".join(lines))
    assert benchmark.tags("gold.conllu").loc[("default", "all")].tolist() == [1, 0, 0, 1, 1, 1]
    assert benchmark.agreement([folder / "out"] * 2).iloc[0]["combined"] == pytest.approx(1)
    texts = [[["in", "on"], ["singing", "with"]] * 100 for _ in range(4)]
    texts = [[list(words) for words in text] for text in texts]
    [share] = benchmark.plant(texts, ["singing"], np.random.default_rng(0))
    uses = [words for text in texts for words in text if "singing" in words]
    assert np.mean([words != ["singing", "with"] for words in uses]) == pytest.approx(
        share, abs=0.1
    )
