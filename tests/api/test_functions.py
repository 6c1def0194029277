"""The functions as Python callers see them, and stores as their input."""

import inspect
from pathlib import Path

import pandas as pd
import pytest
import spacy
from support import deverbal_documents, make_documents, pipeline, read_tsv, same_scores, write_jsonl

import spacy_semconc
from spacy_semconc import SemconcError, Settings
from spacy_semconc.build import chunks
from spacy_semconc.cli.arguments import make_parsers, parse
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.store.store import Store

COMMANDS = make_parsers("semconc")[1]


def parameters(command):
    return inspect.signature(getattr(spacy_semconc, command)).parameters


@pytest.mark.parametrize("command", COMMANDS)
def test_a_function_shows_each_option_of_its_command(command):
    options = {action.dest for action in COMMANDS[command]._actions} - {"help", "quiet"}
    assert options <= set(parameters(command))
    assert all(x.kind is not x.VAR_KEYWORD for x in parameters(command).values())


@pytest.mark.parametrize("command", ["compare", "difficulty"])
def test_options_may_stand_between_paths(command):
    usual = parse([command, "a", "b", "-o", "c", "--no-text"], "semconc")
    assert parse([command, "a", "-o", "c", "--no-text", "b"], "semconc") == usual
    assert "b" in usual.values() and len(parse([command, "a", "-o", "c"], "semconc")) == 3


def test_every_setting_is_some_functions_option():
    assert set(Settings.model_fields) <= {x for name in COMMANDS for x in parameters(name)}
    assert parameters("compare")["min_count"].default == Settings().min_count


def test_texts_and_docs_score_as_their_files_do(corpora, options, old, new):
    expected, nlp = spacy_semconc.compare(*corpora, "files", **options), spacy.blank("en")
    for first, second in [(old, pd.Series(new)), (nlp.pipe(old), corpora[1])]:
        found = spacy_semconc.compare(first, second, "memory", **options)
        same_scores(found, expected)
    assert found.attrs["run"]["inputs"] == ["8 texts in memory", "new.jsonl"]
    docs = list(nlp.pipe(old + new))
    for number, doc in enumerate(docs):
        doc.user_data["era"] = number // 8
    same_scores(spacy_semconc.compare(docs, by="era", source=0, target=1, **options), expected)
    with pytest.raises(SemconcError, match="0 texts in memory holds no words"):
        spacy_semconc.compare([], new, **options)


def test_wider_bins_and_ranges_come_from_a_timelines_store(tmp_path, monkeypatch, toy_defaults):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(chunks, "KEPT_USES", 40)
    path = write_jsonl("c.jsonl", make_documents(5, 24, 12), year=range(1800, 1920, 5))
    hardware = {"precision": "fp32", "device": "cpu"}
    spacy_semconc.timeline(path, "decades", by="year", bin=10, min_count=8, **hardware)
    wide = spacy_semconc.timeline(path, "wide", by="year", bin=40, **hardware)
    part = spacy_semconc.timeline(
        path, "part", by="year", bin=40, where="year=1840-1919", **hardware
    )
    monkeypatch.setattr(Encoder, "on_device", None)
    store = Path("decades/periods.semconc")
    for expected, given in [(wide, {}), (part, {"where": "year=1840-1919", "by": "year"})]:
        found = spacy_semconc.timeline(store, "again", bin=40, **given)
        first, second = (
            x.set_index(["word", "period"]).sort_index().select_dtypes("number")
            for x in (found, expected)
        )
        pd.testing.assert_frame_equal(first, second, atol=2e-3, rtol=2e-3)
    pair = spacy_semconc.compare(store, None, "pair", bin=40, source=1800, target=1880)
    ends = wide.pivot(index="word", columns="period", values="freq").loc[pair["word"]]
    assert pair[["freq_source", "freq_target"]].values.tolist() == ends.values[:, ::2].tolist()
    with pytest.raises(SemconcError, match="with fewer periods"):
        spacy_semconc.timeline(store, "decades", bin=40)
    for given, message in [
        ({"bin": 25}, "10 wide, so --bin must be a multiple"),
        ({"by": "genre", "bin": 20}, "drop --by"),
        ({"where": "genre=news"}, "--where period="),
        ({"where": "period=2000-2010"}, "leaves no period"),
    ]:
        with pytest.raises(SemconcError, match=message):
            spacy_semconc.timeline(store, "again", **given)


def test_rare_words_have_vectors_wherever_they_may_be_scored(corpora, options, old, new):
    """Each corpus has *comet* eight times, which is under the floor alone and over it together."""
    for name, texts, year in [("a", old, 1800), ("b", new, 1810)]:
        texts = [f"{text}\n{text.split(' .')[0]} comet ." for text in texts]
        path = write_jsonl(f"{name}.jsonl", texts, year=[year] * 8)
        spacy_semconc.reduce(path, name, by="year", min_count=12, **options)
    spacy_semconc.merge(["a", "b"], "both")
    with pytest.raises(SemconcError, match="no vectors for rare words"):
        spacy_semconc.timeline("both", bin=100, min_count=12)
    with pytest.raises(SemconcError, match="under 12 uses"):
        pipeline(options)[1].merge("a")
    spacy_semconc.compare("a", "b.jsonl", min_count=12)
    assert (
        Store.open(Path("output/target.semconc")).corpora["target"].words.at["comet", "kept"] == 8
    )


def test_the_periods_of_a_store_are_grammaticalized(corpora, options):
    path = write_jsonl("d.jsonl", deverbal_documents(count=4), year=[1850, 1950] * 2)
    spacy_semconc.reduce(path, "store", by="year", **options)
    more = {"candidates": ["a lot of", "the old", "during"], "min_uses": 5}
    table = spacy_semconc.grammaticalize("store", **more, **options).set_index("word")
    assert set(read_tsv("output/periods.tsv")["period"]) == {1850, 1950}
    # Every use of a plain phrase is tagged, so its share says nothing.
    assert table.at["the old", "grammaticalization"] == table.at["the old", "function_likeness"]
    assert table.at["during", "grammaticalization"] != table.at["during", "function_likeness"]
