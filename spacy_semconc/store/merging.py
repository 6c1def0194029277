"""Adding up stores: those of different documents, and the shards of one run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..errors import SemconcError, logger, some
from .atomic import SHARED_FROM
from .copies import Copies
from .reading import copy_files
from .store import HASH_FILES, HASHES, TEMPLATES, VOCABULARY, Corpus, Shards, Store, count_documents
from .sums import SAMPLES, Sums, merge_sums
from .templates import MANY_DOCUMENTS, among


def _total(parts: Sequence[Corpus]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part.info.counts)
    return counts


def merge_corpora(
    parts: Sequence[Corpus], folder: Path, name: str, periods: bool = False
) -> Corpus:
    """One corpus from parts that share no document, unless they are `periods` of one store."""
    if any(part.info.floor > 1 for part in parts):
        raise SemconcError(
            f"A part of the corpus '{name}' keeps no sums for rare words, so merging would "
            "miscount them. Merge stores made by `semconc reduce` without --min-count."
        )
    hashes = {kind: np.concatenate([part.hashes(kind) for part in parts]) for kind in HASHES}
    distinct = {kind: np.unique(values) for kind, values in hashes.items()}
    if (shared := len(hashes["documents"]) - len(distinct["documents"])) and not periods:
        raise SemconcError(
            f"The parts of the corpus '{name}' share {shared:,} documents, which would count "
            "twice. Merge each part once."
        )
    if shared := len(hashes["sentences"]) - len(distinct["sentences"]):
        logger.info("%d sentences of '%s' stand in several parts, and count in each.", shared, name)
    distinct[TEMPLATES] = np.sort(np.concatenate([part.hashes(TEMPLATES) for part in parts]))
    merge_sums([part.sums for part in parts], folder, len(distinct["units"]))
    for kind, values in distinct.items():
        np.save(folder / f"{kind}.npy", values)
    texts = [text for part in parts for text in part.texts]
    for number, text in enumerate(texts):
        copy_files(text.folder, folder / "text" / str(number), SHARED_FROM)
    return Corpus.describe(folder, _total(parts), 1, len(texts))


def _check_copies(parts: Mapping[str, Corpus], name: str) -> None:
    """Sums cannot be taken apart again, so near copies are refused as exact ones are."""
    copies = Copies()
    for store, part in parts.items():
        if pairs := [f"{a} of {b}" for a, b in copies.shared([x.folder for x in part.texts])]:
            raise SemconcError(
                f"The parts of the corpus '{name}' share {len(pairs):,} documents, which would "
                f"count twice: {store} holds copies or near copies ({some(pairs, 3)}). Merge each "
                "part once, or reduce these parts as one corpus, with --shard if it is large."
            )
    templates = [part.hashes(TEMPLATES) for part in parts.values()]
    hashes, holders = np.unique(np.concatenate([*map(np.unique, templates)]), return_counts=True)
    many = sum(among(hashes, x) for x in templates) >= MANY_DOCUMENTS
    if shared := np.count_nonzero(many & (holders > 1)):
        logger.info(
            "%d sentences of '%s' stand in several parts with other numbers, and count in each.",
            shared,
            name,
        )


def merge_stores(stores: Mapping[str, Store], scratch: Path) -> Store:
    """Corpora of one name are added up; the others are copied. All end up under `scratch`."""
    (first_name, first), *others = stores.items()
    for name, store in others:
        first.spec.require_same(store.spec, f"{first_name} and {name}")
    bins = {store.bin: name for name, store in stores.items() if store.bin}
    if len(bins) > 1:
        widths = some(f"{width} in {name}" for width, name in bins.items())
        raise SemconcError(
            f"The stores' periods differ in width ({widths}), so those of one name hold different "
            "spans. Make all with one --bin."
        )
    corpora = {}
    names = dict.fromkeys(name for store in stores.values() for name in store.corpora)
    held = {x: {k: v.corpora[x] for k, v in stores.items() if x in v.corpora} for x in names}
    for name, holders in held.items():
        if len(holders) > 1:
            _check_copies(holders, name)
    for number, name in enumerate(names):
        parts, folder = list(held[name].values()), scratch / str(number)
        corpora[name] = merge_corpora(parts, folder, name) if parts[1:] else parts[0].copy(folder)
    return Store(first.spec, corpora, bin=next(iter(bins), None))


def _joined_shards(stores: Mapping[str, Store], partial: bool) -> Shards:
    (first_name, first), *_ = stores.items()
    holders: dict[int, str] = {}
    for name, store in stores.items():
        both = f"{first_name} and {name}"
        if not (first.shards and store.shards):
            raise SemconcError(f"Only one of {both} is a shard. Merge a run's shards first.")
        first.spec.require_same(store.spec, both)
        if first.spec.vectors.precision != store.spec.vectors.precision:
            raise SemconcError(f"{both} differ in precision. Give all shards one --precision.")
        if (first.shards.run, first.shards.count) != (store.shards.run, store.shards.count):
            raise SemconcError(
                f"{both} are shards of different runs: their corpus, settings or number of "
                "shards differ. Make all with one command, changing only I in --shard I/N."
            )
        for number in store.shards.numbers:
            if holders.setdefault(number, name) != name:
                raise SemconcError(
                    f"Shard {number} is given twice: in {holders[number]} and in {name}."
                )
    assert first.shards
    shards = first.shards.model_copy(update={"numbers": sorted(holders)})
    if shards.missing() and not partial:
        raise SemconcError(
            f"Of {shards.count} shards, these are missing: {some(shards.missing(), 20)}. Run "
            "them, or give --partial to join the others now."
        )
    return shards


def _merge_shard_corpora(parts: Sequence[Corpus], folder: Path, complete: bool) -> Corpus:
    merge_sums([part.sums for part in parts], folder, None)
    samples = [Sums(x.folder / SAMPLES) for x in parts if (x.folder / SAMPLES).is_dir()]
    # A shard that was made without text has no samples, and then the whole has none.
    if len(samples) == len(parts):
        merge_sums(samples, folder / SAMPLES, None)
    for name in ("text", VOCABULARY, *HASH_FILES):
        if (parts[0].folder / name).exists():
            copy_files(parts[0].folder / name, folder / name, SHARED_FROM)
    if complete:
        count_documents(folder)
    return Corpus.describe(folder, _total(parts), parts[0].info.floor, parts[0].info.texts)


def merge_shards(stores: Mapping[str, Store], scratch: Path, partial: bool = False) -> Store:
    """The store that one process would have made. With `partial`, shards may be missing."""
    shards = _joined_shards(stores, partial)
    ordered = sorted(
        stores.values(), key=lambda store: store.shards.numbers if store.shards else []
    )
    complete = not shards.missing()
    corpora = {
        name: _merge_shard_corpora([x.corpora[name] for x in ordered], scratch / str(i), complete)
        for i, name in enumerate(ordered[0].corpora)
    }
    return Store(ordered[0].spec, corpora, None if complete else shards, ordered[0].bin)
