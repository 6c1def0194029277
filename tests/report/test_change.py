"""The pages of compare and timeline."""

import random
import re
import shutil
from itertools import chain, product
from pathlib import Path

import pytest
from lxml import etree
from support import NOUNS, OTHERS, VERBS, read_tsv, write_jsonl, write_toy_adapter
from transformers import AutoModel

import spacy_semconc
from spacy_semconc.tsv import as_text

MARKUP = "</script><script>window.ran=1</script><img/src=x/onerror=window.ran=1>{target}"
FORMULA = '=sum(a1;"é")'
OLD = "<i>old &amp; {word}"
YEARS = [1800, 1850, 1900, 1950, 2000]


def documents(seed, late, more, count=12):
    """A noun has a sense for each end of a sentence.

    `bank` gains one, `river` loses one, and `plane` moves from one to the other.
    """
    rng, common = random.Random(seed), [*NOUNS[3:], *more]
    first = (
        common + (["bank", "river", "river"] if late else ["bank", "bank", "river", "plane"]) * 2
    )
    last = common + (["bank", "plane"] if late else ["river"]) * 2

    def sentence():
        parts = ["The", rng.choice(first), rng.choice(VERBS), "a", *rng.sample(OTHERS, 2)]
        return " ".join([*parts, rng.choice(last), "."])

    return ["\n".join(sentence() for _ in range(25)) for _ in range(count)]


@pytest.fixture(scope="module")
def tuned(options, tmp_path_factory):
    """An encoder whose vectors follow little but a word's place in its sentence."""
    folder = str(shutil.copytree(options["model"], tmp_path_factory.mktemp("placed") / "model"))
    model = AutoModel.from_pretrained(options["model"]).requires_grad_(False)
    model.embeddings.position_embeddings.weight *= 9
    for name, weight in model.encoder.named_parameters():
        weight *= 0.1 if "dense" in name else 1
    model.save_pretrained(folder)
    adapter = write_toy_adapter(folder, Path(folder).with_name("toy.safetensors"), 1, 32)
    return options | {"model": folder, "adapter": adapter, "format": "tokenized"}


@pytest.fixture(scope="module")
def compared(tmp_path_factory, tuned):
    folder = tmp_path_factory.mktemp("compare")
    old, new = documents(1, False, ["carriage"]), documents(2, True, ["internet", MARKUP, FORMULA])
    paths = [
        write_jsonl(folder / name, texts, year=[year] * len(texts))
        for name, texts, year in [(f"{OLD}.jsonl", old, 1850), ("new.jsonl", new, 1990)]
    ]
    spacy_semconc.compare(*paths, folder / "out", **tuned)
    return folder / "out"


@pytest.fixture(scope="module")
def scores(compared):
    return read_tsv(compared / "scores.tsv").fillna({"verdict": ""})


@pytest.mark.parametrize("width", [1280, 390])
def test_the_first_screen_and_a_words_senses(read, compared, scores, width):
    reader, found = read(compared, width=width), scores[scores["verdict"] != ""]
    assert reader.texts("h1") == [f"{OLD} against new"]
    assert f"{len(found)} of {len(scores)} words changed" in reader.texts(".lead")[0]
    assert reader.texts(".findings li") == (found["word"] + ": " + found["finding"]).tolist()[:4]
    reader.page.click(".findings button:text-is('plane')")
    row, senses = scores.set_index("word").loc["plane"], read_tsv(compared / "senses.tsv")
    assert reader.texts(".summary") == [f"“plane” shifted from {OLD} to new: {row['finding']}."]
    assert f"at least {row['least_change']:.0%} of its uses" in reader.texts(".support")[0]
    senses = senses[senses["word"] == "plane"]
    shares = [f"{x:.0%}" for x in senses["share"]]
    assert [x.rpartition(": ")[2] for x in reader.texts("#chosen h4")] == shares
    assert reader.page.locator("#chosen [aria-label=rect] rect").count() == len(senses)
    for side, (year, place) in enumerate([("1850", "The plane"), ("1990", "plane .")], 1):
        uses = reader.texts(f".sides > :nth-child({side}) .use")
        assert uses and all(year in x and place in x.replace("plane.", "plane .") for x in uses)


