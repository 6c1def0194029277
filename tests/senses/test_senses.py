"""From stores to senses.tsv, and back with a user's edits."""

import random
import re
import zlib
from dataclasses import replace

import loky
import numpy as np
import pandas as pd
import pytest
from support import OTHERS, ROOT, VERBS, read_tsv, write_jsonl

import spacy_semconc
from spacy_semconc import SemconcError
from spacy_semconc.analyses.sense_edits import read_edits
from spacy_semconc.analyses.senses import TABLE_COLUMNS, find_senses
from spacy_semconc.analyses.word_senses import stretches_of
from spacy_semconc.build.workers import Workers
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.store.store import Store
from spacy_semconc.tsv import write_tsv

# The word before "plane" tells its sense. How many of a document's ten uses each has, by period:
MARKS = ["flat", "jet", "wooden"]
PLANES = {"1850": [8, 0, 2], "1900": [8, 0, 2], "1950": [1, 7, 2]}
DOCUMENTS = 12


def encode(self, sentences, stay):
    rows = []
    for words in sentences.to_pylist():
        rng = np.random.default_rng(zlib.crc32(" ".join(words).encode()))
        senses = [MARKS.index(x) if x in MARKS else 0 for x in ["", *words[:-1]]]
        rows.append(np.eye(12)[senses] + rng.normal(size=(len(words), 12)) / 30)
    vectors = np.concatenate(rows, dtype=np.float32)[:, None]
    return vectors, np.ones(len(vectors), np.int64)


@pytest.fixture(scope="module")
def store(options, toy_adapters, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("senses"), random.Random(0)

    def sentence(mark):
        rest = " ".join(rng.choices(OTHERS, k=5))
        return f"The {mark} plane {rng.choice(VERBS)} a {rest} road ."

    years = [year for year in PLANES for _ in range(DOCUMENTS)]
    texts = ["\n".join(map(sentence, np.repeat(MARKS, PLANES[year]))) for year in years]
    corpus = write_jsonl(folder / "corpus.jsonl", texts, year=years)
    adapter = toy_adapters / "english.safetensors"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Encoder, "on_device", encode)
        spacy_semconc.reduce(
            corpus, folder / "store", by="year", adapter=adapter, keep_repeats=True, **options
        )
    return Store.open(folder / "store")


def found_in(store, periods=("1850", "1950"), words=("plane", "road"), **more):
    return find_senses({x: store.corpora[x] for x in periods}, words, store.spec.vectors, **more)


@pytest.fixture(scope="module")
def found(store):
    return found_in(store)


def test_another_process_finds_the_same(store, found, monkeypatch):
    monkeypatch.setattr("spacy_semconc.analyses.senses._BATCH", 12)
    with loky.ProcessPoolExecutor(1) as pool:
        monkeypatch.setattr(
            Workers,
            "reading",
            lambda _, task, items: [pool.submit(task, *x).result() for x in items],
        )
        elsewhere = found_in(store)
    assert elsewhere.table.equals(found.table) and elsewhere.scores.equals(found.scores)


def test_the_table_has_the_senses_that_were_written(store, found):
    plane = found.table[found.table["word"] == "plane"]
    assert plane["sense"].tolist() == [1, 1, 2, 2, 3, 3]
    assert plane["uses"].tolist() == [96, 12, 0, 84, 24, 24]
    assert plane["share"].tolist() == [0.8, 0.1, 0, 0.7, 0.2, 0.2]
    assert (plane["share_low"] <= plane["share"]).all()
    assert (plane["share"] < plane["share_high"]).all()
    np.testing.assert_allclose(plane["per_million"], plane["uses"] / (120 * 12) * 1e6)
    assert plane["first_seen"].tolist() == ["1850"] * 2 + ["1950"] * 2 + ["1850"] * 2
    for mark, row in zip(MARKS, plane[::2].itertuples(), strict=True):
        assert mark in row.label and f"{mark} [plane]" in row.sentence and row.document
    [kept] = store.corpora["1950"].kept(["plane"])
    assert np.bincount(found.inventories["plane"].assign(kept.vectors)).tolist() == [0, 12, 84, 24]
    assert found.ordered(["road", "plane"])["word"].tolist() == ["road"] * 2 + ["plane"] * 6


