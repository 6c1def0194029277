"""The fit, on simulated learners who respond to the uses within a known circle."""

import numpy as np
import pytest
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from spacy_semconc.methods.difficulty import protocol
from spacy_semconc.methods.difficulty.best import Features, fit_best
from spacy_semconc.methods.difficulty.counting import Tally, apportion
from spacy_semconc.methods.difficulty.rasch import Answers
from spacy_semconc.methods.difficulty.region import Region, descend
from spacy_semconc.methods.difficulty.traits import describe
from spacy_semconc.settings import Settings

WORDS, LEARNERS, WIDTH, RADIUS = 250, 40, 16, 1.3
PLANE = Settings(projection="plane")


class World:
    """The plane that counts is not that of the first principal components."""

    def __init__(self, seed, own_radii=0.0, cuts=(0,)):
        rng = np.random.default_rng(seed)
        freq = np.exp(rng.uniform(1.5, 5, WORDS)).astype(int)
        word = np.repeat(np.arange(WORDS), freq)
        turn = np.linalg.qr(rng.normal(size=(WIDTH, WIDTH)))[0]
        self.vectors = rng.normal(size=(len(word), WIDTH)) * np.r_[1, 1, 2.4, 2.1, [0.5] * 12]
        self.vectors[:, :2] *= np.exp(rng.normal(0, 0.8, WORDS))[word, None]
        self.vectors = (self.vectors + 3 * rng.normal(size=(WORDS, WIDTH))[word]) @ turn.T
        self.described = describe(self.vectors.astype("f"), word, freq)
        self.cloud, self.tally = (
            self.described.cloud,
            Tally(np.arange(WORDS), freq, self.described.means, WORDS),
        )
        distances = np.linalg.norm(self.cloud.offsets.numpy() @ turn[:, :2], axis=1)
        self.inside = distances <= RADIUS
        self.radii = RADIUS * np.exp(own_radii * rng.normal(size=LEARNERS))
        counts = np.array([np.bincount(word, distances <= radius) for radius in self.radii])
        self.abilities = rng.normal(-3.5, 1.2, LEARNERS)
        margin = self.abilities[:, None] + 1.5 * np.log1p(counts) + rng.logistic(size=counts.shape)
        columns = [*np.indices(counts.shape).reshape(2, -1), np.digitize(margin.ravel(), cuts)]
        self.answers = Answers(*map(torch.tensor, columns), LEARNERS, len(cuts) + 1)

    def fits(self, **options):
        region = protocol.start("plane", self.cloud, self.answers, Settings(**options))
        head = protocol.raw_model(self.cloud, self.answers)
        return list(descend(region, head, self.cloud, self.answers, 0))

    def f1(self, fit):
        counted = (fit.region.distances(self.cloud) <= fit.region.log_radius.exp()).numpy()
        return 2 * (counted & self.inside).sum() / (counted.sum() + self.inside.sum())


def correlation(first, second):
    return np.corrcoef(first, second.detach())[0, 1]


@pytest.mark.parametrize("seed", [0, 1])
def test_the_fit_recovers_abilities_and_the_uses_that_count(seed):
    world = World(seed)
    first, *_, last = world.fits()
    assert world.f1(first) < 0.8 and world.f1(last) >= 0.9
    assert correlation(world.abilities, last.head.learners.ability) >= 0.95


def test_adjusted_frequency_beats_raw_on_unseen_words():
    world = World(2)
    split = protocol.Split.of(world.answers, 0)
    word = world.answers.word.numpy()
    assert not set(word[split.unseen]) & set(word[split.training])
    assert not set(word[split.validation]) & set(word[split.fitting])
    assert split.training.sum() / (~split.unseen).sum() == pytest.approx(0.6, abs=0.02)
    features = Features(np.log1p(world.cloud.freq.numpy())[:, None], world.described.means)
    found = protocol.evaluate(world.cloud, world.tally, features, world.answers, split, PLANE)
    accuracy, plane = found.metrics["accuracy"], found.metrics["models"]["adjusted_plane"]
    assert found.form == "plane" and accuracy["adjusted"] > accuracy["raw"] + 0.03
    assert plane["unseen"]["wilcoxon_p"] < 0.01
    assert plane["left_out"] == pytest.approx(1 - world.inside.mean(), abs=0.08)


def test_a_region_that_does_not_help_is_not_used():
    world = World(3)
    rng, answers = np.random.default_rng(0), world.answers
    chance = expit(np.log1p(world.cloud.freq[answers.word].numpy()) - 3)
    level = torch.tensor(rng.random(len(answers)) < chance).long()
    answers = Answers(answers.learner, answers.word, level, LEARNERS, 2)
    features = Features(np.ones((WORDS, 1)), world.described.means)
    found = protocol.evaluate(
        world.cloud, world.tally, features, answers, protocol.Split.of(answers, 0), PLANE
    )
    assert found.form is None
    assert found.metrics["accuracy"]["adjusted"] == found.metrics["accuracy"]["raw"]


def test_counts_follow_equations_4_and_5():
    world = World(0)
    own = world.vectors[: int(world.cloud.freq[0])]
    centre = own[np.linalg.norm(own - own.mean(0), axis=1).argmin()]
    distances = np.linalg.norm(own - centre, axis=1)
    region = Region(None)
    region.log_radius.data.fill_(np.log(4))
    for sharpness, expected in [
        (None, distances <= 4),
        (2, np.tanh(2 * np.maximum(4 - distances, 0))),
    ]:
        counts = region.counts(world.cloud, region.distances(world.cloud), sharpness)
        assert counts[0, 0].item() == pytest.approx(expected.sum(), rel=1e-4)


