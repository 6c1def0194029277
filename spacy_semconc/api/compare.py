"""`semconc compare` and `semconc demo`."""

from collections.abc import Callable
from pathlib import Path
from typing import Unpack

import pandas as pd

from ..analyses import compare as change
from ..analyses.sense_edits import read_edits
from ..build.reading import Group
from ..corpus.fields import Fields
from ..corpus.groups import Grouping, in_order, side_of
from ..corpus.memory import Input, Texts, as_corpus
from ..encoder.encoder import Encoder
from ..errors import SemconcError, some
from ..report.compare import comparison_page
from ..settings import make_settings
from ..settings.change import ChangeOptions
from ..store.corpus import Corpus, side_by_side
from ..store.merging import merge_corpora
from ..store.spec import StoreSpec
from ..store.store import Store, is_store
from ..tsv import write_tsv
from .dry_run import Plan, plan
from .output import SIDES, STORES, Run, running
from .stores import adopt, binned, grouping_of, only_corpus, open_store


def _no_such_group(value: str, what: str, names: list[str]) -> SemconcError:
    return SemconcError(f"There is no {what} '{value}'. Choose from: {some(names, 12) or 'none'}.")


def _needs_by() -> SemconcError:
    return SemconcError("--source and --target need --by, the field that has those values.")


def _splitting(groups: Grouping, values: list[str], seen: set[str]) -> Group:
    def side(fields: Fields) -> str | None:
        seen.add(value := groups(fields))
        number = side_of(value, values)
        return None if number is None else SIDES[number]

    return side


def _named(side: str) -> Group:
    return lambda fields: side


def _read_split(run: Run, corpus: Input, groups: Grouping, values: list[str]) -> None:
    builder, seen = run.builder, set[str]()
    source = builder.open(corpus)
    run.check()
    builder.read(source, _splitting(groups, values, seen))
    for name, value in zip(SIDES, values, strict=True):
        if name not in builder.spools:
            raise _no_such_group(value, f"document with the {groups.field}", in_order(seen))
        builder.require_words(name, f"The {groups.field} {value}")


def _stored_sides(
    run: Run, inputs: list[Input], values: list[str] | None, bin: int | None
) -> tuple[dict[str, Corpus], StoreSpec | None]:
    """The sides that need no encoding."""
    stored, spec = {}, None
    opened = [(path, open_store(path, run.settings)) for path in inputs]
    opened = [(path, store and binned(run, store, path, bin)) for path, store in opened]
    for i, (path, store) in enumerate(opened * 2 if values else opened):
        if store:
            names = [x for x in store.corpora if values and side_of(x, values) == i]
            if values and not names:
                raise _no_such_group(values[i], f"corpus in {path} named", list(store.corpora))
            first, *others = (store.corpora[x] for x in names or [only_corpus(store, path)])
            if others:
                first = merge_corpora(
                    [first, *others], run.folder.with_name(SIDES[i]), SIDES[i], periods=True
                )
            spec = spec or store.spec
            spec.require_same(store.spec, f"The stores {inputs[0]} and {path}")
            stored[SIDES[i]] = first
    return stored, spec


def _require_shared_words(run: Run, stored: list[Corpus], wanted: Callable[[str], bool]) -> None:
    """Found from the text pass, before the long one."""
    spools, settings = run.builder.spools.values(), run.settings
    frequencies = run.builder.frequencies() + [corpus.words["freq"] for corpus in stored]
    counts = [spool.counts for spool in spools] + [corpus.info.counts for corpus in stored]
    change.shared_words(frequencies, counts, settings, wanted)


