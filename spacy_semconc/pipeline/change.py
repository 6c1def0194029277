"""The aggregator's methods for change of meaning."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from ..analyses import compare as change
from ..analyses import timeline
from ..analyses.selection import Selection
from ..corpus.readers import Reader
from ..errors import SemconcError, some
from ..store.corpus import side_by_side
from .senses import SenseMethods
from .state import kappas


class ChangeMethods(SenseMethods):
    def kappa(self, corpus: str, *, min_count: int | None = None) -> pd.DataFrame:
        """The concentration of each word of one corpus."""
        self._require_vectors()
        chosen = self._select([corpus])[str(corpus)]
        found = kappas(chosen, self._settings(min_count=min_count))
        return chosen.words[["freq", "documents"]].join(found, how="right").reset_index()

    def compare(
        self,
        source: str | None = None,
        target: str | None = None,
        *,
        min_count: int | None = None,
        exclude: Iterable[str] = (),
    ) -> pd.DataFrame:
        """The columns of scores.tsv. From now on, the extensions give this pair's scores."""
        self._require_vectors()
        pair = self._pair(source, target)
        settings, spec = self._settings(min_count=min_count), self._store.spec
        wanted = self._wanted(exclude)
        first, second = (side_by_side(self._select(pair))[name] for name in pair)
        result = change.compare_corpora(
            first,
            second,
            settings,
            wanted,
            spec.targets is None,
            spec=spec,
            names=pair,
            edits=self._state.edits.get(frozenset(pair)),
        )
        self._state = self._state.compared(pair, result, settings.min_count)
        self._publish()
        result.scores.attrs["offset"] = result.offset
        return result.scores

    def one_sided(self, source: str | None = None, target: str | None = None) -> pd.DataFrame:
        """Words that are frequent in one corpus, and too rare to score or absent in the other."""
        first, second = (self._store.corpora[name] for name in self._pair(source, target))
        return change.one_sided(first, second, self.settings.min_count)

    def timeline(
        self,
        corpora: Sequence[str] | None = None,
        *,
        reference: str | None = None,
        min_count: int | None = None,
        exclude: Iterable[str] = (),
    ) -> pd.DataFrame:
        """The columns of timeline.tsv, with each corpus a period, in the order given or added."""
        self._require_vectors()
        chosen = side_by_side(self._select(self.corpora if corpora is None else corpora))
        first = None if reference is None else str(reference)
        settings, edits = (
            self._settings(min_count=min_count),
            self._state.edits.get(frozenset(chosen)),
        )
        spec, wanted = self._store.spec, self._wanted(exclude)
        return timeline.trace(
            chosen, settings, first, wanted, spec.targets is None, spec=spec, edits=edits
        ).table

    def _pair(self, source: str | None, target: str | None) -> tuple[str, str]:
        if source is None and target is None and self._state.pair:
            return self._state.pair
        if source is None or target is None:
            raise SemconcError(
                f"Name a source and a target corpus. Added so far: {some(self._store.corpora, 12)}."
            )
        self._select([source, target])
        return str(source), str(target)

    def _wanted(self, exclude: Iterable[str]) -> Callable[[str], bool]:
        lines = [exclude] if isinstance(exclude, str) else list(exclude)
        return Selection(Reader(self.settings, self.nlp), lines).wanted(
            self._store.corpora.values()
        )
