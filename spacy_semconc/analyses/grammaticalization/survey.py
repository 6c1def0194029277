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
from ...lists import coded, firsts_of, strings
from ...store.text import lengths, to_sentences
from .patterns import fold
from .rule import MEASURED, is_verb
from .sampling import draws
from .tagging import PARSER, Hit, Tagger, has_english_parser, key_of, no_parse, tagged_type

CORPUS = "corpus"
# `key` is that of a use which the user's corrections list.
HITS = pa.schema(
    dict.fromkeys(["row", "length", "start", "end"], pa.int32())
    | dict.fromkeys([*Hit._fields[2:], "label", "pos", "key"], pa.string())
)
_VERBS = pa.schema({"lemma": pa.string(), "form": pa.string(), "n": pa.int64()})
_NO_TAGS = (
    "{what} takes lemmas and parts of speech, and this text has none. Use a spaCy pipeline with a "
    "tagger and a lemmatizer, such as en_core_web_sm, or {other}."
)


def no_tags() -> SemconcError:
    what = "A candidate with a [lemma] or a word class"
    return SemconcError(_NO_TAGS.format(what=what, other="write it with plain words alone"))


def _table(rows: list[tuple], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist([dict(zip(schema.names, x, strict=True)) for x in rows], schema)


@dataclass(frozen=True)
class Survey:
    """`share` of the sentences are tagged to count verbs; with 0, none are."""

    tagger: Tagger
    reader: Reader
    share: float
    seed: int

    def _hits(self, table: pa.Table, rows: np.ndarray) -> list[tuple]:
        """Only the sentences that hold a candidate are parsed."""
        tagger, sentences = self.tagger, to_sentences(table.take(rows))
        needs = [tagger.needs([*map(fold, s.words)]) for s in sentences]
        came_parsed = [bool(s.deps) for s in sentences]
        for column in ("lemmas", "deps"):
            todo = [s for s, own in zip(sentences, needs, strict=True) if column in own]
            self.reader.analyse(todo, column)
            if column == "lemmas" and not all(s.lemmas and s.pos for s in todo):
                raise no_tags()
            if column == "deps" and not all(s.deps for s in todo):
                raise no_parse("Give a parsed corpus, or a spaCy pipeline with a parser.")
        english = bool(tagger.labels) and tagger.needs_parse and has_english_parser(self.reader.nlp)
        found = zip(rows, sentences, came_parsed, tagger.hits(sentences, english), strict=True)
        hits = []
        for row, s, parsed, own in found:
            for hit in own:
                if parsed and hit.labelled_by == PARSER:
                    hit = hit._replace(labelled_by=CORPUS)
                labels = (x[hit.start] if x else "" for x in (s.deps, s.pos))
                key = key_of(hit, s.words) if tagger.corrections else ""
                hits.append((int(row), len(s), *hit, *labels, key * (key in tagger.corrections)))
        return hits

    def _verbs(self, table: pa.Table) -> Counter[tuple[str, str]]:
        marks = table["block"].to_numpy() + np.arange(len(table), dtype=np.uint64) * np.uint64(977)
        drawn = pd.util.hash_array(marks + np.uint64(self.seed)) / 2**64 < self.share
        sample: list[Sentence] = to_sentences(table.filter(drawn))
        self.reader.analyse(sample, "lemmas")
        verbs: Counter[tuple[str, str]] = Counter()
        for s in sample:
            if not (s.lemmas and s.pos):
                other = "list the verbs yourself with --content-words"
                raise SemconcError(_NO_TAGS.format(what="Finding the commonest verbs", other=other))
            tokens = zip(s.words, s.lemmas, s.pos, strict=True)
            verbs.update((fold(x), fold(word)) for word, x, pos in tokens if is_verb(pos))
        return verbs

    def __call__(self, table: pa.Table) -> Tables:
        (distinct, codes), sizes = coded(table["words"]), lengths(table)
        # word2vec's reader splits at spaces.
        types = ["_".join(fold(word).split()) for word in strings(distinct)]
        clues, starts = self.tagger.clues, firsts_of(sizes)
        wanted = np.array([clues is None or word in clues for word in types], bool)[codes]
        hits = self._hits(table, np.unique(np.repeat(np.arange(len(table)), sizes)[wanted]))

        words, kept = np.array(types, object)[codes], np.ones(len(codes), bool)
        # Where candidates overlap, the first has the tokens.
        for row, _, start, end, word, kind, *_ in reversed(hits):
            if kind in MEASURED:
                words[starts[row] + start], kept[starts[row] + start] = tagged_type(word), True
                kept[starts[row] + start + 1 : starts[row] + end] = False
        tokens = pa.array(words[kept], pa.string())
        offsets = np.append(0, np.cumsum(kept))[np.append(starts, len(kept))]
        lines = pc.binary_join(pa.ListArray.from_arrays(offsets, tokens), " ")
        found = _table(hits, HITS)
        rows, firsts = (found[name].to_numpy() for name in ("row", "start"))
        found = found.append_column("block", table["block"].take(rows))
        return {
            "hits": found.append_column("draw", pa.array(draws(table, rows, firsts, self.seed))),
            "verbs": _table([(*pair, n) for pair, n in self._verbs(table).items()], _VERBS),
            "lines": pa.table({"line": lines, "block": table["block"]}),
            "types": pa.Table.from_struct_array(pc.value_counts(tokens)),
        }
