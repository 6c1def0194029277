"""What the verdicts of a comparison or a timeline rest on: senses if there are any, or sums."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from ..errors import SemconcError, logger, some
from ..methods.like_words import topic_inflation
from ..methods.verdicts import count_verdicts, judged
from ..store.blocks import BLOCKS, FEW_UNITS
from ..store.corpus import Corpus
from ..store.spec import StoreSpec
from .senses import TABLE_COLUMNS, Senses, find_senses

Basis = Literal["senses", "sums"]
NO_SENSES = (
    "The store of {} is too old to hold the vectors of single uses, so there are no senses, and "
    "verdicts come from sums. To get senses, run this command on the corpus's text, or make the "
    "store again with `semconc reduce`."
)


@dataclass(frozen=True)
class Judged:
    """The variances of sums were taken `inflation` times, for the topics of a few texts."""

    senses: Senses | None
    basis: Basis
    inflation: float

    def senses_of(self, words: Iterable[str]) -> pd.DataFrame:
        """senses.tsv, in the order of these words."""
        return self.senses.ordered(words) if self.senses else pd.DataFrame(columns=TABLE_COLUMNS)

    def facts(self, table: pd.DataFrame) -> dict[str, Any]:
        """For run.json."""
        return {
            "verdicts": count_verdicts(table),
            "verdicts_from": self.basis,
            "edited_senses": self.senses.edited if self.senses else [],
            "topic_inflation": self.inflation,
        }

    def verdicts(self, table: pd.DataFrame) -> pd.DataFrame:
        return judged(table, self.senses.scores if self.senses else None, self.basis == "senses")


def by_runs(corpus: Corpus, unit: str | None) -> bool:
    """Whether runs of sentences stand in for its few documents."""
    return not (unit or corpus.whole_units) and len(corpus.hashes("units")) < FEW_UNITS


def inflation_of(corpora: Iterable[Corpus], unit: str | None, p: pd.Series) -> float:
    """1, unless a corpus is resampled by runs. `p` is that of each word's shift."""
    tokens = [x.info.counts["tokens"] for x in corpora if by_runs(x, unit)]
    return topic_inflation(p.to_numpy(), max(min(tokens), 1) / BLOCKS) if tokens else 1.0


def judge(
    corpora: Mapping[str, Corpus],
    words: pd.Index,
    spec: StoreSpec | None,
    edits: pd.DataFrame | None,
    inflation: float,
) -> Judged:
    """Without `spec`, no senses are looked for."""
    old = [name for name, corpus in corpora.items() if not corpus.keeps_uses]
    if spec and old:
        if edits is not None:
            raise SemconcError(f"--senses cannot be used. {NO_SENSES.format(some(old))}")
        logger.info(NO_SENSES.format(some(old)))
    if old or not spec:
        return Judged(None, "sums", inflation)
    senses = find_senses(corpora, words, spec.vectors, edits=edits)
    # A plain model's clusters follow topic and syntax as much as meaning.
    return Judged(senses, "senses" if spec.vectors.adapter else "sums", inflation)
