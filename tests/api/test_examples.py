"""`examples` and `senses`, as people and other programs read them."""

import csv
import io
import json
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import NOUNS, deverbal_documents, read_tsv, write_jsonl, write_responses
from two_senses import documents, planted

import spacy_semconc
from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.api import examples
from spacy_semconc.tsv import write_tsv


def read_uses(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def write_conllu(path, texts, year):
    """A document a year. The first noun of a sentence is a PROPN, so tags differ within one."""
    lines = []
    for number, text in enumerate(texts):
        lines += [f"# newdoc id = d{year + number}", f"# meta::date = {year + number}-03-04"]
        for words in map(str.split, text.splitlines()):
            first = next(i for i, word in enumerate(words) if word in NOUNS)
            for i, word in enumerate(words):
                pos = "PROPN" if i == first else "NOUN" if word in NOUNS else "X"
                lines.append(f"{i + 1}\t{word}\t{word}\t{pos}\t_\t_\t_\t_\t_\t_")
            lines.append("")
    Path(path).write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize("command", ["compare", "difficulty"])
def test_the_export_has_parts_of_speech_and_years(semconc, corpora, old, new, command):
    first = write_conllu("a.conllu", old, 1850)
    second = write_conllu("b.conllu", new, 2000) if command == "compare" else "answers.csv"
    write_responses("answers.csv")
    semconc(command, first, second)
    semconc("examples", "output", "bank", "--dwug", "for/anna.csv")
    rows = read_uses("for/anna.csv")
    for row in rows:
        before = row["context"][: int(row["indexes_target_token"].partition(":")[0])]
        assert row["pos"] == ("NOUN" if set(before.split()) & set(NOUNS) else "PROPN")
        assert row["date"] == row["description"][-4:]
    assert len(rows) == 20 and len({(row["pos"], row["date"]) for row in rows}) > 6


def test_the_export_has_what_the_parser_found(semconc, corpora):
    years = [1850, 1851, 1852, 1853]
    path = write_jsonl("a.jsonl", deverbal_documents(count=4), year=years, id=years)
    semconc(
        "grammaticalize",
        path,
        "--min-tokens",
        0,
        "--seeds",
        1,
        "--min-uses",
        5,
        "--no-inverse-kappa",
    )
    printed = semconc("examples", "output", "during", "--dwug", "uses.csv", "--corpus", "source")
    rows = read_uses("uses.csv")
    assert {(x["pos"], x["date"] == x["description"]) for x in rows} == {("IN", True)}
    assert "--corpus has no effect" in printed.err


def test_what_is_unknown_stays_empty(semconc, corpora):
    semconc("compare", *corpora)
    printed = semconc("examples", "output", "bank", "--dwug", "uses.csv").out
    assert {(row["pos"], row["date"]) for row in read_uses("uses.csv")} == {("", "")}
    assert printed == semconc("examples", "output", "bank").out


def test_an_export_in_the_way_stops_before_any_work(semconc, corpora, monkeypatch):
    semconc("compare", *corpora)
    monkeypatch.setattr(examples, "open_entry", None)
    Path("uses.csv").write_text("annotated")
    Path("link.csv").symlink_to("elsewhere.csv")
    for name in ("uses.csv", "link.csv", "output"):
        assert f"{name} exists" in semconc.fails("examples", "output", "bank", "--dwug", name)
    assert Path("uses.csv").read_text() == "annotated" and not Path("elsewhere.csv").exists()


@pytest.mark.parametrize("command", ["compare", "difficulty"])
def test_line_ends_in_an_id_do_not_break_rows(semconc, corpora, old, command):
    ids = [f"a{end}{i}" for i, end in enumerate(["\r", "\r\n", "\n", "\t", '"\r', "\x85", "", ""])]
    rows = (json.dumps({"id": name, "text": text}) for name, text in zip(ids, old, strict=True))
    Path("a.jsonl").write_text("\n".join(rows))
    second = "new.jsonl" if command == "compare" else write_responses("answers.csv")
    semconc(command, "a.jsonl", second, "--key", "lower")
    side = ["--corpus", "source"] if command == "compare" else []
    printed = semconc("examples", "output", "bank", *side, "-n", 99, "--dwug", "uses.csv").out
    table = read_tsv(io.StringIO(printed, newline=None))
    assert len(table) == " ".join(old).split().count("bank")
    numbers = [str(i) for i, text in enumerate(old) for word in text.split() if word == "bank"]
    assert sorted(name[-1] for name in table["document"]) == numbers
    assert all(None not in (*row, *row.values()) for row in read_uses("uses.csv"))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A store of three periods, and results from it. Their model does not exist."""
    folder, (_, aggregator) = tmp_path_factory.mktemp("results"), planted("1850", "1900", "2000")
    aggregator._store.write(folder / "store")
    spacy_semconc.compare(folder / "store", None, folder / "pair", source=1850, target=2000)
    spacy_semconc.timeline(folder / "store", folder / "periods")
    return folder


def printed(semconc, *arguments):
    return read_tsv(io.StringIO(semconc(*arguments).out))


@pytest.mark.parametrize(
    ("name", "like"), [("pair", "pair"), ("periods",) * 2, ("store", "periods")]
)
def test_senses_are_those_of_the_table(semconc, results, name, like):
    table = read_tsv(results / like / "senses.tsv").query("word == 'bank'").reset_index(drop=True)
    pd.testing.assert_frame_equal(
        printed(semconc, "senses", results / name, "BANK"), table, check_dtype=False
    )
    found = printed(semconc, "examples", results / name, "bank", "--sense", 2, "-n", 99)
    assert found["right"].str.startswith("loan").all() and set(found["sense"]) == {2}
    assert len(found) == table.query("sense == 2")["uses"].sum()
    typical = printed(semconc, "examples", results / name, "bank")
    assert typical["right"].str.startswith("loan").all() and (typical["document"] >= "d2000").all()


def test_a_terminal_shows_labels_shares_and_dates(semconc, results, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
    monkeypatch.setenv("TERM", "dumb")
    shown = semconc("senses", results / "periods", "bank").out
    assert "2  bank loan" in shown and "[bank] loan" in shown and "60% (" in shown
    assert "(1850, d1850)" in semconc("examples", results / "periods", "yawl", "--random").out


def test_edited_senses_are_shown_and_last(semconc, results, tmp_path):
    table = spacy_semconc.senses(results / "pair", "bank")
    assert table.attrs["sense_p"] < 0.01
    write_tsv(table.assign(label="any bank"), edited := tmp_path / "edited.tsv")
    merged = spacy_semconc.senses(results / "pair", "bank", senses=edited)
    assert merged["share"].tolist() == [1, 1] and merged.attrs["sense_p"] == 1
    spacy_semconc.compare(
        results / "store", None, tmp_path / "out", source=1850, target=2000, senses=edited
    )
    edited.unlink()
    assert len(spacy_semconc.examples(tmp_path / "out", "bank", n=999, sense="any bank")) == 240


def test_a_random_sample_is_seeded_dated_and_exported(semconc, results, tmp_path):
    def drawn(*more):
        return printed(semconc, "examples", results / "pair", "bank", "--random", "-n", 40, *more)

    first = drawn("--dwug", tmp_path / "uses.csv")
    assert first.equals(drawn()) and set(first["left"]) != set(drawn("--seed", 1)["left"])
    assert first["corpus"].tolist() == ["source"] * 40 + ["target"] * 40 and first["left"].is_unique
    assert (first["document"] == "d" + first["date"].astype(str)).all()
    rows = read_uses(tmp_path / "uses.csv")
    assert [(x["grouping"], int(x["date"])) for x in rows] == list(
        zip("1" * 40 + "2" * 40, first["date"], strict=True)
    )
    assert drawn("--sense", 1, "--corpus", "target")["left"].str.endswith("river").sum() == 40


@pytest.mark.parametrize("n", [200, 280])
def test_a_sample_is_fair_to_the_parts_of_a_corpus(n):
    """The corpus keeps 256 of its 400 uses, of which a tenth were added apart."""
    nlp, aggregator = planted()
    aggregator.add(documents(nlp, "1850", 36), "all")
    aggregator.add(documents(nlp, "2000", 4), "all")
    found = aggregator.examples("bank", n=n, random=True)
    assert len(found) == n == found["left"].nunique()
    assert abs((found["date"] >= "2000").sum() - n / 10) <= 8


def test_rare_and_one_sided_words_have_examples(semconc, results, tmp_path):
    assert printed(semconc, "examples", results / "pair", "yawl")["document"].nunique() == 2
    [row] = spacy_semconc.examples(results / "pair", "yawl", "source").itertuples()
    assert row.document == "d1850" and abs(row.score) <= 1
    semconc("examples", results / "periods", "modem", "--dwug", tmp_path / "uses.csv")
    assert [row["date"][:2] for row in read_uses(tmp_path / "uses.csv")] == ["20"] * 10
    assert "from: target" in semconc.fails(
        "examples", results / "pair", "modem", "--corpus", "source"
    )


@pytest.mark.parametrize("targets", [[], ["--targets", "targets.txt"]])
def test_words_without_vectors_are_listed(semconc, corpora, old, new, targets):
    Path("targets.txt").write_text("bank")
    write_jsonl("old.jsonl", [*old, "A bank .\nThe Yawl sank ."])
    write_jsonl("new.jsonl", [*new, "No yawl came ."])
    semconc("compare", *corpora, *targets)
    found = printed(semconc, "examples", "output", "YAWL")
    assert found[["left", "word", "right", "corpus"]].values.tolist() == [
        ["The", "Yawl", "sank .", "source"],
        ["No", "yawl", "came .", "target"],
    ]
    assert ("not counted" if targets else "too rare") in semconc.fails("senses", "output", "yawl")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sense": 3}, r"Choose from: 1 \(river bank\), 2 \(bank loan\)"),
        ({"word": "banc", "random": True}, "Did you mean bank"),
        ({"corpus": 1999}, "two different ones of: 1850, 1900, 2000"),
        ({"n": 0}, "over 0"),
        ({"max_uses": 0}, "over 0"),
    ],
)
def test_mistakes_name_the_fix(results, options, message):
    with pytest.raises(SemconcError, match=message):
        spacy_semconc.examples(results / "periods", **{"word": "bank"} | options)


def test_what_has_no_effect_or_no_use_is_said(results):
    with pytest.warns(SemconcWarning, match="--seed has no effect"):
        spacy_semconc.examples(results / "pair", "bank", seed=1)
    with pytest.warns(SemconcWarning, match="No kept use"):
        assert spacy_semconc.examples(results / "pair", "bank", "source", sense=2).empty
