"""Time timeline, grammaticalize and difficulty through each way in, as whole processes.

    python benchmarks/analyses.py responses.csv

The text is State of the Union addresses. The encoder stops at layer 1, so that it hides no other
cost. Run nothing else meanwhile.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from measuring import SEMCONC, measure

from spacy_semconc.corpus.source import Source
from spacy_semconc.settings import DEFAULTS

ROOT = Path(__file__).resolve().parent.parent
# Every nth address.
STEPS = {"timeline": 8, "grammaticalize": 2, "difficulty": 16}
PIPELINES = {
    "timeline": """
nlp = spacy.blank("en")
nlp.add_pipe("semconc_vectors", config={"layer": 1})
agg = nlp.add_pipe("semconc_aggregator")
rows = [json.loads(line) for line in open("corpus.jsonl")]
for period in range(4):
    agg.add(nlp.pipe(x["text"] for x in rows if x["period"] == period), corpus=str(period))
agg.timeline()""",
    "grammaticalize": """
nlp = spacy.load("en_core_web_sm")
nlp.add_pipe("semconc_deverbal")
agg = nlp.add_pipe("semconc_aggregator")
agg.add("corpus.jsonl", corpus="all", vectors=False)
agg.grammaticalize()""",
    "difficulty": """
nlp = spacy.load("en_core_web_sm")
nlp.add_pipe("semconc_vectors", config={"layer": 1})
agg = nlp.add_pipe("semconc_aggregator")
agg.add("corpus.jsonl", corpus="all", vectors=False)
agg.difficulty("responses.csv")""",
}
OPTIONS = {
    "timeline": ["--by", "period", "--layer", "1"],
    "grammaticalize": [],
    "difficulty": ["responses.csv", "--layer", "1"],
}
WORKFLOWS = {
    "grammaticalize": ["deverbal"],
    "difficulty": ["learners", "--vars.responses", "responses.csv", "--vars.options", " --layer 1"],
}


def ways_in(name: str) -> dict[str, list[str]]:
    ways = {
        "command": [*SEMCONC, name, "corpus.jsonl", *OPTIONS[name], "-q"],
        "pipeline": [sys.executable, "-c", f"import json, spacy{PIPELINES[name]}"],
    }
    if name in WORKFLOWS:
        workflow, *more = WORKFLOWS[name]
        project = [sys.executable, "-m", "spacy", "project", "run", workflow, "."]
        ways["project"] = [*project, "--vars.corpus", "corpus.jsonl", *more]
    return ways


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("responses", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(STEPS), default=list(STEPS))
    args = parser.parse_args()
    texts, rows = [record.content for record in Source("demo:all", DEFAULTS)], {}
    for name in args.only:
        own = texts[:: STEPS[name]]
        lines = (json.dumps({"text": x, "period": 4 * i // len(own)}) for i, x in enumerate(own))
        corpus, rows[name] = "\n".join(lines), {"words": sum(len(x.split()) for x in own)}
        for way, command in ways_in(name).items():
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                (folder / "corpus.jsonl").write_text(corpus)
                shutil.copy(args.responses, folder / "responses.csv")
                shutil.copy(ROOT / "project.yml", folder)
                shutil.copytree(ROOT / "configs", folder / "configs")
                rows[name][way] = measure(*command, cwd=folder).seconds
            print(name, way, rows[name][way], file=sys.stderr, flush=True)
    table = pd.DataFrame(rows).T
    print(
        table.round(1), table.drop(columns="words").div(table["command"], axis=0).round(2), sep="\n"
    )


if __name__ == "__main__":
    main()
