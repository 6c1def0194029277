"""The aggregator's methods for change of meaning."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from ..analyses import compare as change
from ..analyses import timeline
from ..analyses.examples import MAX_USES, typical_examples
from ..analyses.selection import Selection
from ..corpus.readers import Reader
from ..errors import SemconcError, some
from .corpora import Corpora
from .state import kappas


class ChangeMethods(Corpora):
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
        first, second = (self._select(pair)[name] for name in pair)
        result = change.compare_corpora(first, second, settings, wanted, spec.targets is None)
        self._state = self._state.scored(self._store, self.settings, pair, result.scores)
        self._publish()
        result.scores.attrs["offset"] = result.offset
        return result.scores

    def one_sided(self, source: str | None = None, target: str | None = None) -> pd.DataFrame:
        """Words that are frequent in one corpus, and too rare to score or absent in the other."""
        first, second = (self._store.corpora[name] for name in self._pair(source, target))
        return change.one_sided(first, second, self.settings.min_count)

    def examples(
        self,
        word: str,
        corpus: str,
        n: int = 10,
        *,
        against: str | None = None,
        max_uses: int = MAX_USES,
    ) -> pd.DataFrame:
        """The uses of a word that are most typical of `corpus` and least of `against`."""
        self._require_vectors()
        self._select([corpus])
        others = [name for name in self._state.pair or () if name != str(corpus)]
        if against is None and len(others) != 1:
            raise SemconcError(
                f"Examples set one corpus against another. Add a second corpus, or name it with "
                f"against=. Added so far: {some(self.corpora, 12)}."
            )
        corpora = self._select([corpus, others[0] if against is None else against])
        if len(corpora) < 2:
            raise SemconcError("`corpus` and `against` must be two different corpora.")
        return typical_examples(word, corpora, self._store.spec, self._encoder, n, max_uses)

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
        chosen = self._select(self.corpora if corpora is None else corpora)
        first = None if reference is None else str(reference)
        return timeline.trace(
            chosen, self._settings(min_count=min_count), first, self._wanted(exclude)
        )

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
