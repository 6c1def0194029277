"""TEI, BNC XML, HTML and CHAT."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from spacy_semconc import SemconcError

HEADER = """<teiHeader><fileDesc><titleStmt><title>The Mill</title>
<author><forename>A.</forename><surname>Writer</surname></author></titleStmt>
<publicationStmt><date>2019</date></publicationStmt>
<sourceDesc><bibl><date when="1860-04-04">April</date></bibl></sourceDesc></fileDesc></teiHeader>"""


def tei(body, prolog=""):
    namespace = 'xmlns="http://www.tei-c.org/ns/1.0"'
    return f"{prolog}<TEI {namespace}>{HEADER}<text><body>{body}</body></text></TEI>"


def test_tei_has_fields_and_neither_header_nor_notes(shelf):
    body = "<head>One</head><p>The <hi>mill</hi>er<note>A <hi>long</hi> note.</note>\n woke.</p>"
    [document] = shelf.documents("a.xml", tei(body), where="year=1860")
    assert [s.words for s in document.sentences] == [["One"], ["The", "miller", "woke", "."]]
    assert document.meta == {"title": "The Mill", "author": "A. Writer", "date": "1860-04-04"}
    assert shelf.notes["taken_out"] == {"xml_headers": 1, "xml_note_words": 3}


@pytest.mark.parametrize(
    "body",
    [
        "<p>the <choice>\n<sic>mil</sic>\n<corr>mill</corr>\n</choice> turns</p>",
        "<p>the <app><rdg>hill</rdg><lem>mill</lem></app> <del>ran</del><add>turns</add></p>",
        '<p>the mi-\n <lb break="no"/>ll<lb/>turns</p>',
        "<p>the mi¬<lb/>\nll <pb/><fw>Page 2</fw>turns<!-- ? --></p>",
        "<sp><speaker>Ann</speaker><lg><l>the mill</l><l>turns</l></lg></sp>",
        "<p>the mill<note>x</note>turns<figure><figDesc>A mill</figDesc></figure></p>",
        "<p>the <w>mill</w> turns</p>",
        "<u>the<pause/>mill<vocal><desc>coughs</desc></vocal>turns</u>",
    ],
)
def test_tei_gives_the_edited_text(shelf, body):
    assert shelf.sentences("a.xml", tei(body)) == ["the mill turns"]


def test_a_hyphen_at_a_lines_end_goes_if_the_text_has_the_word_without_it(shelf):
    body = "<p>Die Müh-<lb/>\nle, die Müh-\n<lb/>le, die Mühle am Nord-<lb/>\nUfer</p>"
    assert shelf.text("a.xml", tei(body)) == "Die Mühle, die Mühle, die Mühle am Nord-Ufer"


def test_a_tei_corpus_and_analysed_tei(shelf):
    words = (
        '<s><w lemma="mouse" pos="NNS">Mice</w><w lemma="run" join="right">ran</w><pc>.</pc></s>'
    )
    content = f"<teiCorpus>{HEADER}{tei(words)}{tei('<p>a &lt;b&gt;c&lt;/b&gt;</p>')}</teiCorpus>"
    first, second = shelf.docs("a.xml", content)
    assert (first.text, first[0].lemma_, first[0].tag_) == ("Mice ran. ", "mouse", "NNS")
    assert (second.text, second.user_data["id"]) == ("a <b>c</b>", "a.xml:2")


def test_xml_in_other_encodings_and_with_a_dtds_characters(shelf):
    prolog = '<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE TEI SYSTEM "tei2.dtd">'
    assert shelf.text("a.xml", tei("café&mdash;", prolog).encode("latin-1")) == "café—"
    assert shelf.text("a.xml", tei("café").encode("utf-16")) == "café"
    assert shelf.text("a.xml", tei("café").encode("cp1252"), encoding="cp1252") == "café"
    with pytest.raises(SemconcError, match=r"a.xml .*line 4.*--encoding"):
        shelf.text("a.xml")
    with pytest.raises(SemconcError, match="not well-formed"):
        shelf.text("a.xml", "")
    with pytest.raises(SemconcError, match=r"a.xml is not well-formed.*line 4"):
        shelf.text("a.xml", tei("<p>open"))


def test_xml_opens_nothing_else_and_expands_within_bounds(shelf):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)

    own = Path(shelf.save("other.txt", "elsewhere")).resolve().as_uri()
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a"
        prolog = (
            f'<!DOCTYPE TEI SYSTEM "{url}" [<!ENTITY % p SYSTEM "{url}"> %p;<!ENTITY x "mill">]>'
        )
        assert shelf.text("a.xml", tei("&x;", prolog)) == "mill"
        for place in (own, url):
            with pytest.raises(SemconcError, match="Entities from other files are not read"):
                shelf.text("a.xml", tei("&x;", f'<!DOCTYPE TEI [<!ENTITY x SYSTEM "{place}">]>'))
        server.shutdown()
    assert requests == []
    nested = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(9))
    with pytest.raises(SemconcError, match="amplification"):
        shelf.text("a.xml", tei("&a9;", f'<!DOCTYPE TEI [<!ENTITY a0 "ha">{nested}]>'))


def test_other_xml_is_refused_with_advice_that_works(shelf):
    with pytest.raises(SemconcError, match="--format tei"):
        shelf.text("a.xml", "<essay><p>Rain fell.</p><p>It stopped.</p></essay>")
    assert shelf.text("a.xml", format="tei") == "Rain fell. It stopped."


BNC = """<bncDoc xml:id="XY9"><teiHeader><fileDesc><titleStmt><title> A talk </title></titleStmt>
</fileDesc><profileDesc><creation date="1991">1991</creation><textClass>
<classCode scheme="DLEE">S conv</classCode></textClass></profileDesc></teiHeader>
<stext type="CONVRSN"><u who="PS1"><s n="1"><mw c5="AV0"><w c5="PRF" hw="of" pos="PREP">Of </w>
<w c5="NN1" hw="course" pos="SUBST">course </w></mw><pause/><w c5="NP0" hw="bo" pos="SUBST">Bo</w
><w c5="VHZ" hw="have" pos="VERB">'s </w><gap desc="name"/><w c5="NN2" hw="mouse" pos="SUBST"
>mice</w><c c5="PUN">.</c></s><s n="2"><unclear/></s>
<s n="3"><w c5="ITJ" hw="oh" pos="INTERJ">Oh</w></s></u></stext></bncDoc>"""


def test_bnc(shelf):
    [document] = shelf.documents("a.xml", BNC, key="lemma_pos")
    assert [s.keys for s in document.sentences] == [
        ["of_ADP", "course_NOUN", "bo_PROPN", "have_VERB", "mouse_NOUN"],
        ["oh_INTJ"],
    ]
    [doc] = shelf.docs("a.xml")
    assert (doc.text.strip(), doc[4].tag_) == ("Of course Bo's mice. Oh", "NN2")
    fields = {"id": "XY9", "type": "CONVRSN", "mode": "spoken", "title": "A talk"}
    assert doc.user_data == fields | {"date": "1991", "genre": "S conv"}


def test_the_bncs_function_words_get_universal_classes(shelf):
    words = ["these DT0 ADJ", "two CRD ADJ", "need VM0 VERB", "not XX0 ADV", "to TO0 PREP"]
    body = "".join('<w c5="{1}" pos="{2}">{0} </w>'.format(*x.split()) for x in words)
    [doc] = shelf.docs("a.xml", f"<bncDoc><wtext><s>{body}</s></wtext></bncDoc>")
    assert [token.pos_ for token in doc] == ["DET", "NUM", "AUX", "PART", "PART"]


@pytest.mark.parametrize(
    "mark",
    [
        '<sup class="reference"><a href="#n">[1]</a></sup>',
        '<a class="fnanchor">[A]</a>',
        '<span class="notes">［＃「mill」に傍点］</span>',
    ],
)
def test_a_pages_note_marks_do_not_stick_to_words(shelf, mark):
    page = f'<p>The mill{mark} <a class="reference">turns</a> 《here》'
    assert shelf.text("a.html", page) == "The mill turns 《here》"


PAGE = """<html><head><meta charset="iso-8859-1"><title>The Mill</title>
<meta name="author" content="A. Writer"><style>p { color: red }</style></head>
<body><header>Our site</header><nav><a href="/">Home</a></nav>
<article><header><h1>Café</h1></header>
<p>The <em>mill</em>er
woke<span class="pagenum">[7]</span> &amp; <ruby>rose<rt>up</rt></ruby>.<script>go()</script>
<table><tr><td>Oats<td>Rye</table></article><footer>Contact</footer>"""


def test_html(shelf):
    [document] = shelf.documents("a.htm", PAGE.encode("latin-1"))
    sentences = [" ".join(s.words) for s in document.sentences]
    assert sentences == ["Café", "The miller woke & rose .", "Oats", "Rye"]
    assert document.meta == {"title": "The Mill", "author": "A. Writer"}
    assert shelf.notes["taken_out"]["html_hidden_words"] == 6
    assert shelf.text("a.html", "<font>word " * 3000).count("word") == 3000


CHAT = """@UTF8
@Begin
@Languages:\teng
@Participants:\tCHI Target_Child, MOT Mother
@ID:\teng|Made|CHI|2;03.10|female|||Target_Child|||
@ID:\teng|Made|MOT|||||Mother|||
@Date:\t03-MAY-1990
*CHI:\t&-um <I want> [/] I want xxx doggie@c (be)cause (.) it
\tgoed [: went] [* m] +... \x15100_900\x15
%mor:\tv|want
*MOT:\t0 [=! laughs] .
@Comment:\tthe dog leaves
*MOT:\tno:: ice+cream &=sighs ? [+ bch]
*CHI:\tplease !
@End
"""


@pytest.mark.parametrize("name", ["a.cha", "a.txt"])
def test_chat(shelf, name):
    child, mother = shelf.documents(name, CHAT.replace("\n", "\r\n"))
    said = [[" ".join(s.words) for s in x.sentences] for x in (child, mother)]
    assert said == [["I want doggie because it went .", "please !"], ["no ice cream ?"]]
    assert (child.id, child.meta["months"], child.meta["date"]) == (f"{name}:CHI", 27, "1990-05-03")
    assert (mother.meta["speaker"], mother.meta["role"]) == ("MOT", "Mother")
    with pytest.raises(SemconcError, match="not a CHAT transcript"):
        shelf.documents("b.cha", "Only prose.")
    with pytest.raises(SemconcError, match="line 9 starts with neither"):
        shelf.documents(name, CHAT.replace("\tgoed", "goed"))