def test_the_raw_model_and_its_scores_agree_with_scikit_learn():
    world = World(0)
    answers, freq = world.answers, world.cloud.freq[world.answers.word]
    inputs = np.column_stack([np.eye(LEARNERS)[answers.learner], np.log1p(freq.numpy())])
    expected = (
        LogisticRegression(C=9, max_iter=999).fit(inputs, answers.level).predict_proba(inputs)
    )
    found = protocol.raw_model(world.cloud, answers).probability(answers, freq)
    np.testing.assert_allclose(found, expected[:, 1], atol=0.01)
    scores = protocol._scores(found, answers)
    assert scores["auc"] == pytest.approx(roc_auc_score(answers.level, found))
    assert scores["log_loss"] == pytest.approx(log_loss(answers.level, found), rel=1e-5)


def test_ratings():
    world = World(0, cuts=(-2, -1, 0, 1.5, 2))
    learners = world.fits()[-1].head.learners
    assert correlation(world.abilities, learners.ability) >= 0.97
    steps = torch.nn.functional.softplus(learners.steps).tolist()
    assert steps == pytest.approx([1, 1, 1.5, 0.5], abs=0.15)


def test_a_radius_for_each_learner():
    world = World(0, own_radii=0.5)
    assert (
        correlation(np.log(world.radii), world.fits(learner_radii=True)[-1].region.own_radii) > 0.7
    )


def test_learned_centres_move_and_fit_better():
    world = World(0)
    world.cloud.offsets.add_(
        torch.randn(WORDS, WIDTH, generator=torch.manual_seed(0))[world.cloud.word]
    )

    def loss(fit):
        freq = fit.region.frequencies(world.cloud, world.answers)
        return fit.head.loss(world.answers, freq).mean().item()

    assert loss(world.fits(learn_centres=True)[-1]) < loss(world.fits()[-1]) - 0.005


def test_best_finds_a_difficulty_that_lies_in_the_vectors():
    rng = np.random.default_rng(0)
    vectors, (learner, word) = rng.normal(size=(300, 8)), np.indices((20, 200)).reshape(2, -1)
    difficulty = vectors[:, 0] - vectors[:, 3]
    level = rng.random(len(word)) < expit(learner / 10 - 1 - difficulty[word])
    answers = Answers(*map(torch.tensor, (learner, word, level.astype(int))), 20, 2)
    features = Features(np.ones((300, 1)), vectors)
    assert (
        correlation(difficulty[200:], fit_best(features, answers, 1).difficulty(features)[200:])
        > 0.98
    )


def test_the_senses_that_learners_know_are_found():
    world, rng = World(4), np.random.default_rng(0)
    freq, (learner, word) = world.cloud.freq.numpy().astype(int), np.indices((LEARNERS, WORDS))
    senses = [apportion(n, np.array([5, *[2] * rng.choice([0, 12])])) for n in freq]
    owners = np.repeat(np.arange(WORDS), list(map(len, senses)))
    # Beside its main sense, learners know those of a word that lie to one side.
    side = rng.choice([-1, 1], WORDS)[owners]
    tally = Tally(owners, np.hstack(senses), rng.normal(size=(len(side), 4)) / 4, WORDS)
    tally.centres[:, 2] += side
    main = np.bincount(owners, tally.uses * ((side > 0) | tally.main))
    level = rng.random(word.shape) < expit(2 * np.log1p(main[word]) - 5)
    columns = (torch.tensor(x.ravel().astype(int)) for x in (learner, word, level))
    answers, features = Answers(*columns, LEARNERS, 2), Features(*np.ones((2, WORDS, 1)))
    split = protocol.Split.of(answers, 0)
    found = protocol.evaluate(world.cloud, tally, features, answers, split, Settings()).metrics
    model = found["models"]["adjusted_senses"]
    assert (found["counting"], found["projection"]) == ("senses", None)
    assert 0 < model["unseen"]["gain_low"] < model["unseen"]["gain"] < model["unseen"]["gain_high"]
    assert model["left_out"] == pytest.approx(1 - main.sum() / freq.sum(), abs=0.03)


def test_a_samples_senses_are_scaled_to_whole_uses():
    assert apportion(100, np.array([1, 1, 1])).tolist() == [34, 33, 33]
    assert apportion(10, np.array([5, 3, 1])).tolist() == [6, 3, 1]


@pytest.mark.parametrize("fault", ["plane", "one point", "one distance", "diverges"])
def test_a_degenerate_plane_does_not_stop_the_fit(fault, monkeypatch):
    world = World(0)
    cloud, plane = world.cloud, torch.eye(WIDTH, 2)
    if fault == "plane":
        plane *= torch.nan
    elif fault == "diverges":
        monkeypatch.setattr("spacy_semconc.methods.difficulty.region._RATE", torch.inf)
    else:
        cloud.offsets.fill_(fault == "one distance")
    head = protocol.raw_model(cloud, world.answers)
    *_, last = descend(Region(plane), head, cloud, world.answers, 0, 40)
    counts, freq = last.region.frequencies(cloud, world.answers), cloud.freq[world.answers.word]
    assert last.region.projection.isfinite().all() and last.head.weight.isfinite()
    assert counts.equal(freq) if fault in ("plane", "one point") else (counts <= freq).all()


def test_an_abilitys_standard_error_is_that_of_the_rasch_model():
    world = World(0)
    answers, freq = world.answers, world.cloud.freq[world.answers.word]
    head = protocol.raw_model(world.cloud, answers)
    p = head.probability(answers, freq).numpy()
    expected = (np.bincount(answers.learner, p * (1 - p)) + 1 / 9) ** -0.5
    found = head.learners.standard_errors(answers, head.difficulty(freq).detach())
    np.testing.assert_allclose(found, expected, rtol=1e-3)
