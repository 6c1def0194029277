"""Resuming, shards and clusters give what one process gives."""

import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import distributed
import pandas as pd
import psutil
import pytest
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    deverbal_documents,
    make_documents,
    python,
    read_tsv,
    same_scores,
    write_jsonl,
    write_responses,
)

import spacy_semconc
from spacy_semconc.build import accumulator, chunks, reading
from spacy_semconc.build.cluster import open_cluster
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.settings import Settings
from spacy_semconc.store.store import Store

# A sentence repeats across documents, and "comet" is rare in any few of them.
TEXTS = [
    f"{x}\nThe same bank again .\nA comet {chr(97 + i // 7)} {chr(97 + i % 7)} ."
    for i, x in enumerate(make_documents(1, 48, 10))
]
SIDES = {"source": "a", "target": "b"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("scale") / "c.jsonl", TEXTS, side="ab" * 24)


@pytest.fixture(scope="module")
def expected(corpus, options):
    return spacy_semconc.compare(corpus, None, corpus.parent / "out", by="side", **SIDES, **options)


@pytest.fixture(scope="module", autouse=True)
def small_steps(expected):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK", 250)
        patch.setattr(accumulator, "_FAN_IN", 3)
        patch.setattr(reading, "_BATCH_WORDS", 400)
        yield


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def same(found, expected):
    counts = [name for name in expected if name.startswith(("word", "freq", "documents"))]
    first, second = (x[counts].sort_values("word").values.tolist() for x in (found, expected))
    assert first == second and "comet" in set(found["word"])
    same_scores(found, expected, 1e-3)


@settings(max_examples=3)
@given(count=st.integers(2, 11), random=st.randoms(use_true_random=False))
def test_any_sharding_and_grouping(corpus, options, expected, count, random):
    with tempfile.TemporaryDirectory() as scratch:
        names = (Path(scratch, str(i)) for i in range(99))
        parts = [next(names) for _ in range(count)]
        for i, part in enumerate(parts, 1):
            spacy_semconc.reduce(corpus, part, by="side", shard=f"{i}/{count}", **options)
        while len(parts) > 1:
            random.shuffle(parts)
            size, merged = random.randint(2, len(parts)), next(names)
            spacy_semconc.merge(parts[:size], merged, partial=size < len(parts))
            parts = [merged, *parts[size:]]
        same(spacy_semconc.compare(parts[0], None, next(names), **SIDES), expected)
        found = spacy_semconc.examples(parts[0], "bank", "b")
        wanted = spacy_semconc.examples(corpus.parent / "out", "bank", "target")
        assert found["left"].tolist() == wanted["left"].tolist()
        theirs = Store.open(corpus.parent / "out/source.semconc").corpora["source"]
        for ours, wanted in zip(
            *(x.kept(["a", "comet"]) for x in (Store.open(parts[0]).corpora["a"], theirs)),
            strict=True,
        ):
            assert len(ours) in (256, 24) and ours.addresses.tolist() == wanted.addresses.tolist()


def test_merge_refuses_wrong_shards(semconc, corpus, corpora):
    for name, path, shard in [
        ("1", corpus, "1/3"),
        ("2", corpus, "2/3"),
        ("other", corpora[0], "3/3"),
    ]:
        semconc("reduce", path, "--shard", shard, "-o", name)
    semconc("reduce", corpus, "--shard", "3/3", "-o", "half", "--precision", "bf16")
    semconc("reduce", corpus, "-o", "whole")
    for stores, message in [
        ("1 2", "missing: 3"),
        ("1 2 2", "Shard 2 is given twice"),
        ("1 2 other", "different runs"),
        ("1 2 half", "precision"),
        ("1 2 3", "unfinished"),
        ("1 whole", "is a shard"),
    ]:
        assert message in semconc.fails("merge", *stores.split(), "-o", "merged")
    assert "1 of 3 shards" in semconc.fails("compare", "1", "whole")
    assert "I from 1 to N" in semconc.fails("reduce", corpus, "--shard", "0/3", "-o", "x")


