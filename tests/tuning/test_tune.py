"""`semconc tune` on a toy model, a made-up WordNet and text whose senses show in a neighbour."""

import json
import math
import random
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support import NOUNS, write_sense_data
from torch.nn import functional as F

import spacy_semconc
from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.encoder.adapter import find_adapter
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.encoder.files import find_model
from spacy_semconc.methods.vmf import unit_vectors
from spacy_semconc.settings import Settings
from spacy_semconc.tuning import held_out, lora, tagged, training
from spacy_semconc.tuning.losses import Losses
from spacy_semconc.tuning.noise import with_noise
from spacy_semconc.tuning.recipe import Recipe
from spacy_semconc.tuning.senses import Senses
from spacy_semconc.tuning.student import Student
from spacy_semconc.tuning.tagged import Tagged, Use
from spacy_semconc.tuning.wordnet import read_wordnet


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_sense_data()


@pytest.fixture
def small(toy):
    sizes = {"layers": 2, "frozen": 0, "rank": 4, "width": 16, "batch": 256, "held_out": 3}
    return {"model": toy(), "gloss_model": toy(), "precision": "fp32", "device": "cpu", **sizes}


def read(data):
    wordnet, tokenize = read_wordnet(Path(data[1])), spacy.blank("en").tokenizer
    examples = list(tagged.gloss_examples(wordnet, tokenize))
    return tagged.read_tagged(Path(data[0]), wordnet, tokenize), examples, wordnet


def test_it_learns_senses_that_carry_over_to_other_words(data, small):
    barely = spacy_semconc.tune(*data, "barely", epochs=0.05, **small)
    record = spacy_semconc.tune(*data, "own", epochs=5, learning_rate=0.01, **small)
    assert record["held_out"]["pair_auc"] > 0.9 > barely["held_out"]["pair_auc"]
    assert find_adapter("own").about.training == record
    # Through the product's own encoder, and scikit-learn's AUC.
    encoder, cosines, same = Encoder(Settings(adapter="own", precision="fp32")), [], []
    text = read(data)[0]
    for lemma in record["held_out_lemmas"]:
        own = [x for x in text if x.uses[0].lemma == lemma]
        vectors = [unit_vectors(encoder([x.words])[0][:, 0])[x.uses[0].first] for x in own]
        for (a, x), (b, y) in combinations(zip(own, vectors, strict=True), 2):
            cosines.append(x @ y)
            same.append(a.uses[0].synset == b.uses[0].synset)
    assert roc_auc_score(same, cosines) == pytest.approx(record["held_out"]["pair_auc"], abs=0.03)


def test_a_stopped_run_ends_as_an_unbroken_one(data, small, monkeypatch):
    options = small | {"epochs": 1.5}
    steps = spacy_semconc.tune(*data, "whole", **options)["steps"]
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    right, calls = Losses.forward, []

    def stopping(*arguments):
        calls.append(1)
        if len(calls) == steps // 2:
            raise KeyboardInterrupt
        return right(*arguments)

    monkeypatch.setattr(Losses, "forward", stopping)
    with pytest.raises(KeyboardInterrupt):
        spacy_semconc.tune(*data, "resumed", **options)
    assert not Path("resumed").exists()
    spacy_semconc.tune(*data, "resumed", **options)
    assert Path("resumed").read_bytes() == Path("whole").read_bytes() and len(calls) == steps + 1
    spacy_semconc.tune(*data, "resumed", seed=1, **options)
    assert Path("resumed").read_bytes() != Path("whole").read_bytes()
    assert not list(Path().glob(".semconc*"))


