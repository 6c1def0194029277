"""Making stores, merging them, and taking them as the input of an analysis."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..corpus.groups import Grouping, in_order
from ..encoder.encoder import Encoder
from ..errors import SemconcError, some
from ..settings import ENCODER, Settings, make_settings
from ..store.atomic import staging
from ..store.store import Store, StoreSpec, is_store, merge_stores
from .output import Run

WHOLE = "corpus"


def grouping(by: str | None, bin: int | None) -> Grouping | None:
    if by is None and bin is not None:
        raise SemconcError("--bin needs --by, the field to put in bins.")
    return Grouping(by, bin) if by else None


def open_store(path: str | Path, settings: Settings) -> Store | None:
    """The store at `path`, if it is one. Settings that were asked for must be the store's."""
    folder = Path(path).expanduser()
    if not is_store(folder):
        return None
    store = Store.open(folder)
    asked = settings.model_fields_set
    spec = store.spec
    wanted = settings.model_dump(include=asked & set(StoreSpec.model_fields) - {"targets", "lang"})
    if asked & set(ENCODER) - {"precision", "device"}:
        given = settings.model_dump(include=asked & set(ENCODER))
        if "layer" in given:
            given.setdefault("shift_layer", "auto")
        stored = Encoder.for_spec(spec.vectors, settings)
        wanted["vectors"] = Encoder(stored.settings.model_copy(update=given), stored.files).spec
    spec.require_same(spec.model_copy(update=wanted), f"The store {path} and your options")
    return store


def adopt(run: Run, spec: StoreSpec) -> None:
    """Read, encode and report other input as a store was."""
    vectors, reduction = spec.vectors, run.reduction
    stored = spec.model_dump(exclude={"vectors", "targets"}) | vectors.settings()
    given = run.settings.model_dump(include=run.settings.model_fields_set)
    run.settings = run.settings.model_copy(update=stored | {"model": vectors.model} | given)
    reduction.settings = reduction.reader.settings = run.settings
    if spec.targets is None and reduction.targets:
        reduction.whole_vocabulary = True
        if phrases := reduction.targets.phrases():
            raise SemconcError(
                f"A store of the whole vocabulary holds no phrases, such as {some(phrases, 2)}. "
                "Run on the corpus itself, or make the store with these --targets."
            )


def only_corpus(store: Store, path: str | Path) -> str:
    if len(store.corpora) > 1:
        raise SemconcError(
            f"The store {path} holds several corpora: {some(store.corpora, 12)}. Give it alone, "
            "and choose two with --source and --target."
        )
    return next(iter(store.corpora))


def _new_store(output: str | Path) -> tuple[AbstractContextManager[Path], str]:
    """A place beside `output` to build a store, and its name there."""
    out = Path(output).expanduser().resolve()
    if out.exists() and not (out.is_dir() and (is_store(out) or not any(out.iterdir()))):
        raise SemconcError(f"{output} exists and is not a store. Give -o a new folder.")
    if is_store(out) and any(
        not re.fullmatch(r"store\.json|\d+|\.DS_Store", p.name) for p in out.iterdir()
    ):
        raise SemconcError(f"{output} holds files that are not the store's. Give -o a new folder.")
    return staging(out.parent), out.name


def reduce(
    corpus: str | Path,
    output: str | Path,
    *,
    by: str | None = None,
    bin: int | None = None,
    **options: Any,
) -> None:
    """Encode a corpus into a store, to compare or merge later. `by` keeps each group apart."""
    settings, groups = make_settings(options), grouping(by, bin)
    place, name = _new_store(output)
    with place as folder:
        run = Run("reduce", settings, folder)
        reduction = run.reduction
        source = reduction.reader.open(corpus)
        if groups:
            reduction.read_groups(source, groups)
        else:
            reduction.read_corpus(WHOLE, source)
        run.describe(reduction.encode().write(folder / name, move=True))
        reduction.scratch.rmdir()


def merge(stores: Sequence[str | Path], output: str | Path) -> None:
    """Add up stores of different documents. Corpora of one name become one."""
    opened = {f"{path} (number {i})": Store.open(Path(path)) for i, path in enumerate(stores, 1)}
    if not opened:
        raise SemconcError("Name the stores to merge.")
    place, name = _new_store(output)
    with place as folder:
        merged = merge_stores(opened, folder / ".scratch")
        ordered = {group: merged.corpora[group] for group in in_order(merged.corpora)}
        Store(merged.spec, ordered).write(folder / name, move=True)
        (folder / ".scratch").rmdir()
