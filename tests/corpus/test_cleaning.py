"""What an author did not write goes, and what an author wrote stays."""

import json
import textwrap

import pytest
from support import read_json, write_jsonl

from spacy_semconc.corpus.formats import text

STORY = "The miller woke early. He ground the barley."
HEADER = "The Project Gutenberg eBook of The Mill\n\nYou may copy this work.\n\n"
LICENCE = "\n\nSection 1. Terms of use of Project Gutenberg works. Refunds are possible.\n"
START = "*** START OF THE PROJECT GUTENBERG EBOOK THE MILL ***"
END = START.replace("START", "END")
BOOK = f"{HEADER}{START}\n\n{STORY}\n\n{END}{LICENCE}"


@pytest.mark.parametrize(
    "content",
    [
        BOOK,
        "\ufeff" + BOOK.replace("\n", "\r\n"),
        BOOK.replace("OF THE", "OF THIS"),
        BOOK.replace("***", "* * *"),
        BOOK.replace("*** ", "***").replace(" ***", "***"),
        BOOK.replace("EBOOK THE MILL", "EBOOK THE MILL, OR\nWHAT THE RIVER SAID"),
        BOOK.replace(END, f"End of Project Gutenberg's The Mill, by Anon\n\n{END}"),
        BOOK.replace(END, "End of the Project Gutenberg EBook of The Mill"),
        BOOK.replace(START, "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*"),
        BOOK.replace(START, f"{START}\n\nProduced by the Online Distributed\nProofreading Team"),
        BOOK.replace("woke early", "_woke\nearly_ [Illustration: A mill]").replace(" [", "["),
        f"{HEADER}{START}\n{STORY}",
        f"{STORY}\n{END}{LICENCE}",
        " ".join(BOOK.split()),
        BOOK.replace(START, f"{START}\n\nScanned and proofed by a volunteer."),
        BOOK.replace(
            START,
            f"{START}\n\nE-text prepared by a volunteer\n\n\n"
            "Note: Project Gutenberg also has an HTML version of this\n      file.",
        ),
        BOOK.replace(START, '["Small Print" V.12.08.93]\n\n<<THIS ELECTRONIC VERSION\nIS FREE.>>'),
        f"{STORY}\n\nEnd of Project Gutenberg's The Mill, by\nAnon\n",
        f"{STORY}\n\nEnd of the Project Gutenberg EBook of The Mill{LICENCE}",
    ],
    ids=range(19),
)
def test_a_gutenberg_book_is_what_lies_between_its_marks(shelf, content):
    assert shelf.text("a.txt", content) == STORY
    assert shelf.text("a.jsonl", json.dumps({"text": content})) == STORY


def test_joined_books_and_their_neighbours_survive_in_parts(shelf, monkeypatch):
    own = "My own words stand here. " * 30
    last = BOOK + "Subscribe to hear about\nnew eBooks.\n\n"
    content = f"{own}\n\n{BOOK}{last}{own}"
    assert shelf.text("a.txt", content) == f"{own}{STORY} {STORY} {own}".strip()
    assert shelf.notes["taken_out"] == {"gutenberg_words": len(content.split()) - 300 - 16}
    monkeypatch.setattr(text, "PART_CHARACTERS", 400)
    assert shelf.text("a.txt", BOOK.replace(STORY, own) + LICENCE * 20) == own.strip()


@pytest.mark.parametrize("licence", ["", LICENCE])
@pytest.mark.parametrize("books", [0, 1])
def test_a_text_after_a_licence_that_was_cut_off_survives(shelf, licence, books):
    own = "My own words stand here.\n" * 200
    content = BOOK.removesuffix(LICENCE) + licence + f"\n\n{own}\n\n" + BOOK * books
    assert shelf.text("a.txt", content).split() == f"{STORY} {own} {STORY * books}".split()


def test_a_book_may_start_like_a_credit(shelf):
    start = "Produced by the thaw, a flood came down."
    assert shelf.text("a.txt", BOOK.replace(STORY, f"{start}\n\n{STORY}")) == f"{start} {STORY}"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("The <b><i>mill</i></b>s turn.", "The mills turn."),
        ("Shut.<br /><br/>Nobody<BR>came", "Shut. Nobody came"),
        ("<p>One<p>Two<ul><li>three<li>four</ul>", "One Two three four"),
        ('See <a href="x?a=1&b=2" title="a > b">this</a><img src=x.png>.', "See this."),
        ("It&#39;s caf&eacute;&nbsp;R&D &amp;amp; more&#x21;", "It's café R&D & more!"),
        ("&lt;b&gt;Rain&lt;/b&gt; fell", "Rain fell"),
        ("<p>Write &lt;b&gt;x&lt;/b&gt;</p>", "Write <b>x</b>"),
        ("A<!-- no --> b<script>if (a<b) c()</script><style>p {}</style>", "A b"),
        ("<b>If</b> a < b and c<d then <err>goed</err>", "If a < b and c<d then <err>goed</err>"),
        ('<div style="display:none">Left open, and read', "Left open, and read"),
        ('<b id=">one</b> and <b id="x">two</b>', '<b id=">one and two'),
        ("Rain</br>fell", "Rain fell"),
        ('<a href="x" download>Rain</a> <TD NOWRAP>fell</TD>', "Rain fell"),
        ("cut off</b> here", "cut off here"),
        ("<title>Floods</title>Rain fell", "Floods Rain fell"),
        ("<!DOCTYPE html><title>Site</title><p>Rain\nfell", "Rain fell"),
    ],
)
def test_html_leaves_cells_and_text_files(shelf, content, expected):
    cell = content.replace('"', '""')
    assert shelf.text("a.csv", f'id,text\n1,"{cell}"\n') == expected
    assert shelf.text("a.txt", content) == expected


