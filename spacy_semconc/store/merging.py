"""Adding up stores: those of different documents, and the shards of one run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..atomic import SHARED_FROM, link_tree
from ..corpus.groups import Grouping, in_order
from ..errors import SemconcError, logger, some
from ..lists import firsts_of
from .copies import Copies
from .corpus import HASHES, OF_TEXT_PASS, TEMPLATES, Corpus, CorpusInfo, count_documents
from .format_2 import SAMPLES
from .merge_vectors import merge_vectors
from .store import Shards, Store
from .templates import MANY_DOCUMENTS, among
from .vectors import Vectors


def _merged(
    parts: Sequence[Corpus], folder: Path, units: int, first_texts: Sequence[int | None]
) -> Corpus:
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part.info.counts)
    infos = [part.info for part in parts]
    info = CorpusInfo(
        counts=counts,
        floor=max(x.floor for x in infos),
        texts=sum(x.texts for x in infos),
        cap=min(x.cap for x in infos),
        sums_hold_all=any(x.sums_hold_all for x in infos),
        units=units,
    )
    merge_vectors([part.vectors for part in parts], folder, units, info.cap, first_texts)
    return Corpus(folder, info)


def _lacks_vectors(parts: Sequence[Corpus]) -> bool:
    """Whether a word that reaches the floor in all parts together fell under it in one."""
    totals = pd.concat([part.words["freq"] for part in parts]).groupby(level=0).sum()
    floor = max(part.info.floor for part in parts)
    for vectors in (part.vectors for part in parts):
        rows = np.diff(vectors.cell_bounds) + np.diff(vectors.use_bounds)
        if (totals[vectors.words.index[rows == 0]] >= floor).any():
            return True
    return False


def merge_corpora(
    parts: Sequence[Corpus], folder: Path, name: str, periods: bool = False
) -> Corpus:
    """One corpus from parts that share no document, unless they are `periods` of one store."""
    if any(x.info.floor > 1 for x in parts) and (not periods or _lacks_vectors(parts)):
        raise SemconcError(
            f"A part of the corpus '{name}' keeps no vectors for rare words, so merging would "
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
    firsts = firsts_of(np.array([part.info.texts for part in parts])).tolist()
    merged = _merged(parts, folder, len(distinct["units"]), firsts)
    for kind, values in distinct.items():
        np.save(folder / f"{kind}.npy", values)
    texts = [text for part in parts for text in part.texts]
    for number, text in enumerate(texts):
        link_tree(text.folder, folder / "text" / str(number), SHARED_FROM)
    return merged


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
    return Store(first.spec, corpora, bin=next(iter(bins), None), by=first.by)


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
    # The first shard has the text, unless it was made without.
    placed = parts[0].info.texts or "documents" not in parts[0].info.counts
    merged = _merged(parts, folder, parts[0].info.units, [0 if placed else None] * len(parts))
    if all((x.folder / SAMPLES).is_dir() for x in parts):
        merge_vectors([Vectors(x.folder / SAMPLES) for x in parts], folder / SAMPLES, 1, 0)
    for name in OF_TEXT_PASS:
        if (parts[0].folder / name).exists():
            link_tree(parts[0].folder / name, folder / name, SHARED_FROM)
    if complete:
        count_documents(folder)
    return merged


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
    return Store(
        ordered[0].spec, corpora, None if complete else shards, ordered[0].bin, ordered[0].by
    )


def rebin(store: Store, groups: Grouping, scratch: Path) -> Store:
    """The store's periods, joined into wider bins under `scratch`."""
    if store.bin and groups.bin and groups.bin % store.bin:
        raise SemconcError(
            f"The store's periods are {store.bin} wide, so --bin must be a multiple of that. "
            "For another width, run on the corpus itself."
        )
    bins: dict[str, list[Corpus]] = {}
    for name, corpus in store.corpora.items():
        bins.setdefault(groups({"id": name, groups.field: name}), []).append(corpus)
    corpora = {
        name: merge_corpora(bins[name], scratch / str(number), name, periods=True)
        for number, name in enumerate(in_order(bins))
    }
    return replace(store, corpora=corpora, bin=groups.bin)
