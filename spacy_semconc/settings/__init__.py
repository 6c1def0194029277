"""Every setting, its default and its help text: shared by commands, configs and components."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from ..errors import SemconcError
from .change import Change
from .common import Common
from .difficulty import Difficulty
from .fields import flag
from .grammaticalization import Grammaticalization

BERT = "google-bert/bert-base-uncased"
SHIPPED_ADAPTERS = ("english", "multilingual")

Model = TypeVar("Model", bound=BaseModel)


class Settings(Difficulty, Grammaticalization, Change, Common):
    """All settings, checked once. docs/settings.md describes them."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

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

# The settings that the aggregator takes.
AGGREGATOR = (
    "key",
    "pos",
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
    "precision": "float",
    "standardize": False,
    "normalize": False,
    "simple_words": True,
    "keep_repeats": True,
    "corrected": False,
}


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


def only(options: Mapping[str, Any], names: Sequence[str], function: str) -> None:
    if unknown := [name for name in options if name not in names]:
        raise SemconcError(
            f"{function}() has no option '{unknown[0]}'. It takes: {', '.join(names)}."
        )
