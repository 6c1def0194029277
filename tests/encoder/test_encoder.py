import os
import pickle
import shutil
from itertools import pairwise
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import load, plain_vectors, python, spans_of

from spacy_semconc import SemconcError
from spacy_semconc.encoder import attention, backends, hardware, int8, loading, prepared
from spacy_semconc.encoder.encoder import Encoder, reference_sentences, reference_words
from spacy_semconc.encoder.files import find_model
from spacy_semconc.encoder.pieces import batch_windows, cut_windows, windows_of
from spacy_semconc.methods.vmf import unit_vectors
from spacy_semconc.settings import BERT, Settings

KINDS = ["bert", "roberta", "xlm-roberta", "electra", "albert", "modernbert"]
TEXTS = ["The antidisestablishmentarian left", "Short", "A much longer sentence follows these two"]
SENTENCES = [text.split() for text in TEXTS]


def encoder(folder, **settings):
    plain = {"precision": "fp32", "device": "cpu", "standardize": False}
    return Encoder(Settings(model=folder, **plain | settings))


def expected(folder, layers):
    return np.vstack([plain_vectors(folder, x, spans_of(x.split()), layers) for x in TEXTS])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("layer", "layers"), [(-1, [4]), ("1-2", [1, 2]), (0, [0])])
def test_vectors_are_those_of_transformers(toy, kind, layer, layers):
    vectors, pieces = encoder(toy(kind), layer=layer)(SENTENCES)
    np.testing.assert_allclose(vectors[:, 0], expected(toy(kind), layers), atol=1e-4)
    assert pieces[1] > 2 and pieces[0] == 1


@pytest.mark.parametrize("packed", {False, hardware.has_onednn(torch.device("cpu"), torch.float32)})
def test_packed_or_not_the_vectors_are_the_same(toy, monkeypatch, packed):
    monkeypatch.setattr(backends, "gains_by_packing", lambda *_: packed)
    vectors, _ = encoder(toy())(SENTENCES)
    np.testing.assert_allclose(vectors[:, 0], expected(toy(), [4]), atol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "electra"])
def test_bf16_is_close(toy, kind):
    vectors, _ = encoder(toy(kind), precision="bf16")(SENTENCES)
    assert 1e-4 < np.abs(vectors[:, 0] - expected(toy(kind), [4])).max() < 0.2


needs_int8 = pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="needs AVX2")


@needs_int8
def test_int8_is_close_and_is_the_default_only_where_it_was_measured(toy, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    model = Encoder(Settings(device="cpu", standardize=False))
    vectors, exact = model(SENTENCES)[0][:, 0], expected(BERT, [12])
    cosines = (unit_vectors(vectors) * unit_vectors(exact)).sum(1)
    assert (
        model.spec.precision == "int8" and cosines.min() > 0.97 and 0.99 < cosines.mean() < 0.9999
    )
    [kept] = tmp_path.rglob("*.*")
    with monkeypatch.context() as patch:
        patch.setattr(loading, "load", None)
        again = Encoder(model.settings)(SENTENCES)[0][:, 0]
    np.testing.assert_allclose(unit_vectors(again), vectors, atol=1e-5)
    kept.write_bytes(b"cut short")
    assert Encoder(model.settings)(SENTENCES)[0].any() and kept.stat().st_size > 1e8
    assert encoder(toy(), precision="auto").spec.precision != "int8"
    with pytest.raises(SemconcError, match="int8 is for BERT"):
        encoder(toy("electra"), precision="int8")(SENTENCES)


@needs_int8
def test_int8_statistics_mix_only_with_their_like(semconc, corpora, toy):
    semconc("reduce", corpora[0], "--precision", "int8", "-o", "small")
    semconc("reduce", corpora[1], "-o", "exact")
    assert "int8 against fp32" in semconc.fails("compare", "small", "exact", "--precision", "auto")
    semconc("compare", "small", corpora[1], "--precision", "auto")
    assert '"precision": "int8"' in Path("output/target.semconc/store.json").read_text()


@needs_int8
def test_int8_products_do_not_overflow_without_vnni():
    script = """
import torch
from spacy_semconc.encoder.hardware import gains_by_convolution
from spacy_semconc.encoder.int8 import Convolution, Product, quantized
torch.manual_seed(0)
whole, steps, bias = quantized(torch.rand(64, 255) * 2 - 1, torch.zeros(64))
x = torch.randint(0, 2, (32, 255), dtype=torch.uint8) * 255
exact = (x.long() - 128) @ whole.long().T
kinds = [Product, Convolution][: 1 + gains_by_convolution()]
found = torch.stack([kind(whole, steps, bias)(x) for kind in kinds])
print((found / steps - exact).abs().max().item(), whole.max().item())
"""
    error, largest = python("-c", script, env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}).split()
    assert float(error) < 0.5 and int(largest) > 63


