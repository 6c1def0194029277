"""The estimates against plain formulas, SciPy and simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from spacy_semconc.methods import blockwise, vmf
from spacy_semconc.methods.blockwise import comparable_l2
from spacy_semconc.methods.significance import (
    Error,
    change_error,
    concentration_error,
    imbalance,
    moderate,
    q_values,
    shift,
    shift_low,
    shift_p,
)

WIDTH = 48


def documents(rng, count, mean, noise=0.6, size=3):
    """A word's unit vectors in `count` documents, each with a topic of its own."""
    scale = np.arange(1, WIDTH + 1) ** -0.5 / 2
    found = []
    for n in rng.geometric(1 / size, count):
        x = (
            mean
            + 0.3 * scale * rng.normal(size=WIDTH)
            + noise * scale * rng.normal(size=(n, WIDTH))
        )
        found.append(x / np.linalg.norm(x, axis=1, keepdims=True))
    return found


def cells(found):
    return np.array([len(x) for x in found]), np.array([[x.sum(0)] for x in found])


def padded(words):
    most = max(len(n) for n, _ in words)
    n, sums = np.zeros((len(words), most)), np.zeros((len(words), most, 1, WIDTH))
    for i, (counts, own) in enumerate(words):
        n[i, : len(own)], sums[i, : len(own)] = counts, own
    return n, sums


def side_of(words, view):
    return blockwise.side_of(padded(words), view)


def pair_of(source, target, view):
    return blockwise.pair_of(padded(source), padded(target), view)


def across(found):
    pairs = [(a, b) for a in found for b in found if a is not b]
    return np.concatenate([(a @ b.T).ravel() for a, b in pairs]).mean()


MEAN = np.full(WIDTH, WIDTH**-0.5)
MOVED = MEAN * np.where(np.arange(WIDTH) < 44, 1, -1)


def simulate(words, first, second, mean=MEAN, noise=0.6):
    rng = np.random.default_rng(0)
    source = [cells(documents(rng, first, MEAN)) for _ in range(words)]
    return pair_of(source, [cells(documents(rng, second, mean, noise)) for _ in range(words)], 0)


def change_test(pair):
    score = vmf.change_score(pair.source.l2, pair.target.l2)
    return score, concentration_error(pair.source) + concentration_error(pair.target)


def test_kappa_recovers_a_von_mises_fisher_distribution():
    sample = stats.vonmises_fisher(MEAN, 200, seed=0).rvs(5000)
    l2 = np.sum(sample.mean(0) ** 2)
    assert vmf.kappa(l2, WIDTH) == pytest.approx(stats.vonmises_fisher.fit(sample)[1], rel=0.01)


def test_identical_or_opposite_uses_stay_finite():
    l2 = np.array([1.0, 1.0000001, 0.0, -0.1])
    assert np.isfinite([vmf.kappa(l2, WIDTH), vmf.change_score(l2, l2[::-1])]).all()


@given(st.integers(0, 999), st.integers(3, 9), st.integers(3, 9))
def test_estimates_and_errors_are_the_plain_formulas(seed, first, second):
    rng = np.random.default_rng(seed)
    a, b, padding = (documents(rng, count, MEAN) for count in (first, second, 12))
    pair = pair_of([cells(a), cells(padding)], [cells(b), cells(padding)], 0)

    def log_kappa(found):
        l2 = across(found)
        return np.log(np.sqrt(l2) / (1 - l2))

    def distance(a, b):
        return 1 - np.vstack(a).mean(0) @ np.vstack(b).mean(0) / np.sqrt(across(a) * across(b))

    def jackknife(function, found):
        values = [function(found[:i] + found[i + 1 :]) for i in range(len(found))]
        return np.var(values) * (len(found) - 1)

    score, error = change_test(pair)
    assert score[0] == pytest.approx(log_kappa(b) - log_kappa(a))
    assert error.variance[0] == pytest.approx(jackknife(log_kappa, a) + jackknife(log_kappa, b))
    value, spread = shift(pair)
    assert value[0] == pytest.approx(distance(a, b))
    both = jackknife(lambda x: distance(x, b), a) + jackknife(lambda x: distance(a, x), b)
    assert spread.variance[0] == pytest.approx(both)
    assert 1 - pair.dot[0] == pytest.approx((1 - np.vstack(a) @ np.vstack(b).T).mean())


def test_shift_p_is_that_of_flipping_signs():
    rng = np.random.default_rng(3)
    a, b = (documents(rng, 14, mean, size=1) for mean in (MEAN, MEAN + 0.3 * (MOVED - MEAN)))
    uses = np.vstack(a + b)
    mean = uses.mean(0) / np.linalg.norm(uses.mean(0))
    deviations = uses - np.outer(uses @ mean, mean)

    def statistic(x):
        first, second = x[:14], x[14:]
        within = [(np.sum(s.sum(0) ** 2) - np.sum(s**2)) / (14 * 13) for s in (first, second)]
        return sum(within) - 2 * first.mean(0) @ second.mean(0)

    # Centring on the pooled mean costs three of the 28 blocks.
    flips = [statistic(deviations * signs) for signs in rng.choice([-1, 1], (20_000, 28, 1))]
    expected = np.mean(flips >= statistic(deviations) * np.sqrt(25 / 28))
    assert 0.005 < expected < 0.3
    assert shift_p(pair_of([cells(a)], [cells(b)], 0))[0] == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("part", [0.15, 0.3, 1])
