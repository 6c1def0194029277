"""The two passes of a command: spool the text of every corpus, then encode it."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from ..corpus.documents import Document, to_document, token_keys
from ..corpus.groups import Grouping, in_order
from ..corpus.readers import Reader, Source
from ..corpus.wordlists import Targets, lemmas_of, listed, read_lines, spellings
from ..encoder.encoder import Encoder
from ..errors import SemconcError, logger
from ..settings import Settings
from ..store.intake import Intake
from ..store.reducer import Reducer
from ..store.store import Store, StoreSpec
from ..store.text import Text

MAX_CORPORA = 1000


def progress_bar(label: str, total: int | None = None) -> tqdm:
    """Shown when messages are. In a log file, a line a minute is enough."""
    return tqdm(
        desc=label,
        total=total,
        unit=" tokens",
        unit_scale=True,
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else 60,
        maxinterval=120,
        disable=not logger.isEnabledFor(logging.INFO),
    )


class Reduction:
    """Corpora on their way to a store under `scratch`."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        self.settings, self.scratch = settings, scratch
        self.reader = Reader(settings)
        self.encoder = Encoder(settings)
        self.intakes: dict[str, Intake] = {}
        # Set to match a store of all words: --targets then only chooses among the scores.
        self.whole_vocabulary = False
        self.timings: dict[str, float] = {}
        self.notes: dict[str, Any] = {"files_not_read": [], "documents_not_chosen": 0}

    @cached_property
    def targets(self) -> Targets | None:
        settings = self.settings
        if settings.targets is None:
            return None
        lines = read_lines(settings.targets)
        return Targets(lines, settings.key, self.reader.nlp.tokenizer)

    @cached_property
    def spec(self) -> StoreSpec:
        digest = self.targets.digest if self.targets and not self.whole_vocabulary else None
        return StoreSpec.of(self.encoder.spec, self.settings, digest)

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.timings[step] = round(self.timings.get(step, 0) + time.perf_counter() - start, 3)

    def documents(self, source: Source) -> Iterator[Document]:
        self.notes["files_not_read"] += source.strays
        for doc in source:
            document, _ = to_document(doc, self.settings.key, source.name)
            if self.targets and not self.whole_vocabulary:
                for sentence in document.sentences:
                    self.targets.select(sentence)
            yield document

    def read(self, documents: Iterable[Document], group: Callable[[Document], str | None]) -> None:
        """The text pass. `group` names each document's corpus, or None to leave it out."""
        with self.timed("load"):
            # A bad word list, model or layer is reported before any text is read.
            _ = self.excluded, self.spec
        with self.timed("read"), progress_bar("Reading") as bar:
            for document in documents:
                bar.update(sum(len(sentence.words) for sentence in document.sentences))
                name = group(document)
                if name is None:
                    self.notes["documents_not_chosen"] += 1
                else:
                    self._intake(name).add(document)

    def _intake(self, name: str) -> Intake:
        if name not in self.intakes:
            if len(self.intakes) == MAX_CORPORA:
                raise SemconcError(
                    f"There are more than {MAX_CORPORA:,} periods or groups. Join them with --bin, "
                    "or give --by another field."
                )
            self.intakes[name] = Intake(self.scratch / str(len(self.intakes)), self.settings)
        return self.intakes[name]

    def read_corpus(self, name: str, source: Source) -> None:
        self.read(self.documents(source), lambda document: name)
        self.require_words(name, f"The corpus {source.name}")

    def read_groups(self, source: Source, grouping: Grouping) -> None:
        """A corpus for each value of a field, in the values' order."""
        self.read(self.documents(source), grouping)
        if not self.intakes:
            raise SemconcError(f"The corpus {source.name} holds no documents. Check its path.")
        self.intakes = {name: self.intakes[name] for name in in_order(self.intakes)}

    def require_words(self, name: str, what: str) -> None:
        intake = self.intakes.get(name)
        if intake is None or not intake.counts["tokens"]:
            raise SemconcError(f"{what} holds no words. Check its path, its files and --format.")

    def frequencies(self) -> list[pd.Series]:
        """Each corpus's word counts from the text pass. The encoder may yet mask some uses."""
        return [pd.Series(x.frequencies, dtype=int) for x in self.intakes.values()]

    @cached_property
    def excluded(self) -> set[str]:
        """The words of --exclude, which may be a list or running text."""
        settings = self.settings
        if settings.exclude is None:
            return set()
        lines = read_lines(settings.exclude)
        words = {line.lower() for line in lines}
        for doc in self.reader.annotate(map(self.reader.nlp.tokenizer, lines)):
            keys = ["lower", "lemma"] if doc.has_annotation("LEMMA") else ["lower"]
            words.update(word for key in keys for word in token_keys(doc, key) if word)
        return words

    def wanted(self, store: Store | None = None) -> Callable[[str], bool]:
        """Whether a word is to be scored. A store may hold more words than --targets."""
        key, words = self.settings.key, self.excluded
        if store and words and key.startswith("lemma"):
            # The corpus's lemmas may come from DocBins, with no pipeline here to make them.
            texts = (text for corpus in store.corpora.values() for text in corpus.texts)
            words = words | lemmas_of(words, (entry.sentence for text in texts for entry in text))
        excluded = listed(words, key)
        named = self.targets and listed({name.lower() for name in self.targets.names}, key)
        return lambda word: not excluded(word) and (not named or named(word))

    def unscored_targets(self, scored: Iterable[str]) -> list[str]:
        found = {form for word in scored for form in spellings(word, self.settings.key)}
        names = sorted(self.targets.names) if self.targets else []
        return [name for name in names if name.lower() not in found]

    def encode(self, floor: int = 1) -> Store:
        """The encoder pass. Words with under `floor` uses in a corpus keep only their counts."""
        total = sum(intake.counts["tokens_encoded"] for intake in self.intakes.values())
        texts: dict[str, Text] = {name: intake.close() for name, intake in self.intakes.items()}
        corpora = {}
        with self.timed("encode"), progress_bar("Encoding", total) as bar:
            for name, intake in self.intakes.items():
                reducer = Reducer(intake, self.spec, self.encoder, floor, bar.update)
                reducer.add(texts[name])
                corpora[name] = reducer.finish()
        return Store(self.spec, corpora)
