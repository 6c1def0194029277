"""`semconc evaluate`."""

import warnings
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from ..analyses import compare as change
from ..errors import SemconcError, SemconcWarning, some
from ..evaluation.datasets import read_dataset
from ..evaluation.documents import sample, to_records
from ..evaluation.metrics import agreement, measures
from ..evaluation.senses import rand_indices
from ..report.evaluation import evaluation_page
from ..settings import PAPER, make_settings
from ..settings.change import EvaluateOptions
from ..tsv import write_tsv
from .output import SIDES, running, write_json

# The paper evaluates with the cased model, and scores every target, however many pieces it has.
_PAPER = PAPER | {"model": "google-bert/bert-large-cased", "simple_words": False}


def evaluate(
    dataset: str | Path,
    output: str | Path = "output",
    *,
    source: str | None = None,
    target: str | None = None,
    max_uses: int | None = None,
    **options: Unpack[EvaluateOptions],
) -> dict[str, Any]:
    """Score a benchmark's words, set them against its gold values, and return metrics.json."""
    settings = make_settings(options, _PAPER)
    # A benchmark's uses are given: each counts, and a word is scored if a pair of them exists.
    least = settings.min_count if "min_count" in options else 2
    settings = settings.model_copy(update={"min_count": least, "keep_repeats": True, "unit": None})
    if max_uses is not None and max_uses < 2:
        raise SemconcError("--max-uses must be 2 or more.")
    groups = (None if group is None else str(group) for group in (source, target))
    data = read_dataset(Path(dataset).expanduser(), settings.encoding, *groups)
    usages = sample([u for u in data.usages if u.word in data.gold.index], max_uses, settings.seed)
    with running("evaluate", settings, output) as run:
        builder = run.builder
        run.check()
        records = to_records(usages, builder.reader.nlp.tokenizer)
        builder.read(records, lambda fields: SIDES[fields["side"]])
        for side, group in zip(SIDES, data.groups, strict=True):
            builder.require_words(side, f"The group {group} of {dataset}")
        store = builder.encode()
        before, after = (store.corpora[side] for side in SIDES)
        result = change.compare_corpora(
            before, after, settings, whole_vocabulary=False, spec=store.spec
        )
        scores = result.scores.set_index("word")
        assert result.senses is not None
        ari = rand_indices(store.corpora, result.senses.inventories, usages)
        values = measures(scores.assign(mean_cosine=result.mean_cosines))
        unscored = [word for word in data.gold.index if word not in scores.index]
        if unscored:
            warnings.warn(
                f"Left out, with under {settings.min_count} uses on a side: {some(unscored, 20)}.",
                SemconcWarning,
                stacklevel=2,
            )
        metrics = agreement(values, data.gold, ari, settings.seed)
        metrics |= {"words": len(scores), "unscored": unscored}
        others = values.drop(columns=scores.columns, errors="ignore")
        table = pd.concat([scores, others, data.gold.add_prefix("gold_")], axis=1, join="inner")
        table = table.assign(ari=ari).rename_axis("word").reset_index()
        write_tsv(table, run.folder / "scores.tsv")
        write_json(metrics, run.folder / "metrics.json")
        facts = {
            "inputs": [str(dataset)],
            "layout": data.layout,
            "groups": dict(zip(SIDES, data.groups, strict=True)),
            "max_uses": max_uses,
            "corpora": run.describe(store),
        }
        record = run.record_store(store, facts)
        run.report(record, lambda: evaluation_page(table, metrics, record, store, result.senses))
    return metrics
