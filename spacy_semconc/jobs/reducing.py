"""The two passes of a command: spool the text of every corpus, then encode it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import pandas as pd

from ..corpus.documents import token_keys, word_key
from ..corpus.groups import Grouping, in_order
from ..corpus.language import foreign_language, unsegmented_language
from ..corpus.readers import Reader
from ..corpus.records import Record
from ..corpus.source import Source, new_notes
from ..corpus.wordlists import Targets, lemmas_of, listed, read_lines, spellings
from ..encoder.encoder import CHUNK, Encoder, SentenceEncoder, SharedEncoder
from ..errors import SemconcError, logger
from ..progress import Timings, progress_bar
from ..settings import DEFAULTS, Settings
from ..store.checkpoints import fingerprint
from ..store.intake import Spool
from ..store.reducer import Share, reduce_shares
from ..store.store import Shards, Store, StoreSpec
from ..store.text import Text
from .spooling import Group, Spooler
from .workers import Workers

_SAMPLE_FILES = 4
_SAMPLE_SENTENCES = 250
# It has room for them, and runs a chunk in less time than a thread needs to prepare one.
_CHUNKS_ON_A_LARGE_CARD = 4


def in_language_of(reader: Reader) -> Settings:
    """A --pipeline tells the language, and so the adapter, where --lang does not."""
    settings = reader.settings
    if settings.pipeline and settings.lang == DEFAULTS.lang:
        return settings.model_copy(update={"lang": reader.nlp.lang})
    return settings


class Reduction:
    """Corpora on their way to a store, with every step saved under `folder`."""

    def __init__(self, settings: Settings, folder: Path, workers: Workers) -> None:
        self.settings, self.folder, self.workers = settings, folder, workers
        self.reader = Reader(settings)
        self.spools: dict[str, Spool] = {}
        # Set to match a store of all words: --targets then only chooses among the scores.
        self.whole_vocabulary = False
        self.bin: int | None = None
        self.timings = Timings()
        self.notes = new_notes()

    @cached_property
    def encoder(self) -> Encoder:
        settings, cluster = in_language_of(self.reader), self.workers.cluster
        if cluster and settings.precision in ("auto", "float"):
            found = cluster.precisions(settings)
            if "int8" in found:  # This process checks the model in that precision too.
                found.add(Encoder(settings).spec.precision)
            shared = found.pop() if len(found) == 1 else "fp32"
            settings = settings.model_copy(update={"precision": shared})
        return Encoder(settings)

    @property
    def task_encoder(self) -> SentenceEncoder:
        """The encoder as an argument of tasks."""
        return (
            SharedEncoder(self.encoder.spec, self.settings)
            if self.workers.cluster
            else self.encoder
        )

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

    def open(self, corpus: str | Path) -> Source:
        return Source(corpus, self.settings, self.notes)

    def check(self) -> None:
        """Report a bad word list, model or layer before any text is read."""
        with self.timings.of("load"):
            _ = self.excluded, self.spec

    def read(self, records: Iterable[Record], group: Group, annotate: bool = True) -> None:
        """Without `annotate`, the text is only tokenised, and not yet meant for the encoder."""
        targets = None if self.whole_vocabulary else self.targets
        with self.timings.of("read"):
            spooler = Spooler(self.reader, targets, self.folder, self.workers.reading, annotate)
            spools = spooler(records, group)
        self.spools |= spools
        for name, spool in spools.items() if annotate else ():
            self.check_language(name, spool.text)
        self.notes["documents_not_chosen"] += spooler.not_chosen

    def read_corpus(self, name: str, source: Source) -> None:
        self.read(source, lambda fields: name)
        self.require_words(name, f"The corpus {source.name}")

    def read_groups(self, source: Source, grouping: Grouping) -> None:
        """A corpus for each value of a field, in the values' order."""
        self.read(source, grouping)
        self.bin = grouping.bin or 1
        if not self.spools:
            raise SemconcError(f"The corpus {source.name} holds no documents. Check its path.")
        self.spools = {name: self.spools[name] for name in in_order(self.spools)}

    def require_words(self, name: str, what: str) -> None:
        spool = self.spools.get(name)
        if spool is None or not spool.counts["tokens"]:
            raise SemconcError(f"{what} holds no words. Check its path, its files and --format.")

    def frequencies(self) -> list[pd.Series]:
        return [spool.frequencies for spool in self.spools.values()]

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
            words = words | lemmas_of(words, (sentence for text in texts for sentence in text))
        excluded = listed(words, key)
        named = self.targets and listed({name.lower() for name in self.targets.names}, key)
        return lambda word: not (words and excluded(word)) and (not named or named(word))

    def unscored_targets(self, scored: Iterable[str]) -> list[str]:
        if not self.targets:
            return []
        found = {form for word in scored for form in spellings(word, self.settings.key)}
        return [name for name in sorted(self.targets.names) if name.lower() not in found]

    def check_language(self, name: str, text: Text) -> None:
        if not self.settings.check_language:
            return
        files = range(0, len(text), len(text) // _SAMPLE_FILES + 1)
        columns = (text.table(number, ["words"])["words"] for number in files)
        rows = (x.take([*range(0, len(x), len(x) // _SAMPLE_SENTENCES + 1)]) for x in columns)
        words = [key for x in rows for row in x.to_pylist() for key in map(word_key, row) if key]
        if code := unsegmented_language(words):
            raise SemconcError(
                f"The corpus '{name}' has no spaces between its words, and was not cut into "
                f"words. Give --lang {code}."
            )
        if (looks := foreign_language(words)) and self.encoder.is_english_only():
            advice = "Give --lang, such as --lang de"
            if self.settings.adapter != "auto" or not self.settings.chosen_adapter:
                advice = "Give --lang and a model such as --model FacebookAI/xlm-roberta-base"
            raise SemconcError(
                f"The model {self.encoder.spec.model} knows only English, and the corpus '{name}' "
                f"is not English: {looks}. {advice}. To go on all the same, give "
                "--no-check-language."
            )

    def encode(self, floor: int = 1, shard: tuple[int, int] = (1, 1)) -> Store:
        """The encoder pass. Words with under `floor` uses in a corpus keep only their counts."""
        total = sum(spool.counts["tokens_encoded"] for spool in self.spools.values()) // shard[1]
        # A model's files matter, not where they lie.
        recipe = self.spec.model_dump(exclude={"vectors": {"model", "adapter"}}), floor
        with self.timings.of("encode"), progress_bar("Encoding", total) as bar:
            shares = []
            for turn, spool in enumerate(self.spools.values()):
                name = fingerprint(spool.folder.name, recipe, (shard, turn % shard[1]))
                shares.append(Share(spool, self.folder / f"sums-{name}", floor, shard, turn))
            if not self.workers.cluster and self.encoder.step > 2 * CHUNK:
                self.workers.chunks_at_once = _CHUNKS_ON_A_LARGE_CARD
            summed = reduce_shares(
                shares,
                self.spec,
                self.task_encoder,
                whole_files=self.encoder.device.type == "cuda",
                mapper=self.workers.encoding,
                progress=bar.update,
            )
        corpora = dict(zip(self.spools, summed, strict=True))
        if shard[1] == 1:
            return Store(self.spec, corpora, bin=self.bin)
        run = fingerprint({name: spool.fingerprint for name, spool in self.spools.items()}, floor)
        logger.info("This is shard %d of %d.", *shard)
        shards = Shards(numbers=[shard[0]], count=shard[1], run=run)
        return Store(self.spec, corpora, shards, self.bin)
