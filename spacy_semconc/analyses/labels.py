"""Labels for senses, from the text around their uses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..lists import coded, firsts_of, ranges, strings
from ..methods import labels as marking
from ..methods.labels import REACH, Tokens
from ..store.corpus import Corpus
from ..store.metadata import Places, documents_of, locate, on_one_line
from ..store.text import Text

LABEL_COLUMNS = ["label", "phrase", "pos", "sentence", "document", "date"]
LABEL_USES = 64
# The sentence shown is one of so many of the most central, cut to so many tokens a side.
_CENTRAL, _SHOWN = 8, 24
# How common a token is in the whole text is counted in so many files: 2 million tokens.
_FILES_COUNTED = 32
_USES_AT_ONCE = 20_000


def _numbered(uses: pd.DataFrame) -> np.ndarray:
    return uses.groupby(["word", "sense"], observed=True, sort=False).ngroup().to_numpy(np.int32)


def _ranks(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's rank in its group, from 0. Among equals, the earlier row comes first."""
    order = np.lexsort([values, groups])
    ranks = np.empty(len(order), np.int32)
    ranks[order] = ranges(0, np.bincount(groups))
    return ranks


def _roles(uses: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Which uses are their sense's sample, drawn evenly from the corpora, and which central."""
    senses = _numbered(uses)
    turns = uses.groupby([senses, "corpus"], observed=True, sort=False).cumcount().to_numpy()
    closeness = uses["closeness"].to_numpy()
    return _ranks(senses, turns) < LABEL_USES, _ranks(senses, -closeness) < _CENTRAL


def to_label(uses: pd.DataFrame) -> pd.DataFrame:
    """The rows that `label_senses` reads, for a caller who would rather not hold all."""
    uses = uses[uses["sense"] >= 0]
    fair, central = _roles(uses)
    return uses[fair | central]


class _Reader:
    """Gives each token a number, as `Tokens` takes them."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self.numbers: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        files = [(text, number) for text in texts for number in range(len(text))]
        self.counts = np.zeros(1, np.int64)
        for text, number in files[:: len(files) // _FILES_COUNTED + 1]:
            distinct, codes = coded(text.table(number, ["words"])["words"])
            numbers = self.number(distinct)
            self.counts = np.pad(self.counts, (0, len(self.numbers) - len(self.counts)))
            self.counts[numbers] += np.bincount(codes)

    def number(self, tokens: pa.Array) -> np.ndarray:
        found = tokens.dictionary_encode()
        numbers = np.array([self.numbers[x] for x in strings(found.dictionary)], np.int32)
        return numbers[found.indices.to_numpy()]

    def windows(self, x: Places) -> np.ndarray:
        """The tokens around each use. A use of several tokens counts as one."""
        steps = np.arange(REACH)
        at = np.hstack(
            [x.start[:, None] - REACH + steps, x.end[:, None] - 1, x.end[:, None] + steps]
        )
        inside = (at >= x.first[:, None]) & (at < x.last[:, None])
        at *= inside
        needed = np.flatnonzero(np.bincount(at.ravel()))
        numbers = np.zeros(len(x.tokens), np.int32)
        numbers[needed] = self.number(x.tokens.take(needed))
        windows = numbers[at]
        [long] = np.nonzero(x.end - x.start > 1)
        if len(long):
            windows[long, REACH] = self.number(on_one_line(x.written(x.start[long], x.end[long])))
        return (2 * windows + x.spaces[at]) * inside


def _sentences(x: Places, rows: np.ndarray) -> pa.Array:
    """With the use in brackets, and an ellipsis where a long one is cut."""
    start, end = x.start[rows], x.end[rows]
    first, last = np.maximum(x.first[rows], start - _SHOWN), np.minimum(x.last[rows], end + _SHOWN)
    parts = [
        pc.if_else(first > x.first[rows], "… ", ""),
        x.written(first, start),
        "[",
        on_one_line(x.written(start, end)),
        pc.if_else(x.spaces[end - 1], "] ", "]"),
        x.written(end, last),
        pc.if_else(last < x.last[rows], " …", ""),
    ]
    return on_one_line(pc.binary_join_element_wise(*parts, ""))


def _marks(
    senses: np.ndarray, windows: np.ndarray, words: np.ndarray, tokens: Tokens
) -> tuple[list[str], list[str]]:
    """Labels and fixed phrases, for some whole words at a time. `senses` is sorted."""
    cuts = np.unique(np.searchsorted(words, words[senses[::_USES_AT_ONCE]]))[1:]
    labels, phrases = [], []
    for a, b in pairwise([0, *cuts, len(words)]):
        rows = slice(*np.searchsorted(senses, [a, b]))
        own = senses[rows].astype(np.int64) - a
        labels += marking.labels(own, windows[rows], words[a:b] - words[a], tokens)
        phrases += marking.fixed_phrases(own, windows[rows], b - a, tokens)
    return labels, phrases


def _texts(
    corpora: Mapping[str, Corpus] | Sequence[Text], uses: pd.DataFrame
) -> tuple[Sequence[Text], np.ndarray]:
    """All texts, and each use's number among them: -1 if it has none."""
    numbers = uses["text"].to_numpy()
    if not isinstance(corpora, Mapping):
        return corpora, numbers
    sizes = np.array([len(corpus.texts) for corpus in corpora.values()])
    owners = pd.Index(list(corpora)).get_indexer(uses["corpus"])
    known = (numbers >= 0) & (numbers < sizes[owners])
    texts = [text for corpus in corpora.values() for text in corpus.texts]
    return texts, np.where(known, firsts_of(sizes)[owners] + numbers, -1)


def _chosen(uses: pd.DataFrame, senses: np.ndarray, numbers: np.ndarray) -> pd.DataFrame:
    """The uses to read. The samples come first, in the order of the senses."""
    columns = [x for x in ("address", "closeness", "start", "end") if x in uses]
    uses = uses if (known := numbers >= 0).all() else uses[known]
    fair, central = _roles(uses)
    [rows] = np.nonzero(fair | central)
    rows = rows[np.lexsort([senses[known][rows], ~fair[rows]])]
    more = {"sense": senses[known], "text": numbers[known], "fair": fair, "central": central}
    return uses[columns].assign(**more).iloc[rows]


def _read(
    texts: Sequence[Text], uses: pd.DataFrame, count: int
) -> tuple[Tokens, np.ndarray, np.ndarray, pd.DataFrame]:
    """The text's tokens, each use's window and tag, and each sense's sentence with its `row`."""
    reader, tags = _Reader(texts), np.zeros(len(uses), np.int32)
    windows = np.zeros((len(uses), 2 * REACH + 1), np.int32)
    senses, closeness, central = (uses[x].to_numpy() for x in ("sense", "closeness", "central"))
    best, sentences = np.full(count, -np.inf), np.full(count, "", object)
    rows, documents = np.zeros(count, int), np.full(count, -1)
    spans = (uses["start"], uses["end"]) if "start" in uses else None
    for x in locate(texts, uses["text"], uses["address"], spans):
        windows[x.asked], tags[x.asked] = reader.windows(x), reader.number(x.pos)
        merit, owners = closeness[x.asked] - marking.readability(x.last - x.first), senses[x.asked]
        [own] = np.nonzero(central[x.asked] & (merit > best[owners]))
        own = own[_ranks(owners[own], -merit[own]) == 0]
        won = owners[own]
        best[won], sentences[won] = merit[own], strings(_sentences(x, own))
        rows[won], documents[won] = x.asked[own], x.documents[own]
    shown = documents_of(texts, uses["text"].to_numpy()[rows], documents)
    tokens = Tokens.of(list(reader.numbers), reader.counts)
    return tokens, windows, tags, shown.assign(sentence=sentences, row=rows)


def label_senses(
    corpora: Mapping[str, Corpus] | Sequence[Text], uses: pd.DataFrame
) -> pd.DataFrame:
    """`word sense` and `LABEL_COLUMNS` for each sense. What is unknown is empty.

    `uses` has `word sense corpus text address closeness`, with a sense's uses in random order.
    With texts in place of corpora, `text` numbers those. `start` and `end`, if it has them, are
    as the `spans` of `concordance`. Each file is read once, so give all words in one call.
    """
    if (uses["sense"] < 0).any():
        uses = uses[uses["sense"] >= 0]
    table = uses[["word", "sense"]].drop_duplicates().astype({"word": object})
    table = table.reset_index(drop=True).sort_values(["word", "sense"])
    # Senses are numbered as they first come. Their rows in the table are in another order.
    senses = np.argsort(table.index.to_numpy()).astype(np.int32)[_numbered(uses)]
    table = table.reset_index(drop=True).assign(**dict.fromkeys(LABEL_COLUMNS, ""))
    texts, numbers = _texts(corpora, uses)
    if not (numbers >= 0).any():
        return table
    uses = _chosen(uses, senses, numbers)
    tokens, windows, tags, shown = _read(texts, uses, len(table))
    senses = uses["sense"].to_numpy()[: uses["fair"].sum()]
    words = pd.factorize(table["word"])[0]
    table["label"], table["phrase"] = _marks(senses, windows, words, tokens)
    [tagged] = np.nonzero(tags[: len(senses)])
    table["pos"] = tokens.written[marking.commonest(senses[tagged], tags[tagged], len(table))[0]]
    table[["sentence", "document", "date"]] = shown[["sentence", "document", "date"]]
    # Where nothing marks a sense, a few words of its central use stand in.
    bare = (table["label"] == "") & (table["sentence"] != "")
    quoted = windows[shown.loc[bare, "row"], REACH - 2 : REACH + 3].tolist()
    table.loc[bare, "label"] = [f"“{tokens.text(x)}”" for x in quoted]
    # Senses of one label would be read back as merged.
    again = table.duplicated(["word", "label"]) & (table["label"] != "")
    table.loc[again, "label"] += " (" + table.loc[again, "sense"].astype(str) + ")"
    return table
