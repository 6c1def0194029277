"""The aggregator's methods for word difficulty."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd
from spacy.tokens import Doc

from ..analyses.difficulty.judging import judge
from ..analyses.difficulty.levels import find_levels
from ..analyses.difficulty.stored import stored_uses
from ..analyses.difficulty.study import Study
from ..build.builder import check_language, sample_of
from ..corpus.documents import to_document
from ..corpus.tokens import Tokens
from ..errors import SemconcError
from ..learners.responses import read_responses
from ..settings import only
from ..settings.difficulty import AggregatorOptions
from .annotations import OF_DIFFICULTY
from .corpora import Corpora
from .studies import Shared, bench


class DifficultyMethods(Corpora):
    def difficulty(
        self,
        responses: str | Path | None = None,
        corpora: str | Sequence[str] | None = None,
        **options: Unpack[AggregatorOptions],
    ) -> pd.DataFrame:
        """Score every word, and return the columns of difficulty.tsv.

        Without learners' `responses`, the English model that ships with the package grades them.
        Lemmas are counted unless `key` says otherwise. The rest is in `attrs["result"]`.
        """
        only(options, list(AggregatorOptions.__annotations__), "difficulty")
        settings = self._settings(**{"key": "lemma", **options})
        chosen, encoder = self._texts(corpora), self._encoder()
        answers = None if responses is None else read_responses(responses, settings)
        levels = find_levels(settings.levels, self.nlp.lang or "xx", encoder.spec, not answers)
        for name, corpus in chosen.items() if levels else ():
            check_language(name, sample_of(corpus.texts[0]), settings, encoder)
        texts = [text for corpus in chosen.values() for text in corpus.texts]
        stored = stored_uses(self._store, list(chosen.values()), encoder.spec)
        with bench(self.nlp, settings, encoder) as (reader, folder, reading, encoding):
            study = Study(settings, reader, answers, levels, folder, None, reading)
            result = study.run(texts, encoder, encoding, stored)
        result.table.attrs |= {"metrics": result.metrics, "result": Shared(result)}
        shown = result.table.assign(level=result.table["level"].replace("", None))
        self._state = self._state.showing(shown, OF_DIFFICULTY, result.model)
        self._publish()
        return result.table

    def unknown(
        self, doc: Doc, learner: str | None = None, *, level: str | None = None
    ) -> pd.DataFrame:
        """Each word of a new text, with the probability that a learner knows it.

        In place of a learner, give a `level` such as "B1".
        """
        if (model := self._state.model) is None:
            raise SemconcError("No words were scored yet. Call difficulty() first.")
        meta = {"id": doc.user_data.get("id", "text")}
        document, _ = to_document(Tokens.of(doc), meta, model.key)
        return judge(model, [document], self._encoder(model.vectors), learner, level)
