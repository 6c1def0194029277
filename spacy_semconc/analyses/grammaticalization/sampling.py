"""Random uses of given words, against which the candidates' own are measured."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.util import hash_array

from ...checkpoints import Mapper
from ...corpus.readers import Reader
from ...lists import coded, firsts_of, strings
from ...methods.grammaticalization.inventory import IRREGULAR_FORMS, SOURCE_VERBS
from ...store.blocks import BLOCKS, coarsen, unit_of
from ...store.text import Text, lengths, to_sentences
from .patterns import fold
from .rule import is_verb

PLACE = ["text", "file", "row", "start", "end"]
# About 13 million tokens, which hold enough uses of all but the rarest forms.
_FILES_SEARCHED = 200


def draws(table: pa.Table, rows: np.ndarray, starts: np.ndarray, seed: int) -> np.ndarray:
    """A random number for each use. It is the same whatever other text the corpus holds."""
    within = (lengths(table)[rows] << 20 | starts).astype(np.uint64) + np.uint64(seed % 2**32 << 32)
    return hash_array(hash_array(table["block"].to_numpy()[rows]) ^ hash_array(within))


def block_numbers(blocks: pd.Series) -> np.ndarray:
    """Below `BLOCKS`. With very few documents, their runs of sentences stand in for them."""
    units = len({unit_of(block) for block in blocks.unique().tolist()})
    return pd.factorize(coarsen(blocks.to_numpy(np.uint64), units), sort=True)[0] % BLOCKS


def first(uses: pd.DataFrame, most: int | None, by: str | list[str] = "word") -> pd.DataFrame:
    """A random sample from each group."""
    uses = uses.sort_values(["draw", *PLACE])
    return uses if most is None else uses.groupby(by).head(most)


def sample_uses(texts: Sequence[Text], most: Mapping[str, int], seed: int) -> pd.DataFrame:
    """Up to `most` uses of each form: their `PLACE`, `word`, `block` and `draw`."""
    files = [(i, file) for i, text in enumerate(texts) for file in range(len(text))]
    found: list[pd.DataFrame] = []
    for i in np.random.default_rng(0).permutation(len(files))[:_FILES_SEARCHED]:
        text, file = files[i]
        table = texts[text].table(file, ["words", "block"])
        (types, codes), sizes = coded(table["words"]), lengths(table)
        forms = np.array([*map(fold, strings(types))], object)
        places = np.flatnonzero(np.array([form in most for form in forms], bool)[codes])
        rows = np.repeat(np.arange(len(table)), sizes)[places]
        starts = places - firsts_of(sizes)[rows]
        columns = {"text": text, "file": file, "row": rows, "start": starts, "end": starts + 1}
        own = pd.DataFrame(columns).assign(
            word=forms[codes[places]],
            block=table["block"].to_numpy()[rows],
            draw=draws(table, rows, starts, seed),
        )
        both = pd.concat([*found, own], ignore_index=True).sort_values("draw", kind="stable")
        found = [both[both.groupby("word").cumcount() < both["word"].map(most)]]
    return found[0]


def _are_verbs(table: pa.Table, starts: Sequence[int], reader: Reader) -> list[bool]:
    sentences = to_sentences(table)
    reader.analyse([x for x in sentences if not x.pos], "lemmas")
    return [is_verb(x.pos[i]) if x.pos else False for x, i in zip(sentences, starts, strict=True)]


def verbs_among(
    uses: pd.DataFrame, texts: Sequence[Text], reader: Reader, mapper: Mapper
) -> pd.DataFrame:
    """Many forms of verbs are nouns too. Without parts of speech, none is known to be a verb."""
    uses = uses.sort_values(PLACE)
    jobs = (
        (texts[text].table(file).take(own["row"].to_numpy()), own["start"].tolist(), reader)
        for (text, file), own in uses.groupby(PLACE[:2])
    )
    return uses[np.array([x for found in mapper(_are_verbs, jobs) for x in found], bool)]


def stems(word: str) -> Collection[str]:
    """The English verbs that a form may come from."""
    if found := {verb for verb, forms in IRREGULAR_FORMS.items() if word in forms}:
        return found
    found = {word}
    for ending in ("ing", "ed"):
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 1:
            found = {stem, stem + "e", *[stem[:-1]] * (stem[-1] == stem[-2])}
    return found & SOURCE_VERBS or found


def other_forms(words: Iterable[str]) -> set[str]:
    """The other forms of the words' verbs. Those that are no words are simply not found."""
    forms, own = set(), set(words)
    for stem in (stem for word in own for stem in stems(word)):
        bare = stem.removesuffix("e")
        regular = [stem + "s", bare + "es", bare + "ed", stem + stem[-1] + "ed", bare + "ing"]
        forms |= {stem, *IRREGULAR_FORMS.get(stem, regular)}
    return forms - own
