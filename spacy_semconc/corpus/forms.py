"""One text in several forms, such as emma.txt beside emma.xml."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath

from .files import File
from .records import Record
from .tokens import Tokens

# The form that tells most about a text comes first.
_ORDER = "docbin conllu bnc wlp vrt tei tagged chat jsonl table coha text html".split()
_FOLDERS = re.compile(
    r"(^|[\W_])(txt|texts?|plain|raw|xml|tei|html?|conllu?|dep|vrt|vert|wlp|chat?|tagged)(?=$|[\W_])"
)
# COCA's prefixes, and Project Gutenberg's suffixes.
_AFFIXES = re.compile(r"^(w|text|wlp)_|^pg(?=\d)|(?<=\d)-(0|8|h|images)$|[._](tei|ana|tagged)$")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
# Forms differ in their titles and notes, and in how they cut words.
_CONTAINED = 0.8
_BYTES_A_STEP = 2_000_000


def _name(file: File, across_folders: bool) -> tuple[str, ...]:
    *folders, _ = PurePosixPath(file.name.casefold()).parts
    if across_folders:
        folders = [rest for x in folders if (rest := _FOLDERS.sub("", x).strip("_- "))]
    return *folders, _AFFIXES.sub("", file.plain_name.stem.casefold())


def _trigrams(records: Iterable[Record]) -> Iterator[int]:
    for record in records:
        content = record.content
        if isinstance(content, Tokens):
            content = " ".join(content.words)
        words = _WORD.findall(str(content).casefold())
        for i in range(max(len(words) - 2, bool(words))):
            yield zlib.crc32(" ".join(words[i : i + 3]).encode())


def other_forms(
    files: dict[File, str],
    format_of: Callable[[File], str],
    read: Callable[[File], Iterable[Record]],
    across_folders: bool,
) -> dict[File, File]:
    """The files not to read, each with the one that holds its text.

    Names only suggest it: 1.txt and 1.html may be two texts. `across_folders` also pairs
    txt/emma.txt with xml/emma.xml.
    """
    namesakes = defaultdict(list)
    for file in files:
        namesakes[_name(file, across_folders)].append(file)
    found: dict[File, File] = {}
    for group in (group for group in namesakes.values() if len(group) > 1):
        # A sample by hash takes the same trigrams from every form.
        step = 1 + min(file.size for file in group) // _BYTES_A_STEP
        group.sort(key=lambda file: _ORDER.index(format_of(file)))
        samples = {file: {x for x in _trigrams(read(file)) if not x % step} for file in group}
        for file in reversed(group):
            own = samples[file]
            for other in (x for x in group if x != file and x not in found):
                if own and len(own & samples[other]) >= _CONTAINED * len(own):
                    found[file] = other
                    break
    return found
