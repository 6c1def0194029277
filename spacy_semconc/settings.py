"""Every setting, its default and its help text: shared by commands, configs and components."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from .corpus.format_names import Format
from .errors import SemconcError


def _check_layer(layer: int | str) -> int | str:
    if not re.fullmatch(r"-?\d+|\d+-\d+|auto", str(layer)):
        raise ValueError("give a number such as 9, -1 for the last layer, or a range such as 8-11")
    return layer


def _check_device(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise ValueError("give auto, cpu, mps, cuda or cuda:N")
    return device


BERT = "google-bert/bert-base-uncased"
SHIPPED_ADAPTERS = ("english", "multilingual")

Model = TypeVar("Model", bound=BaseModel)
Device = Annotated[str, AfterValidator(_check_device)]
Layer = Annotated[int | str, AfterValidator(_check_layer)]
Key = Literal["lower", "text", "lemma", "lemma_pos"]
# One value will do for a list of one.
_LISTED = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)
File = Annotated[Path, AfterValidator(Path.expanduser)]
# A file that lists them or, in Python and in configs, a list.
Words = tuple[str, ...] | File
# With commas between them, or a list.
Names = Annotated[str, BeforeValidator(lambda x: ",".join(x) if isinstance(x, list | tuple) else x)]


def setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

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
    where: Annotated[tuple[str, ...], _LISTED] = setting(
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
    precision: Literal["auto", "float", "fp32", "bf16", "int8"] = setting(
        "auto", "float is bf16 where the hardware has it; auto is int8 where that is harmless too"
    )
    device: Device = setting("auto", "cpu, mps, cuda or cuda:N")
    check_language: bool = setting(True, "refuse an English-only model on another language")

    key: Key = setting("lower", "what counts as one word")
    simple_words: bool = setting(False, "count only alphabetic words of one piece")
    keep_repeats: bool = setting(False, "count a repeated sentence every time")
    unit: str | None = setting(None, "field whose values, not documents, are independent units")
    targets: File | None = setting(None, "file of words and phrases to score, one a line")
    seed: int = setting(0, "seed for dealing units into blocks and for samples", ge=0, lt=2**63)

    min_count: int = setting(11, "uses that a word needs on each side", ge=2)
    corrected: bool = setting(True, "correct kappa for sample size")
    exclude: File | None = setting(None, "file whose words are not scored, such as essay prompts")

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

    sheet: str | None = setting(None, "the sheet that holds the answers")
    ignore_columns: Names | None = setting(None, "columns that are no words, such as Class,Total")
    answer_key: str | None = setting(None, "the right choices: a file, a sheet or a row's name")
    scale: str | None = setting(None, "the range of ratings, such as 1-6")
    known: Literal["high", "low"] | None = setting(None, "the end of the scale that means known")
    blank: Literal["skip", "wrong"] = setting("skip", "what an empty cell means")
    missing: str | None = setting(None, "other marks for a word that was not asked, such as -1")
    projection: Literal["auto", "identity", "plane"] = setting(
        "auto", "the paper's A for adjusted_freq; auto is the better on validation words"
    )
    guarded: bool = setting(True, "count every use unless a radius helps on validation words")
    learn_centres: bool = setting(False, "let each tested word's centre move")
    learner_radii: bool = setting(False, "give each learner a radius")
    domain: str | None = setting(None, "also evaluate on these documents alone: genre=news")
    sample: int = setting(200, "uses of a word to encode; counts are scaled back", ge=10)

    text: bool = setting(True, "keep the corpus's sentences in stores, tables and the report")
    workers: int | None = setting(None, "run on a local Dask cluster of N processes", ge=1, le=512)
    scheduler: str | None = setting(None, "run on the Dask cluster at this address")

    @property
    def wants_layers(self) -> bool:
        """Whether something is asked for that only a plain model has."""
        return (self.layer, self.shift_layer, self.standardize) != ("auto", "auto", True)

    @property
    def chosen_adapter(self) -> str | None:
        """What `adapter` comes to. None is a plain model."""
        if self.adapter != "auto":
            return None if self.adapter == "none" else self.adapter
        if self.model != "auto" or self.wants_layers:
            return None
        english = re.split("[-_]", self.lang.lower())[0] in ("en", "eng")
        return "english" if english else "multilingual"


DEFAULTS = Settings()

# What decides which documents a path gives, and with which fields.
FILES = (
    "format",
    "encoding",
    "table_encoding",
    "text_field",
    "columns",
    "metadata",
    "metadata_key",
    "pattern",
    "where",
)
# The settings that each component takes.
ENCODER = (
    "adapter",
    "model",
    "layer",
    "shift_layer",
    "standardize",
    "normalize",
    "precision",
    "device",
)
AGGREGATOR = (
    "key",
    "simple_words",
    "keep_repeats",
    "unit",
    "seed",
    "min_count",
    "corrected",
)

GRAMMATICALIZATION = (
    *("candidates", "labels", "function_words", "content_words", "vectors", "seeds"),
    *("repeatable", "min_uses", "min_tokens", "inverse_kappa"),
)
RESPONSES = ("sheet", "ignore_columns", "answer_key", "scale", "known", "blank", "missing")
DIFFICULTY = ("projection", "guarded", "learn_centres", "learner_radii", "domain", "sample")

PAPER: dict[str, Any] = {
    "model": "google-bert/bert-large-uncased",
    "layer": -1,
    "precision": "float",
    "standardize": False,
    "normalize": False,
    "simple_words": True,
    "keep_repeats": True,
    "corrected": False,
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def read_config(path: Path) -> dict[str, Any]:
    from confection import Config

    try:
        return Config().from_str(path.expanduser().read_text("utf-8-sig"))
    except Exception as error:  # configparser's, confection's and the file system's.
        cause = " ".join(str(error).split())
        raise SemconcError(f"Cannot read the config {path}: {cause}") from error


def _settings_in(path: Path) -> dict[str, Any]:
    """The settings in a spaCy config: those of our components, and a [semconc] section."""
    config = read_config(path)
    sections = [
        section
        for section in config.get("components", {}).values()
        if str(section.get("factory")).startswith("semconc_")
    ]
    sections += [config["semconc"]] if "semconc" in config else []
    if not sections:
        raise SemconcError(f"The config {path} has no [semconc] section and no semconc component.")
    values = {"lang": config.get("nlp", {}).get("lang")}
    for section in sections:
        values |= section
        if isinstance(section.get("model"), dict):
            values |= {"model": None} | section["model"]
    skipped = ("factory", "save_text", "@architectures")
    return {k: v for k, v in values.items() if v is not None and k not in skipped}


def make_settings(options: Mapping[str, Any], paper: Mapping[str, Any] = PAPER) -> Settings:
    """Defaults, then the file `config`, then `paper=True`, then the other options."""
    given = dict(options)
    config = given.pop("config", None)
    values = _settings_in(Path(config)) if config else {}
    if given.pop("paper", False):
        values |= paper
    values |= given
    return validated(Settings, values)


def validated(kind: type[Model], values: Mapping[str, Any]) -> Model:
    names = ("model", "adapter", "pipeline", "gloss_model")
    paths = {k: str(v) for k, v in values.items() if k in names and isinstance(v, Path)}
    try:
        return kind(**{**values, **paths})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            known = ", ".join(kind.model_fields)
            raise SemconcError(f"There is no setting '{name}'. Choose from: {known}.") from None
        cause = first["msg"].removeprefix("Value error, ")
        raise SemconcError(f"{flag(name)} cannot be {first['input']!r}: {cause}.") from None


def wants_inverse_kappa(settings: Settings, options: Mapping[str, Any]) -> bool:
    """An encoder among the `options` asks for it, and one in a config does not."""
    named = "model" in options or "adapter" in options
    return named if settings.inverse_kappa is None else settings.inverse_kappa


def only(options: Mapping[str, Any], names: Sequence[str], function: str) -> None:
    if unknown := [name for name in options if name not in names]:
        raise SemconcError(
            f"{function}() has no option '{unknown[0]}'. It takes: {', '.join(names)}."
        )