def test_counts_filters_and_sorts_are_kept_in_the_address(read, compared, scores):
    reader = read(compared)
    page, everything = reader.page, scores["word"].tolist()[:20]
    for verdict, rows in scores[scores["verdict"] != ""].groupby("verdict"):
        page.click(f".counts button:has-text('{len(rows)} {verdict}')")
        assert reader.column() == rows["word"].tolist() and reader.word == rows["word"].iloc[0]
        assert page.url.endswith(f"#verdict={verdict}")
    page.click("text=Reset")
    page.focus("[name=class]")
    reader.keys.type("freq")
    totals = scores.set_index("word")[["freq_source", "freq_target"]].sum(axis=1)
    listed = totals.index.isin(reader.column())
    assert {"the", "a"} < set(reader.column()) and totals[listed].min() >= totals[~listed].max()
    reader.press("Tab")
    reader.keys.type("500")
    page.click("#words td:text-is('a')")
    assert (
        set(reader.column()) <= set(totals.index[listed & (totals >= 500)]) and reader.word == "a"
    )
    page.reload()
    assert (reader.word, page.input_value("[name=min]")) == ("a", "500")
    page.go_back()
    page.go_back()
    assert set(reader.column()) == set(totals.index[listed])
    page.click("text=Reset")
    for sign in (1, -1):
        page.click("th:has-text('uses in target')")
        numbers = [sign * int(x) for x in reader.column(7)]
        assert numbers == sorted(numbers) and len({len(str(x)) for x in numbers}) > 1
    page.click("th:has-text('uses in target')")
    assert reader.column() == everything and "sort" not in page.url


def test_the_table_is_one_tab_stop(read, compared, scores):
    reader, words = read(compared), scores["word"].tolist()
    focus = reader.page.locator(":focus")
    reader.page.get_by_text("Reset").focus()
    reader.press("Tab", "ArrowDown", "ArrowDown", "Enter")
    assert reader.word == words[2] == focus.locator("td").first.text_content()
    reader.press("Tab")
    assert focus.text_content() == "Previous"
    reader.press("Shift+Tab", "PageDown", "Space")
    assert reader.word == words[22]
    reader.press("Home", "ArrowUp", "Enter")
    assert focus.get_attribute("aria-sort") == "ascending" and reader.column()[-1] > "c"
    reader.press("Enter", "Enter", "ArrowRight")
    assert reader.column() == words[:20] and focus.text_content() == "verdict"
    reader.press("Shift+Tab")
    assert focus.text_content() == "Reset"


def test_words_of_one_side_and_of_none(read, compared):
    reader = read(compared, "#word=zzzz")
    assert reader.word == "zzzz" and reader.texts("#chosen code") == ["semconc examples . zzzz"]
    assert "“internet” occurs only in new." in reader.choose("internet")
    assert set(reader.texts("#chosen mark")) == {"internet"}
    reader.search("ter")
    assert reader.column() == [] and "“ter” is not in this table" in reader.texts(".nothing")[0]
    reader.search("*TER*")
    assert reader.column() == ["internet"]
    reader.page.click(".counts button:has-text('changed')")
    reader.search("carriage")
    reader.page.click("text=Search without them")
    assert reader.column() == ["carriage"]


def test_users_text_stays_text_in_the_page_and_in_what_it_saves(read, compared):
    reader = read(compared)
    assert f"“{MARKUP}” occurs only in new." in reader.choose(MARKUP)
    assert set(reader.texts("#chosen mark")) == {MARKUP}
    assert reader.page.locator("main img, main i, main script, header i").count() == 0
    reader.page.click(".counts button:has-text('mostly in new')")
    assert set(reader.saved_table()["word"]) == {"internet", MARKUP, as_text(FORMULA)}
    reader.choose("internet")
    reader.page.click("text=Reset")
    reader.choose("bank")
    figure = reader.figure("shares of its senses")
    text = " ".join(etree.fromstring(reader.saved(figure, "SVG")).itertext())
    assert all(x in text for x in ("“bank”", OLD, "share of the word's uses", "Sense 2"))
    assert reader.saved(figure, "PNG").startswith(b"\x89PNG")


def test_a_saved_table_has_the_rows_of_all_its_pages(read, compared, scores):
    saved = read(compared).saved_table()[: len(scores)]
    for name in ("word", "freq_source", "freq_target", "senses"):
        assert saved[name].tolist() == scores[name].tolist()
    assert saved["shift_low"].tolist() == pytest.approx(scores["shift_low"].tolist(), abs=6e-4)


def test_no_dot_lies_over_a_name(read, compared):
    figure = read(compared).figure("Change against frequency")
    names, dots = (
        [x.bounding_box() for x in figure.locator(selector).all()]
        for selector in (".name", "circle")
    )

    def apart(a, b):
        sizes = (("x", "width"), ("y", "height"))
        return any(a[x] >= b[x] + b[size] or b[x] >= a[x] + a[size] for x, size in sizes)

    assert names and all(apart(a, b) for a, b in product(names, names + dots) if a is not b)


def test_the_methods_say_what_this_run_did(read, compared):
    reader = read(compared)
    methods = reader.texts("#methods p")[0]
    assert "average linkage" in methods and "interval was the document" in methods
    assert "period" not in methods and str(compared.parent.parent) not in methods
    assert all(re.search(r"\. (19|20)\d\d\. .+\. .+", x) for x in reader.texts("#methods li"))


