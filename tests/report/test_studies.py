"""The pages of evaluate, grammaticalize and difficulty."""

from pathlib import Path

import pytest
from scipy.stats import rankdata
from support import NOUNS, deverbal_documents, read_json, read_tsv, write_jsonl, write_responses

import spacy_semconc
from spacy_semconc.methods.difficulty import protocol


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_evaluation(read, options, old, new):
    Path("set/truth").mkdir(parents=True)
    Path("set/targets.txt").write_text("\n".join(NOUNS))
    Path("set/truth/graded.txt").write_text("".join(f"{x}\t{n}\n" for n, x in enumerate(NOUNS)))
    for number, texts in enumerate((old, new), 1):
        Path(f"set/corpus{number}/lemma").mkdir(parents=True)
        Path(f"set/corpus{number}/lemma/a.txt").write_text("\n".join(texts))
    measures = spacy_semconc.evaluate("set", **options)["measures"]
    reader, scores = read("output"), read_tsv("output/scores.tsv").set_index("word")
    assert reader.column(1, "#choices") == list(measures) and all(reader.column(2, "#choices"))
    reader.page.click("#choices th:has-text('Spearman, 10 words')")
    values = [float(x.split()[0].replace("−", "-")) for x in reader.column(3, "#choices") if x]
    expected = sorted(x["spearman"]["value"] for x in measures.values() if x["spearman"]["low"])
    assert values == pytest.approx(expected, abs=0.0051)
    for name in ("shift", "kappa_ratio"):
        reader.page.click(f"#choices td:text-is('{name}')")
        errors = abs(rankdata(scores[name]) - rankdata(scores["gold_graded"]))
        shown = scores.assign(error=errors)["error"][reader.column()].tolist()
        assert shown == sorted(errors, reverse=True) and f"measure={name}" in reader.page.url
    reader.click_on(reader.figure("kappa_ratio against").locator("circle").last)
    assert reader.word == reader.column()[-1]
    assert "By kappa_ratio, “plane”" in reader.choose("plane") and reader.texts(".use")
    assert "it is number 10" in reader.texts(".summary")[0]


def test_grammaticalization(read, options):
    texts = deverbal_documents(count=18)
    texts[6:12] = [text.replace("during", "in").replace("During", "In") for text in texts[6:12]]
    path = write_jsonl("letters.jsonl", texts, year=[1850] * 6 + [1900] * 6 + [1950] * 6)
    table = spacy_semconc.grammaticalize(path, by="year", min_tokens=0, min_uses=10, **options)
    reader, scored = read("output"), table[table["note"] == ""]
    everyone = reader.figure("Degrees of grammaticalization")
    assert (
        everyone.locator("[aria-label='y-axis tick label'] text").all_text_contents()
        == scored["word"].tolist()
    )
    assert (
        everyone.locator("circle[fill=white]").count()
        == (scored["low"] * scored["high"] <= 0).sum()
    )
    reader.click_on(everyone.locator("circle").last)
    assert reader.word == scored["word"].iloc[-1]
    found = read_json("output/metrics.json")["measures"]["share"]["kortmann"]
    row = reader.page.locator("#tables tr:has-text('tagged share')").first
    assert row.locator("td").all_text_contents()[1:3] == ["Kortmann and König", str(found["words"])]
    assert "a parser's" in reader.choose("following")
    assert {"Prepositional uses", "Verbal uses"} <= set(reader.texts("#chosen h3"))
    reader.choose("during")
    empty = read_tsv("output/periods.tsv").query("word == 'during' and period == 1900").iloc[0]
    [gap] = reader.texts(".gap")
    assert gap.startswith("1900") and empty["note"] in gap and empty["remedy"] in gap
    assert reader.figure("“during”: degree").locator("circle").count() == 2
    assert (
        "has no degree" in reader.choose("concerning") and "no curve" in reader.texts("#chosen")[0]
    )
    assert "unless" not in reader.texts("#methods p")[0]


