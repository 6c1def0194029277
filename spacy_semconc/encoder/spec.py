"""What decides a token's vectors. Stores record it, and mix only where it agrees."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from ..errors import SemconcError
from ..settings.fields import flag


class VectorSpec(BaseModel):
    """What decides a token's vectors.

    A plain model gives two views of a token: the first is for kappa and examples, the last for
    shift and apd. Where both are the same, it is kept once. An adapter gives one.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str
    revision: str
    layer: tuple[int, ...]
    shift_layer: tuple[int, ...]
    standardization: str | None
    context: str
    normal_form: str | None
    precision: str
    width: int
    adapter: str | None = None
    adapter_revision: str | None = None

    @property
    def views(self) -> list[tuple[int, ...]]:
        same = self.layer == self.shift_layer and not self.standardization
        return [self.layer] if same else [self.layer, self.shift_layer]

    def settings(self) -> dict[str, Any]:
        """The settings that give these vectors with this model."""
        plain = self.adapter is None
        return {
            "adapter": self.adapter or "none",
            "layer": f"{self.layer[0]}-{self.layer[-1]}" if plain else "auto",
            "shift_layer": f"{self.shift_layer[0]}-{self.shift_layer[-1]}" if plain else "auto",
            "standardize": bool(self.standardization) or not plain,
            "normalize": bool(self.normal_form),
        }

    def conflicts(self, other: "VectorSpec") -> list[str]:
        """Why vectors of the two cannot be mixed. A model's files matter, not where they lie."""
        if self.adapter_revision != other.adapter_revision:
            name = "adapter" if self.adapter != other.adapter else "adapter_revision"
            ours, theirs = ({name: getattr(x, name) or "none"} for x in (self, other))
            return differences(ours, theirs)
        harmless = {"adapter", "model"} if self.revision == other.revision else set()
        # The noise of int8 lowers every kappa a little, which cancels only if both sides have it.
        if (self.precision == "int8") == (other.precision == "int8"):
            harmless.add("precision")
        return differences(self.model_dump(exclude=harmless), other.model_dump())


def differences(ours: dict[str, Any], theirs: dict[str, Any]) -> list[str]:
    return [
        f"{name.replace('_', ' ')} ({_show(value)} against {_show(theirs[name])})"
        for name, value in ours.items()
        if value != theirs[name]
    ]


def _show(value: Any) -> str:
    return ",".join(map(str, value[:13])) if isinstance(value, tuple) else str(value)


def resolve_layers(layer: int | str, depth: int, name: str = "layer") -> tuple[int, ...]:
    text = "-1" if layer == "auto" else str(layer)
    if text.startswith("-"):
        first = last = depth + 1 + int(text)
    else:
        first, last = int(text.partition("-")[0]), int(text.rpartition("-")[2])
    if not 0 <= first <= last <= depth:
        raise SemconcError(
            f"This model has no layer {layer}. Give {flag(name)} a number or a rising range "
            f"from 0 (the embeddings) to {depth} (the last layer)."
        )
    return tuple(range(first, last + 1))
