"""A real browser, used as a reader uses it: by keys and clicks."""

import io
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import read_tsv

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
# Parts of the page that are wider than their place, and text that a figure's edge cuts.
CUT_OFF = """() => [
    ...[document.documentElement, ...document.querySelectorAll("section, td, th")]
        .filter((x) => x.scrollWidth > x.clientWidth + 1),
    ...[...document.querySelectorAll(".scroll")]
        .filter((x) => innerWidth >= 1280 && x.scrollWidth > x.clientWidth),
    ...[...document.querySelectorAll("svg text")].filter((x) => {
        const [a, b] = [x, x.ownerSVGElement].map((node) => node.getBoundingClientRect());
        return a.width && (a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 2);
    }),
].map((x) => x.textContent.slice(0, 60))"""


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


class Reader:
    def __init__(self, page):
        self.page, self.keys = page, page.keyboard

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def column(self, number=1, table="#words"):
        return self.texts(f"{table} tbody td:nth-child({number})")

    def press(self, *keys):
        for key in keys:
            self.keys.press(key)

    def search(self, text):
        """With real keys: `fill` sets the value even where a handler cancels every key."""
        self.page.click("[name=find]")
        self.press("ControlOrMeta+a", "Backspace")
        self.keys.type(text)
        assert self.page.input_value("[name=find]") == text

    def choose(self, word):
        self.search(word)
        self.press("Enter")
        assert self.word == word
        return self.page.inner_text("#chosen")

    @property
    def word(self):
        return self.page.text_content("#chosen h2")

    def figure(self, title):
        return self.page.locator("figure").filter(
            has=self.page.locator(f"svg[aria-label*='{title}']")
        )

    def click_on(self, mark):
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def saved(self, part, button):
        with self.page.expect_download() as download:
            part.get_by_role("button", name=button).click()
        return Path(download.value.path()).read_bytes()

    def saved_table(self):
        return read_tsv(io.BytesIO(self.saved(self.page.locator("#words"), "Save table")))


@pytest.fixture
def read(browser):
    """Opens a report, which must not complain, ask for anything, run users' text or cut any off."""
    pages, faults = [], []

    def opened(folder, address="", width=1280):
        page = browser.new_page(viewport={"width": width, "height": 800})
        own = (Path(folder, "report.html").resolve().as_uri(), "blob:", "data:")
        page.on("console", lambda x: x.type in ("error", "warning") and faults.append(x.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda x: x.url.startswith(own) or faults.append(x.url))
        page.goto(own[0] + address)
        assert faults == []
        page.wait_for_selector("body[data-ready]")
        pages.append(page)
        return Reader(page)

    yield opened
    for page in pages:
        assert faults == [] and page.evaluate("window.ran") is None
        assert page.evaluate(CUT_OFF) == []
        text = " ".join(page.locator("header, main").all_text_contents())
        assert not [x for x in ("undefined", "NaN", " nan", "null", "[object") if x in text]
        page.close()
