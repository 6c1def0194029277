"""The one form in which the encoder sees text.

The form depends on the tokens alone, not on the spaces between them, so a text and its
tokenised copy look the same. Stores record `NORMAL_FORM`: change it with any rule here.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

NORMAL_FORM = "nfkc-1"

_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_MARKS = str.maketrans(
    dict.fromkeys("’‘‚‛ʼ´`′＇", "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑", "-")
)
_ODD_APOSTROPHE = re.compile(r"[‘‛ʼ´`′＇](?<=\w.)(?=\w)")
_CLITIC = re.compile(r"n'?t|'(s|re|ve|ll|d|m)", re.IGNORECASE)
_ELISION = re.compile(r"([cdjlmnst]|un|\w*qu|\w*ll)'", re.IGNORECASE)
_FUSED = {("gon", "na"), ("wan", "na"), ("got", "ta")}
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff]")

# The sides of a token that take no space, as bits.
_NONE, _LEFT, _RIGHT, _BOTH = range(4)


def tidy(text: str) -> str:
    """Remove differences that a reader does not see but that change where a tokenizer cuts."""
    return _ODD_APOSTROPHE.sub("’", unicodedata.normalize("NFC", _INVISIBLE.sub("", text)))


@lru_cache(maxsize=1 << 17)
def normal_form(token: str) -> str:
    """NFKC, no invisible characters, one apostrophe, one double quote. Empty for whitespace."""
    form = unicodedata.normalize("NFKC", _INVISIBLE.sub("", token).translate(_MARKS)).strip()
    return '"' if form == "''" else form


@lru_cache(maxsize=1 << 17)
def _glue(form: str) -> int:
    if form in ("-", "--", "—", "/") or _UNSPACED_SCRIPT.match(form):
        return _BOTH
    if not form.strip(".,;:!?%)]}") or _CLITIC.fullmatch(form):
        return _LEFT
    if not form.strip("([{$£€#¿¡") or _ELISION.fullmatch(form):
        return _RIGHT
    return _NONE


def is_cut_clitic(words: Sequence[str], i: int) -> bool:
    """Whether token i ends a clitic that was cut in two, as spaCy cuts a lone "'ve" or "'m"."""
    return i > 1 and words[i].lower() in ("ve", "m") and normal_form(words[i - 1]) == "'"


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


def render(words: Sequence[str], normalize: bool) -> tuple[str, list[int], list[int]]:
    """The string that the encoder reads for a sentence, and each token's start and end in it.

    Without `normalize` the tokens are joined by spaces, as in the paper.
    """
    forms = words
    glue = [_NONE] * len(words)
    if normalize:
        forms = [normal_form(word) for word in words]
        glue = [_glue(form) for form in forms]
        for i, form in enumerate(forms):
            if is_cut_clitic(forms, i):
                glue[i - 1] = _BOTH
            elif i and form in ("na", "ta") and (forms[i - 1].lower(), form) in _FUSED:
                glue[i] = _LEFT
        for mark in "\"'":
            if mark in forms:
                _glue_quotes(forms, glue, mark)
    parts, starts, ends = [], [], []
    position, joined = 0, True
    for form, sticks in zip(forms, glue, strict=True):
        if not (joined or sticks & _LEFT):
            parts.append(" ")
            position += 1
        parts.append(form)
        starts.append(position)
        position += len(form)
        ends.append(position)
        joined = bool(sticks & _RIGHT)
    return "".join(parts), starts, ends