@needs_int8
@pytest.mark.parametrize("convolves", {False, hardware.gains_by_convolution()})
@pytest.mark.parametrize("sentences", [[["a"]], SENTENCES, SENTENCES * 9])
def test_either_int8_product_is_close_for_any_number_of_rows(
    toy, monkeypatch, convolves, sentences
):
    monkeypatch.setattr(prepared, "gains_by_convolution", lambda: convolves)
    found, exact = (encoder(toy(), precision=x)(sentences)[0] for x in ("int8", "fp32"))
    assert 0.99 < (unit_vectors(found) * unit_vectors(exact)).sum(-1).min() < 1 - 1e-6


@needs_int8
@pytest.mark.parametrize("vnni", [False, True])
def test_convolutions_are_used_only_without_vnni_and_where_they_are_right(monkeypatch, vnni):
    known = {"avx2": True, "avx_vnni": vnni, "avx512_vnni": False}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: known, raising=False)
    monkeypatch.setattr(int8, "Convolution", int8.Product)
    assert hardware.gains_by_convolution() != vnni
    monkeypatch.setattr(int8, "Convolution", lambda *_: lambda x: torch.zeros(16, 64))
    assert not hardware.gains_by_convolution()


@needs_int8
def test_a_processor_whose_products_overflow_gets_no_int8(monkeypatch):
    right = int8.Product.__call__
    monkeypatch.setattr(int8.Product, "__call__", lambda *given: right(*given).clamp(max=6000))
    assert not hardware.has_int8.__wrapped__(torch.device("cpu"))


def test_a_device_that_runs_out_of_memory_gets_smaller_batches(toy):
    model = encoder(toy())
    network = model._network
    backend = network.backend

    def cramped(ids, lengths):
        if len(lengths) > 1:
            raise torch.OutOfMemoryError
        return backend(ids, lengths)

    network.backend = cramped
    np.testing.assert_allclose(model(SENTENCES)[0][:, 0], expected(toy(), [4]), atol=1e-4)
    assert network.budget < 20


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-4), ("bf16", 0.2)])
def test_cuda_agrees(toy, kind, precision, error):
    vectors, _ = encoder(toy(kind), device="cuda", precision=precision)(SENTENCES)
    np.testing.assert_allclose(vectors[:, 0], expected(toy(kind), [4]), atol=error)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_kernel_for_mixed_lengths_is_used_only_where_it_runs(dtype):
    assert not attention.can_attend_at_once(torch.device("cpu"), dtype, 2304, 12)
    if torch.cuda.is_available():
        assert attention.can_attend_at_once(torch.device("cuda"), dtype, 2304, 12)


@pytest.mark.parametrize("kind", ["bert", "electra"])
def test_no_layer_runs_past_the_last_one_needed(toy, kind, monkeypatch):
    shallow = encoder(toy(kind), layer=2)
    shallow(SENTENCES)
    norm = Mock(wraps=torch.nn.functional.layer_norm)
    monkeypatch.setattr(torch.nn.functional, "layer_norm", norm)
    shallow(SENTENCES[:1])
    assert norm.call_count == 1 + 2 * 2


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_clitic_shares_its_hosts_pieces(toy, kind):
    vectors, _ = encoder(toy(kind))([["I", "do", "n’t", "."]])
    spans = [(0, 1), (2, 4), (4, 7), (7, 8)]
    np.testing.assert_allclose(
        vectors[:, 0], plain_vectors(toy(kind), "I don't.", spans), atol=1e-4
    )


def test_a_sentence_does_not_depend_on_its_batch(toy):
    model = encoder(toy())
    crowd = [["word"] * (1 + i % 40) for i in range(600)]  # Enough for a stream on each core.
    threads = torch.get_num_threads()
    vectors, _ = model([*SENTENCES, *crowd])
    np.testing.assert_allclose(vectors[:11, 0], expected(toy(), [4]), atol=1e-4)
    assert torch.get_num_threads() == threads


