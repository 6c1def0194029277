"""The settings of `semconc tune`."""

from typing import Annotated, Literal, TypedDict

from pydantic import BaseModel, BeforeValidator, ConfigDict

from ..settings import BERT
from ..settings.fields import AnyPath, Device, Many, setting

# A list, or a string with commas or spaces between the words.
_Words = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda x: x.replace(",", " ").lower().split() if isinstance(x, str) else x),
]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = setting(BERT, "the base model: a Hugging Face name or a folder")
    layers: int = setting(8, "layers of the base model to keep", ge=1)
    frozen: int = setting(3, "of these, the lowest to leave as they are", ge=0)
    rank: int = setting(16, "rank of the change to each linear map", ge=1)
    width: int = setting(128, "dimensions of a sense vector", ge=2)

    lang: str = setting("en", "language code of the tagged text")
    leave_out: _Words = setting((), "lemmas whose sentences are not trained on")
    held_out: int = setting(100, "lemmas whose labels serve only to measure the result", ge=0)
    one_sense: _Words = setting((), "function words, taught as words of one sense")
    noise: float = setting(0.3, "share of sentences that get the faults of scans", ge=0, le=1)
    gloss_model: str = setting("sentence-transformers/all-MiniLM-L6-v2", "embeds the glosses")

    pair_loss: float = setting(2.0, "weight of: two uses are near if they share a sense", ge=0)
    gloss_loss: float = setting(1.0, "weight of: a use points at its gloss", ge=0)
    choice_loss: float = setting(0.3, "weight of: a use picks its gloss among its lemma's", ge=0)
    supersense_loss: float = setting(0.1, "weight of: a use tells its supersense", ge=0)
    kinship: float = setting(0.4, "how far related senses count as one", ge=0, le=1)

    epochs: float = setting(1.0, "passes over the sentences", gt=0)
    learning_rate: float = setting(2e-3, "at its peak", gt=0)
    batch: int = setting(768, "word pieces in a step", ge=16)
    seed: int = setting(0, "seed for all that is drawn", ge=0, lt=2**63)
    precision: Literal["auto", "fp32", "bf16", "int8"] = setting(
        "auto", "of the base model's products; auto is bf16 or int8 where the hardware has it"
    )
    device: Device = setting("auto", "cpu, cuda or cuda:N")


class RecipeOptions(TypedDict, total=False):
    model: AnyPath
    layers: int
    frozen: int
    rank: int
    width: int
    lang: str
    leave_out: Many
    held_out: int
    one_sense: Many
    noise: float
    gloss_model: AnyPath
    pair_loss: float
    gloss_loss: float
    choice_loss: float
    supersense_loss: float
    kinship: float
    epochs: float
    learning_rate: float
    batch: int
    seed: int
    precision: Literal["auto", "fp32", "bf16", "int8"]
    device: str
