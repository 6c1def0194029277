import numpy as np
import pytest
from support import make_documents, pipeline, read_tsv, write_jsonl

YEARS = [1800, 1810, 1820, 1850]


@pytest.fixture(scope="module")
def periods():
    """In 1820, "bank" gains a sense. "owl" comes in the last two periods."""
    found = {}
    for year in YEARS:
        texts = make_documents(year, 16)
        if year >= 1820:
            extra = "\nBank 1 {0}\nBank 2 {0}\nBank 3 {0}\nBank 4 {0}\nOwl {0}"
            # Letters, since sentences that differ only in their numbers count once.
            texts = [text + extra.format(chr(ord("b") + i)) for i, text in enumerate(texts)]
        found[year] = texts
    return found


@pytest.fixture
def corpus(corpora, periods):
    rows = [(text, year + i % 10) for year in YEARS[::-1] for i, text in enumerate(periods[year])]
    texts, years = zip(*rows, strict=True)
    return write_jsonl("all.jsonl", texts, year=years)


def test_timeline(semconc, corpus, periods, options):
    printed = semconc("timeline", corpus, "--by", "year", "--bin", 10)
    table = read_tsv("output/timeline.tsv")
    assert table.groupby("word")["period"].apply(list).tolist() == [YEARS] * table["word"].nunique()
    bank = table[:4].set_index("period")
    assert set(bank["word"]) == {"bank"} and set(bank["peak_period"]) == {1820}
    assert "1810 and 1820" in printed.out and table["peak_period"][4:].isna().all()
    tokens = [len(" ".join(periods[year]).split()) for year in YEARS]
    np.testing.assert_allclose(bank["per_million"], bank["freq"] * 1e6 / tokens, rtol=1e-6)
    senses = read_tsv("output/senses.tsv").query("word == 'bank'").groupby("corpus")
    np.testing.assert_allclose(senses["per_million"].sum(), bank["per_million"], rtol=1e-5)
    assert (bank["shift_q"] < 0.05).tolist() == [False, False, True, False]
    assert (bank["drift_low"] > 0).tolist() == [False, False, True, True]
    assert ((bank["kappa_low"] < bank["kappa"]) & (bank["kappa"] < bank["kappa_high"])).all()
    slope = np.polyfit(np.array(YEARS) / 10, np.log(bank["kappa"]), 1)[0]
    assert bank.at[1800, "trend"] == pytest.approx(slope, abs=1e-5)
    assert bank.at[1800, "trend_low"] < slope < bank.at[1800, "trend_high"] < 0
    owl = table[table["word"] == "owl"]
    assert owl["freq"].tolist() == [0, 0, 16, 16]
    assert set(zip(owl["first_seen"], owl["last_seen"], strict=True)) == {(1820, 1850)}
    assert owl["note"].tolist()[:2] == ["too few uses"] * 2

    semconc("compare", "output/periods.semconc", "--source", 1810, "--target", 1820, "-o", "step")
    step = read_tsv("step/scores.tsv").set_index("word").loc["bank"]
    for column in ("shift", "shift_p", "shift_low", "change_score", "change_high"):
        assert bank.at[1820, column] == pytest.approx(step[column])
    shown = semconc("examples", "output", "bank", "--corpus", 1820, "--against", 1800, "-n", 3)
    assert shown.out.count("\tBank\t") == 3

    nlp, aggregator = pipeline(options)
    for year, texts in periods.items():
        aggregator.add(nlp.pipe(texts), corpus=str(year))
    ours = aggregator.timeline()
    assert list(ours) == list(table)
    for column in ("kappa", "shift", "trend", "drift_high"):
        np.testing.assert_allclose(ours[column][:4], bank[column], rtol=1e-3, atol=1e-4)


def test_thin_periods_are_bridged(semconc, corpora, periods):
    texts = ["", *periods[1800], "One bank.", *periods[1820]]
    write_jsonl("all.jsonl", texts, year=[1700] + [1800] * 16 + [1810] + [1820] * 16)
    semconc("timeline", "all.jsonl", "--by", "year")
    bank = read_tsv("output/timeline.tsv").set_index(["word", "period"]).loc["bank"]
    assert bank["freq"][[1700, 1810]].tolist() == [0, 1]
    last = bank.loc[1820]
    assert (last.shift_since, last.drift_since, last.peak_period) == (1800, 1800, 1820)
    assert last["shift"] == last["drift"] > 0


def test_groups_drift_from_a_reference(semconc, corpora, periods):
    texts = periods[1800] + periods[1820] + periods[1810]
    write_jsonl("all.jsonl", texts, l1=["Czech"] * 16 + ["Dutch"] * 16 + ["native"] * 16)
    semconc("timeline", "all.jsonl", "--by", "l1", "--reference", "native")
    table = read_tsv("output/timeline.tsv")
    drift = table[table["word"] == "bank"].set_index("period")["drift"]
    assert drift["Dutch"] > 5 * drift["Czech"] and np.isnan(drift["native"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "with --by"),
        (["--by", "year", "--bin", 100], "only: 1800"),
        (["--by", "year", "--bin", 0], "--bin cannot be 0"),
        (["--by", "year", "--min-count", 999], "No word has 999 or more uses in two periods"),
        (["--by", "year", "--bin", 10, "--reference", 1900], "Choose from: 1800, 1810"),
    ],
)
def test_bad_input(semconc, corpus, arguments, message):
    assert message in semconc.fails("timeline", corpus, *arguments)