def _sides(
    run: Run,
    inputs: list[Input],
    groups: Grouping | None,
    values: list[str] | None,
    bin: int | None,
) -> Store:
    """Both corpora, in their stores in the output folder."""
    builder = run.builder
    stored, spec = _stored_sides(run, inputs, values, bin)
    if spec:
        adopt(run, spec)
    corpora = dict(stored)
    if len(stored) < 2:
        if spec:
            builder.encoder = Encoder.for_spec(spec.vectors, run.settings)
            spec.require_same(builder.spec, "The store and your options")
        if values and groups:
            _read_split(run, inputs[0], groups, values)
        elif values:
            raise _needs_by()
        else:
            paths = {s: path for s, path in zip(SIDES, inputs, strict=True) if s not in stored}
            sources = {side: builder.open(path) for side, path in paths.items()}
            run.check()
            for side, source in sources.items():
                builder.read_corpus(side, source)
        _require_shared_words(run, list(stored.values()), run.selection.wanted())
        fresh = builder.encode(run.settings.min_count, beside=list(stored.values()))
        corpora, spec = corpora | fresh.corpora, fresh.spec
    assert spec is not None
    for side in SIDES:
        one, place = Store(spec, {side: corpora[side]}), run.folder / STORES[side]
        corpora |= one.write(place, text=run.settings.text, scratch=side not in stored).corpora
    return Store(spec, side_by_side({side: corpora[side] for side in SIDES}))


def compare(
    first: str | Path | Texts,
    second: str | Path | Texts | None = None,
    output: str | Path = "output",
    *,
    by: str | None = None,
    bin: int | None = None,
    source: str | None = None,
    target: str | None = None,
    dry_run: bool = False,
    **options: Unpack[ChangeOptions],
) -> pd.DataFrame | Plan:
    """Score every word of two corpora or stores, or of two groups of one, and write `output`.

    A corpus is a path, or a list of texts or Docs. The result is scores.tsv, with
    the contents of run.json in `attrs["run"]`.
    """
    values = None if source is None or target is None else [str(source), str(target)]
    two = second is not None and (by, bin, source, target) == (None,) * 4
    if not (two or (second is None and values and values[0] != values[1])):
        raise SemconcError(
            "Give two corpora, or one with --by FIELD and two different values for --source "
            "and --target."
        )
    inputs: list[Input] = [as_corpus(x) for x in (first, second) if x is not None]
    settings, groups = make_settings(options), grouping_of(inputs[0], by, bin)
    if dry_run:
        sides = [(path, _named(side)) for path, side in zip(inputs, SIDES, strict=False)]
        if values and not groups and not is_store(first):
            raise _needs_by()
        return plan(
            settings,
            [(inputs[0], _splitting(groups, values, set()))] if groups and values else sides,
        )
    edits = read_edits(settings.senses) if settings.senses else None
    with running("compare", settings, output) as run:
        store = _sides(run, inputs, groups, values, bin)
        before, after = store.corpora.values()
        wanted = run.selection.wanted(store.corpora.values())
        with run.builder.timings.of("score"):
            whole = store.spec.targets is None and settings.targets is None
            result = change.compare_corpora(
                before, after, run.settings, wanted, whole, spec=store.spec, edits=edits
            )
        apart = change.one_sided(before, after, settings.min_count)
        apart = apart[apart["word"].map(wanted).astype(bool)]
        unscored = run.selection.unscored_targets(result.scores["word"])
        write_tsv(result.scores, run.folder / "scores.tsv")
        write_tsv(result.senses_of(result.scores["word"]), run.folder / "senses.tsv")
        write_tsv(apart, run.folder / "one_sided.tsv")
        write_tsv(
            change.frequency_table(before, after, unscored),
            run.folder / "unscored_targets.tsv",
        )
        run.write_repeats(store)
        facts = {
            "inputs": [str(path) for path in inputs],
            "groups": values and {"by": by, "bin": bin, "source": values[0], "target": values[1]},
            "corpora": run.describe(store),
            "words": len(result.scores),
            "one_sided_words": len(apart),
            "unscored_targets": unscored,
            "offset": result.offset,
            **result.facts(result.scores),
        }
        record = run.record_store(store, facts)
        run.report(record, lambda: comparison_page(result, apart, store, record))
    result.scores.attrs["run"] = record
    return result.scores


def demo(
    output: str | Path = "output", *, dry_run: bool = False, **options: Unpack[ChangeOptions]
) -> pd.DataFrame | Plan:
    """`compare` on the first State of the Union addresses against recent ones."""
    return compare("demo:old", "demo:new", output, dry_run=dry_run, **options)
