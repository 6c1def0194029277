"""`--dry-run`: what a command would read, and about how long it would take."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..cores import allotted_cores
from ..corpus.groups import in_order
from ..corpus.readers import Reader
from ..corpus.records import Record
from ..corpus.source import Source, new_notes
from ..corpus.tokens import Tokens
from ..encoder.encoder import Encoder
from ..errors import SemconcError
from ..settings import Settings
from ..store.store import Store, is_store
from .spooling import Group

UNASSIGNED = "(unassigned)"
_SAMPLE_CHARACTERS = 40_000
# For `grammaticalize`: the share of the pipeline's work that it needs, and the tokens that one
# core trains on in a second. A sample is too small to time either.
_PARSED_SHARE = 0.2
_WORD2VEC_TOKENS = 90_000


@dataclass(frozen=True)
class Plan:
    """`corpora` has `corpus documents words`. `seconds` is for one shard, on this machine."""

    corpora: pd.DataFrame
    unassigned: list[str]
    notes: dict[str, Any]
    seconds: float


def _text(record: Record) -> str:
    content = record.content
    if isinstance(content, str):
        return content
    return " ".join(content.words if isinstance(content, Tokens) else map(str, content))  # type: ignore[arg-type]


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _seconds_a_character(
    sample: list[str], settings: Settings, shards: int, word2vec: int
) -> float:
    """Timed on the corpus's start."""
    reader, cores = Reader(settings.model_copy(update={"key": "lower"})), allotted_cores()
    records = [Record(text, {"id": "sample"}) for text in sample]
    _ = reader.nlp
    documents, seconds = _timed(lambda: list(reader.documents(records)))
    sentences = [sentence.words for document in documents for sentence in document.sentences]
    if word2vec:
        tokens = sum(map(len, sentences))
        seconds = (_PARSED_SHARE * seconds + word2vec * tokens / _WORD2VEC_TOKENS) / cores
    else:
        encoder = Encoder(settings)
        encoder([["warm"]])
        seconds = seconds / cores + _timed(lambda: encoder(sentences))[1] / shards
    return seconds / max(sum(map(len, sample)), 1)


def plan(
    settings: Settings,
    inputs: Sequence[tuple[str | Path, Group]],
    shards: int = 1,
    word2vec: int = 0,
) -> Plan:
    """Words are counted at spaces, and with their repeats.

    With `word2vec`, that many models are trained, and the encoder is not used.
    """
    documents: Counter[str] = Counter()
    words: Counter[str] = Counter()
    notes, unassigned, sample, characters = new_notes(), [], [], 0
    for path, group in inputs:
        if is_store(Path(path).expanduser()):
            for name, corpus in Store.open(Path(path).expanduser()).corpora.items():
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
    names = in_order(set(documents) - {UNASSIGNED}) + [UNASSIGNED] * bool(unassigned)
    rows = [(name, documents[name], words[name]) for name in names]
    seconds = characters and characters * _seconds_a_character(sample, settings, shards, word2vec)
    return Plan(
        pd.DataFrame(rows, columns=["corpus", "documents", "words"]), unassigned, notes, seconds
    )
