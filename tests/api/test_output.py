"""A command replaces what an earlier run wrote, and nothing else."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest
from support import (
    NOUNS,
    deverbal_documents,
    filled,
    make_documents,
    read_json,
    snapshot,
    write_jsonl,
    write_responses,
)

import spacy_semconc
from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.api import output
from spacy_semconc.written import RESULTS, written_by_run

ANALYSES = ["compare", "timeline", "evaluate", "grammaticalize", "difficulty"]
FOLDERS = ["reduce", "merge", "docbin"]
MINE = "word\tmy notes\nbank\tcheck this\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory, options, old, new):
    """run(command, folder), on small input."""
    root = tmp_path_factory.mktemp("input")
    a, b = write_jsonl(root / "a.jsonl", old), write_jsonl(root / "b.jsonl", new)
    years = write_jsonl(root / "years.jsonl", make_documents(1, 16), year=[1850, 1900] * 8)
    deverbal = write_jsonl(root / "deverbal.jsonl", deverbal_documents(count=4))
    for number, texts in enumerate((old, new), 1):
        (root / f"set/corpus{number}/lemma").mkdir(parents=True)
        (root / f"set/corpus{number}/lemma/a.txt").write_text("\n".join(texts))
    (root / "set/truth").mkdir()
    (root / "set/targets.txt").write_text("\n".join(NOUNS))
    (root / "set/truth/graded.txt").write_text("".join(f"{x}\t{len(x)}\n" for x in NOUNS))
    spacy_semconc.reduce(a, root / "store", **options)
    calls = {
        "compare": ([a, b], options),
        "timeline": ([years], options | {"by": "year"}),
        "evaluate": ([root / "set"], options),
        "grammaticalize": ([deverbal], options | {"min_tokens": 0, "seeds": 1, "min_uses": 5}),
        "difficulty": ([a, write_responses(root / "a.csv")], options | {"key": "lower"}),
        "reduce": ([a], options),
        "merge": ([[root / "store"]], {}),
        "docbin": ([a], {}),
    }

    def call(command, folder, **more):
        inputs, given = calls[command]
        return getattr(spacy_semconc, command)(*inputs, folder, **given | more)

    return call


@pytest.fixture(scope="module")
def made(tmp_path_factory, run):
    """Each command's output, written once under a umask that shares it with the group."""
    root = tmp_path_factory.mktemp("made")

    def folder(command):
        if not (root / command).exists():
            before = os.umask(0o007)
            try:
                run(command, root / command)
            finally:
                os.umask(before)
        return root / command

    return folder


@pytest.fixture
def refuses(run, monkeypatch):
    def check(command, folder, named):
        before = snapshot(folder.parent)
        with monkeypatch.context() as patch, pytest.raises(SemconcError) as caught:
            patch.setattr(output, "Builder", None)  # All work starts there.
            run(command, folder)
        assert str(named) in str(caught.value) and snapshot(folder.parent) == before

    return check


def without_hashes(folder):
    record = read_json(folder / "run.json")
    del record["files"]
    (folder / "run.json").write_text(json.dumps(record, indent=2))


@pytest.mark.parametrize("command", ANALYSES)
def test_a_namesake_of_any_result_is_kept(command, made, refuses, tmp_path):
    names = {path.name for path in made(command).iterdir()}
    assert names == {*RESULTS[command], "run.json"} == written_by_run(made(command))
    for name in names:
        for kind in ("file", "folder", "link"):
            (place := tmp_path / f"{kind}-{name}" / "own" / name).parent.mkdir(parents=True)
            if kind == "file":
                place.write_text(MINE)
            elif kind == "folder":
                place.mkdir()
                (place / "notes.txt").write_text(MINE)
            else:
                place.symlink_to("on another disk")
            refuses(command, place.parent, place)
            assert written_by_run(place.parent) == set()