@pytest.mark.parametrize("kind", ["xlm-roberta", "electra", "modernbert"])
@pytest.mark.parametrize("device", ["cpu", "cuda"][: 1 + torch.cuda.is_available()])
def test_other_base_models(data, small, toy, kind, device):
    options = small | {"model": toy(kind), "device": device, "frozen": 1, "epochs": 0.2}
    spacy_semconc.tune(*data, "own", **options | {"precision": "auto"})
    student = Student(find_model(toy(kind)), Recipe(**options), torch.device(device), "fp32")
    for name, tensor in find_adapter("own")._tensors().items():
        student.trained()[name].data.copy_(tensor)
    words = ["The", "antidisestablishmentarian", *["old", "bank"] * 50]  # Over one window.
    uses = [Use(i, i + 1, "", "") for i in range(len(words))]
    trained = np.zeros((len(words), 16), np.float32)
    for batch in student.batches([Tagged(words, uses)]):
        trained[batch.uses] = student(batch).detach().cpu()
    loaded = Encoder(Settings(adapter="own", precision="fp32"))([words])[0][:, 0]
    np.testing.assert_allclose(loaded, trained, atol=1e-3)


def test_wordnet_is_read(data):
    wordnet = read_wordnet(Path(data[1]))
    bank = wordnet.synsets[wordnet.by_key["bank%1:06:00::"]]
    assert (bank.words, bank.definition, bank.supersense) == (
        ["bank", "made_thing"],
        "a thing that was built",
        6,
    )
    assert bank.examples == ["they built Banks"] and bank.kin == wordnet.by_lemma["bank"][1:]
    assert {"child"} < wordnet.lemmas_of("Children") and "circle" in wordnet.lemmas_of("circling")


def test_words_are_kept_out_in_all_their_forms(data):
    text, examples, wordnet = read(data)
    text += [Tagged(["Two", x, "river"], [Use(2, 3, "river", "x")]) for x in ("Children", "BANKS")]
    recipe = Recipe(leave_out="bank, child", held_out=2, one_sense=["the"])
    trained, measured = tagged.split(text, examples, wordnet, recipe)
    words = {word.lower() for sentence in trained + measured for word in sentence.words}
    assert not words & {"bank", "banks", "child", "children"}
    lemmas = [{use.lemma for x in part for use in x.uses} for part in (trained, measured)]
    assert len(lemmas[1]) == 2 and lemmas[0] == {*NOUNS, "=the"} - {"bank", "child"} - lemmas[1]


@given(st.integers(0, 10**6))
def test_noise_leaves_each_use_on_its_word(seed):
    words = 'Sirs , " this Senate\'s business " is - as such - done .'.split()
    uses = [Use(5, 6, "business", "a"), Use(12, 13, "do", "b")]
    noisy, moved = with_noise(Tagged(words, uses), random.Random(seed))
    assert [noisy[x.first : x.last] for x in moved] == [["business"], ["done"]] and all(noisy)


def test_noise_has_each_fault():
    sentence, rng = Tagged(["Most", "men", ",", "bank"], [Use(3, 4, "bank", "a")]), random.Random(0)
    seen = {" ".join(with_noise(sentence, rng).words) for _ in range(2000)}
    assert {"Moft men , bank", "most men , bank", "Most men bank", "Most rnen , bank"} < seen