def test_scores_say_which_sense_came(found):
    plane, road = (found.scores.loc[word] for word in ("plane", "road"))
    assert plane["senses"] == 3 and plane["sense_q"] == plane["sense_p"] < 1e-5
    assert 0.2 < plane["sense_change_low"] < 0.7 and plane["sense_change"] > 0.4
    gained = r"sense 2 \(.*jet.*\) was gained, from 0% to 70%"
    assert re.fullmatch(rf"{gained}; sense 1 \(.*flat.*\) fell from 80% to 10%", plane["finding"])
    assert road[["senses", "sense_p", "sense_q", "finding"]].tolist() == [1, 1, 1, ""]
    assert road["sense_change"] < 0.01


def test_the_order_of_corpora_and_other_words_do_not_matter(store, found):
    other = found_in(store, ["1950", "1850"], ["plane"])
    keys, same = ["word", "sense", "corpus"], ["uses", "share_low", "sense_id"]
    ours, theirs = (x.ordered(["plane"]).set_index(keys)[same].sort_index() for x in (found, other))
    for table in (ours, theirs):  # Labels may differ where two phrases tie.
        table["sense_id"] = table["sense_id"].str[:9]
    pd.testing.assert_frame_equal(ours, theirs)
    same = ["sense_change", "sense_p", "sense_change_low"]
    assert other.scores[same].iloc[0].tolist() == pytest.approx(found.scores[same].iloc[0].tolist())


def test_a_timeline_dates_the_change(store):
    plane = found_in(store, PLANES).scores.loc["plane"]
    assert plane[["changed_after", "changed_by"]].tolist() == ["1900", "1950"]
    passing = found_in(store, ["1850", "1950", "1900"]).scores.at["plane", "finding"]
    assert "has 70% in 1950 and 0% elsewhere" in passing


def test_words_of_one_corpus_or_of_none(store):
    found = found_in(store, words=["unicorn", "jet"])
    assert found.scores["senses"].tolist() == [0, 1] and found.scores["sense_p"].isna().all()
    assert found.table[["word", "corpus"]].to_numpy().tolist() == [["jet", "1950"]]
    assert list(found_in(store, words=[]).table) == TABLE_COLUMNS


def test_without_text_there_are_shares_and_no_words(store, found, tmp_path):
    write_tsv(found.table, tmp_path / "senses.tsv")
    bare = store.write(tmp_path / "bare", text=False)
    table = found_in(bare, edits=read_edits(tmp_path / "senses.tsv")).table
    assert table["share"].equals(found.table["share"])
    assert set(table[["label", "phrase", "sentence", "document"]].to_numpy().ravel()) == {""}


@pytest.mark.parametrize(
    ("tokens", "units", "stretches"), [(8000, 1, 1), (90_000, 2, 4), (10**7, 1, 32), (10**7, 5, 1)]
)
def test_only_long_documents_in_small_corpora_are_cut(store, monkeypatch, tokens, units, stretches):
    corpus = store.corpora["1850"]
    corpus = replace(corpus, info=corpus.info.model_copy(update={"counts": {"tokens": tokens}}))
    monkeypatch.setattr(type(corpus), "hashes", lambda *_: np.zeros(units))
    assert stretches_of(corpus) == stretches


def edited(table, path, changes):
    """`changes` maps a row and a column to a new value."""
    table = table.astype(object)
    for place, value in changes.items():
        table.loc[place] = value
    write_tsv(table, path)
    return path


