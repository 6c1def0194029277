"""The builder and its two passes: spool the text of every corpus, then encode it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from ..checkpoints import Mapper, fingerprint
from ..cores import release_memory
from ..corpus.documents import word_key
from ..corpus.groups import Grouping, in_order
from ..corpus.language import foreign_language, unsegmented_language
from ..corpus.memory import Input
from ..corpus.readers import Reader
from ..corpus.records import Record
from ..corpus.source import Source, new_notes
from ..corpus.wordlists import Targets, read_lines
from ..encoder.encoder import CHUNK, Encoder, SentenceEncoder, SharedEncoder
from ..errors import SemconcError, logger
from ..progress import Timings, progress_bar
from ..settings import DEFAULTS, Settings
from ..store.corpus import Corpus
from ..store.spec import StoreSpec
from ..store.store import FORMAT_VERSION, Shards, Store
from ..store.text import Text
from .chunks import Draft, encode_drafts
from .reading import Group, Spooler
from .repeats import Spool
from .workers import Workers

# From this many tokens on, it is worth a second to free one stage's memory for the next.
_LARGE = 1_000_000
_SAMPLE_FILES = 4
_SAMPLE_SENTENCES = 250
# It has room for them, and runs a chunk in less time than a thread needs to prepare one.
_CHUNKS_ON_A_LARGE_GPU = 4


def in_language_of(reader: Reader) -> Settings:
    """A --pipeline tells the language, and so the adapter, where --lang does not."""
    settings = reader.settings
    if settings.pipeline and settings.lang == DEFAULTS.lang:
        return settings.model_copy(update={"lang": reader.nlp.lang})
    return settings


def sample_of(text: Text) -> list[list[str]]:
    """Sentences from all over a text."""
    files = range(0, len(text), len(text) // _SAMPLE_FILES + 1)
    columns = (text.table(number, ["words"])["words"] for number in files)
    rows = (x.take([*range(0, len(x), len(x) // _SAMPLE_SENTENCES + 1)]) for x in columns)
    return [row for x in rows for row in x.to_pylist()]


def check_language(
    name: str, sentences: Iterable[Sequence[str]], settings: Settings, encoder: object
) -> None:
    if not settings.check_language:
        return
    words = [key for sentence in sentences for key in map(word_key, sentence) if key]
    if code := unsegmented_language(words):
        raise SemconcError(
            f"The corpus '{name}' has no spaces between its words, and was not cut into "
            f"words. Give --lang {code}, or use a pipeline of that language."
        )
    looks = foreign_language(words)
    if looks and isinstance(encoder, Encoder) and encoder.is_english_only():
        advice = "Give --lang, such as --lang de"
        if encoder.settings.adapter != "auto" or not encoder.settings.chosen_adapter:
            advice = "Give --lang and a model such as --model FacebookAI/xlm-roberta-base"
        raise SemconcError(
            f"The model {encoder.spec.model} knows only English, and the corpus '{name}' "
            f"is not English: {looks}. {advice}. To go on all the same, give "
            "--no-check-language (check_language=False)."
        )


class Builder:
    """Corpora on their way to a store, with every step saved under `folder`."""

    def __init__(
        self, settings: Settings, folder: Path, workers: Workers, reader: Reader | None = None
    ) -> None:
        self.settings, self.folder, self.workers = settings, folder, workers
        self.reader = reader or Reader(settings)
        self.spools: dict[str, Spool] = {}
        # Set to match a store of all words: --targets then only chooses among the scores.
        self.whole_vocabulary = False
        self.by: str | None = None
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
        return StoreSpec.of(self.encoder.spec, self.reader.settings, digest)

    def open(self, corpus: Input) -> Source:
        return Source(corpus, self.settings, self.notes)

    def spool(
        self,
        records: Iterable[Record],
        group: Group,
        annotate: bool,
        mapper: Mapper | None = None,
        earlier: Corpus | None = None,
    ) -> dict[str, Spool]:
        """The text pass. What the corpus `earlier` holds already is left out."""
        targets = None if self.whole_vocabulary else self.targets
        spooler = Spooler(
            self.reader, targets, self.folder, mapper or self.workers.reading, annotate
        )
        with self.timings.of("read"):
            spools = spooler(records, group, earlier)
        self.spools |= spools
        self.notes["documents_not_chosen"] += spooler.not_chosen
        return spools

    def read(self, records: Iterable[Record], group: Group) -> None:
        """Spool text that is meant for the encoder."""
        if not (self.spools or self.workers.cluster):
            _ = self.reader.nlp  # First, since two threads must not import transformers at once.
            self.encoder.load_meanwhile()
        for name, spool in self.spool(records, group, annotate=True).items():
            self.check_language(name, spool.text)

    def check_language(self, name: str, text: Text) -> None:
        check_language(name, sample_of(text), self.settings, self.encoder)

    def read_corpus(self, name: str, source: Source) -> None:
        self.read(source, lambda fields: name)
        self.require_words(name, f"The corpus {source.name}")

    def read_groups(self, source: Source, grouping: Grouping) -> None:
        """A corpus for each value of a field, in the values' order."""
        self.read(source, grouping)
        self.by, self.bin = grouping.field, grouping.bin or 1
        if not self.spools:
            raise SemconcError(f"The corpus {source.name} holds no documents. Check its path.")
        self.spools = {name: self.spools[name] for name in in_order(self.spools)}

    def require_words(self, name: str, what: str) -> None:
        spool = self.spools.get(name)
        if spool is None or not spool.counts["tokens"]:
            raise SemconcError(f"{what} holds no words. Check its path, its files and --format.")

    def frequencies(self) -> list[pd.Series]:
        return [spool.frequencies for spool in self.spools.values()]

    def _stored_words(self, floor: int, beside: Sequence[Corpus]) -> pd.Index | None:
        if floor == 1:
            return None
        totals = (
            pd.concat([*self.frequencies(), *(x.words["freq"] for x in beside)])
            .groupby(level=0)
            .sum()
        )
        return totals.index[totals >= floor]

    def encode(
        self,
        floor: int = 1,
        shard: tuple[int, int] = (1, 1),
        encoder: SentenceEncoder | None = None,
        beside: Sequence[Corpus] = (),
    ) -> Store:
        """The encoder pass.

        A word with under `floor` uses in all corpora, and those `beside` them, keeps only counts.
        """
        total = sum(spool.counts["tokens_encoded"] for spool in self.spools.values()) // shard[1]
        stored, encoder = self._stored_words(floor, beside), encoder or self.task_encoder
        texts = {name: spool.fingerprint for name, spool in self.spools.items()}
        run = fingerprint(texts, floor, FORMAT_VERSION, [x.info.counts for x in beside])
        # A model's files matter, not where they lie.
        recipe = self.spec.model_dump(exclude={"vectors": {"model", "adapter"}}), FORMAT_VERSION
        local = self.encoder if isinstance(encoder, SharedEncoder) else encoder
        if not self.workers.cluster and getattr(encoder, "step", 0) > 2 * CHUNK:
            self.workers.chunks_at_once = _CHUNKS_ON_A_LARGE_GPU
        if large := total > _LARGE:
            self.reader.unload()
            release_memory()
        with self.timings.of("encode"), progress_bar("Encoding", total) as bar:
            drafts = []
            for turn, spool in enumerate(self.spools.values()):
                name = fingerprint(
                    spool.folder.name, recipe, floor > 1 and run, shard, turn % shard[1]
                )
                folder = self.folder / f"corpus-{name}"
                drafts.append(Draft(spool, self.spec, folder, floor, stored, shard, turn))
            built = encode_drafts(
                drafts,
                encoder,
                whole_files=isinstance(local, Encoder) and local.device.type == "cuda",
                mapper=self.workers.encoding,
                progress=bar.update,
            )
        if large and "encoder" in vars(self):
            self.encoder.unload()
            release_memory()
        corpora = dict(zip(self.spools, built, strict=True))
        if shard[1] == 1:
            return Store(self.spec, corpora, bin=self.bin, by=self.by)
        logger.info("This is shard %d of %d.", *shard)
        shards = Shards(numbers=[shard[0]], count=shard[1], run=run)
        return Store(self.spec, corpora, shards, self.bin, self.by)
