"""What `compare` refuses, and what an interruption leaves."""

import shutil
import signal
from pathlib import Path

import pytest
from support import ROOT, snapshot

from spacy_semconc.build import chunks

CONFIGS = ROOT / "configs"
PUBLIC = (
    "word freq_source freq_target kappa_source kappa_target change_score change_low change_high "
    "change_p change_q shift shift_p shift_q apd"
)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["old.jsonl", "missing.txt"], "no file or folder missing.txt"),
        (["old.jsonl", "empty.txt"], "empty.txt holds no words"),
        (["old.jsonl", "nothing"], "nothing holds no corpus file"),
        (["old.jsonl"], "Give two corpora"),
        (["old.jsonl", "--by", "id", "--source", "x", "--target", "y"], "Choose from: old.jsonl:1"),
        (["--min-count", 999], "No word has 999 or more uses in both corpora. The nearest"),
        (["--min-count", "few"], "--min-count cannot be 'few'"),
        (["--model", "./nowhere"], "no model folder ./nowhere"),
        (["--model", "nothing"], "lacks config.json"),
        (["--layer", 5], "no layer 5. Give --layer a number"),
        (["--layer", "top"], "--layer cannot be 'top'"),
        (["--key", "lemma"], "--pipeline en_core_web_sm"),
        (["--pipeline", "absent"], "spacy download absent"),
        (["--lang", "klingon"], "--lang klingon"),
        (["--unit", "writer"], "no value for the field 'writer'"),
        (["--targets", "empty.txt"], "empty.txt is empty"),
        (["--exclude", "missing.txt"], "Cannot read missing.txt"),
        (["--senses", "missing.tsv"], "missing.tsv"),
        (["--config", "empty.txt"], "no [semconc] section"),
        (["--device", "cuda:99"], "no device 'cuda:99'"),
        (["-o", "empty.txt"], "Cannot write in empty.txt"),
    ],
)
def test_bad_input_stops_before_encoding(semconc, corpora, monkeypatch, arguments, message):
    monkeypatch.setattr(chunks, "encode_chunk", None)
    Path("nothing").mkdir()
    Path("output").mkdir()
    Path("output/notes.txt").write_text("earlier")
    Path("empty.txt").write_text(" \n")
    before = snapshot(".")
    inputs = [] if "old.jsonl" in arguments else corpora
    assert message in semconc.fails("compare", *inputs, *arguments)
    assert snapshot(".") == before


def test_an_unknown_hub_model_is_one_message(semconc, corpora, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "Cannot get the model 'no/such'" in semconc.fails(
        "compare", *corpora, "--model", "no/such"
    )


def ctrl_c():
    raise KeyboardInterrupt  # Not by SIGINT, which background jobs ignore.


@pytest.mark.parametrize("stop", [ctrl_c, lambda: signal.raise_signal(signal.SIGTERM)])
def test_an_interrupted_run_keeps_earlier_output(semconc, corpora, monkeypatch, stop):
    semconc("compare", *corpora)
    before = snapshot("output")

    monkeypatch.setattr(chunks, "count_documents", lambda *_: stop())
    semconc("compare", *reversed(corpora), status=130)
    shutil.rmtree("output/.semconc-work")
    assert snapshot("output") == before


def test_stores_refuse_what_would_be_wrong(semconc, corpora, toy):
    semconc("reduce", "old.jsonl", "-o", "a")
    semconc("reduce", "new.jsonl", "-o", "b", "--layer", 2)
    semconc("compare", *corpora)
    assert "layer (4 against 2)" in semconc.fails("compare", "a", "b")
    assert "layer (4 against 2)" in semconc.fails("merge", "a", "b", "-o", "c")
    assert "share 8 documents" in semconc.fails("merge", "a", "a", "-o", "c")
    assert "layer (4 against 3)" in semconc.fails("compare", "a", "new.jsonl", "--layer", 3)
    assert "key (lower against text)" in semconc.fails("compare", "a", "a", "--key", "text")
    assert "revision" in semconc.fails("compare", "a", "a", "--model", toy(seed=1))
    assert "under 11" in semconc.fails("compare", "a", "output/target.semconc", "--min-count", 5)
    assert "results of `compare`" in semconc.fails("timeline", "a")
    Path("phrase.txt").write_text("saw a")
    assert "holds no phrases" in semconc.fails("compare", "a", "a", "--targets", "phrase.txt")
    assert "not a store" in semconc.fails("reduce", "old.jsonl", "-o", "output")
    assert "other files" in semconc.fails("docbin", "old.jsonl", "-o", "output")
