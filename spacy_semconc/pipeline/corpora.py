"""The aggregator's corpora: adding, merging, saving and loading them."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import pandas as pd
from spacy.language import Language
from spacy.tokens import Doc

from ..analyses.compare import word_counts
from ..build.resume import WORK, working
from ..encoder.encoder import Encoder, SentenceEncoder
from ..encoder.spec import VectorSpec
from ..errors import SemconcError, some
from ..settings import Settings, make_settings, only
from ..settings.common import FILES, FileOptions
from ..store.corpus import Corpus
from ..store.merging import merge_corpora, merge_stores
from ..store.spec import StoreSpec
from ..store.store import Store
from .adding import Docs, build_from_docs, vectors_component
from .annotations import publish, set_scores
from .component import Component, scratch_folder, unpacked
from .state import State
from .vectors import other_encoder

_NOT_PICKLED = ("_scratch", "_work", "_other_encoders")


class Corpora(Component):
    """Only `add`, `merge` and `reset` change the statistics. Calling it annotates a Doc."""

    def __init__(self, nlp: Language, name: str, *, settings: Settings, save_text: bool) -> None:
        super().__init__(name)
        self.nlp, self.settings, self.save_text = nlp, settings, save_text
        self._state = State.empty(settings)

    @property
    def corpora(self) -> list[str]:
        return list(self._state.corpora)

    def add(
        self,
        docs: Docs,
        corpus: str,
        *,
        vectors: bool = True,
        check_language: bool = True,
        work: str | Path | None = None,
        **reading: Unpack[FileOptions],
    ) -> None:
        """Add Docs, a DocBin or a path to a corpus. Documents that it has are not added again.

        Without `vectors` only the text is kept, which is all that `difficulty` and
        `grammaticalize` need. `reading` are the settings for a path, such as `format` and `where`.
        An interrupted call resumes when it is made again: in another process too, if both name
        the same folder for their `work`.
        """
        store, name = self._state.store, str(corpus)
        only(reading, FILES, "add")
        settings = self._settings(lang=self.nlp.lang, check_language=check_language, **reading)
        saved = Path(work or self._work.name).expanduser() / WORK
        with self._changing() as folder, working(saved, saved.parent) as steps:
            added = build_from_docs(
                docs, name, self.nlp, settings, store, steps, vectors, self._encoder
            )
            if added:
                corpora, part = store.corpora if store else {}, added.corpora[name]
                if name in corpora:
                    part = merge_corpora([corpora[name], part], folder / "corpus", name)
                else:
                    part = part.copy(folder / "corpus", least=0)
                grown = Store(added.spec, corpora | {name: part})
                self._state = self._state.holding(grown)

    def merge(self, other: "Corpora | str | Path") -> None:
        """Take in another aggregator's corpora, or a store's. Those of one name are added up."""
        theirs = other._state.store if isinstance(other, Corpora) else Store.open(other)
        if theirs is None:
            return
        self._require_settings(theirs)
        for corpus in theirs.corpora.values():
            word_counts(corpus, self.settings.min_count)  # Refuses a higher floor.
        stores = {"This aggregator": self._state.store, "the other store": theirs}
        with self._changing() as folder:
            store = merge_stores({k: v for k, v in stores.items() if v}, folder)
            self._state = self._state.holding(store)

    def reset(self, corpus: str | None = None) -> None:
        """Forget one corpus, or all."""
        with self._changing():
            if corpus is None:
                self._state = State.empty(self.settings)
                return
            [name] = self._select([corpus])
            rest = {k: v for k, v in self._store.corpora.items() if k != name}
            store = Store(self._store.spec, rest) if rest else None
            self._state = self._state.holding(store)

    def counts(self) -> pd.DataFrame:
        """For each corpus: what was read, masked and left out, and the units of resampling."""
        corpora, unit = self._state.corpora, self.settings.unit
        rows = {name: x.info.counts | x.resampling(unit) for name, x in corpora.items()}
        return pd.DataFrame.from_dict(rows, orient="index")

    def repeats(self, corpus: str) -> pd.DataFrame:
        """The documents and sentences that came more than once."""
        return self._select([corpus])[str(corpus)].repeats()

    def annotate(self, docs: list[Doc]) -> None:
        state = self._state
        for doc in docs:
            publish(doc.vocab, self._current)
            if state.store or state.model:
                set_scores(doc, self._current)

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

    @cached_property
    def _work(self) -> tempfile.TemporaryDirectory:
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
        publish(self.nlp.vocab, self._current)

    def _current(self) -> State:
        return self._state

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

    def _settings(self, **options: Any) -> Settings:
        changed = {name: value for name, value in options.items() if value is not None}
        return make_settings(self.settings.model_dump(exclude_unset=True) | changed)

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
