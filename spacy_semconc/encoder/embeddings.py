"""What a model knows of a word before it reads anything: the embeddings of its pieces."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from .files import ModelFiles
from .pieces import Splitter, range_means


@lru_cache(maxsize=1)
def _table(files: ModelFiles) -> tuple[Splitter, np.ndarray]:
    from .loading import load

    splitter, model = load(files)
    return splitter, model.get_input_embeddings().weight.detach().numpy()


def piece_embeddings(words: Sequence[str], files: ModelFiles) -> np.ndarray:
    """Each word's mean over its pieces. An adapter leaves these as they are."""
    splitter, table = _table(replace(files, adapter=None))
    pieces = [splitter.tokenizer.encode(word, add_special_tokens=False).ids for word in words]
    ends = np.cumsum([0, *map(len, pieces)])
    ids = np.array([number for own in pieces for number in own], np.int64)
    return range_means(ends[:-1], ends[1:], len(ids)) @ table[ids]
