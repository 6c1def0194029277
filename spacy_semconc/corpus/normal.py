"""The one form in which the encoder sees a token.

Stores record `NORMAL_FORM`: change it with any rule here or in rendering.py. That module skips the
rules for tokens of three or more ASCII letters and digits.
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


def tidy(text: str) -> str:
    """Remove differences that a reader does not see but that change where a tokenizer cuts."""
    return _ODD_APOSTROPHE.sub("’", unicodedata.normalize("NFC", _INVISIBLE.sub("", text)))


@lru_cache(maxsize=1 << 17)
def normal_form(token: str) -> str:
    """NFKC, no invisible characters, one apostrophe, one double quote. Empty for whitespace."""
    form = unicodedata.normalize("NFKC", _INVISIBLE.sub("", token).translate(_MARKS)).strip()
    return '"' if form == "''" else form


def is_cut_clitic(words: Sequence[str], i: int) -> bool:
    """Whether token i ends a clitic that was cut in two, as spaCy cuts a lone "'ve" or "'m"."""
    return i > 1 and words[i].lower() in ("ve", "m") and normal_form(words[i - 1]) == "'"
