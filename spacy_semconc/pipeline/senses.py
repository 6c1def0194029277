"""The aggregator's methods for one word: its senses, its uses and its examples."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..analyses.compare import frequent_words
from ..analyses.entry import Entry
from ..analyses.examples import find_examples
from ..analyses.sense_edits import read_edits
from ..analyses.senses import find_senses
from ..analyses.uses import find_key
from ..errors import SemconcError
from ..store.corpus import Corpus, side_by_side
from ..tsv import write_tsv
from .component import scratch_folder
from .corpora import Corpora

Names = str | Sequence[str] | None


def _read(senses: pd.DataFrame | str | Path) -> pd.DataFrame:
    if not isinstance(senses, pd.DataFrame):
        return read_edits(senses)
    with scratch_folder() as folder:
        write_tsv(senses, path := Path(folder) / "senses.tsv")
        try:
            edits = read_edits(path)
        except SemconcError as error:
            raise SemconcError(str(error).replace(str(path), "The table")) from None
    return edits.assign(place=[x.replace(str(path), "The table") for x in edits["place"]])


class SenseMethods(Corpora):
    def senses(self, word: str | None = None, corpora: Names = None) -> pd.DataFrame:
        """The rows of senses.tsv for one word, or for all that are frequent in two corpora.

        They are found in `corpora`: by default the pair that was last compared, or else all.
        """
        chosen = self._of_senses(corpora)
        if word is not None:
            return self._entry(word, chosen).senses().table
        frequent = (frequent_words(x, self.settings.min_count).to_series() for x in chosen.values())
        found = pd.concat(frequent).value_counts().sort_index()
        words = found.index[found >= min(2, len(chosen))]
        edits = self._state.edits.get(frozenset(chosen))
        return find_senses(chosen, words, self._store.spec.vectors, edits=edits).table

    def edit_senses(self, senses: pd.DataFrame | str | Path | None, corpora: Names = None) -> None:
        """Take rows of `senses()`, or a file of them, in which senses were merged or renamed.

        They hold wherever senses are found in these `corpora`, until one of those changes. Earlier
        edits of other words stay. None undoes all.
        """
        chosen, edits = self._of_senses(corpora), None
        if senses is not None:
            edits, vectors = _read(senses), self._store.spec.vectors
            if edits.empty:
                raise SemconcError(
                    "No sense was merged or renamed. Give two senses of a word one number in "
                    "`sense`, or write a name in `label`. To undo edits, give None."
                )
            keys = {x: find_key(x, chosen, self.settings.key) for x in edits["word"].unique()}
            find_senses(chosen, keys.values(), vectors, edits=edits, describe=False)
            earlier = self._state.edits.get(frozenset(chosen))
            table = pd.concat(
                find_senses(chosen, keys.values(), vectors, edits=x).table
                for x in [None, *(() if earlier is None else [earlier.assign(label="")])]
            )
            ours = {x.casefold() for x in (*table["label"], *table["phrase"]) if x}
            quotes = [any(x in name.casefold() for x in ours) for name in edits["label"]]
            edits = edits.assign(word=edits["word"].map(keys), place="An edit", quotes=quotes)
            if earlier is not None:
                others = earlier[~earlier["word"].isin(edits["word"])]
                edits = pd.concat([others, edits], ignore_index=True)
        self._state = self._state.edited(chosen, edits)
        self._publish()

    def uses(
        self, word: str, corpora: Names = None, *, max_uses: int | None = None
    ) -> pd.DataFrame:
        """A word's uses with their unit vectors, senses, sentences and documents' fields.

        They are those that each corpus keeps. A higher `max_uses` has more of them encoded.
        """
        entry = self._entry(word, self._of_senses(None))
        return entry.uses(
            list(self._of_senses(self.corpora if corpora is None else corpora)), max_uses
        )

    def examples(
        self,
        word: str,
        corpus: str | None = None,
        n: int = 10,
        *,
        against: str | None = None,
        sense: int | str | None = None,
        random: bool = False,
        seed: int | None = None,
        max_uses: int | None = None,
    ) -> pd.DataFrame:
        """The uses of a word that are most typical of `corpus` and least of `against`.

        `sense`, a number or a label, gives that sense's most central uses, and `random` a fair
        sample: `n` from `corpus`, or from each.
        """
        self._select(name for name in (corpus, against) if name is not None)
        entry = self._entry(word, self._of_senses(None))
        return find_examples(
            entry, corpus, against, n, max_uses=max_uses, sense=sense, random=random, seed=seed
        )[0]

    def _of_senses(self, names: Names) -> dict[str, Corpus]:
        self._require_vectors()
        if names is None:
            return self._state.of_senses
        if not (chosen := self._select([names] if isinstance(names, str) else names)):
            raise SemconcError("Name at least one corpus, or leave out `corpora`.")
        return side_by_side(chosen)

    def _entry(self, word: str, chosen: dict[str, Corpus]) -> Entry:
        state, spec = self._state, self._store.spec
        key, edits = (
            find_key(str(word), state.corpora, spec.key),
            state.edits.get(frozenset(chosen)),
        )
        return Entry(key, state.corpora, chosen, spec, self.settings, self._encoder, lambda: edits)
