"""Lending the user's pipeline, as it is in memory, to other processes that parse with it."""

import pickle
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any

import cloudpickle
from spacy.language import Language
from spacy.pipeline import AttributeRuler
from thinc.api import get_current_ops

from ..corpus.readers import LIGHT, UNUSED, Reader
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

    @property
    def can_travel(self) -> bool:
        """A transformer uses all cores anyway, and the user's own code may need this process."""
        nlp = self.nlp
        factories = (nlp.get_pipe_meta(name).factory for name in nlp.pipe_names)
        light = all(x in LIGHT or x.startswith("semconc_") for x in factories)
        rules: list = [x.patterns for _, x in nlp.pipeline if isinstance(x, AttributeRuler)]
        tokens = (token for rule in chain(*rules) for token in chain(*rule["patterns"]))
        uses_extensions = any("_" in token for token in tokens)
        return light and not uses_extensions and get_current_ops().device_type == "cpu"

    @cached_property
    def _path(self) -> Path:
        nlp, path = self.nlp, self.folder / "pipeline"
        running = self._components(UNUSED)[0]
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
