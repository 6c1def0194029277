"""The benchmarks of speed, scale and precision run, on toy models and mostly in this process."""

import gc
import io
import sys
import time
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from support import ROOT

import spacy_semconc
from spacy_semconc.store.store import Store


@pytest.fixture
def script(monkeypatch):
    """Imports a benchmark. Its fresh processes would each take seconds to load PyTorch."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr(sys, "argv", sys.argv)
    measuring = import_module("measuring")

    def here(function, *arguments, watch=None):
        start = time.perf_counter()
        with redirect_stdout(io.StringIO()) as printed:
            function(*map(str, arguments))
        return measuring.Measured(time.perf_counter() - start, 1, printed.getvalue())

    monkeypatch.setattr(measuring, "apart", here)
    threads, thresholds = torch.get_num_threads(), gc.get_threshold()
    yield import_module
    torch.set_num_threads(threads)
    gc.set_threshold(*thresholds)


def test_a_process_is_measured(monkeypatch, tmp_path):
    (tmp_path / "hungry.py").write_text(
        "import contextlib, pathlib, time\n"
        "@contextlib.contextmanager(lambda: (yield))()\n"
        "def eat(path):\n"
        "    food = b'x' * 100_000_000\n"
        "    pathlib.Path(path).write_bytes(food[:1_000_000])\n"
        "    time.sleep(4)\n"
        "    pathlib.Path(path).unlink()\n"
        "    print('done')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    apart, eat = import_module("measuring").apart, import_module("hungry").eat
    found = apart(eat, tmp_path / "food", watch=tmp_path)
    assert found.printed == "done\n" and found.seconds > 4 and 0.1 < found.peak_gb < 0.2
    assert found.disk_gb == pytest.approx(0.001, rel=0.01)
    with pytest.raises(SystemExit, match="failed"):
        apart(eat, tmp_path)


def test_speed(script, toy, old, new, monkeypatch):
    speed = script("speed")
    addresses = [(text, {}) for text in (old * 24)[:190] + new]
    monkeypatch.setattr(speed, "read_addresses", lambda *_: addresses)
    ways = ["command", "plain", *speed.INTERFACES, "transformers", "authors"]
    table = speed.main(["--words", "1500", "--model", toy(), "--only", *ways])
    assert table.index.tolist() == ways and (table > 0).all(axis=None)
    ratio = table.at["calls", "seconds"] / table.at["command", "seconds"]
    assert table.at["calls", "x the command's time"] == ratio


@pytest.mark.parametrize("plain", [False, True])
def test_gpu_with_a_stand_in(script, corpora, toy, toy_defaults, monkeypatch, plain):
    gpu, fetched = script("gpu"), []
    made_up = gpu.made_up
    monkeypatch.setattr(gpu, "made_up", lambda like: fetched.append(like.dtype) or made_up(like))
    monkeypatch.setattr(gpu, "BERT", toy())
    table = gpu.main([*corpora, "--stand-in", "--model", toy() if plain else "auto"])
    assert (table.loc[["read", "encode", "total"]] > 0).all(axis=None) and torch.int8 in fetched


def test_scale(script, corpora, toy_defaults, old, new):
    table = script("scale").main([*corpora, "--every", "2", "--stores", "--keep", "kept"])
    assert (table.loc["tokens"] == len(" ".join(old[::2] + new[::2]).split())).all()
    assert 0 < table.at["both stores, GB", "from text"] < table.at["peak disk, GB", "from text"]
    corpus = Store.open(Path("kept/output/source.semconc")).corpora["source"]
    plane, bank = (uses.vectors for uses in corpus.kept(["plane", "bank"]))
    assert np.mean(plane @ plane.T) > np.mean(plane @ bank.T) + 0.1


def test_precision(script, corpora, toy):
    table = script("precision").main([*corpora, "--model", toy(), "--precisions", "bf16"])
    assert 0 < table.at[("bf16", "shift"), "RMS error"] < 0.05


def test_agreement_with_the_authors_program(script, tmp_path, old, new, options):
    """Our own output stands in for theirs, with one score moved between the two tolerances."""
    files = tmp_path / "source.txt", tmp_path / "target.txt"
    for file, texts in zip(files, (old, new), strict=True):
        file.write_text("\n".join(texts))
    output = tmp_path / "output"
    scores = spacy_semconc.compare(*files, output, format="tokenized", paper=True, **options)
    scores.loc[0, "change_score"] += 0.005
    scores[["word", "change_score"]].to_csv(tmp_path / "expected.tsv", sep="\t", index=False)
    examples = spacy_semconc.examples(output, "plane", "source", 1)
    examples = examples.assign(left=examples["left"].str.lower())[["left", "score"]]
    examples.to_csv(tmp_path / "expected_examples_plane.tsv", sep="\t", index=False)
    table = script("precision").main(["--authors", str(tmp_path), "--model", options["model"]])
    assert table.at["fp32", "change_score"] == pytest.approx(0.005, abs=1e-4)
    assert table.at["fp32", "ranks"] == [1] and not table.at["fp32", "agrees"]


def test_choose_senses_rewards_senses_that_lie_apart(script):
    rng, words = np.random.default_rng(0), []
    for _ in range(3):
        gold = rng.integers(2, size=120)
        vectors = np.eye(8)[gold] + rng.normal(size=(120, 8)) / 20
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        words.append((vectors, gold, gold, rng.choice([*"agk"], 120)))
    found = script("choose_senses").judge(words, plain=False)
    assert found["ari fine"] == pytest.approx(1) and found["change coarse"] > 0.5
