"""The commands as users start them, in processes of their own."""

import os
import shutil
from pathlib import Path

import yaml
from support import ROOT, python, read_tsv, same_scores, write_jsonl

import spacy_semconc
from spacy_semconc.cli.arguments import make_parser


def test_the_project_takes_raw_text_to_scores(corpora, options):
    shutil.copy(ROOT / "project.yml", ".")
    shutil.copytree(ROOT / "configs", "configs")
    shutil.copy("old.jsonl", "my corpus.jsonl")
    flags = "".join(f" --{name} {value}" for name, value in options.items())
    values = ["--vars.source", "my corpus.jsonl", "--vars.target", "new.jsonl"]
    python("-m", "spacy", "project", "run", "all", ".", *values, "--vars.options", flags)
    assert any(Path("corpus/source").glob("*.spacy"))
    same_scores(read_tsv("output/compare/scores.tsv"), spacy_semconc.compare(*corpora, **options))


def test_the_evaluation_workflow_is_a_valid_command():
    project = yaml.safe_load((ROOT / "project.yml").read_text("utf-8"))
    [name] = project["workflows"]["evaluation"]
    [[script]] = [command["script"] for command in project["commands"] if command["name"] == name]
    assert make_parser("semconc").parse_args(script.split()[3:-1]).command == "evaluate"


def test_spacy_runs_the_commands_and_output_is_utf8(corpora, options, old):
    path = write_jsonl("a.jsonl", [text.replace("red", "żółty") for text in old])
    spacy_semconc.compare(path, path, **options)
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C", "PYTHONUTF8": "0"}
    shown = python("-m", "spacy", "semconc", "examples", "output", "the", "-n", 99, env=ascii_only)
    assert shown.startswith("score\tleft") and "żółty" in shown
