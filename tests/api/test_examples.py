"""Examples as other programs read them: piped, and exported for annotation."""

import csv
import io
import json
from pathlib import Path

import pytest
from support import NOUNS, deverbal_documents, read_tsv, write_jsonl, write_responses

from spacy_semconc.api import examples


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
    semconc("grammaticalize", path, "--min-tokens", 0, "--seeds", 1, "--min-uses", 5)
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
    monkeypatch.setattr(examples, "typical_examples", None)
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
