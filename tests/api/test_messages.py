"""What users are told of options without effect, wrong arguments and a lack of memory."""

import errno
import os
import pickle
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import torch
from loky.process_executor import TerminatedWorkerError
from support import (
    deverbal_documents,
    pipeline,
    read_json,
    same_scores,
    write_jsonl,
    write_responses,
)

import spacy_semconc
from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.api import output
from spacy_semconc.build import chunks


class Started(Exception):
    pass


@pytest.fixture(scope="module")
def folder(tmp_path_factory, options, old, new):
    folder = tmp_path_factory.mktemp("messages")
    for name, texts in (("a", old), ("b", new)):
        path = write_jsonl(folder / f"{name}.jsonl", texts, year=[1850, 1900, 1950, 2000] * 2)
        spacy_semconc.reduce(path, folder / name, **options)
    write_responses(folder / "answers.csv")
    (folder / "link.jsonl").symlink_to("a.jsonl")
    (folder / "words.txt").write_text("bank\n")
    (folder / "all.cfg").write_text('[semconc]\nsheet = "x"\nseeds = 2\ncolumns = "word,pos"\n')
    return folder


@pytest.fixture
def here(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.fixture
def warned(here, monkeypatch):
    """The warnings of a command, up to where its work would start."""

    def stop(*arguments):
        raise Started

    monkeypatch.setattr(output, "Builder", stop)

    def call(command, *arguments, **options):
        with warnings.catch_warnings(record=True) as caught, pytest.raises(Started):
            warnings.simplefilter("always", SemconcWarning)
            getattr(spacy_semconc, command)(*arguments, **options)
        return [str(x.message) for x in caught if x.category is SemconcWarning]

    return call


FILES, STORES = ("a.jsonl", "b.jsonl"), ("a", "b")


@pytest.mark.parametrize(
    ("command", "arguments", "given", "unused"),
    [
        ("compare", FILES, {"seeds": 5, "sheet": "x", "min_count": 5}, "--seeds --sheet"),
        ("compare", FILES, {"config": "all.cfg", "paper": True, "sheet": None}, ""),
        ("compare", FILES, {"config": "all.cfg", "seeds": 2}, "--seeds"),
        ("compare", FILES, {"metadata_key": "id"}, "--metadata-key"),
        ("compare", FILES, {"columns": "word,pos", "text_field": "body"}, "--columns"),
        ("compare", STORES, {"encoding": "cp1252", "lang": "de"}, "--encoding --lang"),
        ("compare", STORES, {"device": "cpu", "workers": 2}, "--device --workers"),
        ("compare", STORES, {"check_language": False}, "--no-check-language"),
        ("compare", STORES, {"lang": "de", "exclude": "words.txt", "min_count": 5}, ""),
        ("compare", ("a", "b.jsonl"), {"encoding": "cp1252", "device": "cpu"}, ""),
        ("timeline", ("a",), {"pattern": "{year}*"}, "--pattern"),
        ("reduce", ("a.jsonl", "c"), {"exclude": "words.txt", "min_count": 5}, "--exclude"),
        ("docbin", ("a.jsonl", "c"), {"layer": 3, "lang": "de"}, "--layer"),
        (
            "grammaticalize",
            ("a.jsonl",),
            {"layer": 3, "key": "lemma", "inverse_kappa": False},
            "--layer --key",
        ),
        ("grammaticalize", ("a.jsonl",), {"layer": 3, "inverse_kappa": True}, ""),
        ("grammaticalize", ("a.jsonl",), {"vectors": "v.bin", "seeds": 2}, "--seeds"),
        ("grammaticalize", ("a.jsonl",), {"vectors": "v.bin", "seeds": 2, "by": "year"}, ""),
        ("difficulty", ("a.jsonl", "answers.csv"), {"shift_layer": 2, "layer": 2}, "--shift-layer"),
        ("difficulty", ("a", "answers.csv"), {"encoding": "cp1252", "device": "cpu"}, ""),
        ("difficulty", ("a.jsonl", "answers.csv"), {"sheet": "Form B"}, "--sheet"),
        ("merge", (STORES, "c"), {"partial": True}, "--partial"),
    ],
)
def test_an_option_without_effect_is_named(warned, command, arguments, given, unused):
    messages = warned(command, *arguments, **given)
    assert [x.partition(" has no effect: ")[0] for x in messages] == unused.split()


@pytest.mark.skipif(os.name == "nt", reason="has no /dev/fd")
def test_a_piped_config_is_left_for_the_command(warned):
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as file:
        file.write("[semconc]\nseed = 1\n")
    with os.fdopen(reading):
        assert warned("compare", *FILES, config=f"/dev/fd/{reading}") == []


def test_the_same_corpus_twice(warned, folder):
    for again in ("a.jsonl", "./a.jsonl", folder / "a.jsonl", "link.jsonl"):
        [message] = warned("compare", "a.jsonl", again)
        assert "are the same corpus" in message
    assert len(warned("compare", "a", "a/")) == len(warned("compare", "demo:old", "demo:old")) == 1
    assert len(warned("grammaticalize", ["a.jsonl", "b.jsonl", "link.jsonl"])) == 1


def test_the_command_line_warns_once_and_goes_on(semconc, here, tmp_path):
    printed = semconc("compare", *STORES, "--text-field", "body", "-q", "-o", tmp_path)
    assert printed.err == "Warning: --text-field has no effect: a store was read already.\n"
    assert (tmp_path / "scores.tsv").is_file()


@pytest.mark.parametrize(
    ("command", "arguments", "given", "message"),
    [
        ("compare", (["a.jsonl", "b.jsonl"], "a.jsonl"), {}, "names of files, such as a.jsonl"),
        ("compare", ("a.jsonl", ("A text.", None)), {}, "Item 2 of the corpus is a NoneType"),
        ("compare", ("a.jsonl", {"text": "A text."}), {}, "a path as `second`, not dict"),
        ("compare", FILES, {"config": {"seed": 1}}, "a path as `config`"),
        ("timeline", (iter(FILES),), {"by": "year"}, "names of files"),
        ("timeline", ("a.jsonl",), {"by": ["year"]}, "one value as `by`"),
        ("timeline", ("a.jsonl",), {"by": "year", "bin": "ten"}, "whole number as `bin`"),
        ("reduce", ("a.jsonl", None), {}, "a path as `output`"),
        ("merge", ([["a", "b"]], "c"), {}, "a path as `stores`"),
        ("difficulty", ("a.jsonl", {"bank": 1}), {}, "a path as `responses`"),
        ("examples", ("out", ["bank", "river"]), {}, "one value as `word`"),
        ("render", ("A text.",), {}, "one Doc, not str"),
    ],
)
def test_an_argument_of_the_wrong_kind(here, command, arguments, given, message):
    with pytest.raises(SemconcError, match=message):
        getattr(spacy_semconc, command)(*arguments, **given)


def test_an_aggregator_has_no_report(options):
    with pytest.raises(SemconcError, match="An aggregator has no such folder and no report"):
        spacy_semconc.open_report(pipeline(options)[1])


def test_arguments_whose_meaning_is_plain(here, options, tmp_path):
    def split(source, target):
        return spacy_semconc.compare(
            "a.jsonl", output=tmp_path, by="year", source=source, target=target, **options
        )

    same_scores(split([1850, 1900], np.array([1950, 2000])), split("1850-1900", "1950-2000"))
    assert spacy_semconc.open_report(tmp_path / "report.html").path == tmp_path / "report.html"
    assert pickle.loads(pickle.dumps(spacy_semconc.compare)) is spacy_semconc.compare


def fail(error):
    raise error


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: bytearray(1 << 60),
        lambda: np.empty(1 << 60, np.uint8),
        lambda: torch.empty(1 << 60, dtype=torch.uint8),
        lambda: fail(torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB.")),
        lambda: fail(OSError(errno.ENOMEM, "Cannot allocate memory")),
        lambda: fail(TerminatedWorkerError("A worker process was unexpectedly terminated.")),
    ],
)
def test_a_lack_of_memory_is_said(semconc, corpora, monkeypatch, allocate):
    monkeypatch.setattr(chunks, "encode_chunk", lambda *_, **__: allocate())
    message = semconc.fails("compare", *corpora)
    assert "of memory" in message and "a smaller --model" in message


def test_a_bug_keeps_its_traceback(semconc, corpora, monkeypatch):
    monkeypatch.setattr(chunks, "encode_chunk", lambda *_, **__: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="size"):
        semconc("compare", *corpora)


def test_only_grammaticalize_needs_gensim(semconc, corpora, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    monkeypatch.setattr(output, "version", lambda name: version(name.replace("gensim", "absent")))
    path = write_jsonl("a.jsonl", deverbal_documents(count=1))
    assert "needs gensim" in semconc.fails("grammaticalize", path)
    assert not Path("output").exists()
    semconc("compare", *corpora)
    assert read_json("output/run.json")["versions"]["gensim"] is None