@pytest.mark.parametrize(
    "changes",
    [
        {(4, "sense"): 2, (5, "sense"): 2, (2, "label"): "thing"},
        {(3, "sense"): 3, (5, "label"): "thing"},
        {(2, "label"): "thing", (5, "label"): "Thing"},
    ],
)
def test_merged_senses_are_counted_and_tested_anew(store, found, tmp_path, changes):
    merged = found_in(store, edits=read_edits(edited(found.table, tmp_path / "a.tsv", changes)))
    plane = merged.ordered(["plane"])
    assert plane["uses"].tolist() == [24, 108, 96, 12] and plane["label"][0] == "thing"
    assert plane["label"][2] == found.table["label"][0]
    assert merged.scores.at["plane", "senses"] == 2 and merged.edited == ["plane"]
    assert merged.scores.at["plane", "sense_p"] < found.scores.at["plane", "sense_p"]
    # The new table records the edits, and can be edited in its turn.
    again = found_in(store, edits=read_edits(edited(merged.table, tmp_path / "b.tsv", {})))
    pd.testing.assert_frame_equal(again.table, merged.table)
    last = edited(merged.table, tmp_path / "c.tsv", {(1, "label"): "=all", (2, "sense"): 1})
    one = found_in(store, edits=read_edits(last))
    assert one.ordered(["plane"])[["label", "share"]].to_numpy().tolist() == [["=all", 1]] * 2
    assert one.scores.at["plane", "sense_p"] == 1


def test_edits_read_alike_as_spreadsheets_save_them(found, tmp_path):
    path = edited(found.table, tmp_path / "a.tsv", {(4, "sense"): 1, (2, "label"): 'a "jet"; é'})
    clean, table = read_edits(path).drop(columns="place"), read_tsv(path)
    assert clean["label"].tolist() == ["", "", 'a "jet"; é']
    table["label"] = table["label"].str.normalize("NFD")
    table = table.rename(columns=str.title).iloc[:, ::-1]
    table.to_csv(
        tmp_path / "a.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    )
    table.to_excel(tmp_path / "a.xlsx", startrow=2)
    for name in ("a.csv", "a.xlsx"):
        pd.testing.assert_frame_equal(read_edits(tmp_path / name).drop(columns="place"), clean)
    assert read_edits(path, ["road"]).empty


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({(2, "sense"): "two"}, "line 4: sense must be a number"),
        ({(2, "sense"): 7}, "line 4 moves a sense of 'plane' to number 7"),
        ({(2, "sense"): 1, (3, "sense"): 3}, "line 5 gives a sense the number '3', and line 4"),
        ({(2, "label"): "a", (3, "label"): "b"}, "line 5 gives a sense the label 'b', and line 4"),
        ({(0, "label"): "a", (2, "label"): "b", (2, "sense"): 1}, "line 4 gives a sense the label"),
        ({(1, "sense_id"): ""}, "line 3 needs the word and the sense_id"),
        ({(6, "word"): "unicorn", (6, "label"): "a"}, "line 8: these corpora have no word 'unic"),
        ({(6, "word"): "plane", (6, "label"): "a"}, "line 8: 'plane' has no such sense here"),
    ],
)
def test_edits_that_do_not_fit_are_refused_by_line(store, found, tmp_path, changes, message):
    with pytest.raises(SemconcError, match=f"a.tsv, {message}"):
        found_in(store, edits=read_edits(edited(found.table, tmp_path / "a.tsv", changes)))


def test_edits_of_other_corpora_and_other_tables_are_refused(store, found, tmp_path):
    edits = read_edits(edited(found.table, tmp_path / "a.tsv", {(0, "label"): "level"}))
    with pytest.raises(SemconcError, match="line 2: 'plane' has no such sense here"):
        found_in(store, ["1900", "1950"], edits=edits)
    with pytest.raises(SemconcError, match="no line that names the columns"):
        read_edits(edited(found.scores, tmp_path / "scores.tsv", {}))


def test_every_column_is_documented():
    page = (ROOT / "docs" / "senses.md").read_text("utf-8")
    shown = [*TABLE_COLUMNS, "senses", "sense_change", "sense_p", "sense_q", "finding"]
    assert [name for name in shown if f"`{name}`" not in page] == []
