"""Typical uses and a map of each word, from the few vectors that a store keeps. No encoder runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .. import vmf
from ..cores import on_all_cores
from ..store.store import Corpus, Store
from ..store.sums import SAMPLE_SCALE
from ..store.text import Use

# A store of many parts has a sample from each.
_MOST = 48
_BATCH = 64


@dataclass(frozen=True)
class Sampled:
    """`places` of one corpus's uses, the most typical first, and the first of those `uses`."""

    places: np.ndarray
    uses: list[Use]


def _samples(corpus: Corpus, words: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each word: the text and address of each sampled use, and its vector."""
    parts = []
    for number, (_, sums) in enumerate(corpus.samples):
        spans = sums.spans(words)
        addresses = sums.column("block", spans).astype(np.int64)
        places = np.stack([np.full_like(addresses, number), addresses], 2)
        rows = zip(places, sums.read(spans), spans[:, 1], strict=True)
        parts.append([(a[:size], b[:size, 0]) for a, b, size in rows])
    joined = [
        [np.concatenate(column) for column in zip(*own, strict=True)]
        for own in zip(*parts, strict=True)
    ]
    return [(a[:: len(a) // _MOST + 1], b[:: len(a) // _MOST + 1]) for a, b in joined]


def _means(corpus: Corpus, words: Sequence[str]) -> np.ndarray:
    def of(spans: np.ndarray) -> np.ndarray:
        n, sums = corpus.sums.blocks(spans)
        return sums[:, :, 0].sum(1) / n.sum(1, keepdims=True).astype(np.float32)

    batches = np.array_split(corpus.sums.spans(words), len(words) // _BATCH + 1)
    return np.concatenate(on_all_cores(of, zip(batches)))


def _plane(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(0)
    sizes, axes = np.linalg.eigh(centred @ centred.T)
    return (axes * np.sqrt(np.maximum(sizes, 0)))[:, [-1, -2]]


def sampled_uses(
    store: Store, words: Sequence[str], with_all: int, typical: int
) -> Iterator[tuple[str, list[Sampled]]]:
    """The first `with_all` words get the sentence of every sampled use, the others `typical`."""
    corpora = list(store.corpora.values())
    if not all(corpus.samples for corpus in corpora):
        return
    samples = [_samples(corpus, words) for corpus in corpora]
    means = [_means(corpus, words) for corpus in corpora]

    def ranked(i: int) -> list[tuple[np.ndarray, list]]:
        vectors = [side[i][1].astype(np.float32) / SAMPLE_SCALE for side in samples]
        direction = vmf.typical_direction(means[0][i], means[1][i])
        places = np.split(_plane(np.concatenate(vectors)), [len(vectors[0])])
        sides = []
        for side, sign in enumerate((1, -1)):
            order = np.argsort(-sign * (vectors[side] @ direction), kind="stable")
            chosen = samples[side][i][0][order][: None if i < with_all else typical].tolist()
            sides.append((places[side][order], chosen))
        return sides

    usable = [i for i in range(len(words)) if all(len(side[i][1]) for side in samples)]
    found = dict(zip((words[i] for i in usable), on_all_cores(ranked, zip(usable)), strict=True))
    wanted = defaultdict(list)
    for sides in found.values():
        for side, (_, chosen) in enumerate(sides):
            for text, address in chosen:
                wanted[side, text].append(address)
    uses: dict[tuple[int, int, int], Use] = {}
    for (side, text), addresses in wanted.items():
        own = corpora[side].samples[text][0].uses_at(addresses)
        uses.update(((side, text, x), use) for x, use in zip(addresses, own, strict=True))
    for word, sides in found.items():
        yield (
            word,
            [Sampled(x, [uses[i, a, b] for a, b in chosen]) for i, (x, chosen) in enumerate(sides)],
        )
