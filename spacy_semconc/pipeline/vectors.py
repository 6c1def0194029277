"""semconc_vectors: one contextual vector for each token."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import srsly
from spacy.tokens import Doc
from thinc.api import Model

from ..encoder.adapter import Adapter
from ..encoder.encoder import Encoder, chunked
from ..encoder.files import ModelFiles
from ..encoder.spec import VectorSpec
from ..settings import Settings
from .annotations import set_vectors
from .component import Component, scratch_folder

_ORIGIN, _ADAPTER = "origin.json", "adapter.safetensors"


class Vectors(Component):
    """A saved pipeline carries the model's files, so it runs offline and on other machines."""

    def __init__(self, model: Model, name: str = "semconc_vectors", *, lang: str = "en") -> None:
        super().__init__(name)
        self.model = model
        model.attrs["encoder"] = Encoder(self.encoder.settings.model_copy(update={"lang": lang}))
        self._scratch: TemporaryDirectory | None = None

    @property
    def encoder(self) -> Encoder:
        return self.model.attrs["encoder"]

    def initialize(self, get_examples: Any = None, *, nlp: Any = None) -> None:
        self.model.initialize()

    def batches(self, docs: Iterable[Doc], batch_size: int) -> Iterator[list[Doc]]:
        # By tokens, since 1,000 tweets are too few to sort and 1,000 novels too many to hold.
        return chunked(docs)

    def annotate(self, docs: list[Doc]) -> None:
        for doc, (layout, *encoded) in zip(docs, self.model.predict(docs), strict=True):
            set_vectors(doc, layout, self.encoder.spec, *encoded)

    def write(self, folder: Path, exclude: Iterable[str]) -> None:
        folder.mkdir()
        files = self.encoder.files
        for path in files.paths():
            shutil.copyfile(path, folder / path.name)
        origin = {
            "name": files.name,
            "revision": files.revision,
            "int8": self.encoder.spec.precision == "int8",
            "adapter": files.adapter and files.adapter.name,
        }
        srsly.write_json(folder / _ORIGIN, origin)
        if files.adapter:
            shutil.copyfile(files.adapter.path, folder / _ADAPTER)

    def read(self, folder: Path, lasting: bool) -> None:
        origin: Any = srsly.read_json(folder / _ORIGIN)
        self._scratch = None if lasting else scratch_folder()
        if self._scratch:
            folder = Path(shutil.move(folder, self._scratch.name))
        adapter = origin.get("adapter") and Adapter.read(origin["adapter"], folder / _ADAPTER)
        files = ModelFiles(origin["name"], origin["revision"], folder, adapter)
        settings = self.encoder.settings
        # What is added later must mix with the statistics that were saved beside this.
        if settings.precision == "auto" and not origin.get("int8"):
            settings = settings.model_copy(update={"precision": "float"})
        self.model.attrs["encoder"] = Encoder(settings, files)

    def __getstate__(self) -> dict[str, Any]:
        """Files in a temporary folder travel with a pickle; others are read where they lie."""
        return vars(self) | {"_scratch": self._scratch and self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if state["_scratch"]:
            self.from_bytes(state["_scratch"])


def other_encoder(spec: VectorSpec, component: object) -> Encoder:
    """The encoder that made `spec`, on the device of a component that has another."""
    if not isinstance(component, Vectors):
        return Encoder.for_spec(spec, Settings())
    own = component.encoder
    return Encoder.for_spec(spec, Settings(device=own.settings.device), own.files)
