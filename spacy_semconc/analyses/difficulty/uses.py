"""Every word's frequency, and the vectors of its uses or of a sample of them, on disk."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ...build.chosen import encode_chosen, sentences_of
from ...checkpoints import Mapper, fill, fingerprint, load_tables
from ...corpus.documents import Sentence
from ...encoder.encoder import SentenceEncoder
from ...methods.difficulty.best import Features
from ...methods.difficulty.traits import Described, describe
from ...progress import progress_bar
from ...store.text import Text, address
from .lexicon import Census
from .model import features_of

_SLICE = 16_384
_FILES_AT_ONCE = 32


@dataclass(frozen=True)
class Listed:
    """The uses in one file of a text. `inside` says which documents are in the domain."""

    text: int
    file: int
    path: Path
    inside: np.ndarray

    def read(self) -> pd.DataFrame:
        table = load_tables(self.path)["uses"].to_pandas()
        return table.assign(inside=self.inside[table["document"]])


@dataclass(frozen=True)
class Uses:
    """`words` has `freq` and `documents`. `table` has a row for each sampled use that has a
    vector, in the order of `word`, a row number of `words`; `place` is its row in the file.
    """

    words: pd.DataFrame
    table: pd.DataFrame
    path: Path

    @cached_property
    def sampled(self) -> np.ndarray:
        return np.bincount(self.table["word"], minlength=len(self.words))

    def described(
        self, rows: np.ndarray, table: pd.DataFrame, lone: np.ndarray
    ) -> tuple[Described, Features]:
        """The words at `rows`, which rise, from `table`, some of their uses."""
        places = table["place"].to_numpy()
        vectors = np.empty((len(places), lone.shape[1]), np.float32)
        # Pages of a mapped file count as memory, so it is mapped anew for each stretch.
        for stretch in np.unique(places // _SLICE):
            part = slice(*np.searchsorted(places, [stretch * _SLICE, (stretch + 1) * _SLICE]))
            vectors[part] = np.load(self.path, mmap_mode="r")[places[part]]
        words = self.words.iloc[rows]
        found = describe(vectors, np.searchsorted(rows, table["word"]), words["freq"].to_numpy())
        return found, features_of(words, found.l2, found.means, lone[rows])


def list_uses(
    texts: Sequence[Text],
    inside: Sequence[np.ndarray],
    census: Census,
    folder: Path,
    recipe: object,
    mapper: Mapper,
) -> list[Listed]:
    name = fingerprint(recipe, census.lexicon.key, census.lexicon.entries)
    files = [
        Listed(i, file, folder / "census" / fingerprint(name, text.identity, file), inside[i])
        for i, text in enumerate(texts)
        for file in range(len(text))
    ]
    with progress_bar("Counting", len(files), "files") as bar:

        def jobs() -> Iterator[tuple[Path, tuple]]:
            for listed in files:
                yield listed.path, (texts[listed.text].table(listed.file),)
                bar.update()

        fill(mapper, census, jobs())
    return files


def count_words(files: Sequence[Listed], entries: Sequence[str]) -> pd.DataFrame:
    """`freq` and `documents`, and the same within the domain, for lemmas and `entries`."""
    parts: list[pd.DataFrame] = []
    holders = Counter((x.text, n) for x in files for n in x.read()["document"].unique().tolist())
    seen: set[tuple[int, int, str]] = set()
    for listed in files:
        uses = listed.read().assign(freq=1)
        uses["documents"] = ~uses.duplicated(["word", "document"])
        # A long document lies in several files.
        long = [n for n in uses["document"].unique().tolist() if holders[listed.text, n] > 1]
        firsts = uses[uses["documents"] & uses["document"].isin(long)]
        keys = [(listed.text, *x) for x in zip(firsts["document"], firsts["word"], strict=True)]
        uses.loc[firsts.index[[key in seen for key in keys]], "documents"] = False
        seen.update(keys)
        for name in ("freq", "documents"):
            uses[f"{name}_inside"] = uses[name] & uses["inside"]
        names = ["own", "freq", "documents", "freq_inside", "documents_inside"]
        parts.append(uses.groupby("word")[names].sum())
        if len(parts) > _FILES_AT_ONCE:
            parts = [pd.concat(parts).groupby(level=0).sum()]
    counts = pd.concat(parts).groupby(level=0).sum().astype(np.int64)
    words = counts.index[counts.pop("own") > 0].union(pd.Index(entries, dtype=str))
    return counts.reindex(words, fill_value=0).rename_axis("word")


def _sample(listed: Listed, words: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    """All uses of a word with up to `most`; of others about that many, by hash."""
    uses = listed.read()
    uses["word"] = words.index.get_indexer(uses["word"])
    uses = uses[uses["word"] >= 0]
    places = address(listed.file, uses["row"].to_numpy(np.int64), uses["start"].to_numpy(np.int64))
    draw = pd.util.hash_array(places ^ pd.util.hash_array(np.array([seed + listed.text]))) / 2**64
    whole, part = (draw * words[x].to_numpy()[uses["word"]] < most for x in ("freq", "freq_inside"))
    uses = uses.assign(
        whole=whole, inside=uses["inside"] & part, text=listed.text, file=listed.file
    )
    return uses[uses["whole"] | uses["inside"]].drop(columns=["own", "document"])


def encode_sample(
    texts: Sequence[Text],
    files: Sequence[Listed],
    words: pd.DataFrame,
    most: int,
    seed: int,
    encoder: SentenceEncoder,
    folder: Path,
    mapper: Mapper,
) -> pd.DataFrame:
    """The sampled uses that the model knows. Their vectors go to `folder`/vectors.npy by word."""
    uses = pd.concat([_sample(listed, words, most, seed) for listed in files], ignore_index=True)
    uses["place"] = np.argsort(np.argsort(uses["word"].to_numpy(), kind="stable"))
    width, start, known = encoder.spec.width, 0, np.zeros(len(uses), bool)
    np.lib.format.open_memmap(folder / "vectors.npy", "w+", np.float16, (len(uses), width)).flush()
    with (
        (folder / "vectors.npy").open("r+b", buffering=0) as out,
        progress_bar("Encoding", len(uses), "uses") as bar,
    ):

        def sentences() -> Iterator[Sentence]:
            for sentence in sentences_of(texts, uses):
                yield sentence
                bar.update(len(sentence.keys))

        # Written, not mapped: a full disk is then an error and not a crash.
        first = out.seek(0, 2) - 2 * width * len(uses)
        for vectors, pieces in encode_chosen(sentences(), encoder, mapper, folder / "encoded"):
            rows = vectors.astype(np.float16)
            known[start : start + len(rows)] = pieces > 0
            for place, row in zip(
                uses["place"][start : start + len(rows)].tolist(), rows, strict=True
            ):
                out.seek(first + 2 * width * place)
                out.write(row.data)
            start += len(rows)
    return uses[known].sort_values("place", ignore_index=True)
