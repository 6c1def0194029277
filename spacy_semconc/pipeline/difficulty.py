"""The aggregator's methods for word difficulty."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from spacy.language import Language
from spacy.tokens import Doc

from ..analyses.difficulty import study as hardness
from ..analyses.difficulty.model import Model
from ..analyses.difficulty.scoring import Result
from ..corpus.documents import to_document
from ..corpus.tokens import Tokens
from ..encoder.encoder import Encoder, SentenceEncoder
from ..errors import SemconcError
from ..learners.responses import read_responses
from ..settings import Settings, only
from ..settings.difficulty import DIFFICULTY, RESPONSES
from ..store.corpus import Corpus
from .annotations import OF_DIFFICULTY
from .corpora import Corpora
from .studies import Shared, bench


def _study(
    nlp: Language,
    corpora: Mapping[str, Corpus],
    responses: str | Path,
    settings: Settings,
    encoder: SentenceEncoder,
) -> Result:
    answers = read_responses(responses, settings)
    texts = [text for corpus in corpora.values() for text in corpus.texts]
    with bench(nlp, settings, encoder) as (reader, folder, reading, encoding):
        study = hardness.Study(settings, reader, answers, folder, None, reading)
        result = study.run(texts, encoder, encoding)
    result.table.attrs |= {"metrics": result.metrics, "result": Shared(result)}
    return result


def _judged(model: Model, doc: Doc, learner: str, encoder: SentenceEncoder) -> pd.DataFrame:
    meta = {"id": doc.user_data.get("id", "text")}
    return model.judge([to_document(Tokens.of(doc), meta, model.key)[0]], learner, encoder)


class DifficultyMethods(Corpora):
    def difficulty(
        self, responses: str | Path, corpora: str | Sequence[str] | None = None, **options: Any
    ) -> pd.DataFrame:
        """Fit learners' answers, and return the columns of difficulty.tsv.

        Lemmas are counted unless `key` says otherwise. The rest is in `attrs["result"]`.
        """
        only(options, [*RESPONSES, *DIFFICULTY, "key", "targets", "encoding", "seed"], "difficulty")
        settings = self._settings(**{"key": "lemma"} | options)
        texts, encoder = self._texts(corpora), self._encoder()
        encoder = encoder.plain() if isinstance(encoder, Encoder) else encoder
        result = _study(self.nlp, texts, responses, settings, encoder)
        self._state = self._state.showing(result.table, OF_DIFFICULTY, result.model)
        self._publish()
        return result.table

    def unknown(self, doc: Doc, learner: str) -> pd.DataFrame:
        """Each word of a new text, with the probability that a learner knows it."""
        if self._state.model is None:
            raise SemconcError("No answers were fitted yet. Call difficulty(responses) first.")
        model = self._state.model
        return _judged(model, doc, str(learner), self._encoder(model.vectors))
