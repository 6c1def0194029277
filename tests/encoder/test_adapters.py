"""Adapters on toy models: what they compute, who chooses them, and who keeps an older encoder."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from support import (
    ROOT,
    filled,
    pipeline,
    same_scores,
    sense_vectors,
    spans_of,
    write_toy_adapter,
)

import spacy_semconc
from spacy_semconc import SemconcError
from spacy_semconc.encoder import adapter
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.methods.vmf import unit_vectors
from spacy_semconc.settings import Settings, make_settings

pytestmark = pytest.mark.usefixtures("toy_defaults")
TEXTS = ["The antidisestablishmentarian left", "A much longer sentence follows this one"]
SENTENCES = [text.split() for text in TEXTS]
EXACT = {"precision": "fp32", "device": "cpu"}
HAS = {"cpu": True, "cuda": torch.cuda.is_available(), "int8": torch.cpu._is_avx2_supported()}


def expected(folder, path, texts=TEXTS):
    return np.vstack([sense_vectors(folder, path, 3, x, spans_of(x.split())) for x in texts])


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "electra"])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("bf16", 0.05), ("int8", 0.1)])
def test_merged_it_gives_what_it_gives_beside_the_model(
    toy, tmp_path, kind, device, precision, error
):
    if not HAS[device] or (
        precision == "int8" and (device != "cpu" or kind == "electra" or not HAS["int8"])
    ):
        pytest.skip("cannot run here")
    path = write_toy_adapter(toy(kind), tmp_path / "own")
    vectors, _ = Encoder(Settings(adapter=path, precision=precision, device=device))(SENTENCES)
    assert vectors.shape == (10, 1, 12)
    gaps = unit_vectors(vectors[:, 0]) - unit_vectors(expected(toy(kind), path))
    assert np.linalg.norm(gaps, axis=1).mean() < error


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ({}, "english"),
        ({"config": ROOT / "configs/default.cfg"}, "english"),
        ({"lang": "en-GB"}, "english"),
        ({"normalize": False}, "english"),
        ({"lang": "de"}, "multilingual"),
        ({"config": ROOT / "configs/default.cfg", "lang": "ja"}, "multilingual"),
        ({"model": "google-bert/bert-base-uncased"}, None),
        ({"layer": -1}, None),
        ({"shift_layer": 3}, None),
        ({"standardize": False}, None),
        ({"paper": True}, None),
        ({"adapter": "none"}, None),
        ({"config": ROOT / "configs/difficulty.cfg"}, "english"),
    ],
)
def test_who_gets_which(options, chosen):
    assert make_settings(options).chosen_adapter == chosen


def test_the_language_chooses_in_commands_and_pipelines(corpora, toy, toy_adapters):
    spacy.blank("de").to_disk("german")
    for options in ({"lang": "de"}, {"pipeline": "german"}):
        run = spacy_semconc.compare(*corpora, **options).attrs["run"]
        assert (run["adapter"], run["model"]) == ("multilingual", toy("xlm-roberta"))
    assert "tuned on word senses by the adapter multilingual" in Path(
        "output/report.html"
    ).read_text("utf-8")
    wanted = expected(toy("xlm-roberta"), toy_adapters / "multilingual.safetensors", TEXTS[:1])
    for config in (EXACT, {"model": {"@architectures": "spacy-semconc.Encoder.v1", **EXACT}}):
        nlp = spacy.blank("de")
        nlp.add_pipe("semconc_vectors", config=config)
        np.testing.assert_allclose(nlp(TEXTS[0])._.semconc_vectors, wanted, atol=1e-3)


def test_another_base_model_is_refused_and_a_copy_is_not(toy, tmp_path):
    with pytest.raises(SemconcError, match="has other weights"):
        _ = Encoder(Settings(adapter="english", model=toy(seed=1))).spec
    copy = shutil.copytree(toy(), tmp_path / "copy")
    (copy / "special_tokens_map.json").write_text("{}")
    spec = Encoder(Settings(adapter="english", model=str(copy))).spec
    assert spec.model == str(copy) and not spec.conflicts(Encoder(Settings()).spec)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adapter": "english", "layer": 2}, "no layers to choose"),
        ({"adapter": "german"}, "german does not exist"),
        ({"adapter": "old.jsonl"}, "old.jsonl is no adapter"),
    ],
)
def test_bad_adapters(corpora, options, message):
    with pytest.raises(SemconcError, match=message):
        spacy_semconc.compare(*corpora, **options)


def test_new_text_takes_the_encoder_of_the_store(corpora, options, toy, tmp_path):
    own = write_toy_adapter(toy(), tmp_path / "own", seed=1)
    for name, made in {"plain": options, "own": EXACT | {"adapter": own}, "tuned": EXACT}.items():
        spacy_semconc.reduce(corpora[0], f"{name}.store", **made)
        wanted = spacy_semconc.compare(*corpora, **made)
        for given in ({}, {"config": ROOT / "configs/default.cfg"}):
            same_scores(spacy_semconc.compare(f"{name}.store", corpora[1], **given), wanted)
    with pytest.raises(SemconcError, match=r"adapter \(none against english\)"):
        spacy_semconc.compare("plain.store", "tuned.store")
    for store, given in [("tuned", {"layer": 3}), ("plain", {"adapter": "english"})]:
        with pytest.raises(SemconcError, match="differ in adapter"):
            spacy_semconc.compare(f"{store}.store", corpora[1], **given)
    moved = Path(own).rename("moved")
    write_toy_adapter(toy(), Path(own), seed=2)
    with pytest.raises(SemconcError, match="adapter revision"):
        spacy_semconc.compare("own.store", corpora[1])
    assert len(spacy_semconc.compare("own.store", corpora[1], adapter=moved))


def test_a_default_pipeline_goes_on_with_an_older_encoder(corpora, options, old, new):
    wanted = filled(options, old, new)[1].compare()
    earlier, first = pipeline(options)
    first.add(earlier.pipe(old), corpus="old")
    earlier.to_disk("saved")
    config = Path("saved/config.cfg")
    config.write_text(config.read_text().replace('adapter = "auto"\n', ""))
    merged = pipeline({})[0]
    merged.get_pipe("semconc_aggregator").merge(first)
    for nlp in (spacy.load("saved"), pipeline({})[0].from_disk("saved"), merged):
        aggregator = nlp.get_pipe("semconc_aggregator")
        aggregator.add(nlp.pipe(new), corpus="new")
        same_scores(aggregator.compare(), wanted)


def test_a_saved_pipeline_carries_its_adapter(tmp_path, monkeypatch, old, new):
    nlp, aggregator = filled(EXACT, old, new)
    nlp.to_disk(tmp_path / "saved")
    data, wanted = nlp.to_bytes(), nlp(TEXTS[0])._.semconc_vectors
    monkeypatch.setattr(adapter, "SHIPPED", tmp_path / "gone")
    loaded = pipeline(EXACT)[0].from_bytes(data)
    for copy in (spacy.load(tmp_path / "saved"), loaded, pickle.loads(pickle.dumps(loaded))):
        np.testing.assert_allclose(copy(TEXTS[0])._.semconc_vectors, wanted, atol=1e-5)
        own = copy.get_pipe("semconc_aggregator")
        own.reset("new")
        own.add(copy.pipe(new), corpus="new")
        same_scores(own.compare(), aggregator.compare())


def test_dask_workers_load_the_adapter(corpora, toy_adapters):
    given = EXACT | {"adapter": toy_adapters / "english.safetensors"}
    alone = spacy_semconc.compare(*corpora, **given)
    same_scores(spacy_semconc.compare(*corpora, workers=1, **given), alone)
