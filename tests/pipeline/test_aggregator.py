from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import DocBin
from support import (
    WIDTH,
    filled,
    make_documents,
    pipeline,
    plain_l2,
    plain_uses,
    same_scores,
    snapshot,
)

from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.store.blocks import BLOCKS


@pytest.fixture(scope="module")
def reference(options, old, new):
    return filled(options, old, new)[1].compare("old", "new")


@pytest.mark.parametrize("corrected", [True, False])
def test_scores_and_examples_are_the_papers_formulas(options, old, new, corrected):
    plain = options | {"normalize": False, "standardize": False, "layer": -1}
    _, aggregator = filled(plain, old, new, corrected=corrected)
    before, after = (plain_uses(options["model"], texts) for texts in (old, new))
    scores = aggregator.compare("old", "new").set_index("word")
    assert set(scores.index) == {w for w in before if min(len(before[w]), len(after[w])) > 10}
    for word in ("plane", "saw", "quiet"):
        s, t = (np.sqrt(plain_l2(uses[word], corrected)) for uses in (before, after))
        row = scores.loc[word]
        assert (row.freq_source, row.freq_target) == (len(before[word]), len(after[word]))
        assert row.documents_source == len({use[0] for use in before[word]})
        assert row.kappa_source == pytest.approx(s * (WIDTH - s**2) / (1 - s**2), rel=1e-4)
        change = np.log(t * (1 - s**2) / (s * (1 - t**2)))
        assert row.change_score == pytest.approx(change, abs=1e-4)
        pairs = [1 - x @ y for _, x, _ in before[word] for _, y, _ in after[word]]
        assert row.apd == pytest.approx(np.mean(pairs), abs=1e-5)
    assert scores.loc[["the", "a"], "capitalized_target"].tolist() == [1, 0]

    for name, here, there in (("old", before, after), ("new", after, before)):
        a, b = (np.mean([x for _, x, _ in uses["plane"]], 0) for uses in (here, there))
        direction = a / (1 - a @ a) - b / (1 - b @ b)
        best = sorted(((x @ direction, line) for _, x, line in here["plane"]), reverse=True)[:4]
        found = aggregator.examples("Plane", corpus=name, n=4)
        np.testing.assert_allclose(found["score"], [score for score, _ in best], atol=1e-3)
        lines = found["left"] + " " + found["word"] + " " + found["right"]
        assert lines.tolist() == [line for _, line in best]


def test_extensions_and_tables_work_without_compare(options, old, new, reference):
    nlp, aggregator = filled(options, old, new)
    row = reference.set_index("word").loc["plane"]
    doc = nlp("The Plane vanished.")
    assert doc[1]._.change_score == pytest.approx(row.change_score)
    assert doc[1]._.kappa == pytest.approx({"old": row.kappa_source, "new": row.kappa_target})
    assert doc[1]._.shift == pytest.approx(row["shift"])
    assert doc[2]._.change_score is None and doc[2]._.kappa["new"] is None
    assert list(doc._.change_scores) == list(doc._.kappa) == ["the", "plane"]
    assert nlp.vocab.lookups.get_table("semconc_change_score")["plane"] == doc[1]._.change_score
    assert aggregator.kappa("new").set_index("word").at["plane", "kappa"] == row.kappa_target
    with pytest.raises(KeyError, match="no corpus 'nwe'"):
        doc[1]._.kappa["nwe"]

    saved = DocBin(docs=[doc], store_user_data=True).to_bytes()
    [copy] = DocBin().from_bytes(saved).get_docs(spacy.blank("en").vocab)
    assert copy._.change_scores == doc._.change_scores and copy[1]._.kappa == doc[1]._.kappa
    assert pipeline(options)[0]("plane")[0]._.change_score is None

    aggregator.compare("new", "old")
    assert doc[1]._.change_score == pytest.approx(-row.change_score)
    aggregator.reset()
    assert doc[1]._.change_score is None and aggregator.corpora == []


def test_every_kind_of_input_gives_the_same(options, old, new, reference, tmp_path):
    nlp, aggregator = pipeline(options)
    with_vectors = DocBin(docs=nlp.pipe(old[:3]), store_user_data=True)
    with_vectors.to_disk(tmp_path / "a.spacy")
    DocBin(docs=map(nlp.make_doc, old[3:])).to_disk(tmp_path / "b.spacy")
    aggregator.add(tmp_path, corpus="old")
    aggregator.add(DocBin(docs=map(nlp.make_doc, new[:6])), corpus="new")
    for text in new[6:]:
        with nlp.memory_zone():
            aggregator.add(nlp(text), corpus="new")
    same_scores(aggregator.compare("old", "new"), reference)
    assert len(aggregator.examples("plane", "new", n=999)) == " ".join(new).count("plane")


def test_stored_vectors_need_no_encoder_and_bare_docs_do(options, old, new, reference):
    encoder, nlp = pipeline(options)[0], spacy.blank("en")
    aggregator = nlp.add_pipe("semconc_aggregator")
    with pytest.raises(SemconcError, match="semconc_vectors"):
        aggregator.add(nlp.pipe(old), corpus="old")
    for name, texts in (("old", old), ("new", new)):
        aggregator.add(DocBin(docs=encoder.pipe(texts), store_user_data=True), corpus=name)
    same_scores(aggregator.compare("old", "new"), reference)
    assert len(aggregator.examples("plane", "old", n=3)) == 3


