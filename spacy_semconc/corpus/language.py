"""Whether a sample of a corpus is English, and if not, what it looks like."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from importlib import import_module

_FEWEST_WORDS = 50
# These make up a fifth or more of any English prose, and are rare in its neighbours.
_ENGLISH = "the of and to that it with was he she they you this have not but"
_ENGLISH_SHARE = 0.06
_LATIN = "de fr es it pt nl sv da nb fi pl cs sk sl hr hu ro tr id ca et lt lv vi tl la"
_UNSPACED = {"HIRAGANA": "ja", "KATAKANA": "ja", "CJK": "zh", "THAI": "th"}


def _scripts(words: Sequence[str]) -> Counter[str]:
    letters = Counter(c for word in words for c in word if c.isalpha())
    scripts: Counter[str] = Counter()
    for letter, count in letters.items():
        scripts[unicodedata.name(letter, "?").split()[0]] += count
    return scripts


def unsegmented_language(words: Sequence[str]) -> str | None:
    """The language of a text without spaces that no tokenizer has cut into words."""
    scripts = _scripts(words)
    unspaced = sum(scripts[name] for name in _UNSPACED)
    if unspaced < max(_FEWEST_WORDS, scripts.total() / 2, 4 * len(words)):
        return None
    return next(code for name, code in _UNSPACED.items() if scripts[name] > unspaced / 20)


def foreign_language(words: Sequence[str]) -> str | None:
    """A description of the language if it is clearly not English. `words` are in lower case."""
    if len(words) < _FEWEST_WORDS or sum(map(words.count, _ENGLISH.split())) > _ENGLISH_SHARE * len(
        words
    ):
        return None
    scripts = _scripts(words)
    if scripts["LATIN"] < scripts.total() / 2:
        return f"it is written in {scripts.most_common(1)[0][0].capitalize()} letters"
    counts = Counter(word for word in words if len(word) > 1)

    def share(code: str) -> float:
        stops = import_module(f"spacy.lang.{code}.stop_words").STOP_WORDS
        return sum(count for word, count in counts.items() if word in stops) / len(words)

    shares = {code: share(code) for code in _LATIN.split()}
    best = max(shares, key=shares.__getitem__)
    return f"it looks like '{best}'" if shares[best] > max(0.15, 1.5 * share("en")) else None
