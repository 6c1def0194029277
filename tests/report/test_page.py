"""What all pages share: their size, their names, and notebooks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import filled, write_jsonl

import spacy_semconc
from spacy_semconc.report import tables
from spacy_semconc.report.html import Page, Panel, sentence, write_page
from spacy_semconc.report.names import compared


def test_a_page_takes_what_fits_and_says_where_the_rest_is(read, tmp_path):
    words = [f"wört{n}" for n in range(40_000)]
    numbers = np.random.default_rng(0).random((len(words), 14))
    rows = pd.DataFrame(numbers).add_prefix("x").assign(word=words)
    columns = [
        tables.Column("word"),
        *(tables.Column(x, "", 4, place="saved") for x in rows.columns[:-1]),
    ]
    senses = {"senses": [{"sense": 1, "name": "Sense 1: " + "ä" * 200}]}
    uses = [{"sense": 1, "uses": [sentence("left " * 99, "wört", "right " * 99, "a")] * 4}]
    panel = Panel("Not listed.", "No room.", commands={"sentences": "semconc examples ."})
    page = Page("Many", "", "", [], tables.table("Words", "", rows, columns), panel)
    page.numbers, page.sentences = (
        ((x, senses) for x in words),
        lambda _: ((x, uses) for x in words),
    )
    write_page(page, tmp_path / "report.html")
    assert 9_500_000 < (tmp_path / "report.html").stat().st_size < 10_000_000
    reader = read(tmp_path)
    assert len(reader.texts(".use")) == 4 and "No room." in reader.choose("wört39999")
    assert reader.texts("#chosen code") == ["semconc examples . wört39999"]


def test_of_many_periods_only_some_are_named(read, tmp_path):
    years = [str(x) for x in range(1800, 1900)]
    panel = Panel("", "", sides=years, axis="year")
    words = tables.table("Words", "", pd.DataFrame({"word": ["a"]}), [tables.Column("word")])
    sense = {"sense": 1, "name": "Sense 1", "shares": [[1] * len(years)] * 3}
    numbers = [("a", {"senses": [sense], "counts": [1000] * len(years)})]
    write_page(Page("", "", "", [], words, panel, numbers=numbers), tmp_path / "report.html")
    reader = read(tmp_path)
    assert len(reader.texts("[aria-label=bar] rect")) == 100
    assert 10 < len(reader.texts("[aria-label='x-axis tick label'] text")) < 34


def test_a_table_that_is_too_long_says_so(monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    rows = pd.DataFrame({"word": [f"word{n}" for n in range(500)]})
    found = tables.table("Words", "", rows, [tables.Column("word")])
    assert f"the first {len(found['data']['word'])} of 500" in found["note"]
    assert 800 < len(tables.to_json(found["data"])) <= 1000


@pytest.mark.parametrize(
    ("inputs", "groups", "names"),
    [
        (
            ["demo:old", "demo:new"],
            None,
            ("State of the Union addresses", ["1790–1829", "1999–2020"]),
        ),
        (["data/brown.jsonl.gz"], ("genre", "news", "lore"), ("brown", ["news", "lore"])),
        (["coha"], ("year", "1810-1860", "1990"), ("coha", ["1810–1860", "1990"])),
        (["essays/"], ("grade", "1", "B2"), ("essays", ["grade 1", "grade B2"])),
        (["old/a.txt", "new/a.txt"], None, ("", ["old/a.txt", "new/a.txt"])),
        (["C:\\texts\\v1.2", "b.csv"], None, ("", ["v1.2", "b"])),
        (["a", "a"], None, ("", ["a (source)", "a (target)"])),
    ],
)
def test_corpora_are_named_as_a_person_would(inputs, groups, names):
    groups = groups and dict(zip(("by", "source", "target"), groups, strict=True))
    assert compared({"inputs": inputs, "groups": groups}) == names


def test_no_text_leaves_every_sentence_out(semconc, corpora, old):
    write_jsonl("old.jsonl", [text + "\nA private sentence ." for text in old])
    semconc("compare", *corpora, "--no-text")
    assert not list(Path("output").rglob("text")) and not list(Path("output").rglob("samples"))
    assert not any(
        b"private sentence" in x.read_bytes() for x in Path("output").rglob("*.*") if x.is_file()
    )
    assert "without its text" in semconc.fails("examples", "output", "bank")


def test_a_report_works_in_a_notebooks_frame(browser, semconc, corpora):
    semconc("compare", *corpora)
    shown = spacy_semconc.open_report("output")._repr_html_()
    assert shown.startswith("<iframe sandbox") and shown.count("<") == 2
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.set_content(shown)
    frame = page.frame_locator("iframe")
    frame.locator("[name=find]").press_sequentially("river\n")
    assert frame.locator("#chosen h2").text_content() == "river" and faults == []
    page.close()


def test_a_doc_is_shown_with_its_scores(options, old, new):
    nlp, _ = filled(options, old, new)
    doc = nlp("The bank <script> left.")
    markup = spacy_semconc.render(doc, jupyter=False)
    assert f"{doc[1]._.change_score:+.2f}" in markup and "<script" not in markup