def test_ranges_join_the_periods_of_a_store(semconc, expected):
    write_jsonl(
        "c.jsonl",
        [x.replace("The same bank again .", "") for x in TEXTS],
        year=[1801, 1901, 1802, 1902] * 12,
    )
    split = ["--source", "1800-1850", "--target", "19*"]
    semconc("reduce", "c.jsonl", "--by", "year", "-o", "store")
    semconc("compare", "store", *split, "-o", "joined")
    semconc("compare", "c.jsonl", "--by", "year", *split)
    same(read_tsv("joined/scores.tsv"), read_tsv("output/scores.tsv"))


def test_merge_refuses_periods_of_different_widths(semconc):
    for name, texts in {"a": TEXTS[:4], "b": TEXTS[4:8]}.items():
        write_jsonl(f"{name}.jsonl", texts, year=[1800, 1805, 1830, 1850])
    for i in (1, 2):
        semconc("reduce", "a.jsonl", "--by", "year", "--bin", 10, "--shard", f"{i}/2", "-o", i)
    semconc("merge", 1, 2, "-o", "decades")
    for name, more in {"wide": ["--bin", 50], "years": [], "alike": ["--bin", 10]}.items():
        semconc("reduce", "b.jsonl", "--by", "year", *more, "-o", name)
    for name in ("wide", "years"):
        assert "one --bin" in semconc.fails("merge", "decades", name, "-o", "both")
    semconc("merge", "decades", "alike", "-o", "both")
    assert Store.open(Path("both")).bin == 10


def arguments(corpus):
    return ["compare", corpus, "--by", "side", "--source", "a", "--target", "b"]


@pytest.mark.filterwarnings("ignore:This process.*multi-threaded")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_runs_killed_at_random_moments_go_on(corpus, options, expected):
    spacy_semconc.encoder.hardware.survive_forks()
    rng = random.Random(0)

    def run(seconds):
        if not (child := os.fork()):
            try:
                spacy_semconc.compare(corpus, by="side", **SIDES, **options)
                os._exit(0)
            finally:
                os._exit(1)
        try:
            assert psutil.Process(child).wait(seconds) == 0
        except psutil.TimeoutExpired:
            os.kill(child, signal.SIGKILL)
            return os.waitpid(child, 0)[1] == 0
        return True

    start = time.perf_counter()
    assert run(120)
    whole, kills = time.perf_counter() - start, 0
    while kills < 20:
        shutil.rmtree("output")
        before = kills
        while not run(rng.uniform(0.1, 0.7) * whole if kills < before + 6 else 120):
            kills += 1
        same(read_tsv("output/scores.tsv"), expected)
        assert not list(Path("output").glob(".*"))


def test_a_full_disk_loses_no_chunk_and_changed_input_is_noticed(
    semconc, corpus, expected, monkeypatch
):
    encoded, room, add = [], [12], accumulator.Accumulator.add

    def filling(self, summed, *more):
        if len(encoded) == room[0]:
            raise OSError(errno.ENOSPC, "No space left on device")
        encoded.append(summed.counts["uses"])
        add(self, summed, *more)

    monkeypatch.setattr(accumulator.Accumulator, "add", filling)
    assert "disk is full" in semconc.fails(*arguments(corpus))
    shutil.copytree("output", "copy")
    room[0] = -1
    with monkeypatch.context() as patch:
        patch.setattr(reading, "prepare", None)
        assert "Resuming" in semconc(*arguments(corpus)).err
    same(read_tsv("output/scores.tsv"), expected)
    assert sum(encoded) == sum(x["uses"] for x in expected.attrs["run"]["corpora"].values())

    write_jsonl("c.jsonl", [TEXTS[0].replace("bank", "lake"), *TEXTS[1:]], side="ab" * 24)
    for folder in ("copy", "fresh"):
        semconc(*arguments("c.jsonl"), "-o", folder, "--seed", 0)
    same(read_tsv("copy/scores.tsv"), read_tsv("fresh/scores.tsv"))


