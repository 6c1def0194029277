"""Tokens joined into the strings that the encoder reads.

A string depends on the tokens alone, not on the spaces that were between them, so a text and
its tokenised copy look the same.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..lists import Lists, coded, firsts_of, sizes_of, strings
from .normal import is_cut_clitic, normal_form

_CLITIC = re.compile(r"n'?t|'(s|re|ve|ll|d|m)", re.IGNORECASE)
_ELISION = re.compile(r"([cdjlmnst]|un|\w*qu|\w*ll)'", re.IGNORECASE)
_FUSED = {("gon", "na"), ("wan", "na"), ("got", "ta")}
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff]")

# The sides of a token that take no space, as bits.
_NONE, _LEFT, _RIGHT, _BOTH = range(4)
# Forms whose neighbours decide how they are joined have this bit too.
_DEPENDS = 4
_DEPENDENT = {'"', "'", "ve", "m", "na", "ta"}


@lru_cache(maxsize=1 << 17)
def _glue(form: str) -> int:
    if form in ("-", "--", "—", "/") or _UNSPACED_SCRIPT.match(form):
        return _BOTH
    if not form.strip(".,;:!?%)]}") or _CLITIC.fullmatch(form):
        return _LEFT
    if not form.strip("([{$£€#¿¡") or _ELISION.fullmatch(form):
        return _RIGHT
    return _DEPENDS if form.lower() in _DEPENDENT else _NONE


def _glue_quotes(forms: Sequence[str], glue: list[int], mark: str) -> None:
    """Straight quotes have no direction: take it from their place in the sentence."""
    places = [i for i, form in enumerate(forms) if form == mark and not glue[i]]
    inside = False
    for i in places:
        if i == 0:
            opens = True
        elif inside or i == len(forms) - 1 or forms[i - 1] in (".", "!", "?"):
            opens = False
        else:
            opens = mark == '"' or (i != places[-1] and not forms[i - 1].endswith("s"))
        glue[i] = _RIGHT if opens else _LEFT
        inside = opens


def _glue_in_context(forms: Sequence[str]) -> list[int]:
    glue = [_glue(form) & _BOTH for form in forms]
    for i, form in enumerate(forms):
        if is_cut_clitic(forms, i):
            glue[i - 1] = _BOTH
        elif i and form in ("na", "ta") and (forms[i - 1].lower(), form) in _FUSED:
            glue[i] = _LEFT
    for mark in "\"'":
        if mark in forms:
            _glue_quotes(forms, glue, mark)
    return glue


def render(sentences: Lists, normalize: bool) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Each sentence's string, and each token's start and end if those were lines of one text.

    Without `normalize` the tokens are joined by spaces, as in the paper.
    """
    (distinct, codes), sizes = coded(sentences), sizes_of(sentences)
    forms, firsts = strings(distinct), firsts_of(sizes)
    owners, glue = np.repeat(np.arange(len(sizes)), sizes), np.zeros(len(codes), np.int8)
    if normalize:
        forms = list(map(normal_form, forms))
        glue = np.fromiter(map(_glue, forms), np.int8, len(forms))[codes]
        objects = np.array(forms, object)
        for row in np.unique(owners[glue == _DEPENDS]):
            own = slice(firsts[row], firsts[row] + sizes[row])
            glue[own] = _glue_in_context(objects[codes[own]].tolist())
    spaced = (glue & _LEFT | np.roll(glue, 1) & _RIGHT) == 0
    spaced[firsts[sizes > 0]] = False
    bare = pa.array(forms, pa.string())
    both = pa.concat_arrays([bare, pc.binary_join_element_wise("", bare, " ")])
    parts = pa.ListArray.from_arrays(
        np.append(firsts, len(codes)), both.take(codes + len(bare) * spaced)
    )
    widths = pc.utf8_length(bare).to_numpy()[codes]
    ends = np.cumsum(widths + spaced, dtype=np.int64) + owners
    return strings(pc.binary_join(parts, "")), ends - widths, ends
