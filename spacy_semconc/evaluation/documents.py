"""A benchmark's uses as documents for the reducer."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from spacy.tokens import Doc

from ..corpus.documents import Document, Sentence, lay_out
from ..corpus.records import Record
from ..errors import SemconcError
from ..store.blocks import digest
from .datasets import Usage


def sample(usages: list[Usage], most: int | None, seed: int) -> list[Usage]:
    """At most `most` uses of each word on each side, chosen by hash."""
    groups = defaultdict(list)
    for usage in usages:
        groups[usage.word, usage.side].append(usage)
    for group in groups.values():
        group.sort(key=lambda usage: digest(f"{usage.start} {usage.text}", seed))
    return [usage for group in groups.values() for usage in group[:most]]


def by_sentence(usages: list[Usage]) -> list[list[Usage]]:
    by_text = defaultdict(list)
    for usage in usages:
        by_text[usage.side, usage.text].append(usage)
    return list(by_text.values())


def to_records(usages: list[Usage], tokenize: Callable[[str], Doc]) -> Iterator[Record]:
    """One document for each sentence, however many targets it holds. Its id is its number."""
    for number, group in enumerate(by_sentence(usages)):
        side, text = group[0].side, group[0].text
        doc = tokenize(text)
        layout = lay_out(doc, starts=[0])
        starts = doc.to_array("IDX").astype(int)[layout.tokens]
        ends = starts + [len(word) for word in layout.words]
        firsts = np.searchsorted(ends, [usage.start for usage in group], side="right").tolist()
        lasts = np.searchsorted(starts, [usage.end for usage in group], side="left").tolist()
        keys = [usage.word for usage in group]
        if any(first >= last for first, last in zip(firsts, lasts, strict=True)):
            raise SemconcError(
                f"The offsets of a use of {keys[0]} point at no word in {text[:80]!r}. "
                "Correct them in the dataset."
            )
        sentence = Sentence(layout.words, layout.spaces, keys, firsts, lasts)
        yield Record(Document(str(number), [sentence]), {"id": number, "side": side})
