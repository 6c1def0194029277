"""The faults of old and scanned text, so that the encoder learns not to take them for a sense."""

import re
from itertools import accumulate
from random import Random

from .tagged import Tagged

# What a scanner sees, and what it may write.
_MISREADINGS = [
    pair.split(">")
    for pair in (
        "e>c e>o c>e o>c a>o n>u u>n m>rn m>in rn>m h>b h>li b>h d>cl i>l l>i l>1 t>f f>t r>t "
        "w>vv v>y y>v g>q s>5 o>0 I>1"
    ).split()
]
_LONG_S = re.compile("s(?=[a-z])")
# The chance of each fault in a noisy sentence, and of a slip in each word where there are slips.
_SLIPS, _LONG, _LOWER, _UNPUNCTUATED, _SLIP = 0.6, 0.2, 0.3, 0.3, 0.12


def _slip(word: str, rng: Random) -> str:
    """A misread letter or, less often, a lost letter or a stray mark."""
    possible = [pair for pair in _MISREADINGS if pair[0] in word]
    if possible and rng.random() < 0.7:
        seen, written = rng.choice(possible)
        place = rng.choice([found.start() for found in re.finditer(seen, word)])
        return word[:place] + written + word[place + len(seen) :]
    place, mark = rng.randrange(len(word)), rng.choice(["", "", " ", "- ", ".", "'"])
    return word[:place] + mark + word[place + (not mark) :] or word


def with_noise(sentence: Tagged, rng: Random) -> Tagged:
    """Tagged words get no slips: a user's misread word is counted as another word."""
    words, uses = sentence
    tagged = {i for use in uses for i in range(use.first, use.last)}
    if rng.random() < _SLIPS:
        slipped = [i not in tagged and rng.random() < _SLIP for i in range(len(words))]
        words = [_slip(x, rng) if slip else x for x, slip in zip(words, slipped, strict=True)]
    if rng.random() < _LONG:  # The normal form mends a true ſ, but scanners write it as f.
        words = [x if i in tagged else _LONG_S.sub("f", x) for i, x in enumerate(words)]
    if rng.random() < _LOWER:
        words = [word.lower() for word in words]
    if rng.random() < _UNPUNCTUATED:
        kept = [i in tagged or any(map(str.isalnum, word)) for i, word in enumerate(words)]
        places = list(accumulate(kept, initial=0))
        words = [word for word, keep in zip(words, kept, strict=True) if keep]
        uses = [use._replace(first=places[use.first], last=places[use.last]) for use in uses]
    return Tagged(words, uses)
