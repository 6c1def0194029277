"""Which files are read, and that none is passed over without a word."""

import gzip
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import make_documents, read_json, write_jsonl

from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.corpus.options import unused_options
from spacy_semconc.corpus.source import Source
from spacy_semconc.settings import Settings

STORY = "The miller rose before the sun and opened the sluice."
OTHER = "By noon the carts stood in a line down to the bridge."
TEI = f"<TEI><text><p>{STORY}</p></text></TEI>"


def names(corpus, **options):
    return [file.name for file in Source(corpus, Settings(**options)).files]


def test_results_in_a_corpus_hide_none_of_its_files(semconc, shelf, old, new):
    for year, texts in (("1900", old), ("1950", new)):
        for number, text in enumerate(texts):
            shelf.save(f"c/{year}/{number}.txt", text)
    before = names("c"), names("c/1950")
    semconc("compare", "c/1900", "c/1950", "-o", "c/1950")
    assert (names("c"), names("c/1950")) == before
    shelf.save("c/1950/source.semconc/0/mine.txt", STORY)
    assert set(names("c")) - set(before[0]) == {"1950/source.semconc/0/mine.txt"}
    shutil.make_archive("packed", "zip", "c")
    with pytest.warns(SemconcWarning, match="report.html"):
        assert names("packed.zip") == names("c")


@pytest.mark.parametrize("name", ["run.json", "store.json", ".old/b.txt", ".b.txt"])
def test_what_is_not_read_is_named(shelf, name):
    shelf.save("c/x/a.txt", STORY)
    shelf.save(f"c/x/{name}", '{"tool": "spacy-semconc"}')
    with pytest.warns(SemconcWarning, match=f"x/{Path(name).parts[0]}"):
        assert names("c") == ["x/a.txt"]


@pytest.mark.parametrize(
    ("files", "kept"),
    [
        ({"a.txt": STORY, "a.xml": TEI}, "a.xml"),
        ({"txt/a.txt": STORY, "tei/a.xml": TEI}, "tei/a.xml"),
        ({"7-0.txt": STORY, "7-h.htm": f"<p>{STORY}"}, "7-0.txt"),
        ({"a.txt": STORY, "a.txt.gz": gzip.compress(STORY.encode())}, "a.txt"),
        ({"a.txt": STORY + OTHER, "a.xml": TEI}, "a.txt"),
    ],
)
def test_one_text_in_two_forms_counts_once(shelf, files, kept):
    for name, content in files.items():
        shelf.save(f"c/{name}", content)
    with pytest.warns(SemconcWarning, match="another form"):
        assert [document.id for document in shelf.documents("c")] == [kept]
    assert shelf.notes["other_forms"] == dict.fromkeys(files.keys() - {kept}, kept)


def test_namesakes_with_other_text_or_in_other_groups_are_read(shelf):
    files = {"1900/a.txt": OTHER, "1900/a.xml": TEI, "1950/a.txt": STORY}
    assert [shelf.save(f"c/{name}", x)[2:] for name, x in files.items()] == names("c")
    with pytest.warns(SemconcWarning, match="1950/a.txt"):
        assert names("c", format="tei") == ["1900/a.xml"]


def test_a_web_page_does_not_displace_a_table(shelf):
    shelf.save("c/essays.csv", f"text\n{STORY}")
    shelf.save("c/codebook.html", "<p>About the columns")
    with pytest.warns(SemconcWarning, match="codebook.html"):
        assert names("c") == ["essays.csv"]


@pytest.mark.parametrize(
    ("name", "advice"),
    [("a.srt", "--format text"), ("a.docx", "pandoc"), ("a.PDF", "pdftotext")],
)
def test_a_single_file_is_refused_as_in_a_folder(shelf, name, advice):
    for corpus in (shelf.save(f"c/{name}", STORY), "c"):
        with pytest.raises(SemconcError, match=advice):
            names(corpus)
        if name == "a.srt":
            assert shelf.text(corpus, format="text") == STORY
        else:
            with pytest.raises(SemconcError, match=advice):
                names(corpus, format="text")


@pytest.mark.parametrize("encoding", ["rot13", "hex", "zlib", "utf-9"])
def test_an_encoding_must_be_one_of_text(shelf, encoding):
    with pytest.raises(SemconcError, match=f"no text encoding '{encoding}'.*--encoding"):
        shelf.text("a.txt", STORY, encoding=encoding)


def test_a_damaged_parquet_file_is_named(shelf):
    whole = pd.DataFrame({"text": make_documents(1)}).to_parquet()
    for content in (whole[:-20], whole[:4] + b"\xff" * 60 + whole[64:], b""):
        with pytest.raises(SemconcError, match=r"^a.parquet is not readable Parquet[^/<]*again"):
            shelf.documents("a.parquet", content)


def test_options_without_effect(shelf):
    def unused(*corpora):
        return set(unused_options([Source(x, Settings(columns="word,pos")) for x in corpora]))

    shelf.save("a.txt", STORY)
    shelf.save("b.txt", "A\tDT\nmill\tNN\nturns\tVBZ\n")
    pd.DataFrame({"text": [STORY]}).to_parquet("c.parquet")
    assert unused("a.txt") == {"columns", "text_field"}
    assert unused("c.parquet") == {"columns", "encoding"}
    assert unused("b.txt", "c.parquet") == set()


def test_units_ignore_letter_case(semconc, corpora, old, new):
    writers = ["Ann", "ANN", "Bo", "bo", "Cy", "cy", "Di", "Di"]
    for name, texts in zip(corpora, (old, new), strict=True):
        write_jsonl(name, texts, writer=writers)
    semconc("compare", *corpora, "--unit", "Writer")
    assert read_json("output/run.json")["corpora"]["source"]["resampling"]["units"] == 4
