"""One word looked up in a store: its senses, and its uses with their vectors and sentences."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..encoder.encoder import SentenceEncoder
from ..errors import SemconcError, SemconcWarning, some
from ..methods.senses import Inventory
from ..settings import Settings
from ..store.corpus import Corpus
from ..store.spec import StoreSpec
from .senses import Senses, find_senses
from .uses import Uses, encoded, found_uses, frequency, kept_uses, not_found

USE_COLUMNS = ["corpus", "left", "word", "right", "document", "date", "pos", "sense", "vector"]
# So many uses are encoded again where the store's own will not do.
MAX_USES = 1000


@dataclass(frozen=True)
class Entry:
    """`word` is a key of the store. Its senses are found in `compared`, which are among `corpora`.

    The encoder and the edited senses are loaded only if they are needed.
    """

    word: str
    corpora: Mapping[str, Corpus]
    compared: Mapping[str, Corpus]
    spec: StoreSpec
    settings: Settings
    encoder: Callable[[], SentenceEncoder]
    edits: Callable[[], pd.DataFrame | None]

    @cached_property
    def freq(self) -> dict[str, int]:
        return {name: frequency(self.word, corpus) for name, corpus in self.corpora.items()}

    def senses(self, describe: bool = True) -> Senses:
        edits, vectors = self.edits(), self.spec.vectors
        found = find_senses(self.compared, [self.word], vectors, edits=edits, describe=describe)
        if len(found.table):
            return found
        if not (total := sum(self.freq[name] for name in self.compared)):
            raise not_found(self.word, self.compared)
        raise SemconcError(
            f"'{self.word}' is too rare (uses: {total}) for this store to keep its vectors, so it "
            "has no senses. `examples` shows its uses, and a lower --min-count keeps them."
        )

    @cached_property
    def inventory(self) -> Inventory:
        return self.senses(describe=False).inventories[self.word]

    def sense_number(self, sense: int | str) -> int:
        """Of a sense that is given by its number or its label."""
        wanted = str(sense).strip().casefold()
        if wanted in map(str, self.inventory.senses):
            return int(wanted)
        labels = self.senses().table.groupby("sense")["label"].first()
        if wanted and len(numbers := labels.index[labels.str.casefold() == wanted]):
            return int(numbers[0])
        known = (f"{number} ({label})".removesuffix(" ()") for number, label in labels.items())
        raise SemconcError(f"'{self.word}' has no sense '{sense}'. Choose from: {some(known, 12)}.")

    def require_text(self, names: Iterable[str]) -> None:
        if bare := [name for name in names if not self.corpora[name].has_text]:
            raise SemconcError(
                f"The corpus '{bare[0]}' was saved without its text, so it has no examples. Make "
                "it again without --no-text, or with save_text in the aggregator's config."
            )

    def absent(self, names: Sequence[str]) -> SemconcError:
        if not (present := [name for name, n in self.freq.items() if n]):
            return not_found(self.word, self.corpora)
        return SemconcError(
            f"'{self.word}' has no use in {some(names)}. Choose a corpus from: {some(present, 12)}."
        )

    def mean(self, name: str) -> np.ndarray | None:
        """None if the store has no vector of the word there."""
        [counts], [sums] = self.corpora[name].cells([self.word])
        return sums[:, 0].sum(0, dtype=np.float64) / counts.sum() if counts.sum() else None

    def with_vectors(
        self, name: str, max_uses: int | None, least: int = 0, exact: bool = False
    ) -> tuple[Uses, np.ndarray]:
        """The kept uses, unless more are wanted or they must be `exact`: those are encoded."""
        if max_uses is not None and max_uses < 1:
            raise SemconcError("The number of uses (--max-uses) must be over 0.")
        corpus = self.corpora[name]
        uses, stored = kept_uses(self.word, corpus), corpus.keeps_uses and not exact
        most = max(least, max_uses or (corpus.info.cap if stored else MAX_USES))
        if uses.total and not (stored and len(uses) >= min(most, uses.total)):
            self.require_text([name])
            found = found_uses(self.word, corpus, most, self.spec.seed)
            uses = encoded(found, self.encoder(), self.spec.simple_words)
        assert uses.vectors is not None
        return uses[:most], uses.vectors[:most]

    def lines(self, name: str, uses: Uses, metadata: bool = False) -> pd.DataFrame:
        """With each use's sense, and as `score` its cosine with that sense's centre, if known."""
        table = uses.lines(metadata).assign(corpus=name, score=np.nan, sense=None)
        corpora = self.compared.values()
        kept = any(x.words["kept"].get(self.word) for x in corpora)
        if uses.vectors is not None and kept and all(x.keeps_uses for x in corpora):
            table["sense"] = self.inventory.assign(uses.vectors)
            table["score"] = self.inventory.closeness(uses.vectors)
        return table.astype({"sense": "Int64", "score": float})

    def uses(self, names: Sequence[str], max_uses: int | None) -> pd.DataFrame:
        """`USE_COLUMNS`, and then the documents' fields. One that has such a name gets `meta_`."""
        parts, cut = [], []
        for name in names:
            uses, vectors = self.with_vectors(name, max_uses)
            parts.append(self.lines(name, uses, metadata=True).assign(vector=list(vectors)))
            cut += [f"{len(uses):,} of {uses.total:,} in '{name}'"] * (uses.total > len(uses))
        if (table := pd.concat(parts, ignore_index=True)).empty:
            raise self.absent(names)
        if cut:
            message = f"These are a sample of the uses: {some(cut)}. Raise max_uses to get more."
            warnings.warn(message, SemconcWarning, stacklevel=3)
        fields = pd.DataFrame(table["meta"].tolist(), table.index)
        return table[USE_COLUMNS].join(fields.rename(columns={x: f"meta_{x}" for x in USE_COLUMNS}))
