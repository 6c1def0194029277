"""How alike two texts are: MinHash to suspect a copy, and an alignment to prove it.

A text here is its `letters`: what is left without case, spacing and punctuation, a byte each.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA, Levenshtein
from rapidfuzz.process import cpdist
from rensa import RMinHash

from ..corpus.normal import normal_form
from ..lists import Lists, coded, firsts_of, mapped, ranges, relisted, sizes_of

SLOTS = 128
# Signatures that were made in another way cannot be compared with these.
SCHEME = f"minhash-{RMinHash.ALGORITHM_VERSION}.1"
# In a shorter text, one other word may be all that it has to say.
FEWEST_LETTERS = 100
# With 5% slips in each of two copies, 29% of such runs of letters are in both. In unrelated
# English texts of the sketched length, a few in a hundred are.
_SHINGLE = 12
_SKETCHED = 30_000
_WINDOW, _A_WORD = 40, 4
# This many letters are aligned at a time, within as many of where the last ones led.
_STRETCH = 200_000
# A window goes on from the one before if it is displaced by no more letters than this.
_DRIFT = 12
# Shares of letters that differ: of a copy, of one of its sentences, and of unrelated windows.
_SLIPS, _SLIPS_OF_SENTENCE, _UNRELATED = 0.2, 0.25, 0.5
# A whole copy may have this share of other text, such as a running head, in runs of so many
# letters. The more slips it has, the longer is the worst run that they make by chance.
_OTHER_SHARE, _OTHER_RUN = 0.05, (100, 300)
# Up to this length, one edit distance of the whole is quicker than an alignment.
_SHORT = 4000
_NOT_ALPHANUMERIC = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u205e\u3001\u3002]+")
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Match(NamedTuple):
    """Whether a text is a near copy as a whole, and which of its sentences are."""

    whole: bool
    copied: np.ndarray


@lru_cache(maxsize=1 << 17)
def _content(token: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", normal_form(token)).casefold()


def contents_of(sentences: Lists) -> pa.Array:
    """What is left of each without case, spacing and punctuation."""
    types, codes = coded(sentences)
    contents = mapped(_content, types, pc.ascii_lower(types)).take(codes)
    return pc.binary_join(relisted(contents, sizes_of(sentences)), "")


def letters_of(content: str) -> bytes:
    """The low byte of each character, so that a slip counts the same in any script."""
    return content.encode() if content.isascii() else content.encode("utf-32-le")[::4]


def _shingles(letters: bytes) -> np.ndarray:
    """A hash of the run that starts at each letter."""
    count = len(letters) - _SHINGLE + 1
    if count < 1:
        return np.zeros(0, np.uint64)
    hashes = np.ndarray(count, "<u8", letters, 0, 1) * _ODD
    hashes ^= hashes >> np.uint64(32)
    hashes += np.ndarray(count, "<u4", letters, 8, 1)
    hashes *= _ODD
    return hashes


def signatures(texts: Sequence[bytes]) -> list[np.ndarray]:
    """The share of slots in which two agree estimates their Jaccard similarity.

    That of a text with too few letters is empty.
    """
    openings = [text[:_SKETCHED] for text in texts if len(text) >= FEWEST_LETTERS]
    ends = np.cumsum([len(text) for text in openings], dtype=np.int64)
    across = ends[:-1, None] - np.arange(1, _SHINGLE)
    flat = np.delete(_shingles(b"".join(openings)), across.ravel())
    bounds = np.append(0, ends - np.arange(1, len(ends) + 1) * (_SHINGLE - 1)).astype(np.uint64)
    rows = iter(RMinHash.digest_matrix_from_flat_token_hashes(flat, bounds, SLOTS, 0).to_rows())
    return [np.array(next(rows) if len(x) >= FEWEST_LETTERS else [], np.uint32) for x in texts]


def _anchors(text: bytes, original: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Where shingles start in the text that the original has just once, and where they do there."""
    theirs, ours = _shingles(original), _shingles(text)
    # With its place in the low bits of each hash, one plain sort brings equal shingles together.
    bits = np.uint64((len(theirs) + len(ours)).bit_length())
    both = np.concatenate([theirs, ours]) >> bits << bits
    both = np.sort(both | np.arange(len(both), dtype=np.uint64))
    hashes, places = both >> bits, (both - (both >> bits << bits)).astype(np.int64)
    first = np.append(True, hashes[1:] != hashes[:-1])
    met = first[:-1] & ~first[1:] & (places[:-1] < len(theirs)) & (places[1:] >= len(theirs))
    at = np.flatnonzero(met)
    there = np.full(len(ours), -1)
    there[places[at + 1] - len(theirs)] = places[at]
    here = np.flatnonzero(there >= 0)
    return here, there[here]


