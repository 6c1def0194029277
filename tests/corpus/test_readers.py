import gzip

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.corpus.documents import lay_out
from spacy_semconc.corpus.groups import Grouping, in_order
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.settings import Settings

NLP = spacy.blank("en")
TEXT = "The café shut.\nIt’s dark."
SENTENCES = [["The", "café", "shut", "."], ["It", "’s", "dark", "."]]


def read(path, **settings):
    return list(Reader(Settings(**settings), NLP).open(path))


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("a.txt", TEXT.encode(), {}),
        ("a.TXT", TEXT.replace("\n", "\r\n").encode("utf-8-sig"), {"encoding": "utf8"}),
        ("a.txt", TEXT.replace("\n", "\r").encode("cp1252"), {"encoding": "cp1252"}),
        ("a", TEXT.encode("utf-16"), {"encoding": "utf-16"}),
        ("a.txt.gz", gzip.compress(TEXT.encode(), mtime=0), {}),
        ("a.txt", "The  café shut .\n\nIt ’s dark .\n".encode(), {"format": "tokenized"}),
        ("a.jsonl", '\ufeff\n{"text": "The café shut.\\nIt’s dark."}\r\n\n'.encode(), {}),
        (
            "a.json",
            '{"t": "The café shut. It’s dark."}'.encode(),
            {"format": "jsonl", "text_field": "t"},
        ),
        ("a.spacy", DocBin(docs=[NLP(TEXT)]).to_bytes(), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_of_saving_reads_alike(tmp_path, name, content, settings):
    (tmp_path / name).write_bytes(content)
    [doc] = read(tmp_path / name, **settings)
    assert lay_out(doc).sentences() == SENTENCES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "café".encode("cp1252"), "a.txt is not UTF-8.*--encoding"),
        ("a.txt", "plain".encode("utf-16-le"), "a.txt holds.*utf-16"),
        ("a.txt.gz", gzip.compress(b"cut short" * 99, mtime=0)[:30], "Cannot read.*a.txt.gz"),
        ("a.jsonl", b'{"text": "a"}\n{"text": ', "a.jsonl, line 2 is not JSON"),
        ("a.jsonl", b'{"body": "a"}', "line 1 has no text.*body.*--text-field"),
        ("a.jsonl", b'{"text": "half an emoji \\ud83d"}', "line 1 holds"),
        ("a.spacy", b"not a DocBin", "a.spacy is not a readable DocBin"),
        ("a.txt.xz", b"not compressed", "Cannot read.*a.txt.xz"),
        ("a.jsonl.zst", b"", "Cannot read"),
        ("a.pdf", b"%PDF", "Cannot read.*--format"),
    ],
)
def test_bad_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SemconcError, match=message):
        read(tmp_path / name)


def test_a_folder_is_read_in_order_and_strays_are_listed(tmp_path):
    (tmp_path / "1850").mkdir()
    for name in ("b.txt", "1850/a.txt", ".DS_Store", "notes.pdf"):
        (tmp_path / name).write_text("Words.")
    (tmp_path / "1850/loop").symlink_to(tmp_path)
    with pytest.warns(SemconcWarning, match="notes.pdf"):
        docs = read(tmp_path)
    assert [d.user_data for d in docs] == [{"id": "1850/a.txt", "folder": "1850"}, {"id": "b.txt"}]


def test_a_format_reads_other_names_and_nested_fields(tmp_path):
    for name in ("a.json", "b.lines", "README.md"):
        (tmp_path / name).write_text('{"text": "Words.", "meta": {"year": 1850}}')
    with pytest.raises(SemconcError, match="give --format"):
        read(tmp_path)
    with pytest.warns(SemconcWarning, match="README.md"):
        assert [doc.user_data["meta.year"] for doc in read(tmp_path, format="jsonl")] == [1850] * 2


def test_a_text_may_pass_spacys_limit(tmp_path):
    (tmp_path / "novel.txt").write_text("Extraordinarily incomprehensible. " * 31_000)
    [doc] = read(tmp_path / "novel.txt")
    assert len(doc.text) > NLP.max_length and len(doc) == 93_000


def test_a_pipeline_sees_a_long_text_in_parts_and_loses_nothing(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "mice"}]], {"LEMMA": "mouse"})
    (tmp_path / "a.txt").write_text(text := "The mice ran.\n" * 5000)
    [doc] = Reader(Settings(), nlp).open(tmp_path / "a.txt")
    assert doc.text == text and doc.user_data == {"id": "a.txt"}
    assert sum(token.lemma_ == "mouse" for token in doc) == 5000


def test_groups():
    def document(year):
        return {"id": "one", "year": year}

    decades = Grouping("year", 10)
    years = [1859, "1850", 1851.0, "1853-12-02", "2.12.1853", "12/02/1853", "Dec 2, 1853", "1850s"]
    years += ["c. 1850", "18531202", "1853-12-02T10:15:00+0100", "1850-1859"]
    assert {decades(document(year)) for year in years} == {"1850"}
    for year in ("12/02/53", "1855-1865"):
        with pytest.raises(SemconcError, match=f"one has the year '{year}'"):
            decades(document(year))
    with pytest.raises(SemconcError, match=r"no value for the field 'date'.*year"):
        Grouping("date")(document(1850))
    assert in_order(["1000", "900", "-50"]) == ["-50", "900", "1000"]
    assert in_order(["p10", "P3", "p2"]) == ["p2", "P3", "p10"]
