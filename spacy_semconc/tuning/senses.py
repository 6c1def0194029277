"""The senses of the training data as arrays, with a vector for the gloss of each."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..encoder.encoder import Encoder, chunked
from ..encoder.pieces import range_means
from ..lists import firsts_of
from ..progress import progress_bar
from .tagged import Tagged
from .wordnet import WordNet

# The first words of a gloss say what a thing is. The rest is slow to embed and adds little.
_SYNONYMS, _GLOSS_WORDS = 3, 20
# The weight in a gloss's vector of the mean of its kin's.
_KIN_WEIGHT = 0.4


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9)


def embed_glosses(glosses: Sequence[list[str]], encoder: Encoder) -> np.ndarray:
    """The mean of each gloss's word vectors."""
    means = []
    with progress_bar("Embedding glosses", len(glosses), "glosses") as bar:
        for chunk in chunked(glosses):
            sizes = np.array([len(gloss) for gloss in chunk])
            vectors, starts = encoder(chunk)[0][:, 0], firsts_of(sizes)
            means.append(range_means(starts, starts + sizes, len(vectors)) @ vectors)
            bar.update(len(chunk))
    return np.concatenate(means)


@dataclass(frozen=True)
class Senses:
    """A sense is a lemma with a synset. A lemma's senses lie together, used or not."""

    numbers: dict[tuple[str, str], int]
    # For each sense: where its lemma's senses start, and how many they are.
    first: np.ndarray
    sisters: np.ndarray
    uses: np.ndarray
    supersense: np.ndarray
    gloss: np.ndarray

    @classmethod
    def of(
        cls,
        sentences: list[Tagged],
        wordnet: WordNet,
        embed: Callable[[list[list[str]]], np.ndarray],
    ) -> "Senses":
        counts = Counter((use.lemma, use.synset) for x in sentences for use in x.uses)
        options = {lemma: set(wordnet.by_lemma.get(lemma, ())) for lemma, _ in sorted(counts)}
        for lemma, synset in counts:
            options[lemma].add(synset)
        senses = [(lemma, synset) for lemma, own in options.items() for synset in sorted(own)]
        sizes = np.array([len(own) for own in options.values()])
        names = sorted({synset for _, synset in senses})
        rows = {name: row for row, name in enumerate(names)}
        synsets = [wordnet.synsets.get(name) for name in names]
        glosses = [
            (f"{', '.join(x.words[:_SYNONYMS])}: {x.definition}" if x else f"the word {name[1:]}")
            .replace("_", " ")
            .split()[:_GLOSS_WORDS]
            for name, x in zip(names, synsets, strict=True)
        ]
        own = _unit(embed(glosses))
        own = _unit(own - own.mean(0))
        vectors = own.copy()
        for row, found in enumerate(synsets):
            if found and (kin := [rows[name] for name in found.kin if name in rows]):
                vectors[row] += _KIN_WEIGHT * _unit(own[kin].sum(0))
        places = [rows[synset] for _, synset in senses]
        return cls(
            numbers={sense: number for number, sense in enumerate(senses)},
            first=np.repeat(firsts_of(sizes), sizes),
            sisters=np.repeat(sizes, sizes),
            uses=np.array([counts[sense] for sense in senses]),
            supersense=np.array([x.supersense + 1 if x else 0 for x in synsets])[places],
            gloss=_unit(vectors)[places].astype(np.float32),
        )