def test_without_text_the_page_is_whole_and_says_why(read, compared, tmp_path):
    stores = [compared / f"{side}.semconc" for side in ("source", "target")]
    spacy_semconc.compare(*stores, tmp_path, text=False)
    reader = read(tmp_path)
    assert reader.texts("h1") == [f"{OLD} against new"]
    assert "--no-text" in reader.choose("bank") and "--no-text" in reader.texts("header")[0]
    assert reader.texts("#chosen h3")[:2] == ["Sense 1", "Sense 2"] and not reader.texts(".use")
    assert not re.search(r"\b(saw|took) a\b", (tmp_path / "report.html").read_text("utf-8"))


@pytest.mark.parametrize(("version", "sentences"), [(1, False), (2, True)])
def test_an_old_store_has_no_senses_and_says_why(read, tmp_path, version, sentences):
    store = Path(__file__).parents[1] / f"store/version_{version}/state/store"
    if version == 2:
        shards = [store.parents[1] / f"shard-{n}" for n in (1, 2)]
        spacy_semconc.merge(shards, store := tmp_path / "store")
    spacy_semconc.compare(store, None, tmp_path, source="old", target="new")
    reader = read(tmp_path)
    assert (
        "older format" in reader.texts("header")[0] and "cluster" not in reader.texts("#methods")[0]
    )
    reader.choose("the")
    assert bool(reader.texts(".use")) == sentences != bool(reader.texts("#chosen code"))


@pytest.fixture(scope="module")
def traced(tmp_path_factory, tuned):
    """`gap` is not used in 1900, and `pair` only in 1800 and 2000, but for one use in 1900."""
    folder = tmp_path_factory.mktemp("timeline")
    more = [["gap", "pair"], ["gap"], ["alone"], ["gap"], ["gap", "pair"]]
    periods = [documents(n, n > 2, own * 2, count=6) for n, own in enumerate(more)]
    periods[2][0] += "\nThe pair saw a small red road ."
    years = [year for year in YEARS for _ in range(6)]
    path = write_jsonl(folder / "letters.jsonl", list(chain(*periods)), year=years)
    spacy_semconc.timeline(path, folder / "out", by="year", **tuned)
    return folder / "out"


def test_a_timeline_has_dated_findings_and_sentences(read, traced):
    reader = read(traced)
    rows = read_tsv(traced / "timeline.tsv").query("word == 'plane'")
    assert reader.texts("h1") == ["letters, 1800 to 2000"]
    assert f"between 1900 and 1950: {rows['finding'].iloc[0]}" in reader.choose("plane")
    assert set(reader.texts(".use > b")) == set(map(str, YEARS))
    assert all(x[:4] in x[4:] for x in reader.texts(".use"))
    bars = reader.figure("shares of its senses").locator("[aria-label=bar] rect")
    senses = read_tsv(traced / "senses.tsv").query("word == 'plane' and share > 0")
    heights = [x.bounding_box()["height"] for x in bars.all()]
    assert [len(YEARS) * x / sum(heights) for x in heights] == pytest.approx(
        senses["share"].tolist(), abs=0.01
    )
    reader.page.press("#chosen summary", "Enter")
    reader.page.wait_for_selector("#chosen table")
    assert reader.column(3, "#chosen") == [f"{x:,.1f}" for x in rows["per_million"]]
    assert "frequent in one period only" in reader.choose("alone") and reader.texts(".use")
    for title in ("When the largest", "Senses that came"):
        reader.choose("the")
        reader.click_on(reader.figure(title).locator("circle").first)
        assert reader.word in reader.texts(".findings button")


def test_a_curve_has_nothing_where_nothing_was_estimated(read, traced):
    reader = read(traced, "#word=gap")
    reader.page.click("#chosen summary")
    figure = reader.figure("concentration")
    figure.wait_for()
    dots = [float(x.get_attribute("cx")) for x in figure.locator("circle").all()]
    for mark in ("area", "line"):
        pieces = figure.locator(f"[aria-label={mark}] path").get_attribute("d").split("M")[1:]
        reach = [sorted({float(x) for x in re.findall(r"([\d.]+),", piece)}) for piece in pieces]
        assert reach == [pytest.approx(x, abs=0.01) for x in (dots[:2], dots[2:])]
    assert reader.texts(".gap")[0].startswith("1900: no use of the word. Wider periods (--bin)")
    reader.choose("pair")
    assert [x.partition(".")[0] for x in reader.texts(".gap")] == [
        "1850, 1950: no use of the word",
        "1900: too few uses, under 11",
    ]
    lone = reader.figure("“pair”: shift since")
    lone.wait_for()
    assert lone.locator("circle").count() == lone.locator("[aria-label=rule] line").count() == 1
    assert "band" not in lone.locator("figcaption").text_content()
