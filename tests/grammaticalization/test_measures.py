from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from spacy_semconc.methods.grammaticalization import agreement as analyses
from spacy_semconc.methods.grammaticalization import inventory, of_uses
from spacy_semconc.methods.grammaticalization.measures import MEASURES, over_halves


def sums(centre, rng, words=1, uses=6, topic=0.0):
    """32 blocks of uses about a centre. `topic` is how much those of one block have in common."""
    x = centre + rng.normal(size=(words, 32, uses, len(centre))) * 0.3
    x += rng.normal(size=(words, 32, 1, len(centre))) * topic
    x /= np.linalg.norm(x, axis=-1, keepdims=True)
    return of_uses.Sums(np.full((words, 32), float(uses)), x.sum(2))


def test_the_poles_are_0_and_1_and_a_mixture_lies_at_its_share():
    rng, (a, b, _) = np.random.default_rng(0), np.eye(3)
    function, content = sums(a, rng), sums(b, rng)
    for share in (0, 0.3, 1):
        mixed = of_uses.Sums(function.n, share * function.sums + (1 - share) * content.sums)
        assert of_uses.likeness(mixed, function, content) == pytest.approx(share)


def test_divergence_does_not_grow_in_a_small_sample():
    rng, (a, b) = np.random.default_rng(0), np.eye(40)[:2]
    uses = sums(a, rng, 200, 1)
    assert of_uses.divergence(uses, sums(a, rng, 200, 1))[:, 0].mean() == pytest.approx(0, abs=0.02)
    assert of_uses.divergence(uses, sums(b, rng, 200, 1))[:, 0].mean() == pytest.approx(1, abs=0.03)


def test_intervals_cover_the_sampling_of_documents():
    rng, (a, b, _) = np.random.default_rng(0), np.eye(3)
    uses = sums(a + b, rng, 1000, topic=0.5)
    found = of_uses.likeness(uses, sums(a, rng, uses=2000), sums(b, rng, uses=2000))
    value, low, high = of_uses.with_interval(found, uses.n).values()
    assert ((low < value.mean()) & (value.mean() < high)).mean() == pytest.approx(0.95, abs=0.02)

    n = np.full((1000, 32), 20)
    low, high = of_uses.share_interval(rng.binomial(n, rng.beta(1, 3, n.shape)), n)
    assert ((low < 0.25) & (high > 0.25)).mean() == pytest.approx(0.95, abs=0.025)
    low, high = of_uses.share_interval(n[:1] // 20, n[:1] // 20)
    assert 0.85 < low[0] < 0.9 and high[0] == pytest.approx(1)

    # The whole is the mean of 8 parts, and each split takes 4 of them.
    parts = rng.normal(size=(8, 2000))
    signs = np.array([[0, 1] * 4, [0, 0, 1, 1] * 2, [0] * 4 + [1] * 4, [0, 1, 1, 0] * 2])
    pairs = [[pd.DataFrame({"combined": parts[x == i].mean(0)}) for i in (0, 1)] for x in signs]
    low, high = over_halves(pd.Series(parts.mean(0)), pairs).values()
    assert ((low < 0) & (high > 0)).mean() == pytest.approx(0.95, abs=0.02)


def test_spread_counts_pairs_from_different_blocks():
    words, blocks = np.random.default_rng(0).integers(5, size=(2, 40))
    pairs = [(i, j) for i, j in combinations(range(40), 2) if blocks[i] != blocks[j]]
    expected = np.mean([words[i] != words[j] for i, j in pairs])
    assert of_uses.spread(words, blocks) == pytest.approx(expected)


def test_agreement_with_the_scales():
    rng, words = np.random.default_rng(0), list(inventory.CANDIDATES)
    names = ["grammaticalization", *MEASURES, "measured"]
    table = pd.DataFrame(rng.normal(size=(len(words), len(names))), columns=names)
    table = table.assign(word=words, verb=[inventory.KORTMANN.get(word, 0) for word in words])
    metrics = analyses.agreement(table, table.set_index("word")[["combined"]], 0)
    rows, gold = table.set_index("word").loc[list(inventory.HAYASHI)], [*inventory.HAYASHI.values()]
    for name, column in {"divergence": "divergence", "frequency": "measured"}.items():
        expected = stats.spearmanr(rows[column], gold)
        found = metrics["measures"][name]["hayashi"]
        assert (found["spearman"], found["p"], found["words"]) == pytest.approx((*expected, 37))
        assert found["low"] < found["spearman"] < found["high"]

    def residuals(values):
        x, y = stats.rankdata(rows["measured"]), stats.rankdata(values)
        return y - np.polyval(np.polyfit(x, y, 1), x)

    partial = stats.pearsonr(residuals(rows["spread"]), residuals(gold)).statistic
    assert metrics["measures"]["spread"]["hayashi"]["partial"] == pytest.approx(partial)
    assert metrics["measures"]["frequency"]["hayashi"]["partial"] is None
    assert metrics["hayashi"] == metrics["measures"]["grammaticalization"]["hayashi"]["spearman"]
    assert metrics["measures"]["verb"]["kortmann_one_per_level"]["low"] == pytest.approx(1)
    table["grammaticalization"] = table["word"].map(inventory.HAYASHI)
    disputed = analyses.disagreements(table)[:5]
    assert set(disputed["word"]) == set(inventory.DISPUTED)
    assert set(disputed["nearer"]) == {"hayashi"}
