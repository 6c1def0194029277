"""What marks a sense: the phrases that its uses stand in, and the words around them.

No word is known beforehand. One counts by how much more often it stands by a sense than both in
the whole text and by the word's other senses.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

# A use is seen with so many tokens on either side.
REACH = 7
_LONGEST_LABEL = 40
_MOST_MARKS = 4
# A mark is shown if its score is at least this part of the best one's.
_WEAKEST = 0.4
# A phrase takes in each next token that this share of its uses have, up to so many on a side.
_MOSTLY, _PHRASE_REACH = 2 / 3, 3
# A fixed phrase has so many uses, and a word that is so many times as likely there as elsewhere.
_FIXED_USES, _FIXED_LIFT = 5, 16
# A word that is this common says something only next to the use.
_COMMON = 1 / 500
_BEFORE, _AFTER, _NEARBY = range(3)
_READABLE = 8, 28


def readability(tokens: np.ndarray) -> np.ndarray:
    """What to take off a cosine for a sentence that is too short to tell or too long to read."""
    return 0.05 * np.abs(np.log(np.maximum(tokens, 1) / np.clip(tokens, *_READABLE)))


def _folded(token: str) -> str:
    form = unicodedata.normalize("NFKC", token).casefold().replace("’", "'")
    return "0" if any(map(str.isdigit, form)) and not any(map(str.isalpha, form)) else form


@dataclass(frozen=True)
class Tokens:
    """A text's distinct tokens. Token i is given as 2i, or as 2i + 1 if a space follows it.

    Token 0 is empty, and stands for what lies outside the sentence. Those that differ only in
    case, and all numbers, share a `form`. The other arrays have an item for each form.
    """

    written: np.ndarray
    form: np.ndarray
    rate: np.ndarray
    is_word: np.ndarray

    @classmethod
    def of(cls, written: Sequence[str], counts: np.ndarray) -> "Tokens":
        """`counts` are from a sample of the text, and may end before `written` does."""
        form, forms = pd.factorize(np.array([_folded(token) for token in written], object))
        seen = np.bincount(form[: len(counts)], counts, len(forms))
        is_word = np.array([any(map(str.isalnum, x)) for x in forms])
        return cls(np.array(written, object), form, (seen + 1) / (seen.sum() + 1), is_word)

    def forms(self, tokens: np.ndarray) -> np.ndarray:
        return self.form[tokens >> 1]

    def text(self, tokens: Sequence[int]) -> str:
        return " ".join("".join(self.written[x >> 1] + " " * (x & 1) for x in tokens).split())


def commonest(groups: np.ndarray, values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` groups: its commonest value, or the lowest of them, and how often."""
    keys, n = np.unique(groups.astype(np.int64) << 32 | values, return_counts=True)
    best = np.zeros(count, np.int64)
    np.maximum.at(best, keys >> 32, n << 32 | ~keys & 0xFFFFFFFF)
    return np.where(best > 0, ~best & 0xFFFFFFFF, 0), best >> 32