@pytest.mark.parametrize("text", ['{"command": "compare"}', "[1, 2]", '["spacy-semconc"]', "null"])
def test_a_run_json_of_another_program_is_kept(text, refuses, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/run.json").write_text(text)
    refuses("compare", tmp_path / "own", "run.json")


@pytest.mark.parametrize("command", ANALYSES + FOLDERS)
def test_a_file_put_in_a_folder_of_ours_is_kept(command, made, refuses, tmp_path):
    out = shutil.copytree(made(command), tmp_path / "out")
    for folder in [x for x in out.rglob("*") if x.is_dir()] + [out] * (command in FOLDERS):
        (folder / "notes.txt").write_text(MINE)
        refuses(command, out, folder / "notes.txt")
        (folder / "notes.txt").unlink()


@pytest.mark.parametrize("command", FOLDERS)
def test_a_folder_that_only_looks_like_ours_is_kept(command, refuses, tmp_path):
    out = tmp_path / "own"
    inner = out / ("semconc-000000.spacy" if command == "docbin" else "1900")
    inner.mkdir(parents=True)
    (inner / "a.txt").write_text(MINE)
    if command != "docbin":
        (out / "store.json").write_text('{"name": "The corner shop"}')
    refuses(command, out, out)


def test_an_edited_result_is_the_users(made, refuses, tmp_path):
    out = shutil.copytree(made("compare"), tmp_path / "out")
    with (out / "scores.tsv").open("a") as file:
        file.write("my own row\n")
    refuses("compare", out, out / "scores.tsv")
    assert written_by_run(out) == {x.name for x in out.iterdir()} - {"scores.tsv"}


@pytest.mark.parametrize("command", ANALYSES)
def test_results_are_known_without_their_hashes(command, made, refuses, tmp_path):
    out = shutil.copytree(made(command), tmp_path / "out")
    without_hashes(out)
    names = {path.name for path in out.iterdir()}
    (out / "mine.tsv").write_text(MINE)
    assert written_by_run(out) == names
    (out / "report.html").write_text("<!doctype html>\n<h1>My report</h1>")
    refuses(command, out, out / "report.html")


@pytest.mark.parametrize("command", ["compare", *FOLDERS])
def test_an_earlier_run_is_replaced(command, made, run, tmp_path):
    out = shutil.copytree(made(command), tmp_path / "out")
    for folder in [out, *(x for x in out.rglob("*") if x.is_dir())]:
        (folder / ".DS_Store").write_text("")
    if command == "compare":
        without_hashes(out)
        (out / "notes.txt").write_text(MINE)
    old = {x: x.stat().st_ino for x in out.iterdir() if x.name not in ("notes.txt", ".DS_Store")}
    run(command, out)
    assert [path for path, inode in old.items() if path.stat().st_ino == inode] == []
    assert command != "compare" or (out / "notes.txt").read_text() == MINE


def test_vectors_that_were_used_again_stay_ours(made, run, tmp_path):
    out = shutil.copytree(made("grammaticalize"), tmp_path / "out")
    with pytest.warns(SemconcWarning, match="with --vectors, none are trained"):
        run("grammaticalize", out, vectors=out / "vectors")
    assert written_by_run(out) == {path.name for path in made("grammaticalize").iterdir()}


@pytest.mark.parametrize(("command", "name"), [("compare", "scores.tsv"), ("reduce", "notes.txt")])
def test_a_file_that_came_during_the_run_is_kept(command, name, run, tmp_path, monkeypatch):
    def meanwhile(self):
        (tmp_path / "out").mkdir(exist_ok=True)
        (tmp_path / "out" / name).write_text(MINE)

    monkeypatch.setattr(output.Run, "say_unread", meanwhile)
    with pytest.raises(SemconcError, match=name):
        run(command, tmp_path / "out")
    assert snapshot(tmp_path / "out") == {tmp_path / "out" / name: MINE.encode()}


def test_a_folder_with_the_work_folders_name_is_kept(refuses, tmp_path):
    (tmp_path / "out/.semconc-work").mkdir(parents=True)
    (tmp_path / "out/.semconc-work/notes.txt").write_text(MINE)
    refuses("compare", tmp_path / "out", ".semconc-work")


def test_a_table_that_was_locked_is_still_ours(made, run, tmp_path, monkeypatch):
    out, rename = shutil.copytree(made("compare"), tmp_path / "out"), Path.rename

    def locked(source, destination):
        if source == out / "scores.tsv":
            raise PermissionError
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", locked)
    with pytest.warns(SemconcWarning, match="open in another program"):
        scores = run("compare", out, min_count=30)
    assert (out / "scores.tsv").read_bytes() != (out / "scores (2).tsv").read_bytes()
    assert written_by_run(out) == {path.name for path in out.iterdir()}
    assert scores.attrs["run"] == read_json(out / "run.json")


def modes(folder):
    paths = [folder, *folder.rglob("*")]
    return {(path.is_dir(), stat.S_IMODE(path.stat().st_mode) & 0o777) for path in paths}


@pytest.mark.skipif(os.name == "nt", reason="has no umask")
@pytest.mark.parametrize("command", ANALYSES + FOLDERS)
def test_output_follows_the_umask(command, made):
    assert modes(made(command)) == {(True, 0o770), (False, 0o660)}


@pytest.mark.skipif(os.name == "nt", reason="has no umask")
def test_a_saved_pipeline_follows_the_umask(options, old, new, tmp_path):
    before = os.umask(0o007)
    try:
        filled(options, old, new)[0].to_disk(tmp_path / "saved")
    finally:
        os.umask(before)
    assert modes(tmp_path / "saved") == {(True, 0o770), (False, 0o660)}


@pytest.mark.parametrize("mine", [False, True])
def test_vectors_go_with_the_run_that_made_them(made, run, tmp_path, mine):
    out = shutil.copytree(made("grammaticalize"), tmp_path / "out")
    if mine:
        (out / "vectors/notes.txt").write_text(MINE)
    with pytest.warns(SemconcWarning, match="with --vectors, none are trained"):
        run("grammaticalize", out, vectors=made("grammaticalize") / "vectors")
    assert (out / "vectors").exists() == mine
