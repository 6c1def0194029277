"""The commands as users start them, in processes of their own."""

import os
import shutil
from pathlib import Path

import pytest
import spacy
import yaml
from support import (
    ROOT,
    deverbal_documents,
    python,
    read_tsv,
    same_scores,
    write_jsonl,
    write_responses,
    write_sense_data,
)
from weasel.util import load_project_config

import spacy_semconc
from spacy_semconc.cli.arguments import make_parsers
from spacy_semconc.encoder.adapter import find_adapter


def test_the_project_takes_raw_text_to_scores(corpora, options):
    shutil.copy(ROOT / "project.yml", ".")
    shutil.copytree(ROOT / "configs", "configs")
    shutil.copy("old.jsonl", "my corpus.jsonl")
    flags = "".join(f" --{name} {value}" for name, value in options.items())
    values = ["--vars.source", "my corpus.jsonl", "--vars.target", "new.jsonl"]
    python("-m", "spacy", "project", "run", "all", ".", *values, "--vars.options", flags)
    assert any(Path("corpus/source").glob("*.spacy"))
    same_scores(read_tsv("output/compare/scores.tsv"), spacy_semconc.compare(*corpora, **options))


@pytest.mark.parametrize(
    ("workflow", "table"),
    [("deverbal", "grammaticalize/grammaticalization"), ("learners", "difficulty/difficulty")],
)
def test_the_other_workflows_start_from_docbins(corpora, options, old, workflow, table):
    shutil.copy(ROOT / "project.yml", ".")
    shutil.copytree(ROOT / "configs", "configs")
    write_jsonl("corpus.jsonl", old + deverbal_documents(count=6))
    flags = f" --model {options['model']}" + " --min-tokens 0" * (workflow == "deverbal")
    values = ["--vars.corpus", "corpus.jsonl", "--vars.responses", write_responses("a.csv")]
    python("-m", "spacy", "project", "run", workflow, ".", *values, "--vars.options", flags)
    assert read_tsv(f"output/{table}.tsv").set_index("word").at["during", "freq"] > 30


def test_the_project_tunes_an_adapter(corpora, toy):
    shutil.copy(ROOT / "project.yml", ".")
    shutil.copytree(ROOT / "configs", "configs")
    tagged, wordnet = write_sense_data()
    flags = f" --model {toy()} --gloss-model {toy()} --layers 4 --epochs 0.1 --leave-out bank,road"
    values = ["--vars.tagged", tagged, "--vars.wordnet", wordnet, "--vars.options", flags]
    python("-m", "spacy", "project", "run", "tuning", ".", *values)
    recipe = find_adapter("output/adapter.safetensors").about.training["recipe"]
    assert recipe["leave_out"] == ["bank", "road"] and "the" in recipe["one_sense"]


@pytest.mark.parametrize("name", ["grammaticalization", "difficulty"])
def test_the_configs_make_pipelines(name):
    config = spacy.util.load_config(ROOT / "configs" / f"{name}.cfg")
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    with nlp.select_pipes(disable=[x for x in nlp.pipe_names if x == "semconc_vectors"]):
        doc = nlp("The mice slept during the storms.")
    assert doc[1].lemma_ == "mouse" and (doc[3]._.deverbal == "during") == (name != "difficulty")


def test_the_evaluation_workflow_is_a_valid_command():
    project = yaml.safe_load((ROOT / "project.yml").read_text("utf-8"))
    [name] = project["workflows"]["evaluation"]
    [[script]] = [command["script"] for command in project["commands"] if command["name"] == name]
    assert make_parsers("semconc")[0].parse_args(script.split()[3:-1]).command == "evaluate"


def test_no_dependencies_are_run_together():
    commands = load_project_config(ROOT)["commands"]
    assert [path for x in commands for path in x.get("deps", ()) if "," in path] == []


def test_spacy_runs_the_commands_and_output_is_utf8(corpora, options, old):
    path = write_jsonl("a.jsonl", [text.replace("red", "żółty") for text in old])
    spacy_semconc.compare(path, shutil.copy(path, "b.jsonl"), **options)
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C", "PYTHONUTF8": "0"}
    shown = python("-m", "spacy", "semconc", "examples", "output", "the", "-n", 99, env=ascii_only)
    assert shown.startswith("score\tleft") and "żółty" in shown
