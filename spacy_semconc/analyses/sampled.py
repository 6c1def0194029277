"""Typical uses and a map of each word, from the few vectors that a store keeps. No encoder runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..cores import on_all_cores
from ..methods import vmf
from ..store.corpus import Corpus
from ..store.store import Store
from ..store.text import Use

_MOST = 48
_BATCH = 64


@dataclass(frozen=True)
class Sampled:
    """`places` of one corpus's uses, the most typical first, and the first of those `uses`."""

    places: np.ndarray
    uses: list[Use]


def _samples(corpus: Corpus, words: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each word: the text and address of each sampled use, and its vector."""
    found = (kept[:_MOST] for kept in corpus.kept(words))
    return [(np.column_stack([x.texts, x.addresses]), x.vectors) for x in found]


def _means(corpus: Corpus, words: Sequence[str]) -> np.ndarray:
    def of(start: int) -> np.ndarray:
        n, sums = corpus.cells(words[start : start + _BATCH])
        return sums[:, :, 0].sum(1) / n.sum(1, keepdims=True).astype(np.float32)

    return np.concatenate(on_all_cores(of, zip(range(0, len(words), _BATCH))))


def _plane(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(0)
    sizes, axes = np.linalg.eigh(centred @ centred.T)
    return (axes * np.sqrt(np.maximum(sizes, 0)))[:, [-1, -2]]


def sampled_uses(
    store: Store, words: Sequence[str], with_all: int, typical: int
) -> Iterator[tuple[str, list[Sampled]]]:
    """The first `with_all` words get the sentence of every sampled use, the others `typical`."""
    corpora = list(store.corpora.values())
    if not all(corpus.has_text for corpus in corpora):
        return
    samples = [_samples(corpus, words) for corpus in corpora]
    means = [_means(corpus, words) for corpus in corpora]

    def ranked(i: int) -> list[tuple[np.ndarray, list]]:
        vectors = [side[i][1] for side in samples]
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
        own = corpora[side].texts[text].uses_at(addresses)
        uses.update(((side, text, x), use) for x, use in zip(addresses, own, strict=True))
    for word, sides in found.items():
        yield (
            word,
            [Sampled(x, [uses[i, a, b] for a, b in chosen]) for i, (x, chosen) in enumerate(sides)],
        )
