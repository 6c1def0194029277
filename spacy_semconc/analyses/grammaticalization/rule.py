"""Whether a use of an English participle, or of a word that was one, is a preposition's.

A preposition has a complement, and nothing of a verb: no subject, auxiliary, *to* or particle.
A participle that heads a phrase looks the same ("facing the wall, he slept"), and that is where
it can be reanalysed. Such a use is `participial`, unless its word or its sense has left the verb.
The labels may be those of spaCy's English pipelines or of Universal Dependencies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ...corpus.word_classes import word_classes

PREPOSITIONAL, CONSTRUCTION, PARTICIPIAL, VERBAL, OTHER = KINDS = (
    "prepositional",
    "construction",
    "participial",
    "verbal",
    "other",
)
TAGGED = (PREPOSITIONAL, CONSTRUCTION)
MEASURED = (*TAGGED, PARTICIPIAL)


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


BE = _set("be am is are was were been being 'm 're 's")
HAVE = _set("have has had having 've 'd")
_AUXILIARIES = (BE | HAVE | _set("get gets got getting")) - {"'s"}
_DETERMINERS = _set("the a an my your his our their its every any")
# Before a participle, these make it a gerund or the verb of a clause.
_GOVERNORS = _set("by of for from without into about while when whilst if unless once")
_CLAUSE_OPENERS = _set("that what which who whom whose how whether where when why if")
_TIMES = _set(
    "second minute hour day night morning evening week weekend month season year decade century "
    "period time era today tomorrow tonight yesterday now monday tuesday wednesday thursday friday "
    "saturday sunday january february march april may june july august september october november "
    "december spring summer autumn winter centuries"
)

# No verb has these forms any longer.
_NO_VERB = _set("during except excepting notwithstanding according owing")
# With a complement these are prepositions wherever they attach, even to a noun.
_ESTABLISHED = _set("regarding concerning including excluding depending")
# These are where they modify a clause: "barring accidents", but "a law barring entry".
_OF_CLAUSES = _set("given granted considering barring pending")
# What one can follow, in the verb's sense. The preposition takes an event or a time.
_FOLLOWED = _set(
    "me you him her it us them route path road trail track river coast course line lead suit "
    "advice example footstep rule order instruction direction"
)
# Whatever the parser says, these keep their verb's sense.
_STILL_VERBS = _set("related lining facing confronting covering saving wanting")

_SUBJECTS = _set("nsubj nsubjpass csubj expl")
_OF_VERBS = {
    **dict.fromkeys(["aux", "auxpass"], "has an auxiliary"),
    **dict.fromkeys(["prt", "compound:prt"], "has a particle"),
    "agent": "has an agent",
}
_OBJECTS = _set("pobj dobj obj pcomp ccomp")
_NOMINAL = _set("amod compound nmod nsubj nsubjpass pobj dobj obj obl attr poss acomp npadvmod")
_NOUN_PHRASE = _set("NOUN PROPN PRON DET NUM ADJ SYM")

Verdict = tuple[str, str]


@cache
def word_class(pos: str) -> str:
    return word_classes([pos])[pos] or ""


def is_verb(pos: str) -> bool:
    return word_class(pos) == "VERB"


@dataclass(frozen=True)
class Site:
    """Tokens `start:end` of a parsed sentence, whose `words` are in lower case."""

    words: Sequence[str]
    pos: Sequence[str]
    deps: Sequence[str]
    heads: Sequence[int]
    start: int
    end: int

    def word(self, i: int) -> str:
        return self.words[i] if 0 <= i < len(self.words) else ""

    def kind_of(self, i: int) -> str:
        return word_class(self.pos[i]) if 0 <= i < len(self.words) else ""

    def label_of(self, i: int) -> str:
        label = self.deps[i].lower()
        return label if label in _OF_VERBS else label.partition(":")[0]

    @property
    def label(self) -> str:
        return self.label_of(self.start)

    @property
    def dependents(self) -> dict[str, int]:
        """Of the phrase's words, by label."""
        inside = range(self.start, self.end)
        return {
            self.label_of(i): i
            for i, head in enumerate(self.heads)
            if head in inside and i not in inside
        }

    @property
    def before(self) -> int:
        """The token before it, past any adverbs."""
        i = self.start - 1
        while self.kind_of(i) == "ADV" or self.word(i) in ("not", "n't"):
            if self.word(i) in _GOVERNORS:
                break
            i -= 1
        return i

    @property
    def after(self) -> int:
        """The token after it, past any opening quote."""
        return self.end + (self.word(self.end) in ('"', "'", "`", "``", "["))

    @property
    def is_followed(self) -> bool:
        word = self.word(self.after)
        return word == "$" or (any(map(str.isalnum, word)) and word not in ("and", "or", "but"))

    @property
    def has_object(self) -> bool:
        """A noun phrase or a clause comes next. The parser often misses that it belongs here."""
        if not self.is_followed:
            return False
        kind, governs = self.kind_of(self.after), not _OBJECTS.isdisjoint(self.dependents)
        if self.word(self.after) in {*_CLAUSE_OPENERS, "$"} or kind in _NOUN_PHRASE:
            return True
        return governs and kind not in ("ADP", "PART")

    @property
    def has_infinitive(self) -> bool:
        """Its last word is the *to* of one."""
        i = self.end
        while self.kind_of(i) == "ADV":
            i += 1
        return self.kind_of(self.end - 1) == "PART" and self.kind_of(i) in ("VERB", "AUX")

    @property
    def complement(self) -> str:
        """The head of its object, or else the nearest word that could be that."""
        if self.word(self.start) == "ago":
            return self.word(self.start - 1)
        if self.label in ("case", "mark") and self.heads[self.start] != self.start:
            return self.word(self.heads[self.start])
        own = [i for label, i in self.dependents.items() if label in _OBJECTS and i >= self.end]
        places = range(self.end, len(self.words))
        heads = (i for i in places if self.kind_of(i) in ("NOUN", "PROPN", "PRON", "VERB", "AUX"))
        return self.word(min(own, default=next(heads, self.after)))


