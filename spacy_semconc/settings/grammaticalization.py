"""The settings of `grammaticalize`."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from pydantic import BaseModel

from .common import RunOptions
from .fields import AnyPath, File, Many, Names, Words, setting

Measure = Literal["overall", "function_likeness", "combined"]


class Grammaticalization(BaseModel):
    candidates: Words | None = setting(None, "file of words, phrases or patterns: be going to VERB")
    labels: Names | None = setting(None, "tag by labels alone: prep,advcl, or paper; * is any")
    corrections: File | None = setting(None, "a copy of examples.tsv with kinds that you corrected")
    listed_uses: int = setting(10, "uses of each kind to list in examples.tsv", ge=1)
    measure: Measure = setting("overall", "which is the degree; combined is word2vec's")
    function_words: Words | None = setting(None, "file of words, in place of the 52 prepositions")
    content_words: Words | None = setting(None, "file of words, in place of the 200 verbs")
    vectors: File | None = setting(None, "word2vec file of an earlier run, or a folder of them")
    seeds: int = setting(3, "word2vec runs to average", ge=1, le=100)
    repeatable: bool = setting(False, "one thread for each run, so that it repeats exactly")
    min_uses: int = setting(30, "measured uses that a candidate needs", ge=5)
    min_tokens: int = setting(500_000, "tokens that word2vec needs, in a corpus or period", ge=0)
    inverse_kappa: bool | None = setting(None, "encode the uses; without, the degree is word2vec's")


def wants_encoder(settings: Grammaticalization, options: Mapping[str, object]) -> bool:
    """The default degree needs one. With word2vec's, an encoder among the `options` asks for it."""
    if settings.inverse_kappa is not None:
        return settings.inverse_kappa
    return settings.measure != "combined" or "model" in options or "adapter" in options


class DegreeOptions(TypedDict, total=False):
    candidates: AnyPath | Many | None
    labels: Many | None
    corrections: AnyPath | None
    listed_uses: int
    measure: Measure
    function_words: AnyPath | Many | None
    content_words: AnyPath | Many | None
    vectors: AnyPath | None
    seeds: int
    repeatable: bool
    min_uses: int
    min_tokens: int
    inverse_kappa: bool | None


class GrammaticalizeOptions(RunOptions, DegreeOptions, total=False):
    keep_repeats: bool
    corrected: bool
    seed: int


GRAMMATICALIZATION = tuple(DegreeOptions.__annotations__)
