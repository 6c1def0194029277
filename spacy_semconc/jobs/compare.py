"""`semconc compare` and `semconc demo`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from ..corpus.documents import Document
from ..corpus.groups import Grouping, in_order
from ..encoder.encoder import Encoder
from ..errors import SemconcError, some
from ..methods import change
from ..settings import make_settings
from ..store.store import Corpus, Store, StoreSpec, side_by_side
from .output import SIDES, STORES, Run, running, write_tsv
from .stores import adopt, grouping, only_corpus, open_store


def _no_such_group(value: str, what: str, names: list[str]) -> SemconcError:
    return SemconcError(f"There is no {what} '{value}'. Choose from: {some(names, 12) or 'none'}.")


def _read_split(run: Run, corpus: str | Path, groups: Grouping, values: list[str]) -> None:
    reduction, seen = run.reduction, set()

    def side(document: Document) -> str | None:
        seen.add(value := groups(document))
        return SIDES[values.index(value)] if value in values else None

    reduction.read(reduction.documents(reduction.reader.open(corpus)), side)
    for name, value in zip(SIDES, values, strict=True):
        if value not in seen:
            raise _no_such_group(value, f"document with the {groups.field}", in_order(seen))
        reduction.require_words(name, f"The {groups.field} {value}")


def _stored_sides(
    run: Run, inputs: list[str | Path], values: list[str] | None
) -> tuple[dict[str, Corpus], StoreSpec | None]:
    """The sides that need no encoding."""
    stored, spec = {}, None
    for i, path in enumerate(inputs * 2 if values else inputs):
        if store := open_store(path, run.settings):
            name = values[i] if values else only_corpus(store, path)
            if name not in store.corpora:
                raise _no_such_group(name, f"corpus in {path} named", list(store.corpora))
            spec = spec or store.spec
            spec.require_same(store.spec, f"The stores {inputs[0]} and {path}")
            stored[SIDES[i]] = store.corpora[name]
    return stored, spec


def _require_shared_words(run: Run, stored: list[Corpus], wanted: Callable[[str], bool]) -> None:
    """Found from the text pass, before the long one."""
    intakes, settings = run.reduction.intakes.values(), run.settings
    frequencies = run.reduction.frequencies() + [corpus.sums.words["freq"] for corpus in stored]
    counts = [intake.counts for intake in intakes] + [corpus.info.counts for corpus in stored]
    change.shared_words(frequencies, counts, settings, wanted)


def _sides(
    run: Run, inputs: list[str | Path], groups: Grouping | None, values: list[str] | None
) -> Store:
    """Both corpora, in their stores in the output folder."""
    reduction = run.reduction
    stored, spec = _stored_sides(run, inputs, values)
    if spec:
        if groups:
            raise SemconcError(
                f"The store {inputs[0]} has its groups already: drop --by and --bin."
            )
        adopt(run, spec)
    corpora = dict(stored)
    if len(stored) < 2:
        if spec:
            reduction.encoder = Encoder.for_spec(spec.vectors, run.settings)
            spec.require_same(reduction.spec, "The store and your options")
        if values and groups:
            _read_split(run, inputs[0], groups, values)
        elif values:
            raise SemconcError("--source and --target need --by, the field that has those values.")
        else:
            paths = {s: path for s, path in zip(SIDES, inputs, strict=True) if s not in stored}
            for side, source in {s: reduction.reader.open(p) for s, p in paths.items()}.items():
                reduction.read_corpus(side, source)
        _require_shared_words(run, list(stored.values()), reduction.wanted())
        fresh = reduction.encode(run.settings.min_count)
        corpora, spec = corpora | fresh.corpora, fresh.spec
    assert spec is not None
    for side in SIDES:
        one = Store(spec, {side: corpora[side]})
        corpora |= one.write(run.folder / STORES[side], move=side not in stored).corpora
    return Store(spec, side_by_side({side: corpora[side] for side in SIDES}))


def compare(
    first: str | Path,
    second: str | Path | None = None,
    output: str | Path = "output",
    *,
    by: str | None = None,
    bin: int | None = None,
    source: str | None = None,
    target: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Score every word of two corpora or stores, or of two groups of one, and write `output`.

    `options` are the fields of `Settings`, `paper` and `config`. The result is scores.tsv,
    with the contents of run.json in `attrs["run"]`.
    """
    settings, groups = make_settings(options), grouping(by, bin)
    values = None if source is None or target is None else [str(source), str(target)]
    two = second is not None and (by, source, target) == (None, None, None)
    if not (two or (second is None and values and values[0] != values[1])):
        raise SemconcError(
            "Give two corpora, or one with --by FIELD and two different values for --source "
            "and --target."
        )
    inputs = [first] if second is None else [first, second]
    with running("compare", settings, output) as run:
        store = _sides(run, inputs, groups, values)
        before, after = store.corpora.values()
        wanted = run.reduction.wanted(store)
        with run.reduction.timed("score"):
            whole = store.spec.targets is None and settings.targets is None
            result = change.compare_corpora(before, after, run.settings, wanted, whole)
        apart = change.one_sided(before, after, settings.min_count)
        apart = apart[apart["word"].map(wanted).astype(bool)]
        unscored = run.reduction.unscored_targets(result.scores["word"])
        counts = change.frequency_table(before, after).set_index("word")
        write_tsv(result.scores, run.folder / "scores.tsv")
        write_tsv(apart, run.folder / "one_sided.tsv")
        write_tsv(
            counts.reindex(unscored, fill_value=0).reset_index(),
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
        }
        result.scores.attrs["run"] = run.record(store, facts)
    return result.scores


def demo(output: str | Path = "output", **options: Any) -> pd.DataFrame:
    """`compare` on the first State of the Union addresses against recent ones."""
    return compare("demo:old", "demo:new", output, **options)
