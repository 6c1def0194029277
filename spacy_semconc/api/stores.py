"""Making stores, merging them, and taking them as the input of an analysis."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ..corpus.fields import Condition, ends_of
from ..corpus.groups import Grouping, grouping, in_order
from ..corpus.memory import Input, Texts, as_corpus
from ..corpus.tables import field_name
from ..encoder.encoder import Encoder
from ..errors import SemconcError, logger, some
from ..settings import DEFAULTS, Settings, make_settings
from ..settings.common import ENCODER, ReduceOptions
from ..store.merging import merge_shards, merge_stores, rebin
from ..store.spec import StoreSpec
from ..store.store import Store, is_store
from ..written import files_in, store_files
from .dry_run import Plan, plan
from .output import Run, replacing

WHOLE = "corpus"
MAX_SHARDS = 100_000
_NOT_SETTINGS = {"targets", "lang", "vectors", "pos"}


def _is_its_field(name: str, store: Store) -> bool:
    return field_name(name) in ("period", field_name(store.by or ""))


def grouping_of(corpus: Input, by: str | None, bin: int | None) -> Grouping | None:
    """A store has its groups already, and `binned` joins them."""
    if not is_store(corpus):
        return grouping(by, bin)
    if by is not None and not _is_its_field(by, Store.open(str(corpus))):
        raise SemconcError(f"The store {corpus} has its groups already: drop --by.")
    return None


def binned(run: Run, store: Store, path: Input, bin: int | None) -> Store:
    """With `bin`, the store's periods in wider ones."""
    if bin is None or bin == store.bin:
        return store
    if not all(map(ends_of, store.corpora)):
        raise SemconcError(
            f"--bin needs numbers or dates, and the store {path} has: {some(store.corpora, 12)}."
        )
    return rebin(store, Grouping("period", bin), run.folder.with_name("bins"))


def _periods(store: Store, path: Input, chosen: Sequence[Condition]) -> Store:
    names = [x for x in store.corpora if all(test({test.field: x}) for test in chosen)]
    if not names:
        raise SemconcError(
            f"--where leaves no period of the store {path}. It has: {some(store.corpora, 12)}."
        )
    return replace(store, corpora={name: store.corpora[name] for name in names})


def open_store(path: Input, settings: Settings, periods: bool = False) -> Store | None:
    """The store at `path`, if it is one. Settings that were asked for must be the store's.

    With `periods`, --where may choose among them.
    """
    if not is_store(path):
        return None
    store, asked = Store.open(str(path)), settings.model_fields_set
    if settings.where:
        conditions = [Condition.parse(text) for text in settings.where]
        if not (periods and all(_is_its_field(x.field, store) for x in conditions)):
            raise SemconcError(
                f"--where cannot choose among the documents of the store {path}, which are summed "
                "already. Give it to `semconc reduce`. To choose periods, give `timeline` a range "
                "such as --where period=1850-1950, or `compare` --source and --target."
            )
        store = _periods(store, path, conditions)
    spec = store.spec
    spec.require_classes(settings.pos, f"The store {path}")
    wanted = settings.model_dump(include=asked & set(StoreSpec.model_fields) - _NOT_SETTINGS)
    given = settings.model_dump(include=asked & set(ENCODER))
    given = {name: value for name, value in given.items() if value != "auto"}
    if set(given) - {"precision", "device"}:
        if "layer" in given:
            given.setdefault("shift_layer", "auto")
        stored = Encoder.for_spec(spec.vectors, settings)
        stored = stored.plain() if settings.wants_layers else stored
        wanted["vectors"] = Encoder(stored.settings.model_copy(update=given), stored.files).spec
    spec.require_same(spec.model_copy(update=wanted), f"The store {path} and your options")
    return store


