"""The aggregator's method for grammaticalization."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import pandas as pd
from spacy.language import Language

from ..analyses.grammaticalization.study import Part, Study, make_tagger
from ..encoder.encoder import Encoder, SentenceEncoder
from ..settings import Settings, only
from ..settings.grammaticalization import GRAMMATICALIZATION, DegreeOptions, wants_encoder
from ..store.corpus import Corpus
from .adding import vectors_component
from .annotations import OF_GRAMMATICALIZATION
from .corpora import Corpora
from .deverbal import Deverbal
from .studies import Shared, bench


def _study(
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
            update={"candidates": tuple(found.lines), "labels": labels} | given
        )
    parts = {name: Part(x.texts, x.info.counts["tokens"]) for name, x in corpora.items()}
    if not periods:
        texts = [text for part in parts.values() for text in part.texts]
        parts = {"": Part(texts, sum(part.tokens for part in parts.values()))}
    with bench(nlp, settings, encoder) as (reader, folder, reading, encoding):
        study = Study(settings, reader, make_tagger(settings, nlp.tokenizer), folder, None, reading)
        result = study.run(parts, encoder, encoding)
    result.table.attrs |= {"metrics": result.metrics, "result": Shared(result)}
    return result.table


class GrammaticalizationMethods(Corpora):
    def grammaticalize(
        self,
        corpora: str | Sequence[str] | None = None,
        *,
        periods: bool = False,
        seed: int | None = None,
        **options: Unpack[DegreeOptions],
    ) -> pd.DataFrame:
        """The columns of grammaticalization.tsv, for all corpora together or those named.

        With `periods`, each is also scored alone. The other tables are in `attrs["result"]`.
        A pipeline that makes no vectors uses the default encoder of its language.
        """
        only(options, [*GRAMMATICALIZATION, "seed"], "grammaticalize")
        settings = self._settings(seed=seed, **options)
        texts, encoder = self._texts(corpora), None
        if wants_encoder(settings, options):
            own = vectors_component(self.nlp) or self._store.spec.vectors.width
            encoder = self._encoder() if own else Encoder(Settings(lang=self.nlp.lang or "xx"))
        table = _study(self.nlp, texts, periods, settings, encoder)
        self._state = self._state.showing(table, OF_GRAMMATICALIZATION)
        self._publish()
        return table
