"""semconc_aggregator: the statistics of corpora, and the scores that follow from them."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.documents import word_key
from ..corpus.wordlists import listed
from ..encoder.encoder import Encoder, SentenceEncoder
from ..encoder.spec import VectorSpec
from ..errors import SemconcError, some
from ..methods import change, timeline
from ..methods.examples import MAX_USES, typical_examples
from ..settings import (
    DIFFICULTY,
    FILES,
    GRAMMATICALIZATION,
    RESPONSES,
    Settings,
    make_settings,
    only,
)
from ..store.merging import merge_corpora, merge_stores
from ..store.store import Corpus, Store, StoreSpec
from .adding import Docs, reduce_docs, vectors_component
from .annotations import OF_DIFFICULTY, OF_GRAMMATICALIZATION, publish, set_scores
from .component import Component, scratch_folder, unpacked
from .state import State, kappas
from .vectors import other_encoder

_NOT_PICKLED = ("_scratch", "_other_encoders")


class Aggregator(Component):
    """Only `add`, `merge` and `reset` change the statistics. Calling it annotates a Doc."""

    def __init__(self, nlp: Language, name: str, *, settings: Settings, save_text: bool) -> None:
        super().__init__(name)
        self.nlp, self.settings, self.save_text = nlp, settings, save_text
        self._state = State.empty(settings)

    @property
    def corpora(self) -> list[str]:
        return list(self._state.corpora)

    def add(self, docs: Docs, corpus: str, *, vectors: bool = True, **reading: Any) -> None:
        """Add Docs, a DocBin or a path to a corpus. Documents that it has are not added again.

        Without `vectors` only the text is kept, which is all that `difficulty` and
        `grammaticalize` need. `reading` are the settings for a path, such as `format` and `where`.
        """
        store, name = self._state.store, str(corpus)
        only(reading, FILES, "add")
        settings = self._settings(lang=self.nlp.lang, **reading)
        with self._changing() as folder:
            added = reduce_docs(
                docs, name, self.nlp, settings, store, folder / "new", vectors, self._encoder
            )
            if added:
                spec, part = added
                corpora = store.corpora if store else {}
                if name in corpora:
                    part = merge_corpora([corpora[name], part], folder / "merged", name)
                    shutil.rmtree(folder / "new")
                self._state = self._state.scored(Store(spec, corpora | {name: part}), self.settings)

    def merge(self, other: "Aggregator | str | Path") -> None:
        """Take in another aggregator's corpora, or a store's. Those of one name are added up."""
        theirs = other._state.store if isinstance(other, Aggregator) else Store.open(Path(other))
        if theirs is None:
            return
        self._require_settings(theirs)
        stores = {"This aggregator": self._state.store, "the other store": theirs}
        with self._changing() as folder:
            store = merge_stores({k: v for k, v in stores.items() if v}, folder)
            self._state = self._state.scored(store, self.settings)

    def reset(self, corpus: str | None = None) -> None:
        """Forget one corpus, or all."""
        with self._changing():
            if corpus is None:
                self._state = State.empty(self.settings)
                return
            [name] = self._select([corpus])
            rest = {k: v for k, v in self._store.corpora.items() if k != name}
            store = Store(self._store.spec, rest) if rest else None
            self._state = self._state.scored(store, self.settings)

    def counts(self) -> pd.DataFrame:
        """For each corpus: what was read, masked and left out, and the units of resampling."""
        corpora, unit = self._state.corpora, self.settings.unit
        rows = {name: x.info.counts | x.resampling(unit) for name, x in corpora.items()}
        return pd.DataFrame.from_dict(rows, orient="index")

    def repeats(self, corpus: str) -> pd.DataFrame:
        """The documents and sentences that came more than once."""
        return self._select([corpus])[str(corpus)].repeats()

    def kappa(self, corpus: str, *, min_count: int | None = None) -> pd.DataFrame:
        """The concentration of each word of one corpus."""
        self._require_vectors()
        chosen = self._select([corpus])[str(corpus)]
        found = kappas(chosen, self._settings(min_count=min_count))
        return chosen.sums.words[["freq", "documents"]].join(found, how="right").reset_index()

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

    def grammaticalize(
        self, corpora: str | Sequence[str] | None = None, *, periods: bool = False, **options: Any
    ) -> pd.DataFrame:
        """The columns of grammaticalization.tsv, for all corpora together or those named.

        With `periods`, each is also scored alone. The other tables are in `attrs["result"]`.
        """
        from .studies import grammaticalize

        only(options, [*GRAMMATICALIZATION, "seed"], "grammaticalize")
        settings = self._settings(**options)
        encoder = self._encoder() if settings.inverse_kappa else None
        table = grammaticalize(self.nlp, self._texts(corpora), periods, settings, encoder)
        self._state = self._state.showing(table, OF_GRAMMATICALIZATION)
        self._publish()
        return table

    def difficulty(
        self, responses: str | Path, corpora: str | Sequence[str] | None = None, **options: Any
    ) -> pd.DataFrame:
        """Fit learners' answers, and return the columns of difficulty.tsv.

        Lemmas are counted unless `key` says otherwise. The rest is in `attrs["result"]`.
        """
        from .studies import difficulty

        only(options, [*RESPONSES, *DIFFICULTY, "key", "targets", "encoding", "seed"], "difficulty")
        settings = self._settings(**{"key": "lemma"} | options)
        texts, encoder = self._texts(corpora), self._encoder()
        encoder = encoder.plain() if isinstance(encoder, Encoder) else encoder
        result = difficulty(self.nlp, texts, responses, settings, encoder)
        self._state = self._state.showing(result.table, OF_DIFFICULTY, result.model)
        self._publish()
        return result.table

    def unknown(self, doc: Doc, learner: str) -> pd.DataFrame:
        """Each word of a new text, with the probability that a learner knows it."""
        from .studies import unknown

        if self._state.model is None:
            raise SemconcError("No answers were fitted yet. Call difficulty(responses) first.")
        model = self._state.model
        return unknown(model, doc, str(learner), self._encoder(model.vectors))

    def annotate(self, docs: list[Doc]) -> None:
        state = self._state
        for doc in docs:
            publish(doc.vocab, state.about, state.tables)
            if state.store or state.model:
                set_scores(doc, state.about, state.tables)

    def write(self, folder: Path, exclude: Iterable[str]) -> None:
        self._state.write(folder, text=self.save_text and "text" not in exclude)

    def read(self, folder: Path, lasting: bool) -> None:
        with self._changing():
            self._load(folder)

    def _load(self, folder: Path) -> None:
        scratch = Path(tempfile.mkdtemp(dir=self._scratch.name)) / "store"
        state = State.read(folder, scratch, self.settings)
        if state.store:
            self._require_settings(state.store)
        self._state = state

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in _NOT_PICKLED}
        return state | {"_state": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Not from_bytes: while a whole pipeline is unpickled, its Vocab may not be there yet.
        with unpacked(state["_state"]) as folder:
            self._load(folder)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory:
        return scratch_folder()

    @contextmanager
    def _changing(self) -> Iterator[Path]:
        """A folder for new statistics. Afterwards, whatever is no longer in use is deleted."""
        root = Path(self._scratch.name)
        try:
            yield Path(tempfile.mkdtemp(dir=root))
        finally:
            corpora = self._state.corpora.values()
            used = {root / corpus.folder.relative_to(root).parts[0] for corpus in corpora}
            for folder in set(root.iterdir()) - used:
                shutil.rmtree(folder, ignore_errors=True)
            self._publish()

    def _publish(self) -> None:
        publish(self.nlp.vocab, self._state.about, self._state.tables)

    @property
    def _store(self) -> Store:
        if self._state.store is None:
            raise SemconcError("No corpus was added yet. Call add(docs, corpus=NAME) first.")
        return self._state.store

    def _require_vectors(self) -> None:
        if not self._store.spec.vectors.width:
            raise SemconcError(
                "The corpora were added without vectors. Call reset(), and add them again without "
                'vectors=False, after nlp.add_pipe("semconc_vectors", before="semconc_aggregator").'
            )

    def _texts(self, names: str | Sequence[str] | None) -> dict[str, Corpus]:
        corpora = self._select([names] if isinstance(names, str) else names or self._store.corpora)
        if bare := [name for name, corpus in corpora.items() if not corpus.has_text]:
            raise SemconcError(
                f"The corpus '{bare[0]}' was saved without its text. Set save_text in the "
                "aggregator's config before saving, or reset it and add it again."
            )
        return corpora

    def _require_settings(self, store: Store) -> None:
        settings = self._settings(lang=store.spec.lang)
        ours = StoreSpec.of(store.spec.vectors, settings, store.spec.targets)
        ours.require_same(store.spec, "This aggregator's config and the store")

    def _select(self, names: Iterable[str]) -> dict[str, Corpus]:
        chosen, corpora = [str(name) for name in names], self._state.corpora
        if unknown := [name for name in chosen if name not in self._store.corpora]:
            raise SemconcError(
                f"There is no corpus '{unknown[0]}'. Added so far: {some(corpora, 12)}."
            )
        return {name: corpora[name] for name in chosen}

    def _pair(self, source: str | None, target: str | None) -> tuple[str, str]:
        if source is None and target is None and self._state.pair:
            return self._state.pair
        if source is None or target is None:
            raise SemconcError(
                f"Name a source and a target corpus. Added so far: {some(self._store.corpora, 12)}."
            )
        self._select([source, target])
        return str(source), str(target)

    def _settings(self, **options: Any) -> Settings:
        changed = {name: value for name, value in options.items() if value is not None}
        return make_settings(self.settings.model_dump(exclude_unset=True) | changed)

    def _wanted(self, exclude: Iterable[str]) -> Callable[[str], bool]:
        words = [exclude] if isinstance(exclude, str) else exclude
        excluded = listed({word_key(word) or word for word in words}, self.settings.key)
        return lambda word: not excluded(word)

    def _encoder(self, spec: VectorSpec | None = None) -> SentenceEncoder:
        """The pipeline's encoder if it made the statistics, or else the one that did."""
        component = vectors_component(self.nlp)
        spec = spec or self._store.spec.vectors
        if component and not (spec.width and spec.conflicts(component.encoder.spec)):
            return component.encoder
        if not spec.width:
            raise SemconcError(
                "The corpora were added without vectors, and the pipeline cannot make any. Call "
                'nlp.add_pipe("semconc_vectors", before="semconc_aggregator").'
            )
        if spec not in self._other_encoders:
            self._other_encoders[spec] = other_encoder(spec, component)
        return self._other_encoders[spec]

    @cached_property
    def _other_encoders(self) -> dict[VectorSpec, Encoder]:
        return {}
