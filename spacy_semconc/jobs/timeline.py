"""`semconc timeline`."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..corpus.groups import grouping
from ..errors import SemconcError
from ..methods.timeline import check_periods, recurring_words, trace
from ..report.timeline import timeline_page
from ..settings import make_settings
from ..store.store import Store, side_by_side
from ..tsv import write_tsv
from .dry_run import Plan, plan
from .output import STORES, running
from .stores import WHOLE, adopt, open_store


def timeline(
    corpus: str | Path,
    output: str | Path = "output",
    *,
    by: str | None = None,
    bin: int | None = None,
    reference: str | None = None,
    dry_run: bool = False,
    **options: Any,
) -> pd.DataFrame | Plan:
    """Follow every word through the periods or groups of a corpus or store, and write `output`.

    The result is timeline.tsv, with the contents of run.json in `attrs["run"]`.
    """
    settings, groups = make_settings(options), grouping(by, bin)
    reference = None if reference is None else str(reference)
    if dry_run:
        return plan(settings, [(corpus, groups or (lambda fields: WHOLE))])
    with running("timeline", settings, output) as run:
        reduction, stored = run.reduction, open_store(corpus, settings)
        if stored and groups:
            raise SemconcError(f"The store {corpus} has its periods already: drop --by and --bin.")
        if stored:
            adopt(run, stored.spec)
        elif groups:
            source = reduction.open(corpus)
            reduction.check()
            reduction.read_groups(source, groups)
            check_periods(list(reduction.spools), reference)
            recurring_words(reduction.frequencies(), settings.min_count, reduction.wanted())
        else:
            raise SemconcError("Name the field that holds each document's period with --by.")
        store = stored or reduction.encode(settings.min_count)
        store = store.write(
            run.folder / STORES["periods"], text=settings.text, scratch=stored is None
        )
        store = Store(store.spec, side_by_side(store.corpora))
        with reduction.timings.of("score"):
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
        record = run.record_store(store, facts)
        run.report(record, lambda: timeline_page(table, record))
    table.attrs["run"] = record
    return table
