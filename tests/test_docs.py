"""The code blocks of the README and docs/ run, in order, on the toy model and small corpora."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT, deverbal_documents, make_documents, write_jsonl, write_responses

from spacy_semconc.analyses import compare as change
from spacy_semconc.analyses import timeline
from spacy_semconc.cli.main import main
from spacy_semconc.corpus.demo import DEMO_PERIODS
from spacy_semconc.encoder import files
from spacy_semconc.settings import Settings
from spacy_semconc.tuning.recipe import Recipe

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """Python, and shell lines that start with `semconc`. Blocks marked `console` need more."""
    found = re.findall(r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    return [(kind, code) for kind, code in found if kind == "python" or "semconc " in code]


@pytest.fixture
def workplace(tmp_path, monkeypatch, toy, toy_defaults):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(files, "_from_hub", lambda *_: Path(toy()))
    monkeypatch.setitem(DEMO_PERIODS, "demo:old", (1820, 1821))
    monkeypatch.setitem(DEMO_PERIODS, "demo:new", (2009, 2010))
    monkeypatch.setitem(DEMO_PERIODS, "demo:all", (1819, 1821))
    for seed, name in enumerate(["old", "new"]):
        Path(name).mkdir()
        for number, text in enumerate(make_documents(seed)):
            Path(name, f"{number}.txt").write_text(text)
    fields = {"year": [1850, 1925, 2003] * 8, "writer": [*"abcdefgh"] * 3}
    write_jsonl("essays.jsonl", make_documents(2, 24), **fields)
    Path("targets.txt").write_text("plane\nbank\n")
    Path("prompts.txt").write_text("Is money needed?\n")
    write_jsonl("deverbal.jsonl", deverbal_documents(count=6))
    write_responses("responses.csv")
    for number, text in enumerate(make_documents(3, 24)):
        level = ["XX_1", "A2_0", "XX_1", "B1_2"][number // 2 % 4]
        group, topic = "ENS" if level == "XX_1" else "JPN", ["PTJ0", "SMK0"][number % 2]
        Path("icnale", group).mkdir(parents=True, exist_ok=True)
        name = f"icnale/{group}/WE_{group}_{topic}_{number // 2:03}_{level}.txt"
        Path(name).write_text(text, "utf-8-sig", newline="\r\n")
    Path("writers.csv").write_text(
        "Student;Age\n" + "".join(f"{i:03};{17 + i}\n" for i in range(12))
    )
    shutil.copytree(ROOT / "configs", "configs")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_code_blocks_run(workplace, page, toy):
    names = {}
    for kind, code in blocks(page):
        if kind == "python":
            exec(code.replace("google-bert/bert-base-uncased", toy()), names)
        else:
            for line in re.findall(r"^semconc .*", code, re.MULTILINE):
                assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_setting_and_column_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    names = [*Settings.model_fields, *Recipe.model_fields, *change.COLUMNS, *timeline.COLUMNS]
    assert [name for name in names if f"`{name}`" not in text] == []
