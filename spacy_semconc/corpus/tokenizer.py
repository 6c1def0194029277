"""spaCy's tokenizer on many texts at once, and on texts that are too long for it."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..lists import coded_items, firsts_of, ranges, strings
from .records import cut_text
from .tokens import TokenArrays, joined

if TYPE_CHECKING:
    from spacy.tokenizer import Tokenizer
    from spacy.tokens import Doc

# Sudachi takes 49,149 bytes at a time, and spaCy's rules are quadratic in a token's length.
_SEGMENTER_CHARACTERS = 8_000
LONG = 2000
_UNBROKEN = re.compile(rf"(?<!\S)\S{{{LONG},}}")
# Each takes about 300 bytes.
_MOST_CHUNKS = 500_000
# Whitespace ends at U+3000.
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])


def tokenize(tokenizer: "Callable[[str], Doc]", text: str) -> "Doc":
    """Unlike `nlp(text)`, it takes a text of any length."""
    from spacy.tokenizer import Tokenizer

    if isinstance(tokenizer, Tokenizer):
        cuts = [i for run in _UNBROKEN.finditer(text) for i in range(*run.span(), LONG // 2)]
        parts = [text[a:b] for a, b in pairwise([0, *cuts, len(text)])]
    else:
        parts = list(cut_text([text], _SEGMENTER_CHARACTERS))
    return tokenizer(text) if len(parts) == 1 else joined([tokenizer(part) for part in parts])


@cache
def _english_patterns() -> list[re.Pattern]:
    from spacy import util
    from spacy.lang.en import English

    rules: Any = English.Defaults
    return [
        util.compile_prefix_regex(rules.prefixes),
        util.compile_suffix_regex(rules.suffixes),
        util.compile_infix_regex(rules.infixes),
        rules.url_match.__self__,
    ]


class BulkTokenizer:
    """Gives spaCy's tokens, but shows spaCy each chunk between spaces only once.

    spaCy cuts each chunk by itself. Then it looks for special cases among the tokens, and a match
    may run across a space: ": )" holds the tokens of ":)". So where one could, two chunks stay one.
    """

    def __init__(self, tokenizer: "Tokenizer") -> None:
        self._original = tokenizer
        without_cases = self._copy(None)
        cases = [[token.text for token in without_cases(case)] for case in tokenizer.rules or ()]
        pairs = {(a[-1], b[0]) for case in cases for a, b in pairwise(case)}
        self._pairs = pa.array([ord(a) << 32 | ord(b) for a, b in pairs], pa.int64())
        # No language of spaCy's has a special case that runs across a line break or a tab.
        self.is_exact = not any(a.isspace() or b.isspace() for a, b in pairs)
        self._forget()

    def _copy(self, rules: dict | None) -> "Tokenizer":
        """With a Vocab that computes nothing for a new word, which would take half of the time."""
        from spacy.vocab import Vocab

        names = "prefix_search suffix_search infix_finditer token_match url_match"
        searches = {name: self._sparing(name) for name in names.split()}
        return type(self._original)(
            Vocab(), rules, faster_heuristics=self._original.faster_heuristics, **searches
        )

    def _sparing(self, name: str) -> Any:
        """One of its searches. spaCy's own for English find nothing in the letters A to Z."""
        search, nothing = getattr(self._original, name), () if name == "infix_finditer" else None
        if getattr(search, "__self__", None) not in _english_patterns():
            return search
        return lambda text: nothing if text.isalpha() and text.isascii() else search(text)

    def _forget(self) -> None:
        self._tokenizer = self._copy(self._original.rules)
        # Each chunk's number, how many tokens it has, and for all tokens their ORTH and SPACY.
        self._numbers: dict[str, int] = {}
        self._sizes, self._tokens = np.zeros(0, np.int64), np.zeros((0, 2), np.uint64)

    def _learn(self, chunks: list[str]) -> None:
        """All that can be are lines of one text, since a call costs as much as a chunk."""
        apart = {x: tokenize(self._tokenizer, x) for x in chunks if len(x) >= LONG or x.isspace()}
        lines = [x for x in chunks if x not in apart]
        docs = [self._tokenizer("\n".join([*lines, ""])), *apart.values()]
        tokens, *more = (doc.to_array(["ORTH", "SPACY"]).reshape(-1, 2) for doc in docs)
        breaks = tokens[:, 0] == self._tokenizer.vocab.strings["\n"]
        sizes = np.diff(np.flatnonzero(breaks), prepend=-1) - 1
        self._numbers.update(zip([*lines, *apart], count(len(self._sizes))))
        self._sizes = np.concatenate([self._sizes, sizes, np.array([*map(len, more)], np.int64)])
        self._tokens = np.concatenate([self._tokens, tokens[~breaks], *more])

    def _chunks(self, texts: Sequence[str]) -> tuple[pa.Array, np.ndarray, np.ndarray]:
        """All chunks and runs of whitespace, whether a space follows, and where each text starts.

        As in spaCy, the first space after a chunk is no token.
        """
        text = "".join(texts)
        letters = np.frombuffer(f"{text}.".encode("utf-32-le"), np.int32)
        edges = np.cumsum([0, *map(len, texts)])
        white, is_edge = _IS_SPACE.take(letters, mode="clip"), np.zeros(len(letters), bool)
        is_edge[edges] = True
        cuts = np.flatnonzero(is_edge | (white != np.roll(white, 1)))
        spaces = (letters[cuts] == ord(" ")) & ~is_edge[cuts]
        single = np.flatnonzero(spaces[:-1] & (np.diff(cuts) == 1) & ~is_edge[cuts[1:]])
        pairs = letters[cuts[single] - 1].astype(np.int64) << 32 | letters[cuts[single] + 1]
        joining = single[pc.is_in(pairs, self._pairs).to_numpy(zero_copy_only=False)]
        cuts, spaces = (np.delete(x, np.append(joining, joining + 1)) for x in (cuts, spaces))
        starts, ends = cuts[:-1] + spaces[:-1], cuts[1:]
        filled = np.flatnonzero(starts < ends)
        # Every other string of this array is a chunk.
        bounds = np.append(np.column_stack([starts[filled], ends[filled]]), len(text))
        data = np.frombuffer(f"{text}.".encode(), np.uint8)
        offsets = np.flatnonzero(data & 0xC0 != 0x80)[bounds].astype(np.int32)
        parts = pa.StringArray.from_buffers(len(bounds) - 1, *map(pa.py_buffer, (offsets, data)))
        chunks = parts.take(np.arange(0, len(parts), 2))
        return chunks, spaces[filled + 1], np.searchsorted(starts[filled], edges)

    def __call__(self, texts: Sequence[str]) -> TokenArrays:
        if len(self._numbers) > _MOST_CHUNKS:
            self._forget()
        chunks, spaced, edges = self._chunks(texts)
        distinct, codes = coded_items(chunks)
        names = strings(distinct)
        self._learn([x for x in names if x not in self._numbers])
        numbers = np.fromiter(map(self._numbers.__getitem__, names), np.int64, len(names))
        sizes = self._sizes[numbers]
        hashes, spaces = self._tokens[ranges(firsts_of(self._sizes)[numbers], sizes)].T
        hashes, types = np.unique(hashes, return_inverse=True)
        words = list(map(self._tokenizer.vocab.strings.__getitem__, hashes.tolist()))

        places = ranges(firsts_of(sizes)[codes], sizes[codes])
        spaces, ends = spaces.astype(bool)[places], np.cumsum(sizes[codes])
        spaces[ends - 1] = spaced
        of_texts = np.diff(np.append(0, ends)[edges])
        return TokenArrays(pa.array(words, pa.string()), types[places], spaces, of_texts)
