"""Blocks: the independent parts of a corpus that error bars are built from.

A block is a 64-bit number: a unit's hash, with the run of sentences in the low byte. As a
corpus gains units its blocks are coarsened, always the same way, so the result depends on
neither the order nor the grouping of merges, and a word never has more than `BLOCKS` blocks.
"""

import hashlib

import numpy as np

BLOCKS = 32
# With fewer units than this, documents are cut into runs of consecutive sentences.
FEW_UNITS = 5
_RUN_BITS = np.uint64(8)


def hasher(seed: int = 0) -> hashlib.blake2b:
    return hashlib.blake2b(digest_size=8, salt=seed.to_bytes(8, "little"))


def as_number(state: hashlib.blake2b) -> int:
    return int.from_bytes(state.digest(), "little")


def digest(text: str, seed: int = 0) -> int:
    state = hasher(seed)
    state.update(text.encode())
    return as_number(state)


def unit_of(number: int) -> int:
    """A hash, with room for the run."""
    return number & ~0xFF


def coarsen(blocks: np.ndarray, units: int) -> np.ndarray:
    """The blocks of a corpus that has `units` units."""
    if units > BLOCKS:
        return (blocks >> _RUN_BITS) % np.uint64(BLOCKS) << _RUN_BITS
    bits = _RUN_BITS if units >= FEW_UNITS else np.uint64(max(units - 1, 0).bit_length())
    return blocks >> bits << bits
