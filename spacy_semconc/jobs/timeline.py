"""`semconc timeline`."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import SemconcError
from ..methods.timeline import check_periods, recurring_words, trace
from ..settings import make_settings
from ..store.store import Store, side_by_side
from .output import STORES, running, write_tsv
from .stores import adopt, grouping, open_store


def timeline(
    corpus: str | Path,
    output: str | Path = "output",
    *,
    by: str | None = None,
    bin: int | None = None,
    reference: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Follow every word through the periods or groups of a corpus or store, and write `output`.

    The result is timeline.tsv, with the contents of run.json in `attrs["run"]`.
    """
    settings, groups = make_settings(options), grouping(by, bin)
    reference = None if reference is None else str(reference)
    with running("timeline", settings, output) as run:
        reduction, stored = run.reduction, open_store(corpus, settings)
        if stored and groups:
            raise SemconcError(f"The store {corpus} has its periods already: drop --by and --bin.")
        if stored:
            adopt(run, stored.spec)
        elif groups:
            reduction.read_groups(reduction.reader.open(corpus), groups)
            check_periods(list(reduction.intakes), reference)
            recurring_words(reduction.frequencies(), settings.min_count, reduction.wanted())
        else:
            raise SemconcError("Name the field that holds each document's period with --by.")
        store = stored or reduction.encode(settings.min_count)
        store = store.write(run.folder / STORES["periods"], move=stored is None)
        store = Store(store.spec, side_by_side(store.corpora))
        with reduction.timed("score"):
            table = trace(store.corpora, run.settings, reference, reduction.wanted(store))
        write_tsv(table, run.folder / "timeline.tsv")
        run.write_repeats(store)
        words = table.drop_duplicates("word")
        facts = {
            "inputs": [str(corpus)],
            "groups": {"by": by, "bin": bin, "reference": reference},
            "corpora": run.describe(store),
            "words": len(words),
            "unscored_targets": reduction.unscored_targets(words["word"]),
            "median_trend": float(words["trend"].median()),
        }
        table.attrs["run"] = run.record(store, facts)
    return table
