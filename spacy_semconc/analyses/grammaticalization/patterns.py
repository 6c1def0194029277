"""Constructions: spaCy's Matcher patterns, written as `be going to VERB`, or as JSON."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from ...corpus.documents import Sentence
from ...corpus.normal import normal_form
from ...errors import SemconcError, some
from ...settings.common import UNIVERSAL_POS
from .rule import BE, HAVE, word_class

if TYPE_CHECKING:
    from spacy.vocab import Vocab

Token = dict[str, Any]
Tokenize = Callable[[str], Iterable[object]]

_ITEM = re.compile(r"(!?)(.+?)([?*+]?)")
_NAMED = re.compile(r"([^=\[]+?)\s+=\s+(.+)")
_CLASSES = {"verb": "VERB", "noun": "NOUN", "adjective": "ADJ", "adverb": "ADV"}
# Listed, because a lemmatizer does not know whether 's is a form of them.
_FORMS = {"be": sorted(BE), "have": sorted(HAVE)}
_WORDS = ("LOWER", "ORTH", "TEXT")
# A stored text has no other annotation.
_ATTRIBUTES = r"LOWER|ORTH|TEXT|LEMMA|POS|DEP|OP|LENGTH|SHAPE|PREFIX|SUFFIX|(IS|LIKE)_(?!SENT).*"
_SYNTAX = (
    "Write words, [lemmas] and classes such as VERB, with | between alternatives, ! before what "
    "must not stand there, _ for any word, and ?, * or + after what may be missing or repeated."
)


def fold(word: str) -> str:
    return normal_form(word).lower()


def _values(token: Token, names: Sequence[str]) -> list[str]:
    """The strings of which a token that cannot be left out must be one."""
    value: Any = next((token[name] for name in names if name in token), [])
    listed = value.get("IN", []) if isinstance(value, dict) else value
    return [] if "OP" in token else [*map(fold, [listed] if isinstance(listed, str) else listed)]


def _core(tokens: Sequence[Token]) -> range:
    """The longest run of fixed words, less a *be* before it: what grammaticalizes."""
    fixed = [bool(_values(x, [*_WORDS, "LEMMA"])) for x in tokens]
    for i, token in enumerate(tokens):
        fixed[i] &= not ("be" in _values(token, [*_WORDS, "LEMMA"]) and any(fixed[i + 1 :]))
    runs = [
        list(run) for is_fixed, run in groupby(range(len(tokens)), fixed.__getitem__) if is_fixed
    ]
    longest = max(runs, key=len, default=[])
    return range(longest[0], longest[-1] + 1) if longest else range(0)


@dataclass(frozen=True)
class Pattern:
    """A construction matches if any of its `variants` does."""

    name: str
    written: str
    variants: list[list[Token]]

    def asks_for(self, *attributes: str) -> bool:
        return any(x in token for tokens in self.variants for token in tokens for x in attributes)

    @cached_property
    def words(self) -> list[str]:
        """A sentence without any of these has no match. Empty, if only lemmas can tell."""
        found = [
            max((_values(tokens[i], _WORDS) for i in _core(tokens)), key=lambda x: len("".join(x)))
            for tokens in self.variants
        ]
        return sorted({word for words in found for word in words}) if all(found) else []

    def find(self, sentences: Sequence[Sentence]) -> Iterator[list[tuple[int, int, int | None]]]:
        """For each sentence, where the fixed words start and end, and where the slot is filled.

        The last is None where they stand without the rest of the pattern.
        """
        from spacy.lang.lex_attrs import LEX_ATTRS
        from spacy.matcher import Matcher
        from spacy.vocab import Vocab

        vocab = Vocab(lex_attr_getters=LEX_ATTRS)
        alone, whole, cores = Matcher(vocab, False), Matcher(vocab, False), {}
        for number, tokens in enumerate(self.variants):
            core = cores[vocab.strings.add(str(number))] = _core(tokens)
            alone.add(str(number), [tokens[core.start : core.stop]])
            whole.add(str(number), [tokens])
        for sentence in sentences:
            doc = _padded(sentence, vocab)
            found: dict[tuple[int, int], int | None] = {
                (a - 1, b - 1): None for _, a, b in alone(doc)
            }
            matches: list[Any] = whole(doc, with_alignments=True)
            for key, first, last, places in sorted(matches, key=itemgetter(2)):
                start = first + places.index(cores[key].start) - 1
                end = start + len(cores[key])
                if found[start, end] is None or found[start, end] == end:
                    found[start, end] = max(last - 2, end)
            yield [(*span, slot) for span, slot in sorted(found.items())]


def _padded(sentence: Sentence, vocab: "Vocab") -> Any:
    """With a token at each end, so that `!DET` matches where a sentence begins."""
    from spacy.tokens import Doc

    classes = [word_class(pos) for pos in sentence.pos or ()]
    given = {
        "words": [normal_form(word) or word for word in sentence.words],
        "lemmas": [fold(lemma) for lemma in sentence.lemmas or ()],
        "pos": [x if x in UNIVERSAL_POS else "X" for x in classes],
        "deps": sentence.deps,
    }
    pads = {"words": " ", "lemmas": " ", "pos": "SPACE", "deps": "dep"}
    columns: dict[str, Any] = {k: [pads[k], *v, pads[k]] for k, v in given.items() if v}
    return Doc(vocab, **columns)


def _item(item: str, first: bool, tokenize: Tokenize) -> list[list[Token]]:
    """The runs of tokens that one item of a pattern may stand for."""
    match = _ITEM.fullmatch(item)
    assert match
    negated, choices, operator = match.groups()
    values: dict[str, list[str]] = {}
    for choice in choices.split("|"):
        lemma = fold(choice[1:-1]) if re.fullmatch(r"\[.+\]", choice) else ""
        if choice in UNIVERSAL_POS:
            # "Going to be" and "going to have" fill a verb's slot.
            values.setdefault("POS", []).extend([choice, *["AUX"] * (choice == "VERB")])
        elif lemma in _FORMS or (first and choice.lower() in _FORMS):
            values.setdefault("LOWER", []).extend(_FORMS[lemma or choice.lower()])
        elif lemma:
            values.setdefault("LEMMA", []).append(lemma)
        elif not choice or re.search(r"[\[\](){}]|^[A-Z]{2,}$", choice):
            raise ValueError(f"'{choice}' is no word, nor one of {some(sorted(UNIVERSAL_POS), 17)}")
        elif choice != "_":
            values.setdefault("LOWER", []).append(fold(choice))
    more = {"OP": operator} if operator else {}
    if negated or not values:
        return [[{name: {"NOT_IN": listed} for name, listed in values.items()} | more]]
    runs = [[{name: {"IN": listed}} | more] for name, listed in values.items()]
    for word in values.get("LOWER", ()) if not operator else ():
        if len(parts := [*map(str, tokenize(word))]) > 1 and word not in BE | HAVE:
            runs.append([{"LOWER": part} for part in parts])
    return runs


def _from_json(text: str) -> list[list[Token]]:
    from spacy.schemas import validate_token_pattern

    tokens = json.loads(text)
    if errors := validate_token_pattern(tokens):
        raise ValueError(errors[0])
    tokens = [{name.upper(): value for name, value in token.items()} for token in tokens]
    if unknown := [x for token in tokens for x in token if not re.fullmatch(_ATTRIBUTES, x)]:
        raise ValueError(f"a corpus's text is kept without {unknown[0]}; use LOWER, LEMMA or POS")
    return [tokens]


def read_pattern(line: str, tokenize: Tokenize) -> Pattern | None:
    """None for a plain word or phrase."""
    named = _NAMED.fullmatch(line)
    name, written = named.groups() if named else (line, line)
    text = re.sub(r" \+ (\w+)", lambda x: " " + _CLASSES.get(x[1].lower(), x[1]), written)
    items = text.split()
    signs = (x in UNIVERSAL_POS or re.search(r"^[!\[]|^_$|\||.[?*+]$", x) for x in items)
    if not (named or text != written or any(signs) or (len(items) > 1 and items[0] in _FORMS)):
        return None
    try:
        if re.match(r"\[\s*\{", text):
            variants = _from_json(written)
        else:
            choices = (_item(item, i == 0, tokenize) for i, item in enumerate(items))
            variants = [[token for run in runs for token in run] for runs in product(*choices)]
        if not all(map(_core, variants)):
            raise ValueError("it has no word or lemma that must be there")
    except ValueError as error:
        raise SemconcError(f"Cannot read the candidate '{line}': {error}. {_SYNTAX}") from None
    return Pattern(name, written, variants)
