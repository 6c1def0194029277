"""The reports, in a real browser."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import (
    NOUNS,
    deverbal_documents,
    filled,
    make_documents,
    read_tsv,
    write_jsonl,
    write_responses,
)

import spacy_semconc
from spacy_semconc.report.figures import uncrowded

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
HOSTILE = "</script><script>window.ran=1</script><img/src=x/onerror=window.ran=1><a/href=x>"
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def opened(browser, width=1400):
    """It must neither complain, nor ask for anything, nor run corpus text, nor overflow."""
    page, faults = browser.new_page(viewport={"width": width, "height": 900}), []
    address = Path("output/report.html").resolve().as_uri()
    page.on("console", lambda x: x.type in ("error", "warning") and faults.append(x.text))
    page.on("pageerror", faults.append)
    page.on(
        "request", lambda x: x.url.startswith((address, "blob:", "data:")) or faults.append(x.url)
    )
    page.goto(address)
    page.wait_for_selector("body[data-ready]")
    yield page
    assert faults == [] and page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()


def words(page):
    return page.locator("#words tbody td:first-child").all_inner_texts()


def search(page, text):
    """With real keys: `fill` sets the value even where a handler cancels every key."""
    page.click("#words input")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("Backspace")
    page.keyboard.type(text)
    assert page.input_value("#words input") == text


def choose(page, word):
    search(page, word)
    page.locator("#words tbody tr").first.click()
    assert page.inner_text("#chosen h2") == word


@needs_browser
@pytest.mark.parametrize("width", [1400, 390])
def test_compare(browser, options, old, new, width):
    files = [
        write_jsonl(f"{i}.jsonl", [x.replace("red", HOSTILE) for x in texts])
        for i, texts in enumerate((old, new))
    ]
    spacy_semconc.compare(*files, format="tokenized", **options)
    scores = read_tsv("output/scores.tsv")
    with opened(browser, width) as page:
        assert words(page) == scores["word"].tolist()[:25]
        page.click("#words th:has-text('change') button")
        assert words(page)[0] == scores.at[scores["change_score"].idxmin(), "word"]
        page.click("#words th:has-text('change') button")
        assert words(page)[0] == scores.at[scores["change_score"].idxmax(), "word"]
        search(page, "RIV")
        assert words(page) == ["river"]
        choose(page, HOSTILE.lower())
        assert page.locator("#chosen mark").all_inner_texts() == [HOSTILE] * 8
        assert page.locator("#chosen img, #chosen a, #figures a").count() == 0
        choose(page, "bank")
        # So few uses are all in the sample, so the page and the command rank the same.
        best = spacy_semconc.examples("output", "bank", "target", 3)
        shown = page.locator("#chosen .sides > div").nth(1).locator("p").first.inner_text()
        assert any(shown.startswith(f"{x.left} bank {x.right}"[:-2]) for x in best.itertuples())
        for format, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
            with page.expect_download() as download:
                page.click(f"#figures button:has-text('{format}')")
            assert Path(download.value.path()).read_bytes().startswith(start)
        assert "Benjamini" in page.inner_text("#methods")


@needs_browser
def test_the_table_works_by_keyboard_alone(browser, options, corpora):
    scored = spacy_semconc.compare(*corpora, **options)["word"].tolist()
    found = [word for word in scored if "e" in word]
    with opened(browser) as page:
        keys, focus = page.keyboard, page.locator(":focus")
        keys.press("Tab")
        keys.type("bnk")
        assert words(page) == []
        keys.press("Enter")
        assert page.inner_text("#chosen h2") == scored[0]
        for key in ("ArrowLeft", "ArrowLeft", "a", "Enter"):
            keys.press(key)
        assert words(page) == ["bank"] and page.inner_text("#chosen h2") == "bank"
        for key in ("End", *["Backspace"] * 4, "e"):
            keys.press(key)
        assert words(page) == found[:25]
        for _ in range(page.locator("#words th").count() + 2):
            keys.press("Tab")
        assert focus.locator("td").first.inner_text() == found[1]
        keys.press("Enter")
        assert page.inner_text("#chosen h2") == found[1]
        keys.press("Shift+Tab")
        assert focus.locator("td").first.inner_text() == found[0]


@needs_browser
def test_timeline(browser, options):
    path = write_jsonl("a.jsonl", make_documents(1, 24), year=[1850, 1900, 2000] * 8)
    table = spacy_semconc.timeline(path, by="year", **options)
    with opened(browser) as page:
        choose(page, "bank")
        curve = page.evaluate("document.querySelectorAll('#chosen .plot')[1].data[1].y")
        assert curve == pytest.approx(table["kappa"][table["word"] == "bank"].tolist(), abs=0.51)


@needs_browser
def test_grammaticalization(browser):
    path = write_jsonl("a.jsonl", deverbal_documents(), year=[1850, 1900] * 6)
    spacy_semconc.grammaticalize(path, by="year", min_tokens=0, seeds=2)
    with opened(browser) as page:
        titles = " ".join(page.locator("#figures h2").all_inner_texts())
        assert all(x in titles for x in ("Hayashi", "Between the poles", "By period"))
        choose(page, "following")
        assert page.locator("#chosen h3").all_inner_texts()[:2] == [
            "Prepositional uses",
            "Verbal uses",
        ]


@needs_browser
def test_difficulty(browser, options, old):
    inputs = write_jsonl("a.jsonl", old), write_responses("a.csv")
    spacy_semconc.difficulty(*inputs, key="lower", **options)
    with opened(browser) as page:
        choose(page, "river")
        page.locator("#chosen .plot").scroll_into_view_if_needed()
        page.locator("#chosen .scatterlayer .point").first.hover(force=True)
        page.wait_for_selector("#chosen .hovertext:has-text('river')")
        assert page.locator("#chosen .shapelayer path").count() == 1


@needs_browser
def test_evaluation(browser, options, old, new):
    Path("set/truth").mkdir(parents=True)
    Path("set/targets.txt").write_text("\n".join(NOUNS))
    Path("set/truth/graded.txt").write_text("".join(f"{x}\t{len(x)}\n" for x in NOUNS))
    for number, texts in enumerate((old, new), 1):
        Path(f"set/corpus{number}/lemma").mkdir(parents=True)
        Path(f"set/corpus{number}/lemma/a.txt").write_text("\n".join(texts))
    spacy_semconc.evaluate("set", **options)
    with opened(browser) as page:
        gold = page.evaluate("document.querySelector('#figures .plot').data[0]")
        assert dict(zip(gold["text"], gold["x"], strict=True)) == {x: len(x) for x in NOUNS}


def test_of_names_that_would_overlap_the_outermost_is_shown():
    words, nan = ["near", "outer", "middle", "far", "none"], float("nan")
    named = uncrowded(words, [0.98, 1, 0.5, 0, nan], [1, 1, 0.5, 0, 0])
    assert named.tolist() == [False, True, True, True, False]


def test_no_text_leaves_every_sentence_out(semconc, corpora, old):
    write_jsonl("old.jsonl", [text + "\nA private sentence ." for text in old])
    semconc("compare", *corpora, "--no-text")
    assert not list(Path("output").rglob("text")) and not list(Path("output").rglob("samples"))
    assert not any(
        b"private sentence" in x.read_bytes() for x in Path("output").rglob("*.*") if x.is_file()
    )
    assert "without its text" in semconc.fails("examples", "output", "bank")


def test_notebooks(semconc, corpora, options, old, new):
    semconc("compare", *corpora)
    shown = spacy_semconc.open_report("output")._repr_html_()
    assert shown.startswith("<iframe sandbox") and shown.count("<") == 2
    nlp, _ = filled(options, old, new)
    doc = nlp("The bank <script> left.")
    markup = spacy_semconc.render(doc, jupyter=False)
    assert f"{doc[1]._.change_score:+.2f}" in markup and "<script" not in markup
