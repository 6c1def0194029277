"""The built-in sentence rule, for Docs without boundaries.

It looks at tokens and line breaks, never at spaces, so a tokenised copy splits as its
original does.
"""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from statistics import multimode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..lists import firsts_of, holds_for, mapped, relisted, strings, widths_of
from .normal import normal_form
from .tokens import TokenArrays, Tokens

# The kinds of token. A blank with n line breaks in it is BLANK + n.
_WORD, _END, _CLOSER, _DOUBLE_QUOTE, _SINGLE_QUOTE, _PAUSE, BLANK = range(7)
_ENDS = frozenset(".!?。؟।॥።")
_CLOSERS = frozenset(")]}»」』")
_STOP = re.compile("[.!?。]")
_LAST_STOP = re.compile(r"[.!?。]\W*$")
_WIDEST_WRAP = 132
_NARROWEST_WRAP = 25


def _wrap_width(lines: list[str], step: int) -> int:
    """The width at which the text was hard-wrapped, or 0 if its line breaks mean something.

    A wrapped line goes on `step` lines below: two, where the text is double-spaced.
    """
    filled = [i for i, line in enumerate(lines) if line]
    breaks = [(lines[a], lines[b]) for a, b in pairwise(filled) if b - a <= step]
    if not breaks:
        return 0
    width = sorted(len(a) for a, _ in breaks)[len(breaks) * 9 // 10]
    if width > _WIDEST_WRAP:
        return 0
    wraps = [
        b
        for a, b in breaks
        if len(a) + len(b.split(None, 1)[0]) >= 0.75 * width
        and (a[-1].isalnum() or not _LAST_STOP.search(a))
    ]
    if step > 1:
        # Empty lines also part headlines, which start with capitals, and turns, which lack stops.
        goes_on = sum(not line[0].isupper() for line in wraps)
        stops = any(_STOP.search(line) for line in lines)
        if not stops or width < _NARROWEST_WRAP or goes_on < max(1, 0.4 * len(wraps)):
            return 0
    return width if 2 * len(wraps) > len(breaks) else 0


def _wrapping(text: str, breaks: list[int]) -> tuple[int, int]:
    """The step and the width. `breaks` are the line breaks in each blank that has any."""
    lines, step = [line.strip() for line in text.splitlines()], min(multimode(breaks))
    width = _wrap_width(lines, step)
    return (step, width) if width or step == 1 else (1, _wrap_width(lines, 1))


@lru_cache(maxsize=1 << 17)
def _kind(token: str) -> int:
    form = normal_form(token)
    if not form:
        return BLANK + token.isspace() * (len((token + ".").splitlines()) - 1)
    if form in _ENDS or not form.strip("!?"):
        return _END
    if form in _CLOSERS:
        return _CLOSER
    return _PAUSE if form in ",;:" else {'"': _DOUBLE_QUOTE, "'": _SINGLE_QUOTE}.get(form, _WORD)


def kinds_of(texts: TokenArrays) -> np.ndarray:
    words = pa.array(np.full(len(texts.types), _WORD, np.int32))
    return mapped(_kind, texts.types, words).to_numpy()[texts.codes]


def _line_breaks(texts: TokenArrays, kinds: np.ndarray) -> np.ndarray:
    """The blanks that end a paragraph, a heading or a line of its own."""
    places, types, codes = np.flatnonzero(kinds > BLANK), texts.types, texts.codes
    if not len(places):
        return places
    both = pa.concat_arrays([types, pc.binary_join_element_wise(types, "", " ")])
    written = both.take(codes + len(types) * texts.spaces)
    wholes = strings(pc.binary_join(relisted(written, texts.sizes), ""))
    firsts, counts = firsts_of(texts.sizes), kinds[places] - BLANK
    owners = np.searchsorted(firsts, places, "right") - 1
    broken, starts, sizes = np.unique(owners, return_index=True, return_counts=True)
    found = [
        _wrapping(wholes[i], counts[a : a + n].tolist())
        for i, a, n in zip(broken, starts, sizes, strict=True)
    ]
    steps, widths = np.repeat(found, sizes, 0).T
    letters = np.append(0, np.cumsum(widths_of(types)[codes] + texts.spaces))
    lines = np.maximum(np.append(0, places[:-1] + 1), firsts[owners])
    following = types.take(codes.take(places + 1, mode="clip"))
    short = letters[places] - letters[lines] + widths_of(following) < 0.5 * widths
    goes_on = holds_for(str.islower, pc.utf8_slice_codeunits(following, 0, 1))
    return places[(widths == 0) | (counts > steps) | (short & ~goes_on)]


def _latest(flags: np.ndarray) -> np.ndarray:
    """For each place, the last one up to it that has the flag."""
    return np.maximum.accumulate(np.arange(len(flags), dtype=np.int32) * flags)


def first_tokens(texts: TokenArrays, kinds: np.ndarray) -> np.ndarray:
    """Of all sentences."""
    tokens = np.flatnonzero(kinds < BLANK)
    broken = np.zeros(len(tokens) + 1, bool)
    breaks = np.append(firsts_of(texts.sizes), _line_breaks(texts, kinds))
    broken[np.searchsorted(tokens, breaks)] = True
    broken, kinds = broken[:-1], kinds[tokens]
    quotes = firsts_of(kinds == _DOUBLE_QUOTE)
    quoting = (quotes - quotes[_latest(broken)]) % 2 == 1
    closes = (kinds == _CLOSER) | (kinds == _SINGLE_QUOTE) | (kinds == _DOUBLE_QUOTE) & quoting
    # Whether a stop comes before the token, with only closing marks in between.
    ended = np.roll(kinds[_latest(broken | ~closes)] == _END, 1)
    starts = ended & ~closes & (kinds != _END) & (kinds != _PAUSE)
    # '"Why?" she asked' goes on, as 'apples, etc., are' does.
    closed = np.flatnonzero(starts & np.roll(closes, 1))
    words = strings(texts.types.take(texts.codes[tokens[closed]]))
    starts[closed] = [not normal_form(word).islower() for word in words]
    return tokens[starts | broken]


def sentence_starts(words: list[str], spaces: list[bool], paragraphs: list[int]) -> list[int]:
    """From the first tokens of the `paragraphs`."""
    sizes = np.diff([*paragraphs, len(words)])
    text = replace(TokenArrays.of([Tokens(words, spaces)]), sizes=sizes)
    return first_tokens(text, kinds_of(text)).tolist()