def _steady(shifts: np.ndarray, before: int, after: int) -> np.ndarray:
    """Which anchors to trust. A slip can make a few words that stand elsewhere in the original."""
    firsts = np.flatnonzero(np.diff(shifts, prepend=shifts[:1] - 1))
    sizes = np.diff(firsts, append=len(shifts))
    near = np.abs(np.diff(shifts[firsts], prepend=before, append=after)) <= _DRIFT
    return np.repeat(near[:-1] | near[1:] | (sizes >= _WINDOW), sizes)


def _shifts(text: bytes, original: bytes, starts: np.ndarray) -> np.ndarray:
    """For each window, how far on it may lie in the original: by the anchors on either side."""
    found, shift = [], 0
    for start in range(0, len(text), _STRETCH):
        low = max(start + shift - _STRETCH, 0)
        stretch = text[start : start + _STRETCH]
        here, there = _anchors(stretch, original[low : low + 3 * _STRETCH])
        shifts = there + low - here - start
        steady = _steady(shifts, shift, len(original) - len(text))
        here, shifts = here[steady] + start, shifts[steady]
        own = starts[np.searchsorted(starts, start) : np.searchsorted(starts, start + _STRETCH)]
        after = np.searchsorted(here, own)[:, None] + np.arange(2)
        found.append(np.concatenate([[shift], shifts, [len(original) - len(text)]])[after])
        shift = int(np.median(shifts[-1000:])) if len(shifts) else shift
    return np.concatenate(found)


def _cut(text: bytes, spans: np.ndarray) -> list[bytes]:
    return [text[a:b] for a, b in zip(*np.maximum(spans, 0).T.tolist(), strict=True)]


def _plainly_other(text: bytes, original: bytes) -> bool:
    """Most suspects only share a phrase or a prompt."""
    if max(len(text), len(original)) > _SHORT:
        return False
    most = int(_UNRELATED * len(text)) + max(len(original) - len(text), 0)
    return Levenshtein.distance(text, original, score_cutoff=most) > most


def match(text: bytes, sizes: np.ndarray, original: bytes) -> Match | None:
    """None unless half of the text follows the original. `sizes` are its sentences' letters.

    Each sentence is cut into windows, and each window gets its edit distance from its place in
    the original. That takes linear time, and finds passages that were added or moved.
    """
    if _plainly_other(text, original):
        return None
    counts = -(-sizes // _WINDOW)
    owners = np.repeat(np.arange(len(sizes)), counts)
    starts = firsts_of(sizes)[owners] + ranges(0, counts) * sizes[owners] // counts[owners]
    widths = np.diff(starts, append=len(text))
    shifts = _shifts(text, original, starts)
    spans = np.column_stack([starts, starts + widths])
    # A window lies as the text before it does, or the text after it, or stretches between them.
    moves = np.stack([shifts[:, [0, 0]], shifts[:, [1, 1]], shifts])
    moves[2, :, 1] = shifts[:, 0] + np.clip(shifts[:, 1] - shifts[:, 0], -widths, widths)
    windows = _cut(text, spans)
    edits = np.array(
        [cpdist(windows, _cut(original, spans + x), scorer=OSA.distance) for x in moves]
    )
    shift, edits = moves[edits.argmin(0), np.arange(len(starts)), 0], edits.min(0)
    alike = edits < _UNRELATED * widths
    linked = alike[1:] & alike[:-1] & (np.abs(np.diff(shift)) <= _DRIFT)
    following = np.append(linked, False) | np.append(False, linked)
    if 2 * widths[following].sum() < len(text) or edits[alike].sum() > _SLIPS * widths[alike].sum():
        return None
    # A word or two can spoil a window. Other text is several in a row, or a sentence.
    of_sentences = np.bincount(owners, edits, len(sizes))
    unrelated = (of_sentences >= _UNRELATED * sizes) & (of_sentences > _A_WORD)
    runs = np.cumsum(alike)
    passage = ~alike & (np.bincount(runs, widths * ~alike)[runs] > _WINDOW)
    other = widths * (passage | unrelated[owners])
    longest = np.bincount(np.cumsum(other == 0), other).max()
    # Where the rest has no slips, as when an essay quotes its prompt, none is put down to them.
    allowed = min(_OTHER_SHARE * len(text), edits[other == 0].sum())
    slight = of_sentences <= _SLIPS_OF_SENTENCE * sizes
    whole = other.sum() <= allowed and longest < np.clip(allowed / 5, *_OTHER_RUN)
    return Match(bool(whole), slight & (np.bincount(owners, other, len(sizes)) == 0))
