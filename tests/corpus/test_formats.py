"""One corpus, saved in every format, gives the same scores."""

import csv
import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import spacy
from spacy.tokens import DocBin
from support import make_documents, read_json, read_tsv, same_scores, write_jsonl

import spacy_semconc
from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.corpus import files, records
from spacy_semconc.corpus.documents import lay_out
from spacy_semconc.corpus.formats import text, vertical
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.settings import Settings

TEXTS = make_documents(1) + make_documents(2)
YEARS = [1811 + 7 * i for i in range(8)] + [1990 + i for i in range(8)]
ROWS = list(zip(YEARS, TEXTS, strict=True))
SPLIT = {"by": "year", "source": "1810-1860", "target": "199*"}
TABLE = pd.DataFrame(ROWS, columns=["Year", "Text"])


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def tree(name, change=str):
    for i, (year, content) in enumerate(ROWS):
        write("tree/" + name.format(i=i, year=year), change(content))
    return "tree"


def lines(content):
    return [line.split() for line in content.splitlines()]


def conllu():
    def sentence(words):
        rows = (
            f"{i}\t{x}\t{x.lower()}\tNOUN\tNN\t_\t{i - 1}\tdep\t_\t_\n"
            for i, x in enumerate(words, 1)
        )
        return f"# text = x\n{''.join(rows)}\n"

    heads = [f"# newdoc id = d{year}\n# meta::year = {year}\n" for year in YEARS]
    return "".join(h + "".join(map(sentence, lines(x))) for h, x in zip(heads, TEXTS, strict=True))


def vrt():
    def sentence(words):
        return "<s>\n" + "".join(f"{word}\tNN\t{word.lower()}\n" for word in words) + "</s>\n"

    return "".join(
        f'<text date="2 May {y}">\n{"".join(map(sentence, lines(x)))}</text>\n' for y, x in ROWS
    )


def workbook():
    book = openpyxl.Workbook()
    for row in [["Our corpus"], [], ["Year", "TEXT"], *ROWS]:
        book.active.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def archive():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as out:
        out.writestr("__MACOSX/._a.txt", b"\0")
        for year, content in ROWS:
            out.writestr(f"c/{year}-a.txt.gz", gzip.compress(content.encode()))
    return "a.zip"


def coca():
    noise = "@@99 @@1525.txt Noise here .\n"
    for year, content in ROWS:
        body = content.replace("\n", " <p> ", 3).replace("\n", " ")
        write(f"coca/w_fic_{year}.txt", f"\n##{year}7 {body} He @ @ @ @ bank left .\n{noise}")
    return "coca"


def side_table():
    write(
        "tree/meta.csv",
        "List\nFile;Year\n" + "".join(f"{i}.TXT;{y}\n" for i, y in enumerate(YEARS)),
    )
    return tree("a/{i}.txt")


def tagged(content):
    return "\n".join(" ".join(f"{word}/NN" for word in words) for words in lines(content))


SAVED = {
    "csv": (lambda: write("a.csv", TABLE.to_csv(index=False)), {}),
    "csv of excel": (
        lambda: write(
            "a.csv", "\ufeffText;\r\n\r\n" + TABLE.to_csv(index=False, sep=";") + ";\r\n"
        ),
        {},
    ),
    "tsv.gz": (lambda: write("a.tsv.gz", gzip.compress(TABLE.to_csv(sep="\t").encode())), {}),
    "parquet": (lambda: write("a.parquet", TABLE.to_parquet()), {}),
    "xlsx": (workbook, {}),
    "conllu": (lambda: write("a.conllu", conllu().replace("\n", "\r\n")), {}),
    "vrt": (lambda: write("a.vrt", vrt()), {}),
    "tagged": (lambda: tree("{year}.txt", tagged), {"pattern": "{year}"}),
    "zip": (archive, {"pattern": "{year}-*.txt"}),
    "coha": (lambda: tree("fic_{year}_{i}.txt", "@@7218\n\n{}".format), {}),
    "coca": (coca, {}),
    "side table": (side_table, {"metadata": "tree/meta.csv"}),
}


@pytest.fixture(scope="module")
def expected(tmp_path_factory, options):
    folder = tmp_path_factory.mktemp("formats")
    return spacy_semconc.compare(
        write_jsonl(folder / "a.jsonl", TEXTS, year=YEARS), None, folder, **SPLIT, **options
    )


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore:Not read in tree. meta.csv")
@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_scores(expected, options, name):
    save, more = SAVED[name]
    same_scores(spacy_semconc.compare(save(), **SPLIT, **options, **more), expected)
    if name == "coca":
        run = read_json("output/run.json")
        assert (run["noisy_documents"], run["corpora"]["source"]["redacted_sentences"]) == (16, 8)
        assert set(spacy_semconc.examples("output", "bank")["document"]) <= {f"{y}7" for y in YEARS}


