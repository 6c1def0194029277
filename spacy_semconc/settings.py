"""Every setting, its default and its help text: shared by commands, configs and components."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from .errors import SemconcError


def _check_layer(layer: int | str) -> int | str:
    if not re.fullmatch(r"-?\d+|\d+-\d+|auto", str(layer)):
        raise ValueError("give a number such as 9, -1 for the last layer, or a range such as 8-11")
    return layer


def _check_device(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise ValueError("give auto, cpu, cuda or cuda:N")
    return device


Layer = Annotated[int | str, AfterValidator(_check_layer)]
Key = Literal["lower", "text", "lemma", "lemma_pos"]
Format = Literal["auto", "text", "tokenized", "jsonl", "docbin"]


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    format: Format = _setting(
        "auto", "auto goes by file name; tokenized is one sentence a line, split at spaces"
    )
    encoding: str = _setting("utf-8-sig", "encoding of the corpus, such as cp1252")
    text_field: str = _setting("text", "the field of JSON Lines that holds the text")
    lang: str = _setting("en", "language code of the spaCy tokenizer")
    pipeline: str | None = _setting(None, "a spaCy pipeline, for its sentences, lemmas and tags")

    model: str = _setting("google-bert/bert-base-uncased", "Hugging Face encoder: name or folder")
    layer: Layer = _setting("auto", "layer for kappa: N, or A-B for a mean; auto is the last")
    shift_layer: Layer = _setting(
        "auto", "layer for shift and apd; auto is --layer if given, else the upper half"
    )
    standardize: bool = _setting(True, "standardise each dimension for shift and apd")
    normalize: bool = _setting(True, "show the encoder one normal form of the text")
    precision: Literal["auto", "fp32", "bf16"] = _setting(
        "auto", "auto is bf16 where the hardware has it"
    )
    device: Annotated[str, AfterValidator(_check_device)] = _setting("auto", "cpu, cuda or cuda:N")

    key: Key = _setting("lower", "what counts as one word")
    simple_words: bool = _setting(False, "count only alphabetic words of one piece")
    keep_repeats: bool = _setting(False, "count a repeated sentence every time")
    unit: str | None = _setting(None, "field whose values, not documents, are independent units")
    targets: Path | None = _setting(None, "file of words and phrases to score, one a line")
    seed: int = _setting(0, "seed for dealing units into blocks and for samples", ge=0, lt=2**63)

    min_count: int = _setting(11, "uses that a word needs on each side", ge=2)
    corrected: bool = _setting(True, "correct kappa for sample size")
    exclude: Path | None = _setting(None, "file whose words are not scored, such as essay prompts")


DEFAULTS = Settings()

# The settings that each component takes.
ENCODER = ("model", "layer", "shift_layer", "standardize", "normalize", "precision", "device")
AGGREGATOR = (
    "key",
    "simple_words",
    "keep_repeats",
    "unit",
    "seed",
    "min_count",
    "corrected",
)

PAPER: dict[str, Any] = {
    "model": "google-bert/bert-large-uncased",
    "layer": -1,
    "standardize": False,
    "normalize": False,
    "simple_words": True,
    "keep_repeats": True,
    "corrected": False,
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _read_config(path: Path) -> dict[str, Any]:
    """The settings in a spaCy config: those of our components, and a [semconc] section."""
    from confection import Config

    try:
        config = Config().from_str(path.read_text("utf-8-sig"))
    except Exception as error:  # configparser's, confection's and the file system's.
        cause = " ".join(str(error).split())
        raise SemconcError(f"Cannot read the config {path}: {cause}") from error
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
    values = _read_config(Path(config)) if config else {}
    if given.pop("paper", False):
        values |= paper
    values |= given
    for name in ("model", "pipeline"):
        if isinstance(values.get(name), Path):
            values[name] = str(values[name])
    try:
        return Settings(**values)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            known = ", ".join(Settings.model_fields)
            raise SemconcError(f"There is no setting '{name}'. Choose from: {known}.") from None
        cause = first["msg"].removeprefix("Value error, ")
        raise SemconcError(f"{flag(name)} cannot be {first['input']!r}: {cause}.") from None
