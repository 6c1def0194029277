"""Clustering and the test of shares, against SciPy and against simulation."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import adjusted_rand_score

from spacy_semconc.methods import senses
from spacy_semconc.methods.permutation import log_fisher_p, log_permutation_p
from spacy_semconc.methods.shares import Tally, difference, share_intervals
from spacy_semconc.methods.vmf import unit_vectors

WIDTH = 64


def uses_of(labels, noise=0.35, seed=0):
    """Two uses of a sense are about `noise` squared apart, and two senses about 0.45."""
    rng = np.random.default_rng(seed)
    centres = (np.eye(WIDTH)[0] + np.eye(WIDTH)[1:]) / np.sqrt(2)
    scatter = rng.normal(size=(len(labels), WIDTH)) * noise / np.sqrt(WIDTH)
    return unit_vectors((centres[labels] + scatter).astype(np.float32))


def tally_of(shares, rng, documents=20, uses=5, correlation=0.3):
    """Two senses, with a share of the second for each corpus. So may `documents` and `uses` be."""
    corpora = np.repeat(np.arange(len(shares)), documents)
    share = np.clip(shares, 1e-6, 1 - 1e-6)[corpora]
    sizes = 1 + rng.poisson(np.broadcast_to(uses, len(shares))[corpora] - 1)
    weight = 1 / correlation - 1
    second = rng.binomial(sizes, rng.beta(share * weight, (1 - share) * weight))
    return Tally(np.column_stack([sizes - second, second]), corpora)


def test_cuts_are_those_of_scipy():
    vectors = uses_of(np.arange(90) % 4, noise=0.5)
    found = senses.induce(vectors)
    tree = linkage(vectors[found.order].astype(float), "average", "cosine")
    expected = [fcluster(tree, height, "distance") for height in senses.HEIGHTS]
    assert len({x.max() for x in expected}) > 2
    assert [*map(adjusted_rand_score, found.clusters, expected)] == [1] * len(expected)


@pytest.mark.parametrize("plain", [False, True])
def test_a_sense_with_a_twentieth_of_one_sides_uses_is_found(plain):
    labels = (np.arange(512) >= 512 - 13).astype(int)
    vectors = uses_of(labels)
    if plain:  # As in a model whose vectors all point much the same way.
        vectors = unit_vectors(vectors + 1)
    assert (senses.induce(vectors, plain).inventory.assign(vectors) == labels + 1).all()
    assert len(senses.induce(vectors[labels == 0], plain).inventory) == 1


def test_the_order_of_uses_does_not_matter():
    vectors, order = uses_of(np.arange(80) % 4, 0.47), np.random.default_rng(1).permutation(80)
    first, second = senses.induce(vectors), senses.induce(vectors[order])
    assert len(first.inventory) > 3
    assert (first.inventory.centres == second.inventory.centres).all()
    assert (first.clusters == second.clusters).all()


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("count", [1, 2, 30])
def test_copies_of_one_use_have_one_sense(count, plain):
    vectors = np.repeat(uses_of([0]), count, 0)
    assert senses.induce(vectors, plain).inventory.assign(vectors).tolist() == [1] * count


def test_periods_are_sampled_evenly_within_the_bound():
    assert senses.fair_sample(np.array([256, 11]), 1024).tolist() == [256, 11]
    assert senses.fair_sample(np.array([3, 90, 256]), 100).tolist() == [3, 48, 48]
    assert senses.fair_sample(np.array([5] * 300), 100).tolist() == [1] * 300


def change_of(before, after, seed=0):
    labels = np.append(before, after)
    clustering = senses.induce(uses_of(labels, 0.2, seed))
    clusters, uses = clustering.clusters, clustering.order
    found = senses.sense_change(clusters, uses, uses >= len(before))
    assert found == pytest.approx(
        senses.sense_change(clusters, -uses, uses < len(before)), abs=1e-6
    )
    return found


def test_sense_change_is_the_divergence_that_chance_does_not_explain():
    expected = jensenshannon([0.9, 0.1], [0.2, 0.8], 2) ** 2
    assert change_of([0] * 180 + [1] * 20, [0] * 50 + [1] * 200) == pytest.approx(
        expected, abs=0.01
    )
    assert change_of([0] * 11, [1] * 12) == pytest.approx(1, abs=0.01)
    rng = np.random.default_rng(0)
    rare = [change_of(*rng.integers(5, size=(2, 11)), seed) for seed in range(40)]
    assert np.mean(rare) < 0.06


@pytest.mark.parametrize(
    ("documents", "chosen", "marked", "both"),
    [(10, 5, 5, 5), (200, 20, 3, 3), (60, 19, 12, 11), (500, 256, 25, 25), (5000, 10, 12, 10)],
)
def test_p_is_near_fishers_mid_p_far_into_the_tail(documents, chosen, marked, both):
    places = np.arange(documents)
    scores = (places < both) | (places >= documents - marked + both)
    law = stats.hypergeom(documents, marked, chosen)
    found = np.exp(log_permutation_p(scores.astype(float), places < chosen))
    exact, rest = law.sf(both) + law.pmf(both) / 2, marked - both
    table = np.array([[both, chosen - both], [rest, documents - chosen - rest]])
    assert 0.6 < found / exact < 1.7 and log_fisher_p(table) == pytest.approx(np.log(exact))


@pytest.mark.parametrize("shift", [-1, 1, 2, 3])
def test_p_is_near_that_of_every_permutation(shift):
    chosen = np.arange(18) < 7
    scores = np.random.default_rng(0).exponential(size=18) + shift * chosen
    sums = scores[list(combinations(range(18), 7))].sum(1) - scores[chosen].sum()
    exact = np.mean(sums > 1e-9) + 0.5 / len(sums)
    assert np.exp(log_permutation_p(scores, chosen)) == pytest.approx(exact, rel=0.35)


@pytest.mark.parametrize(
    "design",
    [
        {"documents": 12, "correlation": 0.9},
        {"documents": [6, 100], "uses": [20, 1.2], "correlation": 0.5},
        {"documents": [8, 30], "uses": [1, 8], "correlation": 0.01},
    ],
)
def test_where_nothing_changed_p_is_not_too_small(design):
    rng = np.random.default_rng(0)
    p = np.array([difference(tally_of([0.3, 0.3], rng, **design)).p for _ in range(600)])
    assert np.mean(p < 0.05) < 0.075 and np.mean(p < 0.005) < 0.012


def test_the_bound_agrees_with_p_and_lies_under_the_truth():
    rng = np.random.default_rng(0)
    found = [difference(tally_of([0.1, 0.4], rng)) for _ in range(200)]
    assert all((x.low > 0) == (x.p < 0.05) for x in found)
    assert np.mean([x.low > 0 for x in found]) > 0.8
    assert np.mean([x.low > 0.3 for x in found]) < 0.05


def test_intervals_of_shares_cover_the_truth_and_are_wilsons_for_single_uses():
    rng = np.random.default_rng(0)
    bounds = np.array([share_intervals(tally_of([0.2, 0.5], rng, uses=12)) for _ in range(300)])
    covered = (bounds[:, 0, :, 1] < [0.2, 0.5]) & (bounds[:, 1, :, 1] > [0.2, 0.5])
    assert 0.92 < covered.mean() < 0.98
    tally = tally_of([0.3], rng, 40, 1)
    expected = stats.binomtest(tally.uses[0, 1], 40).proportion_ci(method="wilson")
    assert [x[0, 1] for x in share_intervals(tally)] == pytest.approx(expected)


def test_one_long_document_is_no_finding_and_two_documents_are_no_test():
    counts = np.array([[5, 0]] * 19 + [[0, 200]])
    assert difference(Tally(counts, np.arange(20) // 10)).p > 0.3
    assert np.isnan(difference(Tally(counts[-4:], np.arange(4) // 2)).p)


def test_a_step_is_dated_a_drift_counts_whole_and_a_passing_use_is_seen():
    rng = np.random.default_rng(0)
    steps = [difference(tally_of([0.1] * 6 + [0.7] * 4, rng)) for _ in range(40)]
    assert np.mean([x.span[0] <= 5 < x.span[1] for x in steps]) >= 0.95
    assert np.mean([x.span == (5, 6) for x in steps]) > 0.6
    tally = tally_of(np.linspace(0, 1, 12), rng, 40)
    drift = difference(tally)
    assert tally.shares(drift.before)[1] < 0.15 and tally.shares(drift.after)[1] > 0.85
    assert drift.low > 0.55 and drift.span[1] - drift.span[0] > 5
    passing = difference(tally_of([0.05] * 4 + [0.8] + [0.05] * 4, rng))
    assert passing.p < 1e-6 and np.flatnonzero(passing.after).tolist() == [4]


def test_a_period_of_one_document_does_not_date_a_change():
    counts = np.array([[9, 0]] * 13 + [[0, 9]] * 12)
    assert difference(Tally(counts, np.repeat([0, 1, 2], [12, 1, 12]))).span == (0, 2)
    assert difference(Tally(counts, np.repeat([0, 1, 2], [9, 4, 12]))).span == (1, 2)


def test_hundreds_of_periods_without_change_give_no_more_findings_than_two():
    rng = np.random.default_rng(0)
    p = [difference(tally_of([0.1] * 200, rng, 3)).p for _ in range(100)]
    assert np.mean(np.array(p) < 0.05) <= 0.05
