from pathlib import Path

import openpyxl
import pytest

from spacy_semconc import SemconcError
from spacy_semconc.learners.responses import read_responses
from spacy_semconc.settings import Settings

LONG = "learner,word,correct\nAnn,null,1\nAnn,NA,0\nAnn,true,1\nBo,null,0\nBo,true,1\n"
EXPECTED = [
    ["Ann", "na", 0],
    ["Ann", "null", 1],
    ["Ann", "true", 1],
    ["Bo", "null", 0],
    ["Bo", "true", 1],
]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="a.csv", **options):
        if isinstance(content, dict):
            book, name = openpyxl.Workbook(), "a.xlsx"
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            book.save(name)
        else:
            Path(name).write_bytes(content.encode())
        return read_responses(name, Settings(**options))

    return read


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (LONG, {}),
        ("\ufeffsep=;\r\n" + LONG.replace(",", ";").replace("\n", "\r\n"), {}),
        (
            "Vocabulary test, week 3\n\n"
            + LONG.replace("learner,word", "Student ID, WORD ")
            + ",,\n",
            {},
        ),
        (
            LONG.replace(",", "\t").replace("\t1", "\tYes").replace("\t0", "\tFALSE")
            + "ann\tNull\ty\n",
            {},
        ),
        ("Name;null;NA;true\nAnn;1,0;0,0;1,0\nBo;0;;1\n", {}),
        (
            "Test "
            "1,,,,,\nName,Class,null,NA,true,Total\nAnn,7b,1,0,1,2\nBo,7b,0,,1,1\nTotal,,1,0,2,3\n",
            {},
        ),
        (
            ",null,NA,true,Week\nAnn,1,0,1,1\nBo,0,-,1,1\n",
            {"ignore_columns": "week", "missing": "-"},
        ),
        (
            "ID,Subject,Name,Word,Correct\n"
            + "".join(f"{i},En,{x}\n" for i, x in enumerate(LONG.split()[1:])),
            {},
        ),
        (
            LONG.replace("correct", "response,score")
            .replace(",1", ",a dog,1")
            .replace(",0", ",?,0"),
            {},
        ),
        (",Name,null,NA,true\n1,Ann,1,0,1\n2,Bo,0,,1\n3,Max points,1,1,1\n", {}),
        ("No,Word,Ann,Bo,Total\n1,null,1,0,1\n2,NA,0,,0\n3,true,1,1,2\n,Total,2,1,3\n", {}),
        ("word,Ann,Bo\nnull,1,0\nNA,0,\ntrue,1,1\n", {}),
        ("learner,null,NA,true\nKEY,A,B,C\nAnn,a,D,C\nBo,B,,C\n", {}),
        (
            {
                "Notes": [["x"]],
                "Test": [["id", "null", "NA", True], ["Ann", 1, 0, 1], ["Bo", 0, None, 1]],
            },
            {"sheet": "test"},
        ),
        (
            {
                "Test": [
                    ["id", "null", "NA", "true"],
                    ["Ann", "A", "A", "C"],
                    ["Bo", "D", None, "C"],
                ],
                "Key": [["word", "answer"], ["null", "A"], ["na", "B"], ["true", "C"]],
            },
            {},
        ),
    ],
)
def test_sheets_as_people_keep_them(read, content, options):
    assert read(content, **options).table.values.tolist() == EXPECTED


def test_blanks_ratings_and_a_key_file(read):
    wide = "learner,cat,class,dog\nAnn,1,,1\nBo,,1,1\n"
    assert read(wide, blank="wrong").table["level"].tolist() == [1, 0, 1, 0, 1, 1]
    ratings = read("learner,cat,dog\nAnn,1,6\nBo,2,-1\n", scale="1-6", known="low", missing="-1")
    assert (ratings.levels, ratings.table["level"].tolist()) == (6, [5, 0, 4])
    twins = read("Class,First name,cat,item,Score\n7a,Ann,1,,5\n7b,Ann,,,9\n", blank="wrong")
    assert twins.account["learners"] == ["7a Ann", "7b Ann"] and twins.account["words"] == 2
    Path("key.csv").write_text("cat,dog,owl\nA,B,C\n")
    choices = read("learner,cat,dog,owl\nAnn,A,A,C\n", answer_key="key.csv")
    assert choices.table["level"].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LONG + "Ann,Null,0\n", {}, "cell C7.*Ann.*'null'.*cell C2"),
        (LONG + "Bo,cat,maybe\n", {}, "cell C7: 'maybe' is not an answer"),
        (LONG + ",cat,1\n", {}, "cell A7 is empty"),
        ("learner,word,response,correct\nAnn,cat,yes,no\nBo,cat,no,no\n", {}, "two columns"),
        ("learner,cat,school\nA,1,1\nB,0,l\nC,1,0\n", {"ignore_columns": ""}, "cell C3: 'l'"),
        (LONG + "Bo,café,1\n", {"encoding": "cp1252"}, "--table-encoding utf-8"),
        ("learner,cat,dog\nAnn,1,4\n", {}, "cell C2.*--scale"),
        ("learner,cat,dog\nAnn,A,B\n", {}, "cell B2.*--answer-key"),
        ("learner,cat,dog\nAnn,1,\n", {}, "--blank wrong"),
        ("learner,class,cat,dog\nAnn,1,1,0\n", {}, "'class' may be a word"),
        ("cat,dog,owl\n1,0,1\n1,1,0\n", {}, "no column of learners"),
        ("wet\t1\t2\t1\ncargo\t4\t2\t2\n", {}, "where the header should be"),
        (LONG, {"scale": "1-6"}, "its direction"),
        ("learner,cat,dog\nAnn,1,0\n", {"ignore_columns": "Total"}, "no such column"),
        ({"A": [["x"]], "B": [["y"]]}, {}, "sheets A, B.*--sheet"),
    ],
)
def test_what_is_unclear_is_named(read, content, options, message):
    with pytest.raises(SemconcError, match=message):
        read(content, **options)


@pytest.mark.parametrize("slip", ["Ann.,NA", "'ann,NA", "Ann ;,NA"])
def test_a_stray_mark_makes_no_new_learner(read, slip):
    assert read(LONG.replace("Ann,NA", slip)).table.to_numpy().tolist() == EXPECTED


def test_a_stray_mark_makes_no_new_word(read):
    assert read(LONG.replace("Bo,null", "Bo,null.")).table.to_numpy().tolist() == EXPECTED
    assert {"null", "null."} < set(read(LONG + "Bo,null.,1\n").table["word"])


def test_near_names_are_two_learners_only_if_they_answer_the_same_words(read):
    with pytest.raises(SemconcError, match=r"'Zoë B' \(row 7\) and 'Zoe-B' \(row 8\)"):
        read(LONG + "Zoë B,null,1\nZoe-B,true,0\n")
    assert len(read(LONG + "Zoë B,null,1\nZoe-B,null,0\n").account["learners"]) == 4
    assert len(read(LONG + "1-11,null,1\n11-1,true,0\n").account["learners"]) == 4