def _is_time(word: str) -> bool:
    return word in _TIMES or word.removesuffix("s") in _TIMES


def _sign_of_a_verb(site: Site) -> str:
    before, own = site.word(site.before), site.dependents
    if before == "to" and site.kind_of(site.before) != "ADP":
        return "follows to"
    if before in _AUXILIARIES:
        return "has an auxiliary"
    if before in _GOVERNORS or (site.label, site.kind_of(site.before)) == ("pcomp", "ADP"):
        return "follows a preposition or conjunction"
    if not _SUBJECTS.isdisjoint(own):
        return "has a subject"
    return next((sign for label, sign in _OF_VERBS.items() if label in own), "")


def _past(site: Site) -> Verdict:
    """*Past* is no verb. It is a noun, an adjective or an adverb where it is no preposition."""
    after, before = site.kind_of(site.after), site.kind_of(site.start - 1)
    attributive = site.word(site.start - 1) in ("these", "this", "those") or (
        before == "ADP" and after in ("NOUN", "ADJ")
    )
    governs = site.label == "prep" or (after in ("DET", "PRON") and before in ("VERB", "ADV"))
    if site.is_followed and governs and not attributive:
        return PREPOSITIONAL, "has a complement"
    return OTHER, "has no complement"


def _save(site: Site) -> Verdict:
    """*Save* and *bar* mean 'except' after a noun phrase or a clause that is complete."""
    before = site.word(site.start - 1)
    loose = site.dependents.keys().isdisjoint([*_SUBJECTS, *_OF_VERBS]) and site.before >= 0
    if site.is_followed and before not in ("to", "and", "or"):
        if site.label in ("prep", "cc") and site.word(site.after) != "of":
            return PREPOSITIONAL, "has a complement"
        excepts = site.word(site.after) in ("for", "that", "only", "when", "where", "as", "none")
        if excepts and loose and before in (",", "all", "(", "--", "-"):
            return PREPOSITIONAL, "makes an exception"
    if site.kind_of(site.start) == "VERB":
        return VERBAL, _sign_of_a_verb(site) or "heads a clause"
    return OTHER, "is a noun"