def test_a_rerun_cell_counts_nothing_twice(options, old, new, reference):
    nlp, aggregator = filled(options, old, new)
    list(nlp.pipe(old))
    with pytest.warns(SemconcWarning, match="8 documents were in the corpus 'old' already"):
        aggregator.add(nlp.pipe(old), corpus="old")
    same_scores(aggregator.compare("old", "new"), reference)
    aggregator.reset("old")
    assert aggregator.corpora == ["new"]
    aggregator.add(nlp.pipe(old), corpus="old")
    same_scores(aggregator.compare(), reference)


@pytest.mark.parametrize("corpus", ["old", "third"])
def test_an_interrupted_add_changes_nothing(options, old, new, reference, corpus):
    nlp, aggregator = filled(options, old, new)
    files = snapshot(aggregator._scratch.name)

    def interrupted():
        yield from nlp.pipe(make_documents(3, sentences=300))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        aggregator.add(interrupted(), corpus=corpus)
    assert aggregator.corpora == ["old", "new"] and snapshot(aggregator._scratch.name) == files
    same_scores(aggregator.compare("old", "new"), reference)


def test_statistics_do_not_grow_with_the_corpus(options):
    nlp, aggregator = pipeline(options)
    aggregator.add(map(nlp.make_doc, make_documents(0, 100, 50)), corpus="c")
    [path] = Path(aggregator._scratch.name).rglob("corpus/sums.npy")
    assert len(np.load(path)) <= len(aggregator.kappa("c")) * BLOCKS < 1000
    assert aggregator.counts().at["c", "uses"] > 30_000


def test_merge(options, old, new, reference):
    _, first = filled(options, old[:2], new[:5])
    _, second = filled(options, old[2:], new[5:])
    first.merge(second)
    second.reset()
    same_scores(first.compare("old", "new"), reference)
    with pytest.raises(SemconcError, match="share 8 documents"):
        first.merge(first)


@pytest.mark.parametrize(
    ("vectors", "config", "message"),
    [
        ({"layer": 2}, {}, r"layer \(4 against 2\)"),
        ({"normalize": False}, {}, "normal form"),
        ({"standardize": False}, {}, "standardization"),
        ({}, {"key": "text"}, r"key \(lower against text\)"),
    ],
)
def test_other_settings_are_refused(options, old, new, vectors, config, message):
    _, aggregator = filled(options, old[:1], new[:1])
    with pytest.raises(SemconcError, match=message):
        aggregator.merge(filled(options | vectors, old[1:2], new[1:2], **config)[1])


def test_vectors_of_another_model_are_refused(options, toy, old, new):
    _, aggregator = filled(options, old, new)
    with pytest.raises(SemconcError, match="revision"):
        aggregator.add(pipeline(options | {"model": toy(seed=1)})[0].pipe(old), corpus="other")


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("lower", {"planes": 2, "plane": 2}),
        ("text", {"Planes": 1, "planes": 1, "plane": 2}),
        ("lemma", {"plane": 4}),
        ("lemma_pos", {"plane_NOUN": 3, "plane_VERB": 1}),
    ],
)
def test_keys(options, key, expected):
    nlp, aggregator = pipeline(options, key=key, min_count=2)
    doc = spacy.tokens.Doc(
        nlp.vocab,
        words=["Planes", "plane", "planes", "plane"],
        lemmas=["plane"] * 4,
        pos=["NOUN", "VERB", "NOUN", "NOUN"],
    )
    aggregator.add([doc], corpus="c")
    table = aggregator.kappa("c")
    assert dict(zip(table["word"], table["freq"], strict=True)) == {
        word: freq for word, freq in expected.items() if freq > 1
    }
    assert aggregator(doc)[3]._.kappa["c"] in table["kappa"].tolist()


def test_masked_tokens_are_counted(options):
    nlp, aggregator = pipeline(options)
    aggregator.add(nlp.pipe(["One  𓀀 word.\n"]), corpus="c")
    counts = aggregator.counts().loc["c"]
    assert (counts.whitespace_tokens, counts.unknown_tokens, counts.uses) == (2, 1, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: a.add([], corpus="x"), "no words to add"),
        (lambda a: a.add(["a text"], corpus="x"), r"nlp.pipe\(texts\)"),
        (lambda a: a.add("nowhere", corpus="x"), "no file or folder nowhere"),
        (lambda a: a.compare("old", "newer"), "no corpus 'newer'.*old, new"),
        (lambda a: a.compare("old", "new", min_count=9999), "No word has 9999.*nearest"),
        (lambda a: a.examples("plain", "old"), "Did you mean plane"),
        (lambda a: a.reset("newer"), "no corpus 'newer'"),
    ],
)
def test_mistakes_name_the_fix(options, old, new, call, message):
    with pytest.raises(SemconcError, match=message):
        call(filled(options, old[:3], new[:3])[1])


@pytest.mark.parametrize("method", ["compare", "timeline"])
def test_exclude_finds_lemmas_as_the_commands_do(options, old, new, method):
    """The pipeline has no lemmatizer, so only the corpus can tell that *saw* is *see*."""
    nlp, aggregator = pipeline(options, key="lemma")
    for name, texts in (("old", old), ("new", new)):
        docs = list(map(nlp.make_doc, texts))
        for token in (token for doc in docs for token in doc):
            token.lemma_ = {"saw": "see", "took": "take"}.get(token.text, token.text)
        aggregator.add(docs, corpus=name)
    score = getattr(aggregator, method)
    assert set(score()["word"]) - set(score(exclude=["We saw a Bank."])["word"]) == {
        "see",
        "a",
        "bank",
    }
