"""An adapter turns a base model into an encoder of word senses. docs/tuning.md has its format."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field
from safetensors import SafetensorError, safe_open

from ..errors import SemconcError
from ..settings import SHIPPED_ADAPTERS

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[1] / "adapters"
_HEADER = "spacy-semconc"


class About(BaseModel):
    """`weights` is a hash of the base model's, by which a copy of it is known."""

    version: int = FORMAT_VERSION
    model: str
    revision: str
    weights: str
    layers: int = Field(ge=1)
    width: int = Field(ge=1)
    training: dict[str, Any] = {}


@dataclass(frozen=True)
class Adapter:
    """`name` is that of a shipped adapter, or a path. `revision` is a hash of the file."""

    name: str
    revision: str
    path: Path
    about: About

    @classmethod
    def read(cls, name: str, path: Path) -> "Adapter":
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads(file.metadata()[_HEADER])
            if header["version"] > FORMAT_VERSION:
                raise SemconcError(f"The adapter {path} is of a newer release. Upgrade this one.")
            about = About(**header)
        except SemconcError:
            raise
        except (OSError, SafetensorError, ValueError, KeyError, TypeError) as error:
            what = "is no adapter, or is damaged" if path.exists() else "does not exist"
            raise SemconcError(
                f"{path} {what}. Give --adapter {', '.join(SHIPPED_ADAPTERS)}, none, or the file "
                "that `semconc tune` wrote."
            ) from error
        return cls(name, f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}", path, about)

    def _tensors(self) -> dict[str, "Tensor"]:
        from safetensors.torch import load_file

        return {name: tensor.float() for name, tensor in load_file(self.path).items()}

    def merge_into(self, model: Any) -> None:
        tensors = self._tensors()
        for name in (name.removesuffix(".up") for name in tensors if name.endswith(".up")):
            weight = model.get_submodule(name).weight
            weight.data = weight.data.addmm(tensors[f"{name}.up"], tensors[f"{name}.down"])

    def projection(self) -> tuple["Tensor", "Tensor"]:
        """The weight and bias that make a sense vector of the last layer's."""
        tensors = self._tensors()
        return tensors["projection.weight"], tensors["projection.bias"]


def find_adapter(name: str) -> Adapter:
    if name in SHIPPED_ADAPTERS:
        return Adapter.read(name, SHIPPED / f"{name}.safetensors")
    path = Path(name).expanduser().resolve()
    return Adapter.read(str(path), path)


def write_adapter(tensors: Mapping[str, "Tensor"], about: About, path: Path) -> None:
    from safetensors.torch import save

    halves = {name: tensor.detach().cpu().half() for name, tensor in tensors.items()}
    path.write_bytes(save(halves, {_HEADER: about.model_dump_json()}))
