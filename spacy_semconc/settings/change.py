"""The settings of `compare`, `timeline` and `evaluate`."""

from typing import TypedDict

from pydantic import BaseModel

from .common import ClusterOptions, CountingOptions, EncodingOptions, PresetOptions, RunOptions
from .fields import AnyPath, File, setting


class Change(BaseModel):
    min_count: int = setting(11, "uses that a word needs on each side", ge=2)
    corrected: bool = setting(True, "correct kappa for sample size")
    exclude: File | None = setting(None, "file whose words are not scored, such as essay prompts")
    senses: File | None = setting(None, "a senses.tsv in which senses were merged or renamed")


class ScoringOptions(TypedDict, total=False):
    min_count: int
    corrected: bool
    exclude: AnyPath | None
    senses: AnyPath | None


class ChangeOptions(RunOptions, CountingOptions, ScoringOptions, total=False):
    pass


class EvaluateOptions(PresetOptions, EncodingOptions, ClusterOptions, total=False):
    encoding: str
    lang: str
    pipeline: AnyPath | None
    min_count: int
    simple_words: bool
    corrected: bool
    seed: int


SCORING = tuple(ScoringOptions.__annotations__)
