"""A word's senses, as clusters of its uses. docs/senses.md gives the reasons for each setting."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from .vmf import unit_vectors

# The most uses of a word that are clustered: the time grows with their square.
MOST_USES = 1024
# In cosine distance between sense vectors, which have one scale for all words.
HEIGHT = 0.225
HEIGHTS = np.linspace(0.15, 0.35, 9)
# A plain model has no such scale. A word's distances are scaled to have this lower quartile.
PLAIN_QUARTILE = 0.175
# A cluster is a sense if it has this share of the uses and the fewest uses, or enough uses.
LEAST_SHARE, FEWEST_USES, ENOUGH_USES = 0.0125, 2, 8
_SHUFFLES = 32


@dataclass(frozen=True)
class Inventory:
    """A word's senses: unit `centres`, and for each its sense. A merged sense has several."""

    centres: np.ndarray
    senses: np.ndarray

    def __len__(self) -> int:
        return int(self.senses.max(initial=0))

    def assign(self, vectors: np.ndarray) -> np.ndarray:
        """The sense of the nearest centre, from 1."""
        if not len(vectors):
            return np.zeros(0, int)
        return self.senses[(vectors @ self.centres.T).argmax(1)]

    def closeness(self, vectors: np.ndarray) -> np.ndarray:
        """Each unit vector's cosine with the nearest centre."""
        return (vectors @ self.centres.T).max(1, initial=-1)

    def numbered(self, vectors: np.ndarray) -> "Inventory":
        """With the senses in the order of how many of these uses they have."""
        if len(self) < 2:
            return self
        sizes = np.bincount(self.assign(vectors) - 1, minlength=len(self))
        numbers = np.argsort(-sizes, kind="stable").argsort() + 1
        return Inventory(self.centres, numbers[self.senses - 1])


@dataclass(frozen=True)
class Clustering:
    """`clusters[h, i]` names the cluster of use `order[i]` at `HEIGHTS[h]`.

    That order depends on the vectors alone.
    """

    inventory: Inventory
    order: np.ndarray
    clusters: np.ndarray


def fair_sample(sizes: np.ndarray, most: int = MOST_USES) -> np.ndarray:
    """How many uses to take from each corpus: equally many as far as they go, and at least one."""
    if sizes.sum() <= most:
        return sizes
    totals = np.minimum(sizes, np.arange(1, sizes.max() + 1)[:, None]).sum(1)
    return np.minimum(sizes, max(1, int((totals <= most).sum())))


def tree_of(vectors: np.ndarray, plain: bool) -> np.ndarray:
    """SciPy's average linkage on the cosine distances of two or more unit vectors."""
    distances = np.maximum(1 - squareform(vectors @ vectors.T, checks=False), 0)
    if plain:
        # Copies of one sentence say nothing of how far uses lie apart.
        apart = distances[distances > 1e-4]
        quartile = np.partition(apart, len(apart) // 4)[len(apart) // 4] if len(apart) else 1
        distances *= PLAIN_QUARTILE / quartile
    return linkage(distances, "average")


def cut(tree: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """For each height and leaf, the highest node above it that is no higher.

    These are the clusters of SciPy's `fcluster`, which takes longer for one height than this
    does for all.
    """
    leaves = len(tree) + 1
    nodes = np.arange(2 * leaves - 1)
    parents = nodes.copy()
    parents[tree[:, :2].astype(int)] = nodes[leaves:, None]
    above = np.where(tree[parents - leaves, 2] <= heights[:, None], parents, nodes)
    offsets = len(nodes) * np.arange(len(heights))[:, None]
    flat = (above + offsets).ravel()
    for _ in range(leaves.bit_length()):
        flat = flat[flat]
    return flat.reshape(above.shape)[:, :leaves] - offsets


def inventory_of(vectors: np.ndarray, clusters: np.ndarray) -> Inventory:
    """The centres of the clusters that are large enough to be senses."""
    sizes = np.bincount(clusters)
    least = np.clip(LEAST_SHARE * len(clusters), FEWEST_USES, ENOUGH_USES)
    large = np.flatnonzero(sizes >= least)
    members = clusters == large[:, None] if len(large) > 1 else np.ones((1, len(clusters)))
    centres = unit_vectors(members.astype(vectors.dtype) @ vectors)
    return Inventory(centres, np.arange(1, len(centres) + 1)).numbered(vectors)


def induce(vectors: np.ndarray, plain: bool = False) -> Clustering:
    """The senses of one or more uses, whose order does not matter. `plain` says: no adapter."""
    order = np.lexsort(vectors[:, :3].T)
    vectors, heights = vectors[order], np.append(HEIGHT, HEIGHTS)
    clusters = np.zeros((len(heights), len(vectors)), int)
    if len(vectors) > 1:
        clusters = cut(tree_of(vectors, plain), heights)
    return Clustering(inventory_of(vectors, clusters[0]), order, clusters[1:])


def _entropy_terms(shares: np.ndarray) -> np.ndarray:
    return -shares * np.log2(shares + 1e-30)


@lru_cache(MOST_USES)
def _shuffles(count: int) -> np.ndarray:
    return np.random.default_rng(0).random((_SHUFFLES, count)).argsort(1).astype(np.int16)


def sense_change(clusters: np.ndarray, documents: np.ndarray, after: np.ndarray) -> float:
    """How far two sides' uses fall in different clusters, beyond what chance gives: 0 to 1.

    At each height, D is the Jensen-Shannon divergence of the sides' shares of the clusters, and E
    its mean when documents are dealt to the sides at random. The root of (D - E) / (1 - E) is a
    distance. Its mean over the heights is squared again, which keeps noise near 0.
    Each use has its column of `clusters`, its document's number, and whether it is `after`.
    """
    heights, uses = clusters.shape
    names = clusters + (clusters.max() + 1) * np.arange(heights)[:, None]
    columns = np.cumsum(np.bincount(names.ravel()) > 0) - 1
    members = np.zeros((uses, columns[-1] + 1), np.float32)
    members[np.arange(uses), columns[names]] = 1
    distinct, firsts, numbers = np.unique(documents, return_index=True, return_inverse=True)
    later = after[firsts].sum()
    # Documents are dealt in the order of their first uses, so that their names do not matter.
    numbers = firsts.argsort().argsort()[numbers]
    dealt = _shuffles(len(distinct))[:, numbers] < min(later, len(distinct) - later)
    sides = np.vstack([after, dealt]).astype(np.float32)
    sizes, counts = sides.sum(1, keepdims=True), sides @ members
    p, q = counts / sizes, (members.sum(0) - counts) / (uses - sizes)
    terms = _entropy_terms((p + q) / 2) - (_entropy_terms(p) + _entropy_terms(q)) / 2
    divergences = np.add.reduceat(terms, columns[names.min(1)], axis=1)
    chance = divergences[1:].sum(0) / _SHUFFLES
    beyond = (divergences[0] - chance) / np.maximum(1 - chance, 0.05)
    # The root would blow rounding errors up.
    return float(np.sqrt(beyond.clip(0, 1) * (beyond > 1e-5)).sum() / heights) ** 2