def test_two_runs_do_not_share_a_folder(semconc, corpus):
    Path("output/.semconc-work").mkdir(parents=True)
    with FileLock("output/.semconc-work/lock"):
        assert "Another run is writing output" in semconc.fails(*arguments(corpus))


def test_local_workers(semconc, corpus, expected):
    environment = dict(os.environ)
    semconc(*arguments(corpus), "--workers", 2)
    assert os.environ == environment
    same(read_tsv("output/scores.tsv"), expected)
    with open_cluster(Settings(workers=2)) as cluster:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        open_ports = [x for p in processes for x in p.net_connections() if x.status == "LISTEN"]
        assert {x.laddr.ip for x in open_ports} == {"127.0.0.1"}
        assert cluster.client.scheduler.address.startswith("tls://")
        assert set(cluster.client.run(os.getenv, "OMP_NUM_THREADS").values()) == {"1"}


def test_a_lost_worker_counts_once(semconc, corpus, expected, monkeypatch):
    shape = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "silence_logs": 50}
    with distributed.LocalCluster(dashboard_address="127.0.0.1:0", **shape) as cluster:
        victim, add, killed = cluster.workers[0].pid, accumulator.Accumulator.add, threading.Event()

        def killing(self, *more):
            add(self, *more)
            if len(self) == 2 and not killed.is_set():
                psutil.Process(victim).kill()
                killed.set()

        monkeypatch.setattr(accumulator.Accumulator, "add", killing)
        semconc(*arguments(corpus), "--scheduler", cluster.scheduler_address)
    assert killed.is_set()
    same(read_tsv("output/scores.tsv"), expected)


def test_parsing_and_encoding_for_the_other_analyses_use_the_cluster(options, monkeypatch):
    corpus = write_jsonl("a.jsonl", TEXTS + deverbal_documents(count=6))
    responses, small = write_responses("a.csv"), {"min_tokens": 0, "seeds": 1, "repeatable": True}

    def both(**more):
        yield spacy_semconc.grammaticalize(corpus, "first", **small, **options, **more)
        yield spacy_semconc.difficulty(corpus, responses, "second", **options, **more)

    alone = list(both())
    monkeypatch.setattr(Reader, "analyse", None)
    monkeypatch.setattr(Encoder, "on_device", None)
    shape = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "silence_logs": 50}
    with distributed.LocalCluster(dashboard_address="127.0.0.1:0", **shape) as cluster:
        for found, wanted in zip(both(scheduler=cluster.scheduler_address), alone, strict=True):
            pd.testing.assert_frame_equal(found, wanted, atol=0.01)


def test_after_download_no_socket_is_needed(corpus, options):
    script = """if True:
        import socket, sys, spacy_semconc
        spacy_semconc.download(parser=True, model=sys.argv[2])
        def refuse(*arguments):
            raise SystemExit("the network was used")
        socket.socket.connect = socket.getaddrinfo = refuse
        import torch
        spacy_semconc.compare(sys.argv[1], sys.argv[1], model=sys.argv[2])
        print(torch.get_num_threads())
    """
    one = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"} | {
        "SLURM_CPUS_PER_TASK": "1"
    }
    assert python("-c", script, corpus, options["model"], env=one).strip() == "1"


def test_a_store_with_half_its_text_counts_as_one_without(semconc, corpora):
    semconc("reduce", corpora[0], "-o", "a", "--no-text")
    semconc("reduce", corpora[1], "-o", "b")
    semconc("merge", "a", "b", "-o", "both")
    assert "lacks its text" in semconc.fails("grammaticalize", "both")


def test_stores_are_compared_without_loading_a_model(semconc, corpora):
    for name in corpora:
        semconc("reduce", name, "-o", name[:3])
    script = "import sys, spacy_semconc as s; s.compare('old', 'new'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "transformers", "spacy"} & set(loaded)
    assert b"The " in Path("output/report.html").read_bytes()
    Path("old/0/words.parquet").write_bytes(b"x" * Path("old/0/words.parquet").stat().st_size)
    assert "words.parquet is damaged" in semconc.fails("compare", "old", "new")
