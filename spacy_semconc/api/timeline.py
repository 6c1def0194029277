"""`semconc timeline`."""

from pathlib import Path
from typing import Unpack

import pandas as pd

from ..analyses.sense_edits import read_edits
from ..analyses.timeline import check_periods, recurring_words, trace
from ..corpus.memory import Texts, as_corpus
from ..errors import SemconcError
from ..report.timeline import timeline_page
from ..settings import make_settings
from ..settings.change import ChangeOptions
from ..store.corpus import side_by_side
from ..store.store import Store
from ..tsv import write_tsv
from .dry_run import Plan, plan
from .output import STORES, running
from .stores import WHOLE, adopt, binned, grouping_of, open_store


def timeline(
    corpus: str | Path | Texts,
    output: str | Path = "output",
    *,
    by: str | None = None,
    bin: int | None = None,
    reference: str | None = None,
    dry_run: bool = False,
    **options: Unpack[ChangeOptions],
) -> pd.DataFrame | Plan:
    """Follow every word through the periods or groups of a corpus or store, and write `output`.

    The result is timeline.tsv, with the contents of run.json in `attrs["run"]`.
    """
    corpus = as_corpus(corpus)
    settings, groups = make_settings(options), grouping_of(corpus, by, bin)
    reference = None if reference is None else str(reference)
    if dry_run:
        return plan(settings, [(corpus, groups or (lambda fields: WHOLE))])
    edits = read_edits(settings.senses) if settings.senses else None
    with running("timeline", settings, output) as run:
        builder, stored = run.builder, open_store(corpus, settings, periods=True)
        if stored:
            own = Path(output).expanduser() / STORES["periods"]
            fewer = settings.where or bin not in (None, stored.bin)
            if fewer and own.exists() and own.samefile(Path(str(corpus)).expanduser()):
                raise SemconcError(
                    f"This run would replace {own} with fewer periods. Give -o another folder."
                )
            stored = binned(run, stored, corpus, bin)
            adopt(run, stored.spec)
        elif groups:
            source = builder.open(corpus)
            run.check()
            builder.read_groups(source, groups)
            check_periods(list(builder.spools), reference)
            recurring_words(builder.frequencies(), settings.min_count, run.selection.wanted())
        else:
            raise SemconcError("Name the field that holds each document's period with --by.")
        store = stored or builder.encode(settings.min_count)
        store = store.write(
            run.folder / STORES["periods"], text=settings.text, scratch=stored is None
        )
        store = Store(store.spec, side_by_side(store.corpora))
        wanted = run.selection.wanted(store.corpora.values())
        with builder.timings.of("score"):
            whole = store.spec.targets is None and settings.targets is None
            result = trace(
                store.corpora, run.settings, reference, wanted, whole, spec=store.spec, edits=edits
            )
        table = result.table
        write_tsv(table, run.folder / "timeline.tsv")
        write_tsv(result.senses_of(table["word"]), run.folder / "senses.tsv")
        run.write_repeats(store)
        words = table.drop_duplicates("word")
        facts = {
            "inputs": [str(corpus)],
            "groups": {"by": by, "bin": bin, "reference": reference},
            "corpora": run.describe(store),
            "words": len(words),
            "unscored_targets": run.selection.unscored_targets(words["word"]),
            "median_trend": result.median_trend,
            **result.facts(table),
        }
        record = run.record_store(store, facts)
        run.report(record, lambda: timeline_page(result, store, record, wanted))
    table.attrs["run"] = record
    return table
