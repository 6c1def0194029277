"""What is checked before it is trusted: downloads, private operators and accelerators."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from threading import Event, current_thread

import huggingface_hub
import numpy as np
import pytest
import torch
from support import WIDTH, load, plain_vectors, spans_of

from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.encoder import backends, hardware, int8, network
from spacy_semconc.encoder.encoder import Encoder, reference_sentences
from spacy_semconc.encoder.files import find_model
from spacy_semconc.lists import word_lists
from spacy_semconc.settings import Settings

CPU = torch.device("cpu")
TEXTS = ["The antidisestablishmentarian left", "Short", "A much longer sentence follows these two"]
SENTENCES = [text.split() for text in TEXTS]


def encoder(folder):
    return Encoder(Settings(model=str(folder), precision="fp32", device="cpu", layer=-1))


def expected(folder):
    return np.vstack([plain_vectors(folder, text, spans_of(text.split())) for text in TEXTS])


@pytest.mark.parametrize("lost", ["model-00002-*", "*.index.json", "config.json"])
def test_an_interrupted_download_is_completed(toy, tmp_path, monkeypatch, lost):
    tokenizer, model = load(toy())
    model.save_pretrained(tmp_path / "hub", max_shard_size="1MB")
    tokenizer.save_pretrained(tmp_path / "hub")
    cached = shutil.copytree(tmp_path / "hub", tmp_path / "cached")
    [gone] = cached.glob(lost)
    gone.unlink()
    with pytest.raises(SemconcError, match=f"lacks {gone.name}"):
        find_model(str(cached))
    fetched = []

    def snapshot(name, *, local_files_only, **_):
        if not local_files_only:
            fetched.append(shutil.copytree(tmp_path / "hub", cached, dirs_exist_ok=True))
        return cached

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    for _ in range(2):
        vectors, _ = encoder("some/model")(SENTENCES)
        np.testing.assert_allclose(vectors[:, 0], expected(toy()), atol=1e-4)
    assert len(fetched) == 1


def test_a_sentencepiece_file_is_tokenizer_enough(toy, tmp_path):
    folder = Path(shutil.copytree(toy("xlm-roberta"), tmp_path / "model"))
    (folder / "tokenizer.json").unlink()
    name = "sentencepiece.bpe.model"
    shutil.copy(huggingface_hub.hf_hub_download("FacebookAI/xlm-roberta-base", name), folder)
    vectors, _ = encoder(folder)(SENTENCES)
    np.testing.assert_allclose(vectors[:, 0], expected(toy("xlm-roberta")), atol=1e-4)


def test_threads_get_their_own_hidden_states(toy):
    backend = backends.Padded(load(toy("albert"))[1], {4}, CPU, torch.float32)
    batches = [(np.arange(n, n + 24), np.array([12, 12])) for n in range(1000, 1080)]

    def run(batch):
        with torch.inference_mode():
            return backend(*batch)[4]

    with ThreadPoolExecutor(4) as pool:
        torch.testing.assert_close(list(pool.map(run, batches)), list(map(run, batches)))


@pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="needs AVX2")
def test_private_operators_are_used_only_where_they_are_right(monkeypatch):
    packs, multiplies = hardware._packed_products_agree.__wrapped__, hardware.has_int8.__wrapped__
    assert packs(torch.float32) and multiplies(CPU)
    product, call = backends.packed_product, int8.Product.__call__
    monkeypatch.setattr(backends, "packed_product", lambda x, w, b, gelu: product(x, w, b, False))
    monkeypatch.setattr(
        int8.Product, "__call__", lambda *x, gelu=False: call(*x, gelu) * (1 + gelu)
    )
    assert not packs(torch.float32) and not multiplies(CPU)
    monkeypatch.setattr(backends, "packed_product", lambda x, weight: None)
    monkeypatch.setattr(int8.Product, "__call__", lambda self: None)
    assert not packs(torch.float32) and not multiplies(CPU)


@pytest.mark.parametrize("fault", [None, "other vectors", "NaN", "no such operator"])
def test_an_accelerator_must_agree_with_the_cpu(toy, fault):
    class Accelerated(network.Network):
        def __init__(self, files, views, width, device, precision):
            super().__init__(files, views, width, CPU, precision, reference_sentences())
            self.elsewhere, right = device != CPU, self.backend

            def wrong(ids, lengths):
                if fault == "no such operator":
                    raise NotImplementedError(fault)
                states = right(ids, lengths)[4]
                return {4: states * torch.nan if fault == "NaN" else states.roll(1, 0)}

            self.backend = wrong if fault and self.elsewhere else right

    make = partial(Accelerated, find_model(toy()), [(4,)], WIDTH)
    parts = make, torch.device("mps"), "fp32", reference_sentences()
    if not fault:
        assert network.trusted_network(*parts, may_move=False).elsewhere
        return
    with pytest.raises(SemconcError, match=r"device mps .*--device cpu"):
        network.trusted_network(*parts, may_move=False)
    with pytest.warns(SemconcWarning, match="The CPU is used instead"):
        chosen = network.trusted_network(*parts, may_move=True)
    vectors, _ = chosen(word_lists(SENTENCES), True, False)
    np.testing.assert_allclose(vectors[:, 0], expected(toy()), atol=1e-4)


@pytest.mark.parametrize("fails", [False, True])
def test_a_gpu_loads_meanwhile_and_its_errors_reach_the_first_use(toy, monkeypatch, fails):
    threads, began = [], Event()

    def loading(make, device, precision, *_):
        threads.append(current_thread())
        began.set()
        if fails:
            raise MemoryError("The model does not fit")
        return make(CPU, precision)

    monkeypatch.setattr(network, "trusted_network", loading)
    monkeypatch.setattr(Encoder, "device", torch.device("cuda"))
    own = encoder(toy())
    own.load_meanwhile()
    assert began.wait(60)
    with pytest.raises(MemoryError) if fails else nullcontext():
        np.testing.assert_allclose(own(SENTENCES)[0][:, 0], expected(toy()), atol=1e-4)
    assert [x is current_thread() for x in threads] == [False, True][: 1 + fails]


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_the_way_of_mps_has_few_shapes_and_no_fused_attention(toy, monkeypatch, kind):
    monkeypatch.setattr(backends, "sent", lambda array, device: torch.tensor(array))
    own = encoder(toy(kind))
    model, shapes = type(load(toy(kind))[1]).from_pretrained(toy(kind)), set()
    monkeypatch.setattr(model, "to", lambda *_: model)
    model.embeddings.register_forward_hook(lambda _, x, y: shapes.add(y.shape))
    sentences = [[["word"] * length] * rows for length in range(1, 63, 2) for rows in (5, 6)]
    wanted = [own(x)[0] for x in [SENTENCES, *sentences]]
    own._network.backend = backends.float_backend(model, {4}, torch.device("mps"), False)
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", None)
    for given, vectors in zip([SENTENCES, *sentences], wanted, strict=True):
        np.testing.assert_allclose(own(given)[0], vectors, atol=2e-4)
    assert len(shapes) <= 12


def test_mps_out_of_memory_gets_smaller_batches_and_other_errors_pass(toy):
    own = encoder(toy())
    backend, messages = own._network.backend, ["MPS backend out of memory (MPS allocated: 9 GB)"]

    def cramped(ids, lengths):
        if len(lengths) > 1:
            raise RuntimeError(messages[-1])
        return backend(ids, lengths)

    own._network.backend = cramped
    np.testing.assert_allclose(own(SENTENCES)[0][:, 0], expected(toy()), atol=1e-4)
    messages.append("another fault")
    with pytest.raises(RuntimeError, match="another fault"):
        own([["a"]] * 4)
