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

from ..lists import Lists, coded, firsts_of, sizes_of, strings, widths_of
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


def _glue_in_context(forms: Sequence[str], glue: list[int]) -> list[int]:
    """`glue` is what the forms have by themselves."""
    for i in [i for i, own in enumerate(glue) if own == _DEPENDS]:
        glue[i] = _LEFT if i and (forms[i - 1].lower(), forms[i]) in _FUSED else _NONE
        if is_cut_clitic(forms, i):
            glue[i - 1] = _BOTH
    for mark in "\"'":
        if mark in forms:
            _glue_quotes(forms, glue, mark)
    return glue


def _normal_forms(tokens: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """With the glue of each. No rule touches three or more ASCII letters and digits."""
    others = pc.invert(pc.match_substring_regex(tokens, "^[a-zA-Z0-9]{3,}$"))
    forms = list(map(normal_form, strings(tokens.filter(others))))
    glue = np.zeros(len(tokens), np.int8)
    glue[others.to_numpy(zero_copy_only=False)] = list(map(_glue, forms))
    return pc.replace_with_mask(tokens, others, pa.array(forms, tokens.type)), glue


def render(sentences: Lists, normalize: bool) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """Each sentence's string, and each token's start and end if those were lines of one text.

    Without `normalize` the tokens are joined by spaces, as in the paper.
    """
    (bare, codes), sizes = coded(sentences), sizes_of(sentences)
    owners, firsts = np.repeat(np.arange(len(sizes)), sizes), firsts_of(sizes)
    glue = np.zeros(len(codes), np.int8)
    if normalize:
        bare, own_glue = _normal_forms(bare)
        glue, objects = own_glue[codes], bare.to_numpy(zero_copy_only=False)
        rows = np.unique(owners[glue == _DEPENDS])
        for start, size in zip(firsts[rows].tolist(), sizes[rows].tolist(), strict=True):
            own = slice(start, start + size)
            glue[own] = _glue_in_context(objects[codes[own]].tolist(), glue[own].tolist())
    spaced = (glue & _LEFT | np.roll(glue, 1) & _RIGHT) == 0
    spaced[firsts[sizes > 0]] = False
    both = pa.concat_arrays([bare, pc.binary_join_element_wise("", bare, " ")])
    parts = pa.ListArray.from_arrays(
        np.append(firsts, len(codes)), both.take(codes + len(bare) * spaced)
    )
    widths = widths_of(bare)[codes]
    ends = np.cumsum(widths + spaced, dtype=np.int64) + owners
    return pc.binary_join(parts, ""), ends - widths, ends