@pytest.mark.parametrize(
    "content",
    [
        "If a < b and b > c, or a<b and c>d, then I <3 it.",
        "The letters <a> and <s> are written <unk>.",
        'He <ERR targ="went">goed</ERR> home <*>.',
        'He <NS type="IV"><i>goed</i><c>went</c></NS> home.',
        "<A>Why?</A> <B><F>er</F> Because.</B>",
        "AT&T sells R&D; see x?a=1&copy=2 &c.",
        'Put <script src="a.js"> first, and the rest follows.',
        "我读了《红楼梦》和《水浒传》，还有《西游记》。",
        "彼の作品《ひまわり》を見た。底本は不明だ。",
        f"Project Gutenberg marks books with '{START}' and\nuses _this_ for italics.",
        "We came to the\nend of Project Gutenberg's list.\n\nThen we read on.",
        "End of Project Gutenberg's German service\n\nA court has ruled on it.",
        "Notes .\n##1 A heading . And its text .",
    ],
)
def test_real_text_survives(shelf, content):
    assert shelf.text("a.txt", content) == " ".join(content.split())
    assert not shelf.notes["taken_out"]


RULE = "-" * 55
AOZORA = (
    f"{RULE}\n【テキスト中に現れる記号について】\n\n《》：ルビ\n（例）山《やま》\n{RULE}\n"
    "［＃５字下げ］猫《ねこ》が走《はし》った［＃「った」に傍点］。小さな｜水車《すいしゃ》と"
    "※［＃「てへん＋劣」、第3水準1-84-77］ぎ、※［＃「口＋世」、U+546D、12-3］。\n\n"
    "底本：「見本」見本社\n入力：某\n青空文庫作成ファイル：\n"
)


def test_aozora(shelf):
    story = "猫が走った。小さな水車と挘ぎ、呭。"
    assert shelf.text("a.txt", AOZORA.encode("cp932"), encoding="cp932") == story
    assert shelf.notes["taken_out"] == {"aozora_readings": 3, "aozora_notes": 6}
    assert shelf.text("a.txt", "猫《ねこ》が山《やま》を走《はし》る。") == "猫が山を走る。"


@pytest.mark.parametrize("content", [BOOK, AOZORA, "<p>A &amp; b</p>", "##1234 A <p> @ @ @ b ."])
def test_format_text_takes_out_nothing(shelf, content):
    assert shelf.text("a.txt", content, format="text") == " ".join(content.split())
    assert shelf.text("a.csv", f'text\n"{content}"', format="text") == " ".join(content.split())


def test_run_json_counts_what_was_taken_out(semconc, corpora, old):
    write_jsonl("marked.jsonl", [f"<p>{text}</p>&nbsp;" for text in old])
    semconc("compare", "marked.jsonl", corpora[1])
    counts = {"html_tags": 2 * len(old), "html_entities": len(old)}
    assert read_json("output/run.json")["taken_out"] == counts


PARAGRAPHS = [
    [
        "The miller rose before the sun and opened the sluice , as he had done on every working "
        "day since the death of his uncle .",
        "When the wheel began to turn he went inside to feed the stones with barley .",
    ],
    ["By noon the carts from the upper farms stood in a line that reached down to the bridge ."],
]


@pytest.mark.parametrize("width", [40, 72])
@pytest.mark.parametrize("ending", ["\n", "\n\n", "\r\r\n", "\n \n", "\n\n\n"])
def test_wrapped_text_reads_alike_however_its_lines_are_spaced(shelf, width, ending):
    wrapped = "\n\n".join(["Chapter One", *(textwrap.fill(" ".join(x), width) for x in PARAGRAPHS)])
    expected = ["Chapter One", *PARAGRAPHS[0], *PARAGRAPHS[1]]
    assert shelf.sentences("a.txt", wrapped.replace("\n", ending)) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["Floods close the road to the mill", "Council votes for a second bridge", "Rain ends ."],
        ["well i went down to the mill then", "and what did you do when you got", "i just stood"],
    ],
)
def test_short_paragraphs_are_not_taken_for_wrapping(shelf, lines):
    assert shelf.sentences("a.txt", "\n\n".join(lines)) == lines
