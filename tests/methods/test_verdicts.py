"""Verdicts on simulated senses, through the analyses that users' tables come from."""

import re
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import NOUNS, ROOT

from spacy_semconc.analyses.compare import compare_corpora
from spacy_semconc.analyses.timeline import trace
from spacy_semconc.encoder.spec import VectorSpec
from spacy_semconc.methods.like_words import topic_inflation
from spacy_semconc.methods.significance import z_of
from spacy_semconc.methods.verdicts import by_senses, count_verdicts
from spacy_semconc.settings import DEFAULTS
from spacy_semconc.store.spec import StoreSpec

WIDTH = 24
VECTORS = VectorSpec(
    **dict.fromkeys(["model", "revision", "context", "precision", "adapter"], "toy"),
    **{"layer": (1,), "shift_layer": (1,), "standardization": None, "normal_form": None},
    width=WIDTH,
)
SPEC = StoreSpec.of(VECTORS, DEFAULTS)


@pytest.fixture(autouse=True)
def benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")


def simulate(shares, documents=30, size=4, style=0.0, topics=0.05, noise=0.06):
    """`shares[word]` is the share of its second sense in each period. Gives the uses.

    Each document has a topic, and leans to one sense. `style` moves every word in later periods.
    """
    rng, tables, vectors = np.random.default_rng(0), [], []
    for word, own in shares.items():
        first, other, drift = np.linalg.qr(rng.normal(size=(WIDTH, 3)))[0].T
        senses = np.array([first, 0.5 * first + 0.75**0.5 * other])
        count = documents * len(own)
        document = np.repeat(np.arange(count), rng.geometric(1 / size, count) + size // 2)
        period, leaning = document // documents, rng.random(count)[document]
        draws = np.where(rng.random(len(document)) < 0.5, leaning, rng.random(len(document)))
        vectors.append(
            senses[(draws < np.array(own)[period]).astype(int)]
            + style * period[:, None] * drift
            + topics * rng.normal(size=(count, WIDTH))[document] / 2
            + noise * rng.normal(size=(len(document), WIDTH))
        )
        run = rng.integers(32, size=len(document))
        tables.append(pd.DataFrame({"word": word, "document": document, "run": run}))
    vectors = np.concatenate(vectors, dtype=np.float32)[:, None]
    return import_module("splitting").Uses.of(pd.concat(tables, ignore_index=True), vectors)


def periods(uses, documents=30):
    starts = range(0, uses.table["document"].max(), documents)
    return {f"p{i}": uses.corpus(range(x, x + documents), i) for i, x in enumerate(starts)}


def compared(uses, documents=30, **more):
    result = compare_corpora(*periods(uses, documents).values(), DEFAULTS, **more)
    return result.scores.set_index("word")


def stable(count, periods=2):
    return {f"w{i}": [[0, 0.04, 0.3][i % 3]] * periods for i in range(count)}


def verdicts(scores):
    return scores["verdict"][scores["verdict"] != ""].to_dict()


CHANGED = {"gained": [0, 0.5], "lost": [0.5, 0], "replaced": [0, 1]}
EXPECTED = {"gained": "broader", "lost": "narrower", "replaced": "shifted"}


def test_a_verdict_needs_a_difference_that_is_sure_and_large():
    uses = simulate(stable(30) | CHANGED | {"slight": [0, 0.14]}, 60)
    scores = compared(uses, 60, spec=SPEC)
    assert verdicts(scores) == EXPECTED and scores.index[0] == "replaced"
    assert scores.at["slight", "sense_q"] < 0.05 and scores.at["slight", "finding"] == ""
    assert "was gained, from 0% to" in scores.at["gained", "finding"]
    assert 0.2 < scores.at["gained", "least_change"] < 0.5
    assert scores["least_change"][:3].is_monotonic_decreasing
    assert count_verdicts(scores.reset_index()) == dict.fromkeys(EXPECTED.values(), 1)


def test_the_rule_for_senses_case_by_case():
    cases = [
        (0.8, 0.35, 0.03, 1.2, -0.5, ""),  # An auxiliary's constructions.
        (0.8, 0.35, 0.10, 1.2, -0.5, "broader"),
        (0.0, 0.20, 0.03, 0.7, -0.5, "broader"),
        (0.0, 0.19, 0.10, 0.7, -0.5, ""),
        (0.0, 0.50, 0.10, 1.0, +0.1, "shifted"),  # Kappa rose.
        (0.6, 0.02, 0.10, 0.5, -0.5, "shifted"),  # "Was lost" never stands beside "broader".
        (0.6, 0.02, 0.10, -0.8, 0.5, "narrower"),
        (1.0, 0.11, 0.10, 0.5, -0.5, "shifted"),
    ]
    names = ["share_before", "share_after", "shift", "sense_breadth", "change_score", "expected"]
    table = pd.DataFrame(cases, columns=names).assign(spread=0.2, sense_p=0, sense_change_low=0.1)
    assert by_senses(table.assign(sense_q=0.04))["verdict"].tolist() == table["expected"].tolist()
    assert not verdicts(by_senses(table.assign(sense_q=0.06)))


def test_sums_set_a_word_against_like_words():
    uses = simulate(stable(60) | {"gained": [0, 0.6], "replaced": [0, 1]}, style=0.35)
    scores = compared(uses)
    assert (scores["shift_q"] < 0.05).all() and scores["senses"].isna().all()
    assert verdicts(scores) == {"gained": "broader", "replaced": "shifted"}
    assert scores.index[:2].tolist() == ["replaced", "gained"]


def test_targets_are_no_yardstick_for_each_other():
    uses = simulate({f"w{i}": [0, 1] for i in range(25)})
    assert len(verdicts(compared(uses, whole_vocabulary=False))) == 25


def test_random_splits_find_nothing_and_intervals_agree_with_tests():
    uses, rng, tables = simulate(stable(30, 1), 24), np.random.default_rng(0), []
    for seed in range(40):
        sides = np.split(rng.permutation(24), [(12, 6)[seed % 2]])
        corpora = (uses.corpus(side, seed) for side in sides)
        tables.append(compare_corpora(*corpora, DEFAULTS, spec=SPEC).scores.assign(split=seed))
    table = pd.concat(tables).dropna(subset="change_p")
    found = (table[["change_q", "shift_q", "sense_q"]] < 0.05).groupby(table["split"]).any()
    assert (found.sum() <= 4).all() and table["split"][table["verdict"] != ""].nunique() <= 2
    assert (table[["change_p", "shift_p"]] < 0.05).mean().between(0.005, 0.06).all()
    assert ((table["shift_p"] < 0.05) == (table["shift_low"] > 0)).all()
    assert ((table["change_p"] < 0.05) == (table["change_low"] * table["change_high"] > 0)).all()
    assert ((table["sense_p"] < 0.05) == (table["least_change"] > 0)).all()
    assert table["shift"].between(table["shift_low"], table["shift_high"]).all()


@pytest.mark.parametrize("spec", [SPEC, None])
def test_the_topics_of_two_documents_are_no_findings(spec):
    uses = simulate(stable(60), documents=1, size=40, topics=0.04)
    result = compare_corpora(uses.corpus([0]), uses.corpus([1]), DEFAULTS, spec=spec)
    assert result.inflation > 3 and not verdicts(result.scores)
    assert (result.scores[["change_q", "shift_q", "sense_q"]] < 0.05).sum().sum() <= 1


def test_inflation_is_what_the_typical_word_shows_unless_runs_are_long():
    z = 2 * z_of(np.linspace(0, 1, 2001))
    p = 2 * stats.norm.sf(z)
    found = [topic_inflation(p, tokens) for tokens in (100, 5000, 50_000)]
    assert found == pytest.approx([4, 2, 1], rel=0.01)


@pytest.mark.parametrize("spec", [SPEC, None])
def test_a_timeline_goes_by_the_whole_change_and_dates_it_as_far_as_is_sure(spec):
    changed = {"slow": [0, 0.2, 0.4, 0.6, 0.8, 1], "sudden": [0, 0, 0, 0.6, 0.6, 0.6]}
    uses = simulate(stable(21, 6) | changed | {"gap": [0, 0, 0, 0.7, 0.7, 0.7]})
    table = uses.table
    thin = (table["word"] == "gap") & ~table["document"].between(30, 59) & (table["document"] < 150)
    result = trace(periods(type(uses)(table[~thin], uses.vectors)), DEFAULTS, spec=spec)
    words = result.table.drop_duplicates("word").set_index("word")
    assert set(verdicts(words)) == {"slow", "sudden", "gap"} and words.index[0] == "slow"
    spans = words[["changed_after", "changed_by"]]
    assert spans.loc["sudden"].tolist() == ["p2", "p3"]
    assert spans.loc["gap"].tolist() == ["p1", "p5"]
    assert spans.loc["slow", "changed_after"] <= "p2" < "p4" <= spans.loc["slow", "changed_by"]
    assert words[3:][[*spans, "peak_period"]].isna().all(axis=None)
    assert words.loc["gap", ["first_seen", "last_seen"]].tolist() == ["p1", "p5"]
    assert result.median_trend is None


def test_the_calibration_benchmark_runs(corpora, toy_defaults, capsys, monkeypatch):
    calibration = import_module("calibration")
    calibration.main(["splits", *corpora, "--documents", "5", "5", "5", "--times", "1"])
    calibration.main(["slips", *corpora, "--documents", "8", "8"])
    means = dict(zip(NOUNS, np.eye(len(NOUNS)), strict=True))
    monkeypatch.setattr(calibration, "noun_means", lambda docs: means)
    calibration.main(["planted", *corpora, "--documents", "8", "8", "--times", "1"])
    printed = capsys.readouterr().out
    assert "of 1: {'change_q': 0" in printed and "Against other documents, of 2" in printed
    assert re.search("Of [1-5] planted words", printed)
