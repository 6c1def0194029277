"""The real default encoders, so that a wrong file, merge or kernel cannot pass unseen."""

import re

import numpy as np
import pytest
import torch
from support import ROOT, sense_vectors, spans_of

from spacy_semconc.encoder.adapter import SHIPPED, find_adapter
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.methods.vmf import unit_vectors
from spacy_semconc.settings import SHIPPED_ADAPTERS, Settings, read_config
from spacy_semconc.tuning.recipe import Recipe

# Two uses of one sense, two of another, and the first again as a poor scan. * marks the word.
USES = {
    "en": [
        "They moored their boat on the muddy *bank of the river just before sunset",
        "Willows grew along the far *bank of the stream",
        "She opened a savings account at the *bank on Monday",
        "The *bank refused to lend him any more money",
        "they moorcd tbeir boat on the rnuddy *bank of the river juft before funfet",
    ],
    "de": [
        "Der König wohnte in einem prächtigen *Schloss mit vielen Türmen",
        "Wir besichtigten das alte *Schloss und seinen Park",
        "Er steckte den Schlüssel in das *Schloss und öffnete die Tür",
        "Das rostige *Schloss am Fahrrad ließ sich nicht öffnen",
        "der könig wohntc in eiuem prächtigen *Schloss mit vielcn türmen",
    ],
}
# The cosines of the first use with the others, in fp32.
PINNED = {"en": [0.977, 0.317, 0.322, 0.982], "de": [0.942, 0.718, 0.691, 0.969]}
RELEASED = {"english": "a96e510e4740", "multilingual": "de0cef64c444"}


def marked(lang):
    for text in USES[lang]:
        words = text.replace("*", "").split()
        yield words, next(i for i, word in enumerate(text.split()) if word[0] == "*")


@pytest.mark.parametrize("lang", USES)
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.002), ("auto", 0.04)])
def test_senses_are_apart_and_scans_are_not(lang, precision, tolerance):
    encoder = Encoder(Settings(lang=lang, precision=precision, device="cpu"))
    found = np.array([encoder([words])[0][i, 0] for words, i in marked(lang)])
    cosines = unit_vectors(found.copy()) @ unit_vectors(found.copy()).T
    assert min(cosines[0, 1], cosines[2, 3]) > cosines[:2, 2:4].max() + 0.1 and cosines[0, 4] > 0.9
    np.testing.assert_allclose(cosines[0, 1:], PINNED[lang], atol=tolerance)
    if precision == "auto":
        int8 = lang == "en" and torch.cpu._is_avx2_supported()
        assert (encoder.spec.precision == "int8") == int8
    elif lang == "en":
        files, (words, i) = encoder.files, next(marked(lang))
        plain = sense_vectors(files.folder, files.adapter.path, 8, " ".join(words), spans_of(words))
        np.testing.assert_allclose(found[0], plain[i], atol=1e-3)


@pytest.mark.parametrize("name", SHIPPED_ADAPTERS)
def test_a_shipped_adapter_is_that_of_its_config_and_card(name):
    adapter = find_adapter(name)
    about, training = adapter.about, adapter.about.training
    assert adapter.path.stat().st_size < 6e6 and about.layers <= 8 and about.width <= 128
    recipe = Recipe(**read_config(ROOT / f"configs/adapter-{name}.cfg")["tuning"])
    assert Recipe(**training["recipe"] | {"precision": "auto"}) == recipe
    # Stores of this file could take no new text with another: give that one a name of its own.
    assert adapter.revision.removeprefix("sha256:")[:12] == RELEASED[name]
    stated = set(re.findall(r"\w[\w.,]*\w", (SHIPPED / f"{name}.md").read_text("utf-8")))
    figures = {f"{x:.3f}" for x in training["held_out"].values()}
    assert figures | {about.revision, f"{training['uses']:,}"} <= stated
