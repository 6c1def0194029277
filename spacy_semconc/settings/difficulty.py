"""The settings of `difficulty` and `unknown`."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from pydantic import BaseModel

from .common import ReadingOptions, RunOptions, StoredEncoderOptions
from .fields import AnyPath, File, Many, Names, setting


class Difficulty(BaseModel):
    sheet: str | None = setting(None, "the sheet that holds the answers")
    ignore_columns: Names | None = setting(None, "columns that are no words, such as Class,Total")
    answer_key: str | None = setting(None, "the right choices: a file, a sheet or a row's name")
    scale: str | None = setting(None, "the range of ratings, such as 1-6")
    known: Literal["high", "low"] | None = setting(None, "the end of the scale that means known")
    blank: Literal["skip", "wrong"] = setting("skip", "what an empty cell means")
    missing: str | None = setting(None, "other marks for a word that was not asked, such as -1")
    projection: Literal["auto", "identity", "plane"] = setting(
        "auto", "count the uses in a region, with this as the paper's A; auto counts whole senses"
    )
    guarded: bool = setting(True, "count every use unless fewer predict validation words better")
    learn_centres: bool = setting(False, "let each tested word's centre move")
    learner_radii: bool = setting(False, "give each learner a radius")
    domain: str | None = setting(None, "also evaluate on these documents alone: genre=news")
    sample: int = setting(200, "uses of a word to encode; counts are scaled back", ge=10)
    encoded_share: float | None = setting(
        None, "share of sentences to sample from; by default half of a large corpus", gt=0, le=1
    )
    levels: File | None = setting(None, "a model of levels, in place of the shipped English one")


class ResponseOptions(TypedDict, total=False):
    sheet: str | None
    ignore_columns: Many | None
    answer_key: str | None
    scale: str | None
    known: Literal["high", "low"] | None
    blank: Literal["skip", "wrong"]
    missing: str | None


class FitOptions(TypedDict, total=False):
    projection: Literal["auto", "identity", "plane"]
    guarded: bool
    learn_centres: bool
    learner_radii: bool
    domain: str | None
    sample: int
    encoded_share: float | None
    levels: AnyPath | None


class DifficultyOptions(RunOptions, ResponseOptions, FitOptions, total=False):
    key: Literal["lemma", "lower", "text"]
    targets: AnyPath | None
    keep_repeats: bool
    seed: int


class AggregatorOptions(ResponseOptions, FitOptions, total=False):
    key: Literal["lemma", "lower", "text"]
    targets: AnyPath | Sequence[str] | None
    encoding: str
    seed: int
    check_language: bool


class UnknownOptions(ReadingOptions, StoredEncoderOptions, total=False):
    pass


RESPONSES = tuple(ResponseOptions.__annotations__)
DIFFICULTY = tuple(FitOptions.__annotations__)
NEED_RESPONSES = (*RESPONSES, "projection", "guarded", "learn_centres", "learner_radii", "domain")
