"""The settings for reading, encoding and counting.

Each `TypedDict` shows editors a group of them as a function's options.
"""

from typing import Annotated, TypedDict

from pydantic import BaseModel, BeforeValidator

from .fields import LISTED, AnyPath, Device, File, Key, Layer, Many, Precision, setting
from .formats import Format

UNIVERSAL_POS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
)


def _word_classes(value: object) -> str | None:
    """In one spelling and order, since stores are compared by it."""
    if value is None:
        return None
    text = ",".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)
    names = set(text.upper().replace(",", " ").split())
    if not names or any(name not in UNIVERSAL_POS and "*" not in name for name in names):
        raise ValueError(
            f"choose from {', '.join(sorted(UNIVERSAL_POS))}, or give a pattern for a tagged "
            "corpus's own tags, such as NN*"
        )
    return ",".join(sorted(names))


class Common(BaseModel):
    format: Format = setting(
        "auto", "auto goes by file name; tokenized is one sentence a line, split at spaces"
    )
    encoding: str = setting("utf-8-sig", "encoding of the corpus, such as cp1252")
    table_encoding: str | None = setting(None, "of responses and --metadata, if not --encoding")
    text_field: str = setting("text", "the field or column that holds the text")
    columns: str | None = setting(None, "a VRT file's attributes, such as word,pos,lemma")
    metadata: File | None = setting(None, "a table with a row of fields for each document")
    metadata_key: str | None = setting(None, "its column that names the documents")
    pattern: str | None = setting(None, "fields from file names, as in {genre}_{year}_*")
    where: Annotated[tuple[str, ...], LISTED] = setting(
        (), "read only these documents, as in genre=fic,mag or year=1810-1860; may be repeated"
    )
    lang: str = setting("en", "language code of the spaCy tokenizer")
    pipeline: str | None = setting(None, "a spaCy pipeline, for its sentences, lemmas and tags")

    adapter: str = setting(
        "auto",
        "english, multilingual, none, or a file from `tune`; auto goes by --lang, and is none "
        "with --model, --layer, --shift-layer or --no-standardize",
    )
    model: str = setting(
        "auto",
        "Hugging Face encoder: name or folder; auto is the adapter's, else bert-base-uncased",
    )
    layer: Layer = setting(
        "auto", "a plain model's, for kappa: N, or A-B for a mean; auto is the last"
    )
    shift_layer: Layer = setting(
        "auto", "layer for shift and apd; auto is --layer if given, else the upper half"
    )
    standardize: bool = setting(True, "standardise a plain model's vectors for shift and apd")
    normalize: bool = setting(True, "show the encoder one normal form of the text")
    precision: Precision = setting(
        "auto", "float is bf16 where the hardware has it; auto is int8 where that is harmless too"
    )
    device: Device = setting("auto", "cpu, mps, cuda or cuda:N")
    check_language: bool = setting(True, "refuse an English-only model on another language")

    key: Key = setting("lower", "what counts as one word")
    pos: Annotated[str | None, BeforeValidator(_word_classes)] = setting(
        None, "count only the uses of these word classes, such as NOUN,VERB"
    )
    simple_words: bool = setting(False, "count only alphabetic words of one piece")
    keep_repeats: bool = setting(False, "count a repeated sentence every time")
    unit: str | None = setting(None, "field whose values, not documents, are independent units")
    targets: File | None = setting(None, "file of words and phrases to score, one a line")
    seed: int = setting(0, "seed for dealing units into blocks and for samples", ge=0, lt=2**63)

    text: bool = setting(True, "keep the corpus's sentences in stores, tables and the report")
    workers: int | None = setting(None, "run on a local Dask cluster of N processes", ge=1, le=512)
    scheduler: str | None = setting(None, "run on the Dask cluster at this address")


class PresetOptions(TypedDict, total=False):
    config: AnyPath | None
    paper: bool


class FileOptions(TypedDict, total=False):
    """What decides which documents a path gives, and with which fields."""

    format: Format
    encoding: str
    table_encoding: str | None
    text_field: str
    columns: str | None
    metadata: AnyPath | None
    metadata_key: str | None
    pattern: str | None
    where: Many


class ReadingOptions(FileOptions, total=False):
    lang: str
    pipeline: AnyPath | None


class HardwareOptions(TypedDict, total=False):
    precision: Precision
    device: str


class ModelOptions(TypedDict, total=False):
    adapter: AnyPath
    model: AnyPath


class StoredEncoderOptions(ModelOptions, HardwareOptions, total=False):
    """Where the encoder that made a store lies now, and where it runs."""


class EncoderOptions(StoredEncoderOptions, total=False):
    layer: int | str
    shift_layer: int | str
    standardize: bool
    normalize: bool


class EncodingOptions(EncoderOptions, total=False):
    check_language: bool


class CountingOptions(TypedDict, total=False):
    key: Key
    pos: Many | None
    simple_words: bool
    keep_repeats: bool
    unit: str | None
    targets: AnyPath | None
    seed: int


class ClusterOptions(TypedDict, total=False):
    workers: int | None
    scheduler: str | None


class RunningOptions(ClusterOptions, total=False):
    text: bool


class RunOptions(PresetOptions, ReadingOptions, EncodingOptions, RunningOptions, total=False):
    """What every analysis of a corpus takes."""


class ReduceOptions(RunOptions, CountingOptions, total=False):
    min_count: int


class DocBinOptions(PresetOptions, ReadingOptions, total=False):
    normalize: bool


class DownloadOptions(PresetOptions, EncoderOptions, total=False):
    lang: str
    pipeline: AnyPath | None


FILES = tuple(FileOptions.__annotations__)
READING = tuple(ReadingOptions.__annotations__)
ENCODER = tuple(EncoderOptions.__annotations__)
ENCODING = tuple(EncodingOptions.__annotations__)
COUNTING = tuple(CountingOptions.__annotations__)
RUNNING = tuple(RunningOptions.__annotations__)
