"""Sums made where the vectors lie are those made in memory. Without a GPU, tensors stand in."""

from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from support import make_documents, same_scores, write_jsonl

import spacy_semconc
from spacy_semconc.build import encoding
from spacy_semconc.encoder import network
from spacy_semconc.encoder.on_device import combine, fetch
from spacy_semconc.store.store import Store

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@given(st.integers(0, 6), st.integers(0, 6), st.integers(0, 99))
def test_combining_is_a_matrix_product(count, length, seed):
    rng = np.random.default_rng(seed)
    weights = rng.choice(np.float32([0, 0, 0.5, 1]), (count, length))
    rows = rng.normal(size=(length, 2, 3)).astype(np.float32)
    for own in (rows, torch.tensor(rows)):
        found = fetch(combine(csr_array(weights), own))
        np.testing.assert_allclose(found, np.einsum("ij,jkl->ikl", weights, rows), atol=1e-6)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("adapter", ["none", "english"])
def test_sums_on_the_device(corpora, options, toy_defaults, monkeypatch, device, adapter):
    options = options | {"adapter": adapter}
    odd = ["A 🦉 bank .\n" + "the river and a bank " * 40, "\x07 \x07"]
    write_jsonl("old.jsonl", [*make_documents(seed=1), *odd])
    expected = spacy_semconc.compare(*corpora, "memory", **options)
    places = set()

    def watched(weights, rows):
        places.add(rows.device.type)
        return combine(weights, rows)

    monkeypatch.setattr(network, "sums_on", lambda device: True)
    monkeypatch.setattr(encoding, "combine", watched)
    found = spacy_semconc.compare(*corpora, "device", **options | {"device": device})
    assert places == {device}
    same_scores(found, expected, 1e-3)
    first, second = (
        Store.open(Path(name, "source.semconc")).corpora["source"] for name in ("memory", "device")
    )
    assert first.info.counts == second.info.counts and first.info.counts["unknown_tokens"]
    np.testing.assert_allclose(*(x.kept(["bank"])[0].vectors for x in (first, second)), atol=0.01)
    examples = (spacy_semconc.examples(name, "bank") for name in ("memory", "device"))
    np.testing.assert_allclose(*(x["score"] for x in examples), atol=1e-3)


@pytest.mark.parametrize("module", [network, encoding])
def test_vectors_that_outgrow_the_device_are_summed_in_memory(
    corpora, options, monkeypatch, module
):
    expected, refused = spacy_semconc.compare(*corpora, "memory", **options), []

    def cramped(weights, rows):
        if isinstance(rows, torch.Tensor):
            refused.append(len(rows))
            raise torch.OutOfMemoryError
        return combine(weights, rows)

    monkeypatch.setattr(network, "sums_on", lambda device: True)
    monkeypatch.setattr(module, "combine", cramped)
    same_scores(spacy_semconc.compare(*corpora, "device", **options), expected)
    assert refused and len(spacy_semconc.examples("device", "bank"))