def test_difficulty_in_which_every_use_counts(read, options, old, monkeypatch):
    # With toy vectors, it is chance whether a way of counting helps.
    monkeypatch.setattr(protocol, "_form", lambda *_: None)
    texts = [*old, "The children went home.\nTwenty parents went to the house.\nThey have gone."]
    inputs = write_jsonl("a.jsonl", texts), write_responses("a.csv")
    table = spacy_semconc.difficulty(*inputs, **options)
    reader, metrics = read("output"), table.attrs["metrics"]
    assert metrics["counting"] == "all"
    for form, lemma in [("parents", "parent"), ("went", "go")]:
        reader.search(form)
        assert reader.column() == [lemma]
    reader.press("Enter")
    assert set(reader.texts("#chosen mark")) == {"went", "gone"}
    panel = reader.choose("river")
    assert "Every use counts" in panel and "circle" not in panel and not reader.texts("#chosen svg")
    reader.page.click(".counts button:has-text(' tested')")
    assert reader.saved_table()["word"].tolist() == table["word"][table["answers"] > 0].tolist()
    best = metrics["models"]["best"]["unseen"]
    gain = "{:.1f} ({:.1f} to {:.1f})".format(
        *(100 * best[f"gain{x}"] for x in ("", "_low", "_high"))
    )
    assert reader.column(4, "#tables section:first-child")[-1].replace("−", "-") == gain
    reader.page.locator("#tables section:last-child tr[tabindex='0']").focus()
    reader.press("ArrowRight", "ArrowRight", "Enter")
    learners = read_tsv("output/learners.tsv").sort_values("ability")["learner"].tolist()
    assert reader.column(1, "#tables section:last-child")[-1] == learners[-1]


def test_difficulty_that_counts_senses(read, options, old):
    inputs = write_jsonl("a.jsonl", old), write_responses("a.csv")
    spacy_semconc.difficulty(*inputs, key="lower", guarded=False, **options)
    senses = read_tsv("output/senses.tsv")
    word = senses["word"][~senses["counted"]].iloc[0]
    own, reader = senses[senses["word"] == word], read("output")
    counted = own["uses"][own["counted"]].sum()
    assert f"Of its {own['uses'].sum()} uses, {counted} count." in reader.choose(word)
    assert ["do not" not in x for x in reader.texts(".group > .note")] == own["counted"].tolist()
    assert all(x.locator(".use").count() for x in reader.page.locator(".group").all())


def test_difficulty_that_uses_a_region(read, options, old):
    inputs = write_jsonl("a.jsonl", old), write_responses("a.csv")
    spacy_semconc.difficulty(*inputs, key="lower", projection="plane", guarded=False, **options)
    uses = read_tsv("output/uses.tsv")
    mixed = uses.groupby("word")["counted"].agg(["sum", "size"]).query("0 < sum < size <= 30")
    word, reader = mixed.index[0], read("output")
    reader.choose(word)
    assert reader.texts("#chosen h3") == [
        "Counted: inside the circle",
        "Not counted: outside the circle",
    ]
    figure = reader.figure("region that counts")
    ring = figure.locator("[aria-label=line] path").evaluate(
        "x => { const b = x.getBBox(); return [b.x, b.y, b.width, b.height] }"
    )
    centre, radius = complex(ring[0] + ring[2] / 2, ring[1] + ring[3] / 2), ring[2] / 2
    assert ring[2] == pytest.approx(ring[3], rel=0.01)
    dots = figure.locator("circle").all()
    reach = [
        abs(complex(*(float(x.get_attribute(c)) for c in ("cx", "cy"))) - centre) / radius
        for x in dots
    ]
    inside, all_uses = mixed.loc[word]
    assert len(dots) == all_uses and max(reach[:inside]) < 1.02 and min(reach[inside:]) > 0.98
    dots[0].hover(force=True)
    assert word in figure.locator("[aria-label=tip]").text_content().lower()
