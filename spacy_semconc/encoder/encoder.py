"""Sentences in, one vector for each token and view out."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from importlib.resources import files as package_files
from threading import RLock, Thread
from typing import Any, Protocol, TypeVar

import numpy as np

from ..cores import allotted_cores
from ..corpus.normal import NORMAL_FORM
from ..errors import SemconcError
from ..lists import Lists, word_lists
from ..settings import Settings
from .adapter import Adapter
from .files import ModelFiles, find_encoder, find_model
from .on_device import Rows, beside, fetch, where_there_is_room
from .spec import VectorSpec, resolve_layers

# Tokens to encode at a time: enough to fill batches of nearly equal lengths.
CHUNK = 16_384
_STEP_A_CORE = 1800

_LOADING = RLock()

Tokens = TypeVar("Tokens", bound=Sized)


def chunked(items: Iterable[Tokens], size: int = CHUNK) -> Iterator[list[Tokens]]:
    """Sentences or Docs in lists of about `size` tokens."""
    chunk, tokens = [], 0
    for item in items:
        chunk.append(item)
        tokens += max(len(item), 1)
        if tokens >= size:
            yield chunk
            chunk, tokens = [], 0
    if chunk:
        yield chunk


class SentenceEncoder(Protocol):
    @property
    def spec(self) -> VectorSpec: ...

    def __call__(self, sentences: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        """Vectors (tokens x views x width) and pieces per token. A masked token has 0 of both."""


def reference_sentences() -> list[list[str]]:
    text = package_files(__package__).joinpath("reference.txt").read_text("utf-8")
    return [line.split() for line in text.splitlines()]


def reference_words() -> list[bool]:
    """Which tokens of the reference text are content words: neither short nor recurring."""
    words = [word.lower() for row in reference_sentences() for word in row]
    counts = Counter(words)
    return [len(word) > 3 and counts[word] < 3 for word in words]


class Encoder:
    """A Hugging Face encoder that reads one sentence at a time. It loads on first use."""

    def __init__(self, settings: Settings, files: ModelFiles | None = None) -> None:
        self.settings = settings
        if files is not None:
            self.files = files

    @classmethod
    def for_spec(
        cls, spec: VectorSpec, settings: Settings, at_hand: ModelFiles | None = None
    ) -> "Encoder":
        """The encoder that made a store's vectors.

        `settings` may say where its files lie now. Those `at_hand` are used if they fit.
        """
        if not spec.width:
            raise SemconcError("This store has text and no vectors. Give the corpus itself.")
        name = spec.model if settings.model == "auto" else settings.model
        same = spec.settings() | (
            {} if settings.adapter == "auto" else {"adapter": settings.adapter}
        )
        fits = at_hand and at_hand.revision == spec.revision
        if at_hand and fits and same["adapter"] == "none":
            files = replace(at_hand, adapter=None)
        elif same["adapter"] == "none":
            files = find_model(name, spec.revision)
        else:
            files = find_encoder(name, same["adapter"])
        if settings.precision == "auto":
            from .hardware import choose_device, has_int8

            int8 = spec.precision == "int8" and has_int8(choose_device(settings.device))
            same["precision"] = spec.precision if int8 or spec.precision == "fp32" else "float"
        if bool(files.adapter) != bool(spec.adapter):  # So that the message is about this.
            same |= {"layer": "auto", "shift_layer": "auto", "standardize": True}
        encoder = cls(settings.model_copy(update=same), files)
        # Any precision can rank examples. Who adds to the statistics checks it.
        if conflicts := spec.conflicts(
            encoder.spec.model_copy(update={"precision": spec.precision})
        ):
            raise SemconcError(
                f"The stored vectors and the model '{name}' differ in {'; '.join(conflicts)}. "
                "Use the encoder that made the store: --model and --adapter say where it lies."
            )
        return encoder

    @cached_property
    def files(self) -> ModelFiles:
        return find_encoder(self.settings.model, self.settings.chosen_adapter)

    def plain(self) -> "Encoder":
        """This encoder, or if it has an adapter, the last layer of its base model."""
        if not self.files.adapter:
            return self
        last = {"adapter": "none", "layer": -1, "standardize": False}
        return Encoder(self.settings.model_copy(update=last), replace(self.files, adapter=None))

    @property
    def device(self) -> Any:
        from .hardware import choose_device

        return choose_device(self.settings.device)

    @cached_property
    def spec(self) -> VectorSpec:
        from .hardware import choose_precision

        settings, files = self.settings, self.files
        return VectorSpec(
            model=files.name,
            revision=files.revision,
            context="sentence",
            normal_form=NORMAL_FORM if settings.normalize else None,
            precision=choose_precision(settings.precision, self.device, files.identity),
            **self._sense_vector(files.adapter) if files.adapter else self._plain_views(),
        )

    def _sense_vector(self, adapter: Adapter) -> dict[str, Any]:
        if self.settings.wants_layers:
            raise SemconcError(
                f"The adapter '{adapter.name}' gives one sense vector, and has no layers to choose "
                "from. Drop --layer, --shift-layer, --no-standardize and --paper, or give "
                "--adapter none."
            )
        return {
            "adapter": adapter.name,
            "adapter_revision": adapter.revision,
            "layer": (adapter.about.layers,),
            "shift_layer": (adapter.about.layers,),
            "standardization": None,
            "width": adapter.about.width,
        }

    def _plain_views(self) -> dict[str, Any]:
        from .prepared import shape_of

        settings, (depth, width) = self.settings, shape_of(self.files)
        shift_layer = settings.shift_layer
        if shift_layer == "auto":  # The upper half: docs/evaluation.md says why.
            upper = f"{(depth + 1) // 2}-{depth}"
            shift_layer = upper if settings.layer == "auto" else settings.layer
        reference = hashlib.sha256(repr((reference_sentences(), reference_words())).encode())
        return {
            "layer": resolve_layers(settings.layer, depth),
            "shift_layer": resolve_layers(shift_layer, depth, "shift_layer"),
            "standardization": f"reference-{reference.hexdigest()[:12]}"
            if settings.standardize
            else None,
            "width": width,
        }

    @cached_property
    def _network(self) -> Any:
        from .network import Network, trusted_network

        spec, reference = self.spec, reference_sentences()
        make = partial(Network, self.files, spec.views, spec.width, reference=reference)
        may_move = self.settings.device == "auto"
        return trusted_network(make, self.device, spec.precision, reference, may_move)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and standard deviation of each dimension over the reference text's content words."""
        vectors, pieces = self._network(word_lists(reference_sentences()), True, False)
        sample = vectors[np.array(reference_words()) & (pieces > 0), -1]
        if len(sample) < 100:
            raise SemconcError(
                "This model's tokenizer does not know the English reference text that vectors "
                "are standardised on. Use --no-standardize (standardize = false)."
            )
        return sample.mean(0), np.maximum(sample.std(0), 1e-6)

    def unload(self) -> None:
        """The next call loads the network again."""
        vars(self).pop("_network", None)

    def load_meanwhile(self) -> None:
        """A GPU takes seconds to start, which need not wait for the text to be read."""

        def load() -> None:
            with _LOADING, suppress(Exception):  # The first use meets it again, and reports it.
                _ = self._network

        if self.device.type == "cuda":
            _ = self.spec
            Thread(target=load).start()

    def __call__(self, sentences: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        vectors, pieces = where_there_is_room(partial(self.on_device, word_lists(sentences)))
        return fetch(vectors), pieces

    def on_device(self, sentences: Lists, stay: bool) -> tuple[Rows, np.ndarray]:
        """As a call, but with `stay` a GPU keeps the vectors."""
        if not len(sentences):
            empty = np.zeros((0, len(self.spec.views), self.spec.width), np.float32)
            return empty, np.zeros(0, np.int64)
        with _LOADING:
            network, moments = self._network, self.spec.standardization and self._moments
        vectors, pieces = network(sentences, self.settings.normalize, stay)
        if moments:
            mean, deviation = moments
            last = vectors[:, -1]
            last -= beside(vectors, mean)
            last *= beside(vectors, 1 / deviation)
            vectors[beside(vectors, np.flatnonzero(pieces == 0))] = 0
        return vectors, pieces

    @property
    def step(self) -> int:
        """Tokens for one call. Small arrays are used again, where large ones are fresh pages."""
        if self.device.type == "cpu":
            return min(_STEP_A_CORE * allotted_cores(), CHUNK)
        with _LOADING:
            return max(self._network.budget, CHUNK)

    def is_english_only(self) -> bool:
        """A vocabulary that has English words whole, and no room for other languages."""
        with _LOADING:
            splitter = self._network.splitter
        tokenizer, unknown = splitter.tokenizer, splitter.unknown_id
        words = [word for row in reference_sentences() for word in row]
        ids = tokenizer.encode(" ".join(words), add_special_tokens=False).ids
        compact = len(ids) < 1.2 * len(words) and ids.count(unknown) < 0.01 * len(ids)
        return compact and tokenizer.get_vocab_size() < 70_000

    def __getstate__(self) -> dict[str, Any]:
        """Packed weights cannot be pickled; the copy loads them from the same files."""
        return {name: value for name, value in vars(self).items() if name != "_network"}


@lru_cache(maxsize=1)
def _encoder_of_process(spec: VectorSpec, settings: Settings) -> Encoder:
    return Encoder.for_spec(spec, settings.model_copy(update={"precision": spec.precision}))


class SharedEncoder:
    """Travels as a recipe. Each worker loads exactly that model, once, for all its threads."""

    def __init__(self, spec: VectorSpec, settings: Settings) -> None:
        self.spec = spec
        self.settings = Settings(
            **settings.model_dump(include={"adapter", "model", "device"}, exclude_unset=True)
        )

    @property
    def _encoder(self) -> Encoder:
        with _LOADING:
            return _encoder_of_process(self.spec, self.settings)

    @property
    def step(self) -> int:
        return self._encoder.step

    def __call__(self, sentences: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        return self._encoder(sentences)

    def on_device(self, sentences: Lists, stay: bool) -> tuple[Rows, np.ndarray]:
        return self._encoder.on_device(sentences, stay)


class NoEncoder:
    """For corpora that are kept for their text alone: every token has a vector of width 0."""

    spec = VectorSpec(
        model="none",
        revision="none",
        layer=(0,),
        shift_layer=(0,),
        standardization=None,
        context="none",
        normal_form=None,
        precision="fp32",
        width=0,
    )

    def __call__(self, sentences: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        tokens = sum(map(len, sentences))
        return np.zeros((tokens, 1, 0), np.float32), np.ones(tokens, np.int64)