def _established(site: Site) -> Verdict:
    before, word = site.word(site.before), site.word(site.start)
    # "Questions are regarding ..." has a copula, and "we are including ..." an auxiliary.
    progressive = before in _AUXILIARIES and word not in ("regarding", "concerning")
    if progressive or (before in (*_GOVERNORS, "as") and site.label != "prep"):
        return VERBAL, _sign_of_a_verb(site) or "heads a clause"
    # "It is concerning to me" has an adjective.
    adjective = word == "concerning" and site.label in _NOMINAL and not site.has_object
    if adjective or site.word(site.after) in ("", ".", "?", "!", "and", "or", "but"):
        return OTHER, "has no complement"
    return PREPOSITIONAL, "has a complement"


def _participle(site: Site) -> Verdict:
    """It has a complement and no sign of a verb."""
    word, label = site.word(site.start), site.label
    of_noun = label == "acl" or site.kind_of(site.heads[site.start]) in ("NOUN", "PROPN")
    opens = not any(map(str.isalnum, site.word(site.before)))
    if word in ("following", "preceding", "succeeding") and _is_time(site.word(site.before)):
        return PREPOSITIONAL, "relates two times"
    if word == "following" and {site.complement, site.complement[:-1]} & _FOLLOWED:
        return PARTICIPIAL, "takes what one can follow"
    if word == "following" and (label in ("advcl", "acl") or site.start == 0):
        return PREPOSITIONAL, "has a complement"
    if word in ("given", "failing", "granting") and site.word(site.after) == "that":
        return PREPOSITIONAL, "states a condition"
    timed = any(_is_time(site.word(site.end + i)) for i in (0, 1))
    if word == "starting" and timed and site.has_object:
        return PREPOSITIONAL, "takes a time as its complement"
    if site.has_object and word in _OF_CLAUSES and opens and label != "conj" and not of_noun:
        return PREPOSITIONAL, "modifies a clause"
    if site.has_object and word in ("pending", "respecting") and (of_noun or word == "pending"):
        return PREPOSITIONAL, "has a complement"
    if label == "prep" and word not in _STILL_VERBS and (site.has_object or word != "starting"):
        return PREPOSITIONAL, "has a complement"
    if label in ("advcl", "acl", "prep"):
        return PARTICIPIAL, "modifies a noun" if of_noun else "modifies a clause"
    return VERBAL, "heads a clause"


def judge(site: Site) -> Verdict:
    """The kind of a use, and why."""
    word, label = site.word(site.start), site.label
    if word == "ago":
        return PREPOSITIONAL, "follows its complement"
    if label in ("case", "mark", "fixed"):
        return PREPOSITIONAL, f"has the label {label}"
    if word in _NO_VERB:
        if site.is_followed or word != "notwithstanding":
            return PREPOSITIONAL, "has a complement"
        if site.kind_of(site.start - 1) in ("NOUN", "PROPN", "PRON"):
            return PREPOSITIONAL, "follows its complement"
        return OTHER, "has no complement"
    # "A given day" and "the following" have a determiner, and "law-following" is a compound.
    if site.word(site.start - 1) in _DETERMINERS or site.word(site.end) == "-":
        return OTHER, "is a noun or modifies one"
    if word == "past":
        return _past(site)
    if word in ("save", "bar"):
        return _save(site)
    if word in _ESTABLISHED:
        return _established(site)
    if label in _NOMINAL and not (label == "amod" and site.heads[site.start] < site.start):
        return OTHER, "is a noun or modifies one"
    if sign := _sign_of_a_verb(site):
        return VERBAL if site.kind_of(site.start) == "VERB" else OTHER, sign
    # "Starting from" and "lacking in" take their complement through a preposition.
    through = word in ("starting", "lacking") and site.kind_of(site.after) == "ADP"
    if site.has_object or (site.is_followed and (through or site.end - site.start > 1)):
        return _participle(site)
    if label == "prep" and site.is_followed and site.kind_of(site.start) != "VERB":
        return PREPOSITIONAL, "has a complement"
    return VERBAL if site.kind_of(site.start) == "VERB" else OTHER, "has no complement"
