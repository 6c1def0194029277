"""Finding the candidates in sentences, and telling the kind of each use."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ...corpus.documents import Sentence
from ...errors import SemconcError
from ...methods.grammaticalization.inventory import CANDIDATES
from .corrections import use_key
from .patterns import Pattern, Tokenize, fold, read_pattern
from .rule import CONSTRUCTION, OTHER, PREPOSITIONAL, VERBAL, Site, Verdict, is_verb, judge

PAPER_LABELS = ("prep", "advcl")
UNIVERSAL_LABELS = ("case", "mark", "fixed")
ANY, PAPER = "*", "paper"
PARSER, PATTERN, USER = "parser", "pattern", "user"

# Both schemes have `mark`, and the paper's rule does not count it. These labels tell them apart.
_ONLY_ENGLISH = frozenset(
    ["prep", "pobj", "dobj", "attr", "acomp", "neg", "poss", "relcl", "pcomp", "npadvmod", "prt"]
)
_ONLY_UNIVERSAL = frozenset(["root", "obj", "obl", "cop", "fixed", "flat", "iobj"])
# "The following day" has a verb's tag, and shows nothing of a verb.
_ATTRIBUTIVE = ("amod", "compound")
_NO_PARSE = (
    "Deverbal prepositions are told by the dependency parse, and this text has none. {fix} "
    "The English parser comes with `python -m spacy download en_core_web_sm`, or from conda-forge "
    "as spacy-model-en_core_web_sm."
)

Match = tuple[int, int, str]


class Hit(NamedTuple):
    """A use of the candidate `word` in tokens `start:end` of a sentence."""

    start: int
    end: int
    word: str
    kind: str
    reason: str
    labelled_by: str
    complement: str


def no_parse(fix: str) -> SemconcError:
    return SemconcError(_NO_PARSE.replace("{fix}", fix))


def tagged_type(candidate: str) -> str:
    """The word that stands for measured uses in word2vec. All others are in lower case."""
    return "_".join([*candidate.split(), "TAGGED"])


def _is_construction(phrase: str) -> bool:
    """*A lot of* is no participle's, so the rule for those has nothing to say of it."""
    first, *others = phrase.split()
    return bool(others) and not first.endswith(("ing", "ed"))


