import io
from pathlib import Path

import numpy as np
import pytest
import spacy
from scipy.special import expit
from support import (
    TESTED,
    make_documents,
    plain_vectors,
    read_json,
    read_tsv,
    spans_of,
    write_jsonl,
    write_responses,
)

import spacy_semconc
from spacy_semconc.analyses.difficulty import fitting

EXTRA = (
    "The parents ate well-known ice cream .\nA parent liked the colour .\nWhat color is ice-cream ?"
)
TEXTS = [*make_documents(1), EXTRA]
WORDS = [*TESTED, "parent", "parents", "Ice Cream", "well-known", "colour/color"]
FORCED = {"guarded": False, "projection": "identity"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, options):
    folder = tmp_path_factory.mktemp("difficulty")
    corpus = write_jsonl(folder / "corpus.jsonl", TEXTS, genre=["news", "fic", "fic"] * 3)
    responses = write_responses(folder / "responses.csv", WORDS)
    spacy_semconc.difficulty(
        corpus, responses, folder / "out", domain="genre=news", **FORCED, **options
    )
    return folder


@pytest.fixture
def table(folder, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return read_tsv(folder / "out/difficulty.tsv").set_index("word")


def test_headwords_phrases_and_variants_are_counted(table, folder):
    assert list(table)[:3] == ["freq", "adjusted_freq", "difficulty"]
    expected = {"parent": 2, "parents": 1, "ice cream": 2, "well-known": 1, "colour/color": 2}
    expected |= {"unicorn": 0, "eat": 1, "take": " ".join(TEXTS).split().count("took")}
    assert table["freq"][list(expected)].to_dict() == expected
    assert "took" not in table.index and np.isfinite(table["difficulty"]).all()
    metrics = read_json(folder / "out/metrics.json")
    assert metrics["missing_words"] == ["unicorn"]
    assert set(metrics["accuracy"]) == {"raw", "adjusted", "best"}
    assert metrics["domains"]["genre=news"]["log_loss"] != metrics["log_loss"]
    tested = table[table["answers"] > 0]
    assert tested["difficulty"].corr(tested["known"]) < -0.8
    abilities = read_tsv(folder / "out/learners.tsv").set_index("learner")["ability"]
    assert abilities.idxmax() == "L11" and abilities.max() < 10


def test_adjusted_frequency_counts_the_uses_within_the_radius(table, folder, options):
    lines = [line.split() for text in TEXTS for line in text.splitlines()]
    vectors = np.concatenate(
        [
            plain_vectors(options["model"], " ".join(x), spans_of(x))[np.array(x) == "river"]
            for x in lines
            if "river" in x
        ]
    )
    centre = vectors[np.linalg.norm(vectors - vectors.mean(0), axis=1).argmin()]
    distances = np.sort(np.linalg.norm(vectors - centre, axis=1))
    radius = read_tsv(folder / "out/learners.tsv")["radius"][0]
    uses = read_tsv(folder / "out/uses.tsv").query("word == 'river'")
    np.testing.assert_allclose(uses["distance"], distances, atol=0.01)
    assert (
        table.at["river", "adjusted_freq"] == uses["counted"].sum() == (distances <= radius).sum()
    )
    assert (table["adjusted_freq"] < table["freq"]).any()
    shown = spacy_semconc.examples(folder / "out", "River", n=2)
    assert (
        shown["distance"].astype(float).tolist() == uses["distance"].iloc[[0, 1, -2, -1]].tolist()
    )


def test_a_new_text_is_judged(table, folder, semconc):
    Path("new.txt").write_text(TEXTS[0] + "\nThe zyzzyva left .")
    command = ["unknown", folder / "out", "new.txt", "--learner", "l0"]
    rows = read_tsv(io.StringIO(semconc(*command, "--all").out))
    ability = read_tsv(folder / "out/learners.tsv").set_index("learner").at["L0", "ability"]
    known = rows[rows["word"].isin(table.index)]
    expected = expit(ability - table["difficulty"][known["word"]])
    np.testing.assert_allclose(known["probability"], expected, atol=1e-4)
    [new] = rows.query("word == 'zyzzyva'").itertuples()
    assert 0 < new.probability < 1 and np.isnan(new.counted)
    keys = ["word", "left", "right"]
    both = rows.merge(read_tsv(folder / "out/uses.tsv"), on=keys)
    assert len(both) > 50 and (both["counted_x"] == both["counted_y"]).mean() > 0.97
    assert len(read_tsv(io.StringIO(semconc(*command).out))) == (rows["probability"] < 0.5).sum()
    assert "Choose from: L0" in semconc.fails(*command[:-1], "nobody")


def test_samples_are_scaled_back_and_text_can_stay_out(table, folder, semconc, monkeypatch):
    monkeypatch.setattr(fitting, "_FITTED_USES", 150)
    inputs = folder / "corpus.jsonl", folder / "responses.csv"
    printed = semconc(
        "difficulty",
        *inputs,
        "--sample",
        10,
        "--no-text",
        "--no-guarded",
        "--key",
        "lower",
        "--projection",
        "plane",
    )
    assert "12 learners: L0, L1" in printed.err and "1 = right; 0 = wrong" in printed.err
    found, uses = read_tsv("output/difficulty.tsv").set_index("word"), read_tsv("output/uses.tsv")
    own = uses[uses["word"] == "river"]
    assert len(own) < found.at["river", "freq"] == table.at["river", "freq"]
    assert found.at["river", "adjusted_freq"] == round(
        own["counted"].mean() * found.at["river", "freq"]
    )
    assert read_tsv("output/senses.tsv")["label"].isna().all()
    assert "--no-text" in semconc.fails("examples", "output", "river")
    assert uses["left"].isna().all() and "ate well" not in Path("output/report.html").read_text(
        "utf-8"
    )


def test_bad_input(table, folder, semconc):
    corpus, responses = folder / "corpus.jsonl", folder / "responses.csv"
    for arguments, message in [
        ([write_responses("few.csv", WORDS[:5])], "answers to 5 words"),
        ([write_responses("odd.csv", [f"x{i}" for i in range(30)])], "0 of the 30 tested words"),
        ([responses, "--domain", "genre=poem"], "No document fits"),
        ([responses, "--lang", "de"], "--key lower"),
    ]:
        assert message in semconc.fails("difficulty", corpus, *arguments)


def test_the_aggregator_gives_the_same_and_saves_its_model(table, folder, options):
    nlp = spacy.load("en_core_web_sm", exclude=["ner", "parser"])
    nlp.add_pipe("semconc_vectors", config=options)
    aggregator = nlp.add_pipe("semconc_aggregator")
    aggregator.add(nlp.pipe(TEXTS), corpus="all")
    found = aggregator.difficulty(folder / "responses.csv", **FORCED).set_index("word")
    assert found.at["river", "freq"] == table.at["river", "freq"]
    assert found["difficulty"].corr(table["difficulty"]) > 0.95
    nlp.to_disk("model")
    assert not any(
        x.read_bytes()[:2] == b"\x80\x04" for x in Path("model/semconc_aggregator").rglob("*.*")
    )
    loaded = spacy.load("model")
    doc = loaded("The rivers need zyzzyvas.")
    assert doc[1]._.difficulty == found.at["river", "difficulty"] == doc._.difficulty["river"]
    assert (doc[1]._.adjusted_freq, doc[3]._.difficulty) == (
        found.at["river", "adjusted_freq"],
        None,
    )
    assert (
        loaded.get_pipe("semconc_aggregator")
        .unknown(doc, "L3")
        .equals(aggregator.unknown(doc, "L3"))
    )
