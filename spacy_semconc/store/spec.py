"""The settings that a store was made with."""

import warnings

from pydantic import BaseModel, ConfigDict

from ..encoder.spec import VectorSpec, differences
from ..errors import SemconcError, SemconcWarning
from ..settings import Settings


class StoreSpec(BaseModel):
    """Everything that must agree before statistics are compared or merged."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    vectors: VectorSpec
    key: str
    pos: str | None = None
    simple_words: bool
    keep_repeats: bool
    unit: str | None
    seed: int
    targets: str | None
    # How text was tokenised. Docs may come tokenised, so these only advise.
    lang: str
    pipeline: str | None

    @classmethod
    def of(cls, vectors: VectorSpec, settings: Settings, targets: str | None = None) -> "StoreSpec":
        shared = settings.model_dump(include=set(cls.model_fields) - {"targets", "vectors"})
        return cls(vectors=vectors, targets=targets, **shared)

    def require_classes(self, pos: str | None, what: str) -> None:
        """A store that is keyed by tags can be scored for some of the classes that it holds."""
        if pos is None or pos == self.pos:
            return
        if self.pos and not set(pos.split(",")) <= set(self.pos.split(",")):
            cause = f"holds only the uses of {self.pos}"
        elif self.key != "lemma_pos":
            cause = "has each word's uses summed over its word classes"
        else:
            return
        raise SemconcError(
            f"{what} {cause}, so it cannot give --pos {pos}. Run on the corpus itself, or make the "
            "store with that --pos. One made with --key lemma_pos and no --pos serves any."
        )

    def require_same(self, other: "StoreSpec", what: str) -> None:
        if bool(self.vectors.width) != bool(other.vectors.width):
            raise SemconcError(
                f"{what} cannot be mixed: only one has vectors. Add all corpora with "
                "vectors=False, or none."
            )
        conflicts = self.vectors.conflicts(other.vectors)
        conflicts += differences(
            self.model_dump(exclude={"vectors", "lang", "pipeline"}), other.model_dump()
        )
        if conflicts:
            raise SemconcError(
                f"{what} differ in {'; '.join(conflicts)}, so their statistics cannot be mixed. "
                "Make both with the same settings."
                + " Every machine has --precision float."
                * any("int8" in x for x in conflicts)
            )
        if self.lang != other.lang:
            warnings.warn(
                f"{what} differ in language ({self.lang} against {other.lang}). Text that is "
                "tokenised in two ways will seem to differ in meaning.",
                SemconcWarning,
                stacklevel=2,
            )
