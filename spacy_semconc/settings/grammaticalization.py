"""The settings of `grammaticalize`."""

from typing import TypedDict

from pydantic import BaseModel

from .common import RunOptions
from .fields import AnyPath, File, Many, Names, Words, setting


class Grammaticalization(BaseModel):
    candidates: Words | None = setting(None, "file of words and phrases, in place of the paper's")
    labels: Names | None = setting(None, "dependency labels to tag, such as prep,advcl; * is any")
    function_words: Words | None = setting(None, "file of words, in place of the 52 prepositions")
    content_words: Words | None = setting(None, "file of words, in place of the 200 verbs")
    vectors: File | None = setting(None, "word2vec file of an earlier run, or a folder of them")
    seeds: int = setting(3, "word2vec runs to average", ge=1, le=100)
    repeatable: bool = setting(False, "one thread for each run, so that it repeats exactly")
    min_uses: int = setting(30, "tagged uses that a candidate needs", ge=5)
    min_tokens: int = setting(500_000, "tokens that a corpus or period needs", ge=0)
    inverse_kappa: bool | None = setting(
        None, "also encode the tagged uses; on with --model or --adapter"
    )


class DegreeOptions(TypedDict, total=False):
    candidates: AnyPath | Many | None
    labels: Many | None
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
