"""`--pos`: the universal word class of a tag, and the uses that have one of those asked for."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import SemconcError, some
from ..lists import coded, firsts_of, relisted, sizes_of, strings, with_columns
from ..settings.common import UNIVERSAL_POS

# How the tags of the Penn, TreeTagger, Brown, CLAWS and STTS sets begin. The first match counts.
# Most of them do not tell an auxiliary from a main verb, so English be, have and do are verbs.
_BEGINNINGS = {
    "PROPN": "NNP|NP|NE$|NAM",
    "AUX": "MD|VM|VA",
    "VERB": "V|BE|HV|DO",
    "NUM": "CD|CRD|CARD|MC|MF",
    "PART": r"TO|POS|GE$|XX|PTK|PRT|NEG|\*",
    "NOUN": "N",
    "PRON": "PR|PP|PN|WP|EX|DPS|APPGE|P[DIOW]S|PWAT",
    "ADP": "IN(?!T)|I[IFOW]|APP|APZR|RP|AVP",
    "ADJ": "J|AJ|ADJ|OD|ORD|AP",
    "ADV": "R|AV|WRB|W?QL|PAV|PWAV",
    "DET": "D|AT|ART|AB|WDT|PDT|P[DI]AT|PIDAT",
    "SCONJ": "CS|CJS|CJT|KOU",
    "CCONJ": "CC|CJC|CONJ|KO",
    "INTJ": "UH|ITJ",
    "X": "FW|FM|FO|FU|UNC|ZZ|XY|LS",
}
_CLASS = re.compile("|".join(f"(?P<{name}>{start})" for name, start in _BEGINNINGS.items()))
# Only CLAWS has the first tags, and it has meanings of its own for the others.
_OF_CLAWS = frozenset(["NN1", "NN2", "NP0", "NP1", "AT0", "AT1", "VV0", "VVI"])
_IN_CLAWS = {"PRP": "ADP", "PRF": "ADP", "MD": "ADJ"}


def word_classes(tags: Collection[str]) -> dict[str, str | None]:
    """For the tags of one text or corpus. None is a tag that is not known."""
    special = {name: name for name in UNIVERSAL_POS}
    special |= {} if _OF_CLAWS.isdisjoint(map(str.upper, tags)) else _IN_CLAWS
    matches = {tag: _CLASS.match(tag.upper()) for tag in tags}
    return {tag: special.get(tag.upper(), x and x.lastgroup) for tag, x in matches.items()}


def chosen_tags(tags: Collection[str], pos: str) -> set[str]:
    """Those that `pos` names, by their class or by a pattern."""
    classes, names = word_classes(tags), pos.split(",")
    patterns = [name for name in names if "*" in name]
    of_words = [tag for tag in tags if tag[:1].isalpha()]
    if not patterns and sum(classes[tag] is None for tag in of_words) > max(len(of_words) / 2, 1):
        raise SemconcError(
            f"--pos does not know this corpus's tags, such as {some(of_words, 6)}. Name them by "
            f'patterns with a *, as in --pos "{of_words[0][:2]}*".'
        )
    fitting = {tag for tag in tags if any(fnmatchcase(tag.upper(), x) for x in patterns)}
    return fitting | {tag for tag in tags if classes[tag] in names}


def narrowed(sentences: pa.Table, pos: str) -> pa.Table:
    """With only the uses of these word classes. A phrase counts if one of its words does."""
    counts = sizes_of(sentences["keys"])
    if counts[sentences["pos"].is_null().to_numpy()].any():
        raise SemconcError(
            "--pos needs parts of speech, and the text has none. Use a spaCy pipeline with a "
            "tagger (python -m spacy download en_core_web_sm, or --pipeline for another language), "
            "or a tagged corpus."
        )
    (tags, codes), sizes = coded(sentences["pos"]), sizes_of(sentences["pos"].fill_null([]))
    chosen = chosen_tags(names := strings(tags), pos)
    before = np.append(0, np.cumsum(np.array([tag in chosen for tag in names], bool)[codes]))
    uses = {name: pc.list_flatten(sentences[name]) for name in ("keys", "starts", "ends")}
    firsts = np.repeat(firsts_of(sizes), counts)
    kept = before[firsts + uses["ends"].to_numpy()] > before[firsts + uses["starts"].to_numpy()]
    counts = np.bincount(np.repeat(np.arange(len(counts)), counts)[kept], minlength=len(counts))
    uses = {name: relisted(items.filter(kept), counts) for name, items in uses.items()}
    return with_columns(sentences, **uses)