@pytest.mark.parametrize("name", ["csv", "conllu", "vrt", "tagged"])
def test_long_documents_give_the_same_in_parts(expected, options, monkeypatch, name):
    monkeypatch.setattr(text, "PART_CHARACTERS", 250)
    monkeypatch.setattr(vertical, "PART_TOKENS", 50)
    save, more = SAVED[name]
    same_scores(spacy_semconc.compare(save(), **SPLIT, **options, **more), expected)
    docs = list(Reader(Settings()).open(save()))
    assert [lay_out(doc).sentences() for doc in docs] == list(map(lines, TEXTS))


def test_a_parse_and_lemmas_are_kept():
    rows = ["1-2\tDon't" + "\t_" * 7 + "\tSpaceAfter=No", "1\tDo\tdo\tAUX\t_\t_\t0\troot\t_\t_"]
    rows += [
        "2\tn't\tnot\tPART\t_\t_\t1\tadvmod\t_\t_",
        "2.1\tgo" + "\t_" * 8,
        "3\t!\t!\tPUNCT\t_\t_\t1\tpunct\t_\t_",
    ]
    [doc] = Reader(Settings(pipeline="en_core_web_sm")).open(write("a.conllu", "\n".join(rows)))
    assert [(t.lemma_, t.dep_, t.head.i) for t in doc] == [
        ("do", "root", 0),
        ("not", "advmod", 0),
        ("!", "punct", 0),
    ]
    assert doc.text.strip() == "Don't!"
    for content in (
        "mice\tmouse\tNNS\n&amp;\t&amp;\tCC\nrun\trun\tVB",
        "mice\tNNS\tmouse\n&\tCC\t&\nrun\tVB\trun",
    ):
        [doc] = Reader(Settings()).open(write("a.vrt", content))
        assert [(t.text, t.lemma_, t.tag_) for t in doc[:2]] == [
            ("mice", "mouse", "NNS"),
            ("&", "&", "CC"),
        ]


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
def test_other_separators_inside_texts_do_no_harm(name, separator):
    texts = ["One, two; three,\nfour, five; six,\n" * 150, 'He said, "go; now".']
    for table in (pd.DataFrame({"id": [1, 2], "text": texts}), pd.DataFrame({"text": texts})):
        docs = Reader(Settings()).open(write(name, table.to_csv(sep=separator, index=False)))
        assert [doc.text for doc in docs] == texts


def test_a_side_table_joins_by_file_and_survives_excel():
    for name in ("007.txt", "1.txt"):
        write(f"c/{name}", "Words.")
    write("meta.csv", "id,file,year\n1,7,1850\n2,1.txt,1950\n")
    docs = Reader(Settings(metadata="meta.csv")).open("c")
    assert [doc.user_data["year"] for doc in docs] == ["1850", "1950"]


def test_tab_separated_text_may_start_with_a_quote():
    content = 'id\ttext\n1\t"Go," he said.\n2\t"Never\n3\tagain."\n'
    for saved in (content, content.replace('"Go,"', "Go,")):
        assert [doc.text[:6] for doc in Reader(Settings()).open(write("a.tsv", saved))][1:] == [
            '"Never',
            "again.",
        ]


def test_where_dry_run_and_overlap(semconc):
    path = write_jsonl("a.jsonl", TEXTS, year=[None, *YEARS[1:]], genre=["Fic", "mag"] * 8)
    split = ["compare", path, "--by", "year", "--source", "1810-1860", "--target", "1990,1992,1993"]
    printed = semconc(*split, "--dry-run", "--where", "genre=fic").out
    counts = {line.split()[0]: line.split()[1:] for line in printed.splitlines() if line}
    assert counts["target"] == ["2", str(len((TEXTS[8] + " " + TEXTS[10]).split()))]
    assert counts["(unassigned)"][0] == "3" and "a.jsonl:1 has no value" in printed
    assert "Estimated time" in printed and not Path("output").exists()
    assert "--where 'year=*'" in semconc.fails(*split)
    semconc(*split, "--where", "year=*", "--where", "genre!=fic", "--min-count", 2)
    assert [x["documents"] for x in read_json("output/run.json")["corpora"].values()] == [4, 1]
    assert "genre: Fic, mag" in semconc.fails(*split, "--where", "genre=poem")
    assert "'gnere', which no document" in semconc.fails(
        *split, "--where", "year=*", "--where", "gnere!=x"
    )
    assert "in both --source" in semconc.fails(*split[:-1], "1850-2000", "--where", "year=*")


def test_a_docbin_without_metadata_says_so(semconc):
    DocBin(docs=spacy.blank("en").pipe(TEXTS)).to_disk("a.spacy")
    assert "saved without metadata" in semconc.fails("timeline", "a.spacy", "--by", "year")