def adopt(run: Run, spec: StoreSpec) -> None:
    """Read, encode and report other input as a store was."""
    vectors, builder = spec.vectors, run.builder
    stored = spec.model_dump(exclude={"vectors", "targets"}) | vectors.settings()
    given = run.settings.model_dump(include=run.settings.model_fields_set)
    given = {name: value for name, value in given.items() if value != "auto"}
    settings = run.settings.model_copy(update=stored | {"model": vectors.model} | given)
    builder.settings = settings
    # A narrower --pos only chooses among the scores.
    builder.reader.settings = settings.model_copy(update={"pos": spec.pos})
    if spec.targets is None and builder.targets:
        builder.whole_vocabulary = True
        if phrases := builder.targets.phrases():
            raise SemconcError(
                f"A store of the whole vocabulary holds no phrases, such as {some(phrases, 2)}. "
                "Run on the corpus itself, or make the store with these --targets."
            )


def only_corpus(store: Store, path: Input) -> str:
    if len(store.corpora) > 1:
        raise SemconcError(
            f"The store {path} holds several corpora: {some(store.corpora, 12)}. Give it alone, "
            "and choose two with --source and --target."
        )
    return next(iter(store.corpora))


def _new_store(
    command: str, settings: Settings, output: str | Path
) -> AbstractContextManager[tuple[Run, Path]]:
    """A run beside `output`, and the place at which to write the store."""
    out = Path(output).expanduser()
    if any(files_in(out.resolve())) and not store_files(out):
        raise SemconcError(f"{output} exists and is not a store. Give -o a new folder.")
    return replacing(command, settings, output, lambda folder: store_files(folder).__contains__)


def _shard(text: str | None) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", "1/1" if text is None else str(text).strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= MAX_SHARDS:
        raise SemconcError(
            f"--shard cannot be '{text}'. Give I/N, such as 3/20, with I from 1 to N and N up to "
            f"{MAX_SHARDS:,}."
        )
    return int(found[1]), int(found[2])


def reduce(
    corpus: str | Path | Texts,
    output: str | Path,
    *,
    by: str | None = None,
    bin: int | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    **options: Unpack[ReduceOptions],
) -> Plan | None:
    """Encode a corpus into a store, to compare or merge later. `by` keeps each group apart.

    `shard` is "I/N": this process encodes one of N parts, for `merge` to join. With
    `min_count` given, rarer words keep their counts and no vectors.
    """
    settings, groups, part = make_settings(options), grouping(by, bin), _shard(shard)
    corpus = as_corpus(corpus)
    if part[1] > 1 and settings.precision in ("auto", "float"):
        logger.info(
            "Shards use fp32, which every node has. If all of yours have a faster --precision, "
            "give that to each."
        )
        settings = settings.model_copy(update={"precision": "fp32"})
    if dry_run:
        return plan(settings, [(corpus, groups or (lambda fields: WHOLE))], shards=part[1])
    with _new_store("reduce", settings, output) as (run, place):
        builder = run.builder
        source = builder.open(corpus)
        run.check()
        if groups:
            builder.read_groups(source, groups)
        else:
            builder.read_corpus(WHOLE, source)
        store = builder.encode(settings.min_count if "min_count" in options else 1, part)
        store = store.write(place, text=settings.text, scratch=True)
        if not store.shards:
            run.describe(store)
        run.say_unread()
    return None


def merge(
    stores: Sequence[str | Path], output: str | Path, *, partial: bool = False, text: bool = True
) -> None:
    """Join the shards of a run, or add up stores of different documents.

    Corpora of one name become one. `partial` allows shards to be missing, for a later merge.
    """
    opened = {
        f"{path} (number {i})": Store.open(path, shards=True) for i, path in enumerate(stores, 1)
    }
    if not opened:
        raise SemconcError("Name the stores to merge.")
    with _new_store("merge", DEFAULTS, output) as (run, place):
        scratch = run.folder.with_name("merged")
        if any(store.shards for store in opened.values()):
            merged = merge_shards(opened, scratch, partial)
        else:
            merged = merge_stores(opened, scratch)
        ordered = {group: merged.corpora[group] for group in in_order(merged.corpora)}
        replace(merged, corpora=ordered).write(place, text=text, scratch=True)
