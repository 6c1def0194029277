"""Finding candidates in a sentence, and telling their prepositional uses by the parse."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ...corpus.normal import normal_form
from ...errors import SemconcError

PAPER_LABELS = ("prep", "advcl")
UNIVERSAL_LABELS = ("case", "mark", "fixed")
ANY = "*"

# Both schemes have `mark`, and the paper's rule does not count it. These labels tell them apart.
_ONLY_ENGLISH = frozenset(
    ["prep", "pobj", "dobj", "attr", "acomp", "neg", "poss", "relcl", "pcomp", "npadvmod", "prt"]
)
_ONLY_UNIVERSAL = frozenset(["root", "obj", "obl", "cop", "fixed", "flat", "iobj"])
_NO_PARSE = (
    "Deverbal prepositions are told by the dependency parse, and this text has none. {fix} "
    "The English parser comes with `python -m spacy download en_core_web_sm`, or from conda-forge "
    "as spacy-model-en_core_web_sm."
)

Match = tuple[int, int, str]


def no_parse(fix: str) -> SemconcError:
    return SemconcError(_NO_PARSE.replace("{fix}", fix))


def fold(word: str) -> str:
    return normal_form(word).lower()


def tagged_type(candidate: str) -> str:
    """The word that stands for tagged uses in word2vec. All others are in lower case."""
    return "_".join([*candidate.split(), "TAGGED"])


class Tagger:
    """`labels` None is the paper's two, with their counterparts in Universal Dependencies."""

    def __init__(
        self,
        candidates: Iterable[str],
        labels: Sequence[str] | None,
        tokenize: Callable[[str], Iterable[object]],
    ) -> None:
        self.candidates = sorted({" ".join(fold(x).split()) for x in candidates} - {""})
        if not self.candidates or (labels is not None and not labels):
            raise SemconcError("The lists of candidates and of labels cannot be empty.")
        self.labels = labels and sorted(label.strip().lower() for label in labels)
        self.needs_parse = not (self.labels and ANY in self.labels)
        phrases = defaultdict(set)
        for name in self.candidates:
            for tokens in (name.split(), [str(token) for token in tokenize(name)]):
                phrases[tokens[0]].add((tuple(tokens), name))
        self._phrases = {
            first: sorted(group, key=lambda x: (-len(x[0]), x)) for first, group in phrases.items()
        }

    @property
    def first_words(self) -> list[str]:
        return sorted(self._phrases)

    def matches(self, forms: Sequence[str]) -> list[Match]:
        """Where candidates stand among folded words. Of two that overlap, the longer counts."""
        found: list[Match] = []
        for i, form in enumerate(forms):
            if form in self._phrases and not (found and i < found[-1][1]):
                for tokens, name in self._phrases[form]:
                    if tuple(forms[i : i + len(tokens)]) == tokens:
                        found.append((i, i + len(tokens), name))
                        break
        return found

    def is_tagged(self, deps: Sequence[str], start: int, english_parser: bool) -> bool:
        """By the label of a phrase's first word. `deps` are those of its sentence.

        `english_parser` says that a parse without signs of its scheme is in spaCy's English one.
        """
        label = deps[start].lower()
        if self.labels:
            return not {ANY, label, label.partition(":")[0]}.isdisjoint(self.labels)
        label = label.partition(":")[0]
        if label != "mark":
            return label in PAPER_LABELS or label in UNIVERSAL_LABELS
        if any(x in _ONLY_UNIVERSAL or ":" in x for x in deps):
            return True
        return not english_parser and _ONLY_ENGLISH.isdisjoint(deps)


def has_english_parser(nlp: object) -> bool:
    return any("prep" in labels for labels in getattr(nlp, "pipe_labels", {}).values())
