"""A token a line: CoNLL-U, VRT, and COCA, whose running text is here too."""

import pytest

from spacy_semconc import SemconcError


def conllu(*rows):
    """Each row has its id, form, lemma, head and, if it likes, its last field."""
    fields = ([*row.split(), "_"][:5] for row in rows)
    return "".join(f"{i}\t{w}\t{x}\t_\t_\t_\t{h}\tdep\t_\t{m}\n" for i, w, x, h, m in fields)


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
def test_multiword_tokens_stay_as_written(shelf, name):
    content = conllu(
        *("1-2 Dilo _ _", "1 Di decir 0", "2 lo él 1", "3-4 al _ _", "3 a a 5", "4 el el 5"),
        *("5 juez juez 1 SpaceAfter=No", "6 . . 1"),
    )
    [doc] = shelf.docs(name, f"{content}\n{content}")
    assert doc.text == "Dilo al juez. " * 2
    analysis = [(token.lemma_, token.head.i) for token in doc[4:]]
    assert analysis == [("decir", 4), ("a", 6), ("juez", 4), (".", 4)]
    with pytest.raises(SemconcError, match="line 1: this sentence lacks the words 1-2"):
        shelf.docs("a.conllu", conllu("1-2 al _ _", "1 a a 0"))


def test_conllu_spacing_and_comments(shelf):
    comments = "# text_type = essay\n# text_id = 7\n# text = a lot\n# text_en = much\n"
    rows = conllu("1 a a 2 CorrectSpaceAfter=No", "2 lot lot 0 X=1|SpaceAfter=No", "3 ! ! 2")
    [doc] = shelf.docs("a.conllu", comments + rows)
    assert doc.text == "a lot! "
    assert doc.user_data == {"id": "a.conllu:1", "text_type": "essay", "text_id": "7"}


@pytest.mark.parametrize(
    "layout",
    [
        '<article id="{0}" year="{1}">|{2}|</article>',
        '<file id="{0}" year="{1}">|<p n="1">|{2}|</p>|</file>',
        "<Brief id='{0}' year={1}>|<head>|</head>|{2}",
        '<issue id="x" year="{1}">|<item id="{0}">|{2}|</item>|</issue>',
        '<article id="{0}" year="{1}">|<text>|{2}|</text>|</article>',
        '<doc id="{0}" year="{1}">|<chapter id="c">|{2}|</chapter>|</doc>',
    ],
)
@pytest.mark.parametrize("name", ["a.vrt", "a.txt"])
def test_any_element_may_be_the_document(shelf, layout, name):
    body = '<s>|<name id="n">|Bo\tNP|</name>|woke\tVBD|</s>'
    parts = (layout.format(*x, body) for x in [("a", 1900), ("b", 2000)])
    content = f'<corpus id="all" lang="en">|{"|".join(parts)}|</corpus>|'.replace("|", "\n")
    found = [(x.id, x.meta, len(x)) for x in shelf.documents(name, content)]
    assert found == [(x, {"lang": "en", "year": y}, 2) for x, y in [("a", "1900"), ("b", "2000")]]


@pytest.mark.parametrize("columns", [None, "word,tag,lempos", "word,tag,lemma"])
def test_lempos_loses_its_suffix(shelf, columns):
    content = "Mice\tNNS\tmouse-n\nhate\tVVP\thate-v\nvitamin-c\tNN\tvitamin-c-n\n.\tSENT\t.-x\n"
    [doc] = shelf.docs("a.vert", content, columns=columns)
    assert [token.lemma_ for token in doc] == ["mouse", "hate", "vitamin-c", "."]
    assert doc[0].tag_ == "NNS"


@pytest.mark.parametrize("columns", [None, "word,lemma,pos"])
def test_sets_of_lemmas_and_codes_for_none(shelf, columns):
    content = "a\t|a|\tD\nsaw\t|saw|see|\tN\nzog\t|\tN\n2nd\t@ord@\tJ\n"
    [document] = shelf.documents("a.vrt", content, columns=columns, key="lemma")
    assert document.sentences[0].keys == ["a", "saw", "zog", "2nd"]
    assert document.sentences[0].lemmas == ["a", "saw", "", ""]


def test_cocas_speakers_and_column_titles_are_not_text(shelf):
    text = "@!ANN-LEE# Rain fell @(APPLAUSE) @!HOST : It did ."
    rows = "".join(f"{word}\t{word.lower()}\tnn1\n" for word in text.replace(" :", "").split())
    for content in (f"textID\ttext\n----\t----\n\n@@4001 {text} \n", f"@@4001\t\t\n{rows}"):
        assert shelf.sentences("a.txt", content) == ["Rain fell", "It did ."]
        assert shelf.notes["taken_out"] == {"coha_tags": 3}


@pytest.mark.parametrize("name", ["w_news_1995.txt", "sample.txt"])
def test_coca_without_its_first_id(shelf, name):
    content = "Rain fell . " * 900 + f"<p> It {'@ ' * 10}ended .\n##3000002 Snow <p> came .\n"
    first, second = shelf.documents(name, content)
    assert (len(first), first.redacted, second.id, len(second)) == (2700, 1, "3000002", 3)


ROWS = [
    (11, "@@11\t\tfo|Mice\tmouse\tnn2|ran\trun\tvvd|<p>\t<p>\tnull|It\tit\tpph1"),
    (11, "|".join(["@\t@\tii"] * 10) + "|.\t.\ty"),
    (12, "@@12\t\tfo|Owls\towl\tnn2|flew\tfly\tvvd|.\t.\ty"),
]
WLP = [(number, row) for number, rows in ROWS for row in rows.split("|")]
PLAIN = "".join(f"{row}\n" for _, row in WLP)
NUMBERED = "".join(f"{n}\t{900 + i}\t{row}\r\n" for i, (n, row) in enumerate(WLP))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (PLAIN, {}),
        (PLAIN.replace("@@", "##"), {"format": "coha"}),
        (PLAIN, {"format": "vrt", "columns": "word,lemma,pos"}),
        (PLAIN.replace("<p>\t<p>", "<eos>\t<eos>").replace("\t\t", "\t\0\t") + "\0\n", {}),
        ("textID\tID\tword\tlemma\tPoS\n" + NUMBERED, {}),
        ("".join(line for line in NUMBERED.splitlines(True) if "@@" not in line), {}),
        ("".join(f"{n}\t{row}\n" for n, row in WLP), {}),
        ("".join(f"{n}\t{row}\n" for n, row in WLP if "@@" not in row), {}),
        (PLAIN.replace("\t", " \t").replace("\n", "\tmore\n"), {}),
    ],
    ids=range(9),
)
def test_cocas_word_lemma_and_tag(shelf, content, options):
    documents = shelf.documents("a.txt", content, key="lemma", **options)
    found = [(x.id, [s.keys for s in x.sentences], x.redacted) for x in documents]
    assert found == [("11", [["mouse", "run"]], 1), ("12", [["owl", "fly"]], 0)]
