"""Sense-tagged sentences: reading them, and choosing those to train on and to measure with."""

import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from spacy.tokens import Doc

from ..corpus.files import filled_lines
from ..errors import SemconcError, SemconcWarning, some
from .recipe import Recipe
from .wordnet import WordNet

Tokenize = Callable[[str], Doc]

# A held-out lemma has enough uses to measure with, and too few to be missed in training.
_HELD_OUT_USES = range(40, 201)
# Function words are so frequent that a share of their uses is enough.
_ONE_SENSE_SHARE = 0.08
# The synset of a function word, which WordNet lacks, is this mark and the word.
ONE_SENSE = "="


class Use(NamedTuple):
    """The tokens `first:last` of a sentence."""

    first: int
    last: int
    lemma: str
    synset: str


class Tagged(NamedTuple):
    words: list[str]
    uses: list[Use]


def _tagged(line: str, wordnet: WordNet, tokenize: Tokenize, unknown: list[str]) -> Tagged:
    row = json.loads(line)
    doc, uses = tokenize(row["text"]), []
    for start, end, lemma, sense in row["senses"]:
        span = doc.char_span(start, end, alignment_mode="expand")
        if not span or end > len(row["text"]):
            raise ValueError(f"{start} to {end} is no word of the text")
        key = sense if "%" in sense else f"{lemma.lower()}%{sense}"
        if key in wordnet.by_key:
            uses.append(Use(span.start, span.end, key.partition("%")[0], wordnet.by_key[key]))
        else:
            unknown.append(key)
    return Tagged([token.text for token in doc], uses)


def read_tagged(path: Path, wordnet: WordNet, tokenize: Tokenize) -> list[Tagged]:
    sentences: list[Tagged] = []
    unknown: list[str] = []
    for _, place, line in filled_lines(path, "utf-8"):
        try:
            sentences.append(_tagged(line, wordnet, tokenize, unknown))
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            raise SemconcError(
                f"{place} is no sense-tagged sentence ({error}). Give lines such as "
                '{"text": "A bank .", "senses": [[2, 6, "bank", "1:17:01::"]]}.'
            ) from None
    known = sum(len(sentence.uses) for sentence in sentences)
    if known <= len(unknown):
        raise SemconcError(
            f"{path} has {known:,} uses with a sense of this WordNet, and {len(unknown):,} with "
            "another. Give text that is tagged with this version's sense keys."
        )
    if unknown:
        message = f"Left out {len(unknown):,} uses of senses that WordNet lacks: {some(unknown)}."
        warnings.warn(message, SemconcWarning, stacklevel=2)
    return sentences


def gloss_examples(wordnet: WordNet, tokenize: Tokenize) -> Iterator[Tagged]:
    """The examples of each synset in which one of its words can be found."""
    for name, synset in wordnet.synsets.items():
        for example in synset.examples:
            words = [token.text for token in tokenize(example)]
            found = (
                Use(i, i + 1, lemma, name)
                for lemma in synset.words
                for i, word in enumerate(words)
                if word[0].lower() == lemma[0] and lemma in wordnet.lemmas_of(word)
            )
            if use := next(found, None):
                yield Tagged(words, [use])


def _forms(sentences: list[Tagged], lemmas: Collection[str], wordnet: WordNet) -> set[str]:
    """The words of these sentences that may be forms of these lemmas."""
    words = {word for sentence in sentences for word in sentence.words}
    return {word for word in words if not wordnet.lemmas_of(word).isdisjoint(lemmas)}


def _without(sentences: list[Tagged], lemmas: set[str], wordnet: WordNet) -> list[Tagged]:
    forms = _forms(sentences, lemmas, wordnet)
    return [
        sentence
        for sentence in sentences
        if forms.isdisjoint(sentence.words) and lemmas.isdisjoint(x.lemma for x in sentence.uses)
    ]


def _held_out(text: list[Tagged], count: int, rng: Random) -> tuple[set[str], list[Tagged]]:
    """Some lemmas, and equally many uses of each."""
    places = defaultdict(list)
    for number, sentence in enumerate(text):
        for use in sentence.uses:
            places[use.lemma].append((number, use))
    fit = sorted(lemma for lemma, uses in places.items() if len(uses) in _HELD_OUT_USES)
    lemmas = rng.sample(fit, min(count, len(fit) // 2))
    chosen = defaultdict(list)
    for lemma in lemmas:
        for number, use in rng.sample(places[lemma], _HELD_OUT_USES.start):
            chosen[number].append(use)
    return set(lemmas), [Tagged(text[number].words, uses) for number, uses in chosen.items()]


def split(
    text: list[Tagged], examples: list[Tagged], wordnet: WordNet, recipe: Recipe
) -> tuple[list[Tagged], list[Tagged]]:
    """The sentences to train on, and those with the uses of the held-out lemmas."""
    rng, left_out = Random(recipe.seed), {lemma.lower() for lemma in recipe.leave_out}
    text, examples = (_without(part, left_out, wordnet) for part in (text, examples))
    lemmas, held_out = _held_out(text, recipe.held_out, rng)
    forms = _forms(text + examples, lemmas, wordnet)
    one_sense, training = set(recipe.one_sense) - lemmas, []
    for words, uses in text + examples:
        uses = [x for x in uses if x.lemma not in lemmas and words[x.first] not in forms]
        if uses:
            taken = {use.first for use in uses}
            uses += [
                Use(i, i + 1, ONE_SENSE + word, ONE_SENSE + word)
                for i, word in enumerate(map(str.lower, words))
                if word in one_sense and i not in taken and rng.random() < _ONE_SENSE_SHARE
            ]
            training.append(Tagged(words, uses))
    if not training:
        raise SemconcError("No sentence is left to train on. Leave out or hold out fewer lemmas.")
    return training, held_out