@given(st.integers(0, 400), st.integers(1, 70))
def test_windows_keep_each_piece_once_with_context(length, size):
    windows = list(cut_windows(7, 7 + length, size))
    assert [i for w in windows for i in range(w.keep_start, w.keep_end)] == [*range(7, 7 + length)]
    for w in windows:
        assert w.end - w.start == min(size, length)
        assert w.start == 7 or w.keep_start - w.start >= size // 8
        assert w.end == 7 + length or w.end - w.keep_end >= size // 8


@given(st.lists(st.integers(1, 150)), st.booleans())
def test_batches_are_sorted_and_as_full_as_the_budget_allows(lengths, padded):
    def pieces(sizes):
        return len(sizes) * (sizes[0] + 2) if padded else sum(sizes) + 2 * len(sizes)

    windows = windows_of(np.array(lengths, int), 150)
    batches = [list(b[:, 1] - b[:, 0]) for b in batch_windows(windows, 128, 2, padded)]
    assert [n for batch in batches for n in batch] == sorted(lengths, reverse=True)
    assert all(len(batch) == 1 or pieces(batch) <= 128 for batch in batches)
    assert all(pieces([*batch, after[0]]) > 128 for batch, after in pairwise(batches))


@pytest.mark.parametrize(
    ("sentences", "cores", "expected"),
    [(10, 2, [10]), (50, 2, [26, 24]), (100, 2, [26, 26, 26, 22]), (50, 64, [38, 12])],
)
def test_cores_get_even_batches_unless_those_were_tiny(sentences, cores, expected):
    sizes = np.full(sentences, 20)
    budget = hardware.even_budget(768, sizes, cores)
    assert list(map(len, batch_windows(windows_of(sizes, 512), budget, 0, False))) == expected


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_long_sentence_is_windowed(toy, kind):
    words = ["the", "river", "and", "a", "house"] * 40
    vectors, pieces = encoder(toy(kind))([words])
    assert pieces.tolist() == [1] * 200 and np.abs(vectors).sum(-1).all()
    head = plain_vectors(toy(kind), " ".join(words[:62]), spans_of(words[:62]))
    text = " " * (kind == "roberta") + " ".join(words[-62:])  # Its pieces keep their space.
    tail = plain_vectors(toy(kind), text, [(len(text) - 5, len(text))])
    np.testing.assert_allclose(vectors[:55, 0], head[:55], atol=1e-4)
    np.testing.assert_allclose(vectors[-1:, 0], tail, atol=1e-4)


def test_unknown_tokens_are_masked_and_special_ones_are_text(toy):
    vectors, pieces = encoder(toy(), standardize=True)([["a", "🦉", "[SEP]"], ["\x07"]])
    assert pieces.tolist() == [1, 0, 3, 0]
    assert np.abs(vectors).sum((1, 2)).astype(bool).tolist() == [True, False, True, False]


def test_the_second_view_is_standardised_on_the_reference_text(toy):
    model = encoder(toy(), standardize=True)
    assert model.spec.views == [(4,), (2, 3, 4)]
    vectors, _ = model(reference_sentences())
    words = vectors[reference_words(), 1]
    np.testing.assert_allclose(words.mean(0), 0, atol=1e-4)
    np.testing.assert_allclose(words.std(0), 1, atol=1e-4)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(copy(SENTENCES)[0], model(SENTENCES)[0])


def test_a_folder_is_known_by_its_contents(toy, tmp_path):
    moved = shutil.copytree(toy(), tmp_path / "moved")
    assert not encoder(toy()).spec.conflicts(encoder(str(moved)).spec)
    assert find_model(toy()).revision != find_model(toy(seed=1)).revision


def test_missing_weights_are_refused_not_made_up(toy, tmp_path):
    folder = shutil.copytree(toy(), tmp_path / "deeper")
    config = load(toy())[1].config.to_dict() | {"num_hidden_layers": 5}
    type(load(toy())[1].config)(**config).save_pretrained(folder)
    with pytest.raises(SemconcError, match="weights lack"):
        encoder(str(folder))(SENTENCES)
