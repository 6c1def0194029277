"""Difficulty on sense vectors, with a toy model of levels in the shipped one's place."""

import io
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy
from scipy.special import expit
from support import (
    NOUNS,
    TESTED,
    load,
    make_documents,
    read_json,
    read_tsv,
    write_jsonl,
    write_responses,
)

import spacy_semconc
from spacy_semconc import SemconcError
from spacy_semconc.analyses.difficulty import grading, levels, sampling
from spacy_semconc.analyses.difficulty.examples import sentences_of_word
from spacy_semconc.analyses.difficulty.judging import judge
from spacy_semconc.analyses.difficulty.levels import Levels
from spacy_semconc.analyses.difficulty.model import Model
from spacy_semconc.cli.make_levels import main as make_levels
from spacy_semconc.corpus.documents import Document, Sentence
from spacy_semconc.encoder import adapter, files
from spacy_semconc.encoder.embeddings import piece_embeddings
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.settings import Settings

HERE = Path(__file__).parent
REAL = levels.SHIPPED, adapter.SHIPPED / "english.safetensors"
TEXTS = [*make_documents(1), "The parents went home .\nA parent goes ."]
EXACT = {"precision": "fp32", "device": "cpu"}
# Of these, the longer are the harder.
RATED = [f"{a}{'o' * n}" for a in "bcdfghklmnprstvw" for n in range(1, 13)]