class Tagger:
    """Without `labels`, the rule in rule.py tells the kinds. `corrections` overrule both."""

    def __init__(
        self,
        candidates: Iterable[str | list[dict[str, Any]]],
        labels: Sequence[str] | None,
        tokenize: Tokenize,
        corrections: Mapping[str, tuple[int, str]] | None = None,
    ) -> None:
        lines = (" ".join(x.split()) if isinstance(x, str) else json.dumps(x) for x in candidates)
        self.lines = sorted(set(lines) - {""})
        if not self.lines or (labels is not None and not labels):
            raise SemconcError("The lists of candidates and of labels cannot be empty.")
        self.labels = labels and sorted(label.strip().lower() for label in labels)
        self.corrections = dict(corrections or {})
        read = {line: read_pattern(line, tokenize) for line in self.lines}
        self.patterns = [pattern for pattern in read.values() if pattern]
        self.plain = sorted({fold(line) for line, pattern in read.items() if not pattern})
        self.candidates = sorted([*self.plain, *(x.name for x in self.patterns)])
        if twice := [a for a, b in pairwise(self.candidates) if a == b]:
            raise SemconcError(
                f"Two candidates are named '{twice[0]}'. Write one as: another name = its pattern"
            )
        self.needs_parse = bool(self.plain) and ANY not in (self.labels or ())
        phrases = defaultdict(set)
        for name in self.plain:
            for tokens in (name.split(), [str(token) for token in tokenize(name)]):
                phrases[tokens[0]].add((tuple(tokens), name))
        self._phrases = {
            first: sorted(group, key=lambda x: (-len(x[0]), x)) for first, group in phrases.items()
        }

    @property
    def own_words(self) -> dict[str, list[str]]:
        """For each candidate, the word that is most its own, in each of its spellings."""
        longest = {name: [max(name.split(), key=len)] for name in self.plain}
        return longest | {pattern.name: pattern.words for pattern in self.patterns}

    @property
    def always_tagged(self) -> list[str]:
        """The candidates whose share of tagged uses is 1 by definition."""
        if self.labels:
            return self.plain if ANY in self.labels else []
        return [name for name in self.plain if _is_construction(name)]

    @property
    def clues(self) -> set[str] | None:
        """A sentence without any of these words has no use. None, if there are no such words."""
        words = [pattern.words for pattern in self.patterns]
        return {*self._phrases, *(x for own in words for x in own)} if all(words) else None

    def matches(self, forms: Sequence[str]) -> list[Match]:
        """Where plain candidates stand among folded words. Of two that overlap, the longer."""
        found: list[Match] = []
        for i, form in enumerate(forms):
            if form in self._phrases and not (found and i < found[-1][1]):
                for tokens, name in self._phrases[form]:
                    if tuple(forms[i : i + len(tokens)]) == tokens:
                        found.append((i, i + len(tokens), name))
                        break
        return found

    def needs(self, forms: Sequence[str]) -> set[str]:
        """Which of `lemmas` and `deps` a sentence must have for its uses to be told."""
        own = [x for x in self.patterns if _may_hold(x, forms)]
        parse = any(x.asks_for("DEP") for x in own) or (self.needs_parse and self.matches(forms))
        wanted = {"lemmas": any(x.asks_for("LEMMA", "POS") for x in own), "deps": parse}
        return {column for column, needed in wanted.items() if needed}

    def _has_label(self, site: Site, english_parser: bool) -> bool:
        """`english_parser` says that a parse without signs of its scheme is in spaCy's English."""
        labels, full = self.labels or (), site.deps[site.start].lower()
        label = full.partition(":")[0]
        if PAPER not in labels or not {ANY, full, label}.isdisjoint(labels):
            return not {ANY, full, label}.isdisjoint(labels)
        if label != "mark":
            return label in PAPER_LABELS or label in UNIVERSAL_LABELS
        if any(x in _ONLY_UNIVERSAL or ":" in x for x in site.deps):
            return True
        return not english_parser and _ONLY_ENGLISH.isdisjoint(site.deps)

    def _judge(self, site: Site, name: str, english_parser: bool) -> Verdict:
        label = site.deps[site.start]
        if self.labels:
            reason = f"has the label {label}" if self.needs_parse else "every use counts"
            if self._has_label(site, english_parser):
                return PREPOSITIONAL, reason
            verbal = is_verb(site.pos[site.start]) and label not in _ATTRIBUTIVE
            return VERBAL if verbal else OTHER, reason
        if _is_construction(name):
            return CONSTRUCTION, "every use counts"
        if name.endswith(" to") and name not in CANDIDATES and site.has_infinitive:
            return CONSTRUCTION, "takes an infinitive"
        return judge(site)

    def hits(self, sentences: Sequence[Sentence], english_parser: bool) -> list[list[Hit]]:
        """The uses in each sentence, which has what `needs` names. Those of patterns come first."""
        folded = [[*map(fold, sentence.words)] for sentence in sentences]
        found: list[list[Hit]] = [[] for _ in sentences]
        for pattern in self.patterns:
            rows = [i for i, forms in enumerate(folded) if _may_hold(pattern, forms)]
            for i, spans in zip(rows, pattern.find([sentences[i] for i in rows]), strict=True):
                found[i] += [_of_pattern(pattern.name, folded[i], *span) for span in spans]
        for s, forms, own in zip(sentences, folded, found, strict=True):
            blank = [""] * len(s)
            parse = s.pos or blank, s.deps or blank, s.heads or range(len(s))
            for start, end, name in self.matches(forms):
                site = Site(forms, *parse, start, end)
                kind, reason = self._judge(site, name, english_parser)
                by = PATTERN if reason == "every use counts" else PARSER
                own.append(Hit(start, end, name, kind, reason, by, site.complement))
            if self.corrections:
                own[:] = [self._corrected(hit, s.words) for hit in own]
        return found

    def _corrected(self, hit: Hit, words: Sequence[str]) -> Hit:
        _, kind = self.corrections.get(key_of(hit, words), (0, hit.kind))
        if kind == hit.kind:
            return hit
        return hit._replace(kind=kind, reason=f"corrected from {hit.kind}", labelled_by=USER)


def key_of(hit: Hit, words: Sequence[str]) -> str:
    return use_key(hit.word, "".join(words[: hit.start]), "".join(words[hit.end :]))


def _may_hold(pattern: Pattern, forms: Sequence[str]) -> bool:
    return not pattern.words or not set(pattern.words).isdisjoint(forms)


def _of_pattern(name: str, forms: Sequence[str], start: int, end: int, slot: int | None) -> Hit:
    if slot is None:
        return Hit(start, end, name, OTHER, "lacks the rest of the pattern", PATTERN, "")
    filler = "".join(forms[slot : slot + 1])
    return Hit(start, end, name, CONSTRUCTION, "matches the pattern", PATTERN, filler)


def has_english_parser(nlp: object) -> bool:
    return any("prep" in labels for labels in getattr(nlp, "pipe_labels", {}).values())
