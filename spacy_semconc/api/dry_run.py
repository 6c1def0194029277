"""`--dry-run`: what a command would read, and about how long it would take."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..build.builder import in_language_of
from ..build.reading import Group, portable
from ..cores import allotted_cores
from ..corpus.groups import in_order
from ..corpus.memory import Input
from ..corpus.readers import Reader
from ..corpus.records import Record
from ..corpus.source import Source, new_notes
from ..corpus.tokens import Tokens
from ..corpus.wordlists import Targets, read_lines
from ..encoder.encoder import Encoder
from ..errors import SemconcError
from ..settings import Settings
from ..store.store import Store, is_store

UNASSIGNED = "(unassigned)"
_SAMPLE_CHARACTERS = 40_000
# How much of the text holds --targets is found in this many passages, or up to twice as many.
_PASSAGES = 100
_PASSAGE_CHARACTERS = 2000
# For `grammaticalize`: the share of the pipeline's work that it needs, and the tokens that one
# core trains on in a second. A sample is too small to time either.
_PARSED_SHARE = 0.2
_WORD2VEC_TOKENS = 90_000


@dataclass(frozen=True)
class Plan:
    """`corpora` has `corpus documents words`. `seconds` is for one shard, on this machine.

    `encoded_share` is how much of the text the encoder would see: with targets, their sentences.
    """

    corpora: pd.DataFrame
    unassigned: list[str]
    notes: dict[str, Any]
    seconds: float
    encoded_share: float = 1


def _text(record: Record) -> str:
    content = record.content
    if isinstance(content, str):
        return content
    return " ".join(content.words if isinstance(content, Tokens) else map(str, content))  # type: ignore[arg-type]


def _passage(record: Record, start: float, end: float) -> Record:
    """The part of a record between two shares of its length."""
    content = portable(record).content
    assert isinstance(content, str | Tokens)
    a, b = int(max(start, 0) * len(content)), math.ceil(end * len(content))
    if isinstance(content, str):
        return replace(record, content=content[a:b], more=False)
    starts = content.starts and [0, *(i - a for i in content.starts if a < i < b)]
    columns = {k: v[a:b] for k, v in content.columns.items() if k not in ("heads", "deps")}
    part = Tokens(content.words[a:b], content.spaces[a:b], starts, columns)
    return replace(record, content=part, more=False)


class _TargetSample:
    """Passages at even steps through a text of unknown length: a topic may come late in it."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.reader = Reader(settings)
        self.targets = Targets(read_lines(path), settings.key, self.reader.nlp.tokenizer)
        self.passages: list[Record] = []
        self.step, self.seen = _PASSAGE_CHARACTERS // 4, 0

    def add(self, record: Record, characters: int) -> None:
        while (middle := self.step * len(self.passages) - self.seen) < characters:
            ends = ((middle + sign * _PASSAGE_CHARACTERS / 2) / characters for sign in (-1, 1))
            self.passages.append(_passage(record, *ends))
            if len(self.passages) == 2 * _PASSAGES:
                self.passages, self.step = self.passages[::2], 2 * self.step
        self.seen += characters

    def share(self) -> float:
        """Of all tokens, those in sentences with a target."""
        shares = []
        for document in filter(len, self.reader.documents(self.passages)):
            for sentence in document.sentences:
                self.targets.select(sentence)
            shares.append(sum(len(s) for s in document.sentences if s.keys) / len(document))
        return sum(shares) / len(shares) if shares else 1


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _seconds_a_character(
    sample: list[str], settings: Settings, encoded: float, word2vec: int
) -> float:
    """Timed on the corpus's start. All text is read, and the share `encoded` is encoded."""
    reader, cores = Reader(settings.model_copy(update={"key": "lower"})), allotted_cores()
    records = [Record(text, {"id": "sample"}) for text in sample]
    _ = reader.nlp
    documents, seconds = _timed(lambda: list(reader.documents(records)))
    sentences = [sentence.words for document in documents for sentence in document.sentences]
    if word2vec:
        tokens = sum(map(len, sentences))
        seconds = (_PARSED_SHARE * seconds + word2vec * tokens / _WORD2VEC_TOKENS) / cores
    else:
        encoder = Encoder(in_language_of(reader))
        encoder([["warm"]])
        seconds = seconds / cores + _timed(lambda: encoder(sentences))[1] * encoded
    return seconds / max(sum(map(len, sample)), 1)


def plan(
    settings: Settings,
    inputs: Sequence[tuple[Input, Group]],
    shards: int = 1,
    word2vec: int = 0,
) -> Plan:
    """Words are counted at spaces, and with their repeats.

    With `word2vec`, that many models are trained, and the encoder is not used.
    """
    documents: Counter[str] = Counter()
    words: Counter[str] = Counter()
    notes, unassigned, sample, characters = new_notes(), [], [], 0
    stores = {x: Store.open(str(x)) for x, _ in inputs if is_store(x)}
    # Beside a store of all words, all of the text is encoded.
    targeted = all(store.spec.targets for store in stores.values())
    spread = _TargetSample(settings.targets, settings) if settings.targets and targeted else None
    for path, group in inputs:
        if path in stores:
            for name, corpus in stores[path].corpora.items():
                label, counts = f"{path}: {name}, encoded already", corpus.info.counts
                documents[label], words[label] = counts["documents"], counts["uses"]
            continue
        for record in Source(path, settings, notes):
            try:
                name = group(record.meta) or UNASSIGNED
            except SemconcError as error:
                name = UNASSIGNED
                notes.setdefault("first_error", str(error))
            text = _text(record)
            documents[name] += not record.more
            words[name] += len(text.split())
            if name == UNASSIGNED:
                unassigned += [str(record.meta["id"])] * (not record.more)
                continue
            if characters < _SAMPLE_CHARACTERS:
                sample.append(text[: _SAMPLE_CHARACTERS - characters])
            characters += len(text)
            if spread:
                spread.add(record, len(text))
    names = in_order(set(documents) - {UNASSIGNED}) + [UNASSIGNED] * bool(unassigned)
    rows = [(name, documents[name], words[name]) for name in names]
    share = spread.share() if spread else 1
    rate = characters and _seconds_a_character(sample, settings, share / shards, word2vec)
    table = pd.DataFrame(rows, columns=["corpus", "documents", "words"])
    return Plan(table, unassigned, notes, characters * rate, share)