def test_the_loss_is_its_formula():
    torch.manual_seed(0)
    gloss, fields, uses = F.normalize(torch.rand(4, 6) - 0.2), [1, 1, 2, 0], [9, 4, 1, 3]
    lemma = np.array([0, 0, 0, 3]), np.array([3, 3, 3, 1])
    senses = Senses({}, *lemma, np.array(uses), np.array(fields), gloss.numpy())
    recipe = Recipe(width=5)
    losses, before, now = Losses(senses, recipe), *F.normalize(torch.randn(2, 4, 5), dim=2)
    losses(before, np.arange(4))
    own, alike, unlike, rest = [0, 2, 3, 0], [], [], []
    for x, s in zip(now, own, strict=True):
        weight, sisters = uses[s] ** -0.5, [0, 1, 2] if s < 3 else [3]
        for t in sisters:
            p = torch.sigmoid(10 * (x @ before[t] - 0.7))
            if t == s:
                alike.append((-p.log(), weight))
                continue
            kin = (1.5 * (gloss[s] @ gloss[t] - 0.3) + 0.3 * (fields[s] == fields[t])).clamp(0, 1)
            y = recipe.kinship * kin
            share = math.sqrt(uses[t]) / sum(math.sqrt(uses[r]) for r in sisters if r != s)
            unlike.append((-y * p.log() - (1 - y) * (1 - p).log(), weight * share))
        cosines = gloss @ F.normalize(losses.to_gloss(x), dim=0)
        choice = -(20 * cosines[sisters]).log_softmax(0)[sisters.index(s)]
        field = -(5 * losses.to_supersense(x)).log_softmax(0)[fields[s]]
        each = recipe.gloss_loss * (1 - cosines[s]) + recipe.choice_loss * choice
        rest.append((each + recipe.supersense_loss * field, weight))
    means = [
        sum(x * w for x, w in part) / sum(w for _, w in part) for part in (alike, unlike, rest)
    ]
    wanted = recipe.pair_loss * (means[0] + means[1]) / 2 + means[2]
    assert losses(now, np.array(own)).item() == pytest.approx(wanted.item(), rel=2e-3)


@pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="needs AVX2")
def test_int8_gradients_are_close_to_plain_ones():
    torch.manual_seed(0)
    linear, x, wanted = torch.nn.Linear(64, 48), torch.randn(30, 64), torch.randn(30, 48)
    x[:, 3] += 40
    layer = lora.LowRank(linear.requires_grad_(False), 4, int8=True)
    layer.up.data.normal_(0, 0.1)
    plain = F.linear(x.requires_grad_(), linear.weight + layer.up @ layer.down, linear.bias)
    results = [
        (y, *torch.autograd.grad((y * wanted).sum(), [x, layer.up, layer.down]))
        for y in (layer(x), plain)
    ]
    for ours, exact in zip(*results, strict=True):
        assert (ours - exact).norm() < 0.02 * exact.norm()


def test_figures_of_perfect_and_of_random_vectors():
    rng = np.random.default_rng(0)
    senses = [
        np.unique(rng.integers(1 + n % 5, size=40), return_inverse=True)[1] for n in range(30)
    ]
    perfect = held_out.figures([(np.eye(5)[x], x) for x in senses])
    assert perfect["pair_auc"] == perfect["breadth"] == 1 and perfect["change"] > 0.85
    noise = held_out.figures([(unit_vectors(rng.normal(size=(40, 64))), x) for x in senses])
    assert abs(noise["pair_auc"] - 0.5) < 0.02 and abs(noise["change"]) < 0.15


def test_bad_input(data, small, toy):
    def fails(message, text=data[0], wordnet=data[1], output="own", **options):
        with pytest.raises(SemconcError, match=message):
            spacy_semconc.tune(text, wordnet, output, **small | options)

    first = Path(data[0]).read_text().splitlines()[0]
    Path("bad.jsonl").write_text(first + '\n{"text": "A bank", "senses": [[20, 24, "bank", "x"]]}')
    fails("bad.jsonl, line 2 is no sense-tagged", text="bad.jsonl")
    Path("other.jsonl").write_text(json.dumps({"text": "A bank", "senses": [[2, 6, "bank", "9"]]}))
    fails("this version's sense keys", text="other.jsonl")
    fails("lacks index.sense", wordnet=".")
    fails("is no adapter", output=data[0])
    fails("has 4 layers", layers=5)
    fails("cannot be tuned", model=toy("albert"))
    fails("--rank cannot be 0", rank=0)
    Path(data[0]).write_text(Path(data[0]).read_text() + Path("other.jsonl").read_text())
    with pytest.warns(SemconcWarning, match="Left out 1 uses .* bank%9"):
        read(data)