def test_strays_are_listed_and_not_read():
    tree("{i}.txt")
    for name in (".DS_Store", "paper.pdf", "meta.csv"):
        write(f"tree/{name}", "file,text\n1,x")
    with pytest.warns(SemconcWarning, match="meta.csv, paper.pdf"):
        assert len(list(Reader(Settings()).open("tree"))) == len(TEXTS)


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as out:
        out.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,body\n1,x\n2,y", "no column 'text'.*id, body.*--text-field"),
        ("a.csv", "id,text\n1,x\n2,y, and z\n3,z", "row 3 has 3 cells"),
        ("a.csv", 'id,text\n1,x\n2,"y\n3,z', "row 3 has a double quote"),
        ("a.csv", "id,text\n1,café".encode("cp1252"), "a.csv is not UTF-8.*--encoding"),
        ("a.xlsx", "not a workbook", "not a readable workbook"),
        ("a.parquet", "not parquet", "not readable Parquet"),
        ("a.conllu", "1\tword\tword", "line 1 is not a CoNLL-U token"),
        ("a.txt", "The/DT " * 200 + "\nbare", "line 2: 'bare'"),
        ("a.zip", zipped("b.zip", b"x"), "archive in an archive"),
        ("a.zip", zipped("b.txt", b"a" * 2_000_000), "unpacks to over"),
        ("a.txt.gz", gzip.compress(b"a" * 2_000_000, mtime=0), "unpacks to over"),
        ("a.zip", b"no zip", "Cannot read a.zip"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_files_are_named(monkeypatch, name, content, message):
    monkeypatch.setattr(files, "_RATIO_FROM", 1000)
    with pytest.raises(SemconcError, match=message):
        list(Reader(Settings()).open(write(name, content)))


def test_cutting_loses_nothing():
    for content in ("One two. Three four.\n\n" * 40, "x" * 999, "語。" * 400, ""):
        parts = list(records.cut_text([content[:333], content[333:]], 100))
        assert "".join(parts) == content and max(map(len, parts)) <= 100


GERMAN = "Der {} ist nicht mit dem {} in die Stadt gefahren, weil es dort {} Mal geregnet hat."
JAPANESE = "{}は{}と一緒に町へ行きましたが、雨が{}回も降りました。"


@pytest.mark.parametrize(
    ("lang", "pattern", "nouns", "word"),
    [
        ("de", GERMAN, ["Bär", "Hund", "Mann"], "bär"),
        ("ja", JAPANESE, ["猫", "先生", "友達"], "先生"),
    ],
)
def test_other_languages(semconc, toy, lang, pattern, nouns, word):
    for side in (0, 1):
        texts = [
            "".join(
                pattern.format(nouns[i % 3], nouns[i // 4], 99 * side + 12 * n + i)
                + " " * (lang == "de")
                for i in range(12)
            )
            for n in range(6)
        ]
        write_jsonl(f"{side}.jsonl", texts)
    # The documents differ only in their numbers.
    command = ["compare", "0.jsonl", "1.jsonl", "--min-count", 5, "--keep-repeats"]
    assert "knows only English" in semconc.fails(*command, "--lang", lang)
    assert "--lang" in semconc.fails(*command)
    semconc(*command, "--lang", lang, "--model", toy("xlm-roberta"))
    assert read_tsv("output/scores.tsv").set_index("word").at[word, "freq_source"] == 48
    assert Path("output/scores.tsv").read_bytes().startswith(b"\xef\xbb\xbfword")


def test_examples_export_for_annotation(semconc, corpora):
    semconc("compare", *corpora)
    semconc("examples", "output", "bank", "-n", 3, "--dwug", "uses.csv")
    with Path("uses.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    spans = [slice(*map(int, row["indexes_target_token"].split(":"))) for row in rows]
    assert [row["context"][span] for row, span in zip(rows, spans, strict=True)] == ["bank"] * 6
    assert [(x["grouping"], x["description"][:3]) for x in rows] == [("1", "old")] * 3 + [
        ("2", "new")
    ] * 3
    assert "exists" in semconc.fails("examples", "output", "bank", "--dwug", "uses.csv")


def test_a_locked_table_does_not_cost_the_run(semconc, corpora, monkeypatch):
    semconc("compare", *corpora)
    rename = Path.rename

    def locked(source, destination):
        if source == Path("output/scores.tsv"):
            raise PermissionError
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", locked)
    assert "scores (2).tsv" in semconc("compare", *reversed(corpora)).err
    old, new = (read_tsv(f"output/{x}.tsv").set_index("word") for x in ("scores", "scores (2)"))
    assert old["freq_source"].sort_index().equals(new["freq_target"].sort_index())