def _shared_phrases(
    groups: np.ndarray, windows: np.ndarray, count: int, tokens: Tokens, least: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each group of uses, the phrase that most of them stand in, and how many do.

    A phrase is a row of tokens in their commonest spelling, with the use in the middle and 0
    beyond its ends. It grows a token at a time, for as long as `least` uses or all have it.
    """
    sizes = np.bincount(groups, minlength=count)
    needed = np.maximum(_MOSTLY * sizes, np.minimum(least, sizes))
    phrases = np.zeros((count, 2 * _PHRASE_REACH + 1), np.int64)
    growing = {-1: np.ones(count, bool), 1: np.ones(count, bool)}
    inside = np.ones(len(groups), bool)
    for offset in sorted(range(-_PHRASE_REACH, _PHRASE_REACH + 1), key=abs):
        column = windows[:, REACH + offset]
        if offset:
            forms, side = tokens.forms(column), growing[np.sign(offset)]
            open_ = inside & side[groups]
            form, n = commonest(groups[open_], forms[open_], count)
            # Two uses that agree beyond the next word are more likely a quotation than a phrase.
            side &= (n >= (needed if abs(offset) == 1 else np.maximum(needed, least))) & (form > 0)
            inside &= ~side[groups] | (forms == form[groups])
            spelled = inside & side[groups]
        else:
            spelled = inside
        phrases[:, _PHRASE_REACH + offset] = commonest(groups[spelled], column[spelled], count)[0]
    for side in (phrases[:, :_PHRASE_REACH], phrases[:, :_PHRASE_REACH:-1]):
        side *= np.logical_or.accumulate(tokens.is_word[tokens.forms(side)], 1)
    return phrases, np.bincount(groups[inside], minlength=count)


def fixed_phrases(senses: np.ndarray, windows: np.ndarray, count: int, tokens: Tokens) -> list[str]:
    """For each sense, the phrase that two thirds of its uses stand in. An article makes none."""
    phrases, n = _shared_phrases(senses, windows, count, tokens, _FIXED_USES)
    forms = tokens.forms(np.delete(phrases, _PHRASE_REACH, 1))
    rarest = np.where(tokens.is_word[forms], tokens.rate[forms], 1).min(1)
    share = n / np.maximum(np.bincount(senses, minlength=count), 1)
    fixed = (n >= _FIXED_USES) & (share >= _FIXED_LIFT * rarest)
    return [tokens.text(row) if ok else "" for row, ok in zip(phrases, fixed, strict=True)]


def _sightings(windows: np.ndarray, tokens: Tokens) -> tuple[np.ndarray, ...]:
    """Each mark of each use: the use's row, the mark as `3 * form + kind`, and its token."""
    forms = tokens.forms(windows)
    # A hyphen joins a phrase as a word does.
    glued = (windows[:, REACH - 2 : REACH + 2] & 1) == 0
    joins = {_BEFORE: glued[:, :2].all(1), _AFTER: glued[:, 2:].all(1)}
    found = []
    for kind, column in ((_BEFORE, REACH - 1), (_AFTER, REACH + 1)):
        form = forms[:, column]
        [rows] = np.nonzero(tokens.is_word[form] | (joins[kind] & (form > 0)))
        found.append((rows, 3 * form[rows] + kind, windows[rows, column]))
    telling = tokens.is_word[forms] & (tokens.rate[forms] < _COMMON) & (forms != forms[:, [REACH]])
    rows, columns = np.nonzero(telling)
    once = np.unique(rows << 32 | forms[rows, columns], return_index=True)[1]
    rows, columns = rows[once], columns[once]
    found.append((rows, 3 * forms[rows, columns] + _NEARBY, windows[rows, columns] & ~1))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def _scores(
    keys: np.ndarray, n: np.ndarray, words: np.ndarray, sizes: np.ndarray, rate: np.ndarray
) -> np.ndarray:
    """sqrt(p) log(p / q) for each pair of a sense and a mark, or 0 if chance would explain it.

    p is the share of the sense's uses that have the mark, less one use. q is the share that the
    whole text leads one to expect, plus that among the word's other senses.
    """
    senses, marks = keys >> 32, keys & 0xFFFFFFFF
    nearby = marks % 3 == _NEARBY
    into = np.unique(words[senses] << 32 | marks, return_inverse=True)[1]
    others = np.bincount(words, sizes)[words[senses]] - sizes[senses]
    elsewhere = (np.bincount(into, n)[into] - n) / np.maximum(others, 1)
    p = np.maximum(n - 1, 1e-9) / sizes[senses]
    chance = rate[marks // 3] * np.where(nearby, 2 * REACH, 1)
    lift = np.log(p / (chance + elsewhere))
    # The more uses, the more tokens recur by chance.
    sure = (lift > np.log(1.5)) & ((n - 1) * np.log(p / chance) > np.log(20 * sizes[senses]))
    return np.where(sure, np.sqrt(p) * lift * np.where(nearby, 0.6, 1), 0)


def _label(marks: list[tuple[float, str, bool, set[int]]]) -> str:
    """From marks, best first: each one's score, text, whether it is a phrase, and its words."""
    phrases: list[str] = []
    nearby: list[str] = []
    shown: set[int] = set()
    for score, text, is_phrase, forms in marks:
        if score < _WEAKEST * marks[0][0]:
            break
        taken = phrases + nearby
        fits = len(", ".join([*taken, text])) <= _LONGEST_LABEL and len(taken) < _MOST_MARKS
        if not forms & shown and (fits or not taken):
            (phrases if is_phrase else nearby).append(text)
            shown |= forms
    return "; ".join(filter(None, map(", ".join, (phrases, nearby))))


def labels(senses: np.ndarray, windows: np.ndarray, words: np.ndarray, tokens: Tokens) -> list[str]:
    """For each sense, its phrases and then words from nearby: "clean energy; oil, solar".

    `senses` and `windows` have a row for each use, and `words` numbers each sense's word.
    A sense that nothing marks gets "".
    """
    rows, marks, spellings = _sightings(windows, tokens)
    keys, into, n = np.unique(senses[rows] << 32 | marks, return_inverse=True, return_counts=True)
    scores = _scores(keys, n, words, np.bincount(senses, minlength=len(words)), tokens.rate)
    owners, [good] = keys >> 32, np.nonzero(scores)
    good = good[np.lexsort([-scores[good], owners[good]])]
    good = good[
        np.arange(len(good)) - np.searchsorted(owners[good], owners[good]) < 2 * _MOST_MARKS
    ]
    numbers = np.full(len(keys), -1)
    numbers[good] = np.arange(len(good))
    groups = numbers[into]
    is_phrase, seen = (keys[good] & 0xFFFFFFFF) % 3 != _NEARBY, groups >= 0
    spelled = commonest(groups[seen], spellings[seen], len(good))[0]
    seen &= marks % 3 != _NEARBY
    phrases = _shared_phrases(groups[seen], windows[rows[seen]], len(good), tokens, 3)[0]
    phrases[~is_phrase, 0] = spelled[~is_phrase]
    forms = tokens.forms(np.delete(phrases, _PHRASE_REACH, 1))
    forms *= tokens.is_word[forms]
    found: list[list] = [[] for _ in words]
    marked = zip(good, phrases.tolist(), is_phrase, forms.tolist(), strict=True)
    for mark, row, kind, own in compress(marked, forms.sum(1)):
        found[owners[mark]].append((scores[mark], tokens.text(row), kind, set(own) - {0}))
    return [_label(x) for x in found]
