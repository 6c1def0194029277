"""Lending the user's pipeline, as it is in memory, to other processes that parse with it."""

import pickle
from functools import cached_property, lru_cache
from pathlib import Path
from types import NoneType
from typing import Any

import cloudpickle
from spacy.language import Language
from thinc.api import get_current_ops

from ..corpus.readers import LIGHT, Reader
from ..settings import Settings


@lru_cache(maxsize=1)
def _borrowed(settings: Settings, path: Path) -> Reader:
    """`path` is what the calling process has just written, in a folder of its own."""
    return Reader(settings, pickle.loads(path.read_bytes()))


class LentReader(Reader):
    """Its copies can analyse sentences, and cannot tokenise."""

    def __init__(self, settings: Settings, nlp: Language, folder: Path) -> None:
        super().__init__(settings, nlp)
        self.folder = folder
        self.factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.component_names}

    @property
    def can_travel(self) -> bool:
        """A transformer uses all cores anyway, and a custom component may need this process."""
        active = (self.factories[name] for name in self.nlp.pipe_names)
        light = all(x in LIGHT or x.startswith("semconc_") for x in active)
        return light and get_current_ops().device_type == "cpu"

    @cached_property
    def _path(self) -> Path:
        nlp, path = self.nlp, self.folder / "pipeline"
        running = self._components()[0]
        spare = [nlp.tokenizer, *(pipe for name, pipe in nlp.components if name not in running)]

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, thing: object) -> Any:
                if any(thing is x for x in spare):
                    return NoneType, ()
                return super().reducer_override(thing)

        with path.open("wb") as file:
            Pickler(file).dump(nlp)
        return path

    def __reduce__(self) -> tuple[Any, ...]:
        return _borrowed, (self.settings, self._path)
