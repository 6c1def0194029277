"""The kinds of value that settings take."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field


def _check_layer(layer: int | str) -> int | str:
    if not re.fullmatch(r"-?\d+|\d+-\d+|auto", str(layer)):
        raise ValueError("give a number such as 9, -1 for the last layer, or a range such as 8-11")
    return layer


def _check_device(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise ValueError("give auto, cpu, mps, cuda or cuda:N")
    return device


Device = Annotated[str, AfterValidator(_check_device)]
Layer = Annotated[int | str, AfterValidator(_check_layer)]
Key = Literal["lower", "text", "lemma", "lemma_pos"]
# One value will do for a list of one.
LISTED = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)
File = Annotated[Path, AfterValidator(Path.expanduser)]
# A file that lists them or, in Python and in configs, a list.
Words = tuple[str, ...] | File
# With commas between them, or a list.
Names = Annotated[str, BeforeValidator(lambda x: ",".join(x) if isinstance(x, list | tuple) else x)]
Precision = Literal["auto", "float", "fp32", "bf16", "int8"]

# The same, as a caller may give them.
AnyPath = str | Path
Many = str | list[str] | tuple[str, ...]


def setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
