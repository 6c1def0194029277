"""WordNet's database files, as described in its manual pages wndb(5) and senseidx(5)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..corpus.files import filled_lines
from ..errors import SemconcError, some

_CLASSES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
# The word class that a sense key's first digit, or a pointer's letter, stands for.
_CLASS_OF = dict(zip("12345nvars", "nvaranvara", strict=True))
# Hypernym, instance of, similar to, verb group, derived form, pertains to.
_KIN = {"@", "@i", "&", "$", "+", "\\"}
_ENDINGS = [
    *[("s", ""), ("es", ""), ("ies", "y"), ("men", "man")],
    *[(ending, stem) for ending in ("ed", "ing", "er", "est") for stem in ("", "e")],
]


@dataclass(frozen=True)
class Synset:
    words: list[str]
    definition: str
    examples: list[str]
    supersense: int
    kin: list[str]


@dataclass(frozen=True)
class WordNet:
    """Synsets are named by word class and offset, as in n09213565."""

    synsets: dict[str, Synset]
    by_key: dict[str, str]
    by_lemma: dict[str, list[str]]
    irregular: dict[str, list[str]]

    def lemmas_of(self, form: str) -> set[str]:
        """All that a form might be inflected from, itself included."""
        form = form.lower()
        stems = (form[: -len(end)] + stem for end, stem in _ENDINGS if form.endswith(end))
        return {form, *stems, *self.irregular.get(form, ())}


def _entries(path: Path) -> Iterator[tuple[str, str]]:
    """Each line with its place. The lines of the licence start with spaces."""
    return ((place, line) for _, place, line in filled_lines(path, "latin-1") if line[0] != " ")


def _synset(line: str) -> tuple[str, Synset]:
    head, _, gloss = line.partition("|")
    offset, supersense, kind, count, *rest = head.split()
    end = 2 * int(count, 16)
    words = [word.partition("(")[0].lower() for word in rest[:end:2]]
    pointers = (rest[i : i + 3] for i in range(end + 1, end + 1 + 4 * int(rest[end]), 4))
    kin = [_CLASS_OF[kind] + target for mark, target, kind in pointers if mark in _KIN]
    definition, *quoted = gloss.split('"')
    synset = Synset(words, definition.strip(" ;:\n"), quoted[:-1:2], int(supersense), kin)
    return _CLASS_OF[kind] + offset, synset


def read_wordnet(folder: Path) -> WordNet:
    folder = folder / "dict" if (folder / "dict").is_dir() else folder
    needed = ["index.sense", *(f"data.{name}" for name in _CLASSES.values())]
    if missing := [name for name in needed if not (folder / name).is_file()]:
        raise SemconcError(
            f"{folder} lacks {some(missing)}. Give the folder of WordNet's database files."
        )
    synsets, by_key, by_lemma = {}, {}, defaultdict(list)
    irregular: dict[str, list[str]] = defaultdict(list)
    place = str(folder)
    try:
        for name in needed[1:]:
            for place, line in _entries(folder / name):  # noqa: B007
                key, synsets[key] = _synset(line)
        for place, line in _entries(folder / needed[0]):  # noqa: B007
            key, offset, *_ = line.split()
            lemma, sense = key.split("%")
            by_key[key] = _CLASS_OF[sense[0]] + offset
            by_lemma[lemma].append(by_key[key])
    except SemconcError:
        raise
    except (ValueError, LookupError):
        raise SemconcError(f"{place} is not in WordNet's format. Unpack WordNet again.") from None
    for path in sorted(folder.glob("*.exc")):
        for _, line in _entries(path):
            form, *lemmas = line.split()
            irregular[form] += lemmas
    return WordNet(synsets, by_key, dict(by_lemma), dict(irregular))
