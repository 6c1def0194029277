"""One file of a corpus's text: its candidates' uses, a sample of its verbs, its training text."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...checkpoints import Tables
from ...corpus.documents import Sentence
from ...corpus.readers import Reader
from ...errors import SemconcError
from ...store.text import lengths, to_sentences
from .tagging import Tagger, fold, has_english_parser, no_parse, tagged_type

PREPOSITIONAL, VERBAL, OTHER = KINDS = ("prepositional", "verbal", "other")
# "The following day" has a verb's tag, and shows nothing of a verb.
_ATTRIBUTIVE = ("amod", "compound")
HITS = pa.schema(
    dict.fromkeys(["row", "start", "end", "length"], pa.int32())
    | dict.fromkeys(["word", "kind", "label", "pos"], pa.string())
    | {"block": pa.uint64()}
)
_VERBS = pa.schema({"lemma": pa.string(), "form": pa.string(), "n": pa.int64()})


def is_verb(pos: str) -> bool:
    """VERB, and the verb tags of the Penn, CLAWS, Brown and STTS sets."""
    return pos[:1] in ("V", "v")


@dataclass(frozen=True)
class Survey:
    """`share` of the sentences are tagged to count verbs; with 0, none are."""

    tagger: Tagger
    reader: Reader
    share: float
    seed: int

    def _hits(self, table: pa.Table, rows: np.ndarray) -> list[tuple]:
        """Only the sentences that hold a candidate are parsed."""
        pairs = zip(rows.tolist(), to_sentences(table.take(rows)), strict=True)
        found = [
            (row, s, m) for row, s in pairs if (m := self.tagger.matches([*map(fold, s.words)]))
        ]
        english = False
        if self.tagger.needs_parse:
            self.reader.analyse([sentence for _, sentence, _ in found], "deps")
            english = has_english_parser(self.reader.nlp)
        blocks, hits = table["block"].to_numpy(), []
        for row, s, matches in found:
            if self.tagger.needs_parse and not s.deps:
                raise no_parse("Give a parsed corpus, or a spaCy pipeline with a parser.")
            deps = s.deps or [""] * len(s)
            for start, end, word in matches:
                verbal = s.pos and is_verb(s.pos[start]) and deps[start] not in _ATTRIBUTIVE
                kind = VERBAL if verbal else OTHER
                kind = PREPOSITIONAL if self.tagger.is_tagged(deps, start, english) else kind
                labels = deps[start], s.pos[start] if s.pos else ""
                hits.append((row, start, end, len(s), word, kind, *labels, int(blocks[row])))
        return hits

    def _verbs(self, table: pa.Table) -> Counter[tuple[str, str]]:
        marks = table["block"].to_numpy() + np.arange(len(table), dtype=np.uint64) * np.uint64(977)
        drawn = pd.util.hash_array(marks + np.uint64(self.seed)) / 2**64 < self.share
        sample: list[Sentence] = to_sentences(table.filter(drawn))
        self.reader.analyse(sample, "lemmas")
        verbs: Counter[tuple[str, str]] = Counter()
        for s in sample:
            if not (s.lemmas and s.pos):
                raise SemconcError(
                    "Finding the most frequent verbs takes lemmas and parts of speech, and this "
                    "text has none. Use a spaCy pipeline with a tagger and a lemmatizer, such as "
                    "en_core_web_sm, or list the verbs yourself with --content-words."
                )
            tokens = zip(s.words, s.lemmas, s.pos, strict=True)
            verbs.update((fold(x), fold(word)) for word, x, pos in tokens if is_verb(pos))
        return verbs

    def __call__(self, table: pa.Table) -> Tables:
        coded = pc.list_flatten(table["words"]).combine_chunks().dictionary_encode()
        # word2vec's reader splits at spaces.
        types = ["_".join(fold(word).split()) for word in coded.dictionary.to_pylist()]
        codes, sizes = coded.indices.to_numpy(), lengths(table)
        firsts, starts = set(self.tagger.first_words), np.cumsum(sizes) - sizes
        wanted = np.array([word in firsts for word in types], bool)[codes]
        hits = self._hits(table, np.unique(np.repeat(np.arange(len(table)), sizes)[wanted]))

        words, kept = np.array(types, object)[codes], np.ones(len(codes), bool)
        for row, start, end, _, word, kind, *_ in hits:
            if kind == PREPOSITIONAL:
                words[starts[row] + start] = tagged_type(word)
                kept[starts[row] + start + 1 : starts[row] + end] = False
        tokens = pa.array(words[kept], pa.string())
        offsets = np.append(0, np.cumsum(kept))[np.append(starts, len(kept))]
        lines = pc.binary_join(pa.ListArray.from_arrays(offsets, tokens), " ")
        verbs = [(*pair, n) for pair, n in self._verbs(table).items()]
        return {
            "hits": pa.Table.from_pylist(
                [dict(zip(HITS.names, x, strict=True)) for x in hits], HITS
            ),
            "verbs": pa.Table.from_pylist(
                [dict(zip(_VERBS.names, x, strict=True)) for x in verbs], _VERBS
            ),
            "lines": pa.table({"line": lines}),
            "types": pa.Table.from_struct_array(pc.value_counts(tokens)),
        }
