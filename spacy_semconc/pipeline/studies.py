"""The aggregator's analyses that read its text again: grammaticalization and difficulty."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.documents import to_document
from ..corpus.readers import Reader
from ..corpus.tokens import Tokens
from ..encoder.encoder import Encoder, SentenceEncoder
from ..learners.responses import read_responses
from ..methods.difficulty import study as hardness
from ..methods.difficulty.model import Model
from ..methods.difficulty.scoring import Result
from ..methods.grammaticalization.study import Part, Study, make_tagger
from ..pools import Pools
from ..settings import Settings
from ..store.checkpoints import Mapper, in_process
from ..store.store import Corpus
from .component import scratch_folder
from .deverbal import Deverbal
from .lending import LentReader


class _Shared:
    """pandas copies `attrs` at every step of a computation. This it copies for nothing."""

    def __init__(self, result: Any) -> None:
        vars(self).update({k: v for k, v in vars(result).items() if k not in ("table", "vectors")})

    def __deepcopy__(self, memo: object) -> "_Shared":
        return self


@contextmanager
def _bench(
    nlp: Language, settings: Settings, encoder: SentenceEncoder | None
) -> Iterator[tuple[Reader, Path, Mapper, Mapper]]:
    """A reader, a folder to work in, and where to parse and to encode."""
    with scratch_folder() as folder, Pools() as pools:
        reader = LentReader(settings, nlp, Path(folder))
        reading = pools.reading if reader.can_travel else in_process
        encoding = pools.encoding if isinstance(encoder, Encoder) else in_process
        yield reader, Path(folder), reading, encoding


def grammaticalize(
    nlp: Language,
    corpora: Mapping[str, Corpus],
    periods: bool,
    settings: Settings,
    encoder: SentenceEncoder | None,
) -> pd.DataFrame:
    """The candidates and labels are those of semconc_deverbal, unless `settings` name others."""
    own = (pipe.tagger for _, pipe in nlp.components if isinstance(pipe, Deverbal))
    if found := next(own, None):
        labels = found.labels and ",".join(found.labels)
        given = settings.model_dump(include=settings.model_fields_set)
        settings = settings.model_copy(
            update={"candidates": tuple(found.candidates), "labels": labels} | given
        )
    parts = {name: Part(x.texts, x.info.counts["tokens"]) for name, x in corpora.items()}
    if not periods:
        texts = [text for part in parts.values() for text in part.texts]
        parts = {"": Part(texts, sum(part.tokens for part in parts.values()))}
    with _bench(nlp, settings, encoder) as (reader, folder, reading, encoding):
        study = Study(settings, reader, make_tagger(settings, nlp.tokenizer), folder, None, reading)
        result = study.run(parts, encoder, encoding)
    result.table.attrs |= {"metrics": result.metrics, "result": _Shared(result)}
    return result.table


def difficulty(
    nlp: Language,
    corpora: Mapping[str, Corpus],
    responses: str | Path,
    settings: Settings,
    encoder: SentenceEncoder,
) -> Result:
    answers = read_responses(responses, settings)
    texts = [text for corpus in corpora.values() for text in corpus.texts]
    with _bench(nlp, settings, encoder) as (reader, folder, reading, encoding):
        study = hardness.Study(settings, reader, answers, folder, None, reading)
        result = study.run(texts, encoder, encoding)
    result.table.attrs |= {"metrics": result.metrics, "result": _Shared(result)}
    return result


def unknown(model: Model, doc: Doc, learner: str, encoder: SentenceEncoder) -> pd.DataFrame:
    meta = {"id": doc.user_data.get("id", "text")}
    return model.judge([to_document(Tokens.of(doc), meta, model.key)[0]], learner, encoder)
