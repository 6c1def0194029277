"""The built-in sentence rule, for Docs without boundaries.

It looks at tokens and line breaks, never at spaces, so a tokenised copy splits as its
original does.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import multimode

from .normal import normal_form

_ENDS = frozenset(".!?。؟।॥።")
_CLOSERS = frozenset(")]}»」』")
_STOP = re.compile("[.!?。]")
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
        if len(a) + len(b.split()[0]) >= 0.75 * width and not re.search(r"[.!?。]\W*$", a)
    ]
    if step > 1:
        # Empty lines also part headlines, which start with capitals, and turns, which lack stops.
        goes_on = sum(not line[0].isupper() for line in wraps)
        stops = any(_STOP.search(line) for line in lines)
        if not stops or width < _NARROWEST_WRAP or goes_on < max(1, 0.4 * len(wraps)):
            return 0
    return width if 2 * len(wraps) > len(breaks) else 0


def _line_breaks(words: Sequence[str], spaces: Sequence[bool]) -> set[int]:
    """The whitespace tokens that end a paragraph, a heading or a line of its own."""
    lines = {
        i: len((word + ".").splitlines()) - 1 for i, word in enumerate(words) if word.isspace()
    }
    lines = {i: count for i, count in lines.items() if count}
    if not lines:
        return set()
    text = "".join([word + " " if spaces[i] else word for i, word in enumerate(words)])
    stripped = [line.strip() for line in text.splitlines()]
    step = min(multimode(lines.values()))
    width = _wrap_width(stripped, step)
    if not width and step > 1:
        step, width = 1, _wrap_width(stripped, 1)
    if not width:
        return set(lines)
    hard, start = set(), 0
    for i, count in lines.items():
        following = "".join(words[i + 1 : i + 2])
        length = sum(map(len, words[start:i])) + sum(spaces[start:i]) + len(following)
        if count > step or (length < 0.5 * width and not following[:1].islower()):
            hard.add(i)
        start = i + 1
    return hard


def sentence_starts(words: Sequence[str], spaces: Sequence[bool]) -> list[int]:
    """The index of the first token of each sentence."""
    hard = _line_breaks(words, spaces)
    starts = [0]
    ended = broken = quoting = just_closed = False
    for i, word in enumerate(words):
        if not (ended or broken or just_closed) and word.isalnum():
            continue
        form = normal_form(word)
        if not form:
            if i in hard:
                broken, quoting = True, False
            continue
        is_end = form in _ENDS or (len(form) > 1 and not form.strip("!?"))
        closes = form in _CLOSERS or (form == '"' and quoting) or (form == "'" and ended)
        # '"Why?" she asked' and 'apples, etc., are' go on.
        goes_on = is_end or closes or form in ",;:" or (just_closed and form.islower())
        if broken or (ended and not goes_on):
            starts.append(i)
        if broken or not closes:
            ended = is_end
        broken, just_closed = False, closes
        quoting ^= form == '"'
    return starts