def write_grades(folder):
    lines = (
        "\t".join([x, "-1", *(str(min(len(x) // 2 + i % 2, 6)) for i in range(4))]) for x in RATED
    )
    (folder / "ratings.tsv").write_text("\n".join(lines))
    grades = [levels.GRADED[(len(x) - 2) // 3] for x in RATED]
    pd.DataFrame({"headword": RATED, "CEFR": grades}).to_csv(folder / "graded.csv", index=False)
    return [str(folder / name) for name in ("ratings.tsv", "graded.csv")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, toy, toy_adapters):
    folder = tmp_path_factory.mktemp("levels")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(adapter, "SHIPPED", toy_adapters)
        patch.setattr(files, "BERT", toy())
        patch.setattr(levels, "SHIPPED", folder / "levels.json")
        make_levels([*write_grades(folder), "-o", str(levels.SHIPPED), "--precision", "fp32"])
        corpus = write_jsonl(folder / "corpus.jsonl", TEXTS)
        spacy_semconc.difficulty(corpus, output=folder / "out", **EXACT)
        yield folder


@pytest.fixture
def table(folder, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return read_tsv(folder / "out/difficulty.tsv").set_index("word")


def test_the_shipped_model_is_for_the_shipped_encoder():
    shipped = Levels.read(REAL[0])
    assert shipped.vectors.adapter_revision == adapter.Adapter.read("english", REAL[1]).revision
    assert list(shipped.cut_offs.values()) == sorted(shipped.cut_offs.values())
    assert "Maddela" in shipped.credit[0] and "Tono" in shipped.credit[1]
    assert shipped.misfit("en-GB", shipped.vectors.model_copy(update={"precision": "fp32"})) is None


def test_a_model_of_levels_learns_the_ratings(folder, table):
    Path("words.txt").write_text("\n".join(RATED))
    found = spacy_semconc.difficulty(
        folder / "corpus.jsonl", key="lower", targets="words.txt", **EXACT
    ).set_index("word")
    listed = grading.read_graded(folder / "graded.csv")
    held = listed[~grading.sets_cut_offs(listed.index)]
    assert (found["level"][held.index].replace("C", "B2") == held).mean() > 0.75
    # A word's level depends on no corpus.
    shared = table.index.intersection(found.index)
    np.testing.assert_allclose(table["difficulty"][shared], found["difficulty"][shared], atol=0.01)


def test_cut_offs_give_each_level_its_share_of_the_list():
    grades = pd.Series(np.repeat(levels.GRADED, [10, 20, 30, 41]))
    found = grading.cut_offs(pd.Series(np.arange(101.0)), grades)
    assert found == pytest.approx({"A1": 10, "A2": 30, "B1": 60, "B2": 96}, abs=0.7)


def test_embeddings_are_the_means_of_a_words_pieces(folder, toy):
    tokenizer, model = load(toy())
    ids = tokenizer("zyzzyva", add_special_tokens=False).input_ids
    expected = model.embeddings.word_embeddings.weight[ids].mean(0).detach()
    found = piece_embeddings(["cat", "zyzzyva"], Encoder(Settings()).files)
    np.testing.assert_allclose(found[1], expected, atol=1e-6)


def test_every_word_has_a_level_and_its_count_is_that_of_its_senses(folder, table):
    cuts = read_json(folder / "out/metrics.json")["levels"]["cut_offs"]
    expected = pd.cut(table["difficulty"], [-99, *cuts.values(), 99], labels=[*cuts, "C"])
    assert table["level"].tolist() == expected.tolist()
    senses, uses = (read_tsv(folder / f"out/{x}.tsv") for x in ("senses", "uses"))
    totals = senses.assign(kept=senses["uses"] * senses["counted"]).groupby("word")
    assert totals["uses"].sum().to_dict() == table["freq"].to_dict()
    assert totals["kept"].sum().to_dict() == table["adjusted_freq"].to_dict()
    assert totals.size().to_dict() == table["senses"].to_dict()
    assert senses.query("sense == 1")["counted"].all() and not senses["counted"].all()
    assert (table["counted_senses"].notna() == (table["adjusted_freq"] < table["freq"])).all()
    both = uses.merge(senses, on=["word", "sense"])
    assert len(both) == len(uses) and (both["counted_x"] == both["counted_y"]).all()
    assert set(uses["word"]) == set(table.index)


def test_any_word_has_sentences_and_a_form_finds_its_lemma(folder, table):
    assert table.at["go", "forms"] == "goes, went"
    assert set(sentences_of_word(folder / "out", "Went", 9)["text"]) == {"went", "goes"}
    with pytest.raises(SemconcError, match="the corpus lacks it"):
        sentences_of_word(folder / "out", "wen", 9)


def test_part_of_a_large_corpus_is_encoded_and_a_store_is_not(folder, table, monkeypatch):
    corpus, whole = folder / "corpus.jsonl", read_json(folder / "out/metrics.json")
    monkeypatch.setattr(sampling, "_WHOLE", 10)
    half = spacy_semconc.difficulty(corpus, output="half", **EXACT)
    assert 0.4 < half.attrs["metrics"]["encoded_tokens"] / whole["encoded_tokens"] < 0.6
    assert set(read_tsv("half/uses.tsv").dropna(subset="text")["word"]) == set(table.index)
    assert half.set_index("word")["freq"].to_dict() == table["freq"].to_dict()

    spacy_semconc.reduce(corpus, "store", **EXACT)
    again = spacy_semconc.difficulty("store", output="again", **EXACT)
    assert again.attrs["metrics"]["encoded_tokens"] == 0
    first, second = (read_tsv(f"{x}/uses.tsv") for x in (folder / "out", "again"))
    both = first.merge(second, on=["word", "left", "right", "document"])
    both = both[both["word"].isin(NOUNS)]
    assert len(both) > 50 and (both["distance_x"] - both["distance_y"]).abs().median() < 0.02


def test_another_language_or_encoder_is_refused(folder, table, options):
    corpus = folder / "corpus.jsonl"
    for given, message in [
        ({"lang": "de"}, "for the language 'en', and the corpus is in 'de'"),
        (options, "made with another encoder"),
        ({"levels": REAL[0]}, "Cannot use --levels .* adapter revision"),
        ({"levels": corpus}, "damaged, or no model"),
        ({"paper": True}, "--paper fits learners' answers"),
        ({"projection": "plane"}, "--projection is about learners' answers"),
    ]:
        with pytest.raises(SemconcError, match=message):
            spacy_semconc.difficulty(corpus, key="lower", **given)


def test_a_text_is_judged_for_a_level(folder, table, semconc):
    Path("new.txt").write_text(TEXTS[0] + "\nThe zooooooooooo left .")
    command = ["unknown", folder / "out", "new.txt", "--level", "a2"]
    rows = read_tsv(io.StringIO(semconc(*command, "--all").out))
    cut = read_json(folder / "out/metrics.json")["levels"]["cut_offs"]["A2"]
    np.testing.assert_allclose(rows["probability"], expit(cut - rows["difficulty"]), atol=1e-5)
    assert rows.set_index("word").at["zooooooooooo", "level"] in ("B2", "C")
    both = rows.merge(read_tsv(folder / "out/uses.tsv"), on=["word", "left", "right"])
    both = both[both["sense_x"] > 0]
    assert len(both) > 30 and (both["sense_x"] == both["sense_y"]).mean() > 0.97
    listed = read_tsv(io.StringIO(semconc(*command).out))
    assert len(listed) == ((rows["level"] > "A2") | rows["rare_sense"]).sum()
    assert "Choose from: A1" in semconc.fails(*command[:-1], "B3")
    assert "Give --level" in semconc.fails(*command[:-2], "--learner", "Ann")
    Path("de.txt").write_text("Der Hund ist nicht mit dem Kind in die Stadt gegangen . " * 9)
    assert "not English" in semconc.fails(*command[:2], "de.txt", *command[3:])


class Compass:
    """*bank* points one way beside *money*, another beside *river*, and a third otherwise."""

    def __init__(self, spec):
        self.spec = spec

    def __call__(self, sentences):
        ways = [{"money": 0, "river": 1}.get(row[0], 2) for row in sentences for _ in row]
        return np.eye(self.spec.width, dtype="f")[ways][:, None], np.ones(len(ways), int)


def test_a_rare_sense_of_a_common_word_is_marked(folder):
    model = Model.read(folder / "out/model")
    senses = {"sense": [1, 2], "share": [0.95, 0.05], "counted": [True, False], "sampled": [95, 5]}
    centres = np.eye(2, model.vectors.width)
    model = replace(model, senses=pd.DataFrame(senses).assign(word="bank"), sense_centres=centres)
    rows = [
        Sentence([x, "bank"], [True, False], ["bank"], [1], [2])
        for x in ("money", "river", "blood")
    ]
    found = judge(model, [Document("a", rows)], Compass(model.vectors), level="B1")
    assert found["sense"].tolist() == [1, 2, 0] and found["sense_share"].tolist() == [0.95, 0.05, 0]
    assert found["rare_sense"].tolist() == [False, True, True] == (~found["counted"]).tolist()


def test_the_aggregator_agrees_with_the_command(folder, table):
    nlp = spacy.load("en_core_web_sm", exclude=["ner", "parser"])
    nlp.add_pipe("semconc_vectors", config=EXACT)
    aggregator = nlp.add_pipe("semconc_aggregator")
    aggregator.add(folder / "corpus.jsonl", corpus="all", vectors=False)
    found = aggregator.difficulty().set_index("word")
    columns = ["freq", "adjusted_freq", "level"]
    assert found[columns].to_dict() == table[columns].to_dict()
    answers = write_responses("answers.csv")
    fitted = aggregator.difficulty(answers, guarded=False).set_index("word")
    assert fitted["level"].drop("unicorn").to_dict() == table["level"].to_dict()
    assert fitted["difficulty"][TESTED].corr(fitted["known"]) < -0.8
    assert (fitted["adjusted_freq"] < fitted["freq"]).any()
    nlp.to_disk("saved")
    loaded, text = spacy.load("saved"), "The zebra saw a bank."
    for who in ({"level": "B1"}, {"learner": "L1"}):
        judged = loaded.get_pipe("semconc_aggregator").unknown(loaded(text), **who)
        assert judged.equals(aggregator.unknown(nlp(text), **who)) and len(judged) == 5


@pytest.mark.parametrize("saved", [HERE.parent / "store/version_2/model", HERE / "model_2"])
def test_saved_models_of_every_format_judge(saved, tmp_path):
    Model.read(saved).write(tmp_path / "again")
    model = Model.read(tmp_path / "again")
    sentence = Sentence(["money", "river"], [True, False], ["river"], [1], [2])
    [row] = judge(model, [Document("a", [sentence])], Compass(model.vectors), "L3").itertuples()
    words, learners = (pd.read_parquet(saved / f"{x}.parquet") for x in ("words", "learners"))
    expected = expit(learners.at["L3", "ability"] - words.at["river", "difficulty"])
    assert row.probability == pytest.approx(expected) and row.counted in (True, False)
    assert bool(row.level) == (saved.name == "model_2")


def test_bad_ratings_are_named_by_line(folder, tmp_path):
    ratings = Path(shutil.copy(folder / "ratings.tsv", tmp_path))
    ratings.write_text(ratings.read_text().replace("\t-1", "\t9", 1))
    with pytest.raises(SystemExit, match="line 1: give a word"):
        make_levels([str(ratings), str(folder / "graded.csv"), "-o", str(tmp_path / "x.json")])


def test_the_benchmark_measures_the_words_that_set_no_cut_off(folder, table):
    measure = runpy.run_path(str(HERE.parents[1] / "benchmarks/difficulty.py"))["measure"]
    table["level"].rename("CEFR").rename_axis("headword").to_csv("list.csv")
    found = measure(folder / "out", Path("list.csv")).loc["levels, unrated words"]
    assert (found["words"], found["same level"]) == ((~grading.sets_cut_offs(table.index)).sum(), 1)