def test_the_interval_of_a_shift_holds_the_true_one(part):
    mean = MEAN + part * (MOVED - MEAN)
    pair = simulate(400, 12, 20, mean)
    (distance, error), p = shift(pair), shift_p(pair)
    low, true = shift_low(distance, error.margin, p), distance.mean()
    assert ((low <= true) & (true <= distance + error.margin)).mean() > 0.94
    assert ((low > 0) == ((p < 0.05) & (distance > 0))).all()
    assert part < 1 or np.median(low) > true / 2


def test_the_correction_removes_the_bias_of_rare_words():
    pair = simulate(500, 5, 32)
    assert vmf.change_score(pair.source.plain_l2, pair.target.plain_l2).mean() < -0.1
    assert abs(change_test(pair)[0].mean()) < 0.03


def test_a_word_in_one_document_is_compared_within_documents():
    rng = np.random.default_rng(0)
    lone, spread = ([cells(documents(rng, n, MEAN, size=30)) for _ in range(300)] for n in (1, 9))
    a, b = (side_of([c for c in words if c[0].sum() > 10][:150], 0) for words in (lone, spread))
    assert vmf.change_score(a.l2, b.l2).mean() < -0.15
    assert abs(vmf.change_score(comparable_l2(a, b), comparable_l2(b, a)).mean()) < 0.03


def test_shift_does_not_grow_as_a_word_gets_rarer():
    rare, frequent = (shift(simulate(400, n, n, MOVED))[0].mean() for n in (4, 32))
    assert frequent > 0.1 and rare == pytest.approx(frequent, abs=0.01)


def test_each_test_finds_its_kind_of_change():
    moved, broadened = simulate(100, 25, 25, MOVED), simulate(100, 25, 25, noise=1.0)
    assert (q_values(shift_p(moved)) < 0.05).all()
    score, error = change_test(broadened)
    assert (score < 0).all() and (q_values(error.p_value(score)) < 0.05).mean() > 0.9
    assert (shift_p(broadened) < 0.05).mean() < 0.12


def test_moderation_recovers_the_prior_of_a_known_model():
    rng = np.random.default_rng(0)
    freq, freedom = rng.uniform(11, 500, 20_000), rng.integers(2, 20, 20_000).astype(float)
    typical = 1 / freq
    true = typical * 8 / rng.chisquare(8, len(freq))
    seen = true * rng.chisquare(freedom) / freedom
    found = moderate(Error(np.append(seen, np.nan), np.append(freedom, 2)), np.append(freq, 11))
    assert np.isnan(found.variance[-1])
    np.testing.assert_allclose(found.freedom[:-1], freedom + 8, atol=0.7)
    posterior = (8 * typical + freedom * seen) / (8 + freedom)
    np.testing.assert_allclose(found.variance[:-1], posterior, rtol=0.1)
    p = found.p_value(np.append(rng.normal(size=len(freq)) * np.sqrt(true), 0))[:-1]
    assert stats.kstest(p, "uniform").pvalue > 0.01
    few = Error(seen[:50], freedom[:50])
    assert moderate(few, freq[:50]) is few


def test_a_small_sample_that_missed_a_sense_is_less_sure():
    rng = np.random.default_rng(0)

    def word(count):
        means = [
            MEAN if rng.random() < 0.7 else MEAN * np.resize([1, 1, -1], WIDTH)
            for _ in range(count)
        ]
        return cells([documents(rng, 1, mean, size=1)[0] for mean in means])

    pair = pair_of(*([word(count) for _ in range(600)] for count in (8, 32)), 0)
    score, error = change_test(pair)
    errors = concentration_error(pair.source), concentration_error(pair.target)
    assert error.p_value(score).min() < 1e-6
    assert change_error(*errors, np.full(600, 8 / 32)).p_value(score).min() > 1e-3


def test_a_change_has_the_larger_of_welchs_variance_and_students():
    sizes = imbalance(np.array([[20, 10]] * 2), np.array([[900, 100]] * 2))
    small, large = np.array([0.2, 2]), 1
    found = change_error(Error(small**2 / 10, 9), Error(large**2 / 100, 99), sizes)
    welch, student = (
        stats.ttest_ind_from_stats(1, small, 10, 0, large, 100, equal_var=pooled).statistic
        for pooled in (False, True)
    )
    assert sizes.tolist() == [0.1, 0.1]
    np.testing.assert_allclose(found.variance**-0.5, [student[0], welch[1]], rtol=0.01)
    np.testing.assert_allclose(found.p_value(found.margin), 0.05)


def test_two_blocks_give_no_error_bar():
    assert np.isnan(change_test(simulate(3, 2, 9))[1].variance).all()


@given(st.lists(st.floats(0, 1), min_size=1))
def test_q_values_are_scipys(p):
    q = q_values(np.array([np.nan, *p]))
    assert np.isnan(q[0])
    np.testing.assert_allclose(q[1:], stats.false_discovery_control(p), atol=1e-12)
