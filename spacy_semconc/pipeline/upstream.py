"""semconc_vectors on the output of a spacy-transformers `transformer`, with no second pass."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy_transformers import Transformer, TransformerData
from thinc.api import to_numpy

from ..corpus.documents import lay_out
from ..encoder.hardware import survive_forks
from ..encoder.pieces import range_means
from ..encoder.spec import VectorSpec, resolve_layers
from ..errors import SemconcError
from .annotations import set_vectors
from .component import Component


class UpstreamEncoder:
    """The transformer's own spans are the context, and it sees the text as it is written."""

    def __init__(self, nlp: Language, name: str, layer: int | str, shift_layer: int | str) -> None:
        self.nlp, self.name = nlp, name
        self.layer = -1 if layer == "auto" else layer
        self.shift_layer = self.layer if shift_layer == "auto" else shift_layer

    @property
    def transformer(self) -> Any:
        found = dict(self.nlp.components).get(self.name)
        if not isinstance(found, Transformer):
            raise SemconcError(
                f"The pipeline has no spacy-transformers component '{self.name}'. Add one before "
                "semconc_vectors, or leave out `upstream`, as you must with en_core_web_trf, whose "
                "transformer is of another kind."
            )
        if found.model.transformer is None:
            raise SemconcError(f"'{self.name}' has no weights yet. Call nlp.initialize() first.")
        return found

    @cached_property
    def spec(self) -> VectorSpec:
        network = self.transformer.model.transformer
        config = self.nlp.config.interpolate()["components"][self.name]["model"]
        # Training changes the weights and keeps the name.
        digest = hashlib.sha256()
        for weights in network.parameters():
            digest.update(weights.detach().float().cpu().contiguous().numpy().data)
        depth = network.config.num_hidden_layers
        return VectorSpec(
            model=str(config["name"]),
            revision=f"sha256:{digest.hexdigest()}",
            layer=resolve_layers(self.layer, depth),
            shift_layer=resolve_layers(self.shift_layer, depth, "shift_layer"),
            standardization=None,
            context=f"upstream spans {json.dumps(config['get_spans'], sort_keys=True)}",
            normal_form=None,
            precision="fp16" if config.get("mixed_precision") else "fp32",
            width=network.config.hidden_size,
        )

    def _layer(self, data: TransformerData, number: int) -> np.ndarray:
        if number == self.transformer.model.transformer.config.num_hidden_layers:
            return to_numpy(data.model_output["last_hidden_state"])
        if "hidden_states" not in data.model_output:
            raise SemconcError(
                f"'{self.name}' keeps only its last layer. Use layer = -1, or set its "
                'transformer_config to {"output_hidden_states": true}.'
            )
        return to_numpy(data.model_output["hidden_states"][number])

    def pool(self, doc: Doc) -> tuple[np.ndarray, np.ndarray]:
        """Each token's mean over its pieces, in all the spans that hold it."""
        spec, data = self.spec, doc._.trf_data
        if not doc.text.strip():
            shape = (len(doc), len(spec.views), spec.width)
            return np.zeros(shape, np.float32), np.zeros(len(doc), np.int64)
        if not isinstance(data, TransformerData) or len(data.align.lengths) != len(doc):
            raise SemconcError(
                f"The Doc has no output of '{self.name}'. Enable it, and put it just before "
                "semconc_vectors."
            )
        lengths = to_numpy(data.align.lengths).astype(np.int64)
        if lost := [t for t in doc if not lengths[t.i] and any(map(str.isalnum, t.text))]:
            raise SemconcError(
                f"'{self.name}' gave no vector for {len(lost):,} tokens, from '{lost[0]}' on: it "
                "cuts off spans that are too long. Use strided_spans with a smaller window."
            )
        places = to_numpy(data.align.dataXd).ravel()
        ids = to_numpy(data.wordpieces.input_ids).ravel()[places]
        ends = np.cumsum(lengths)
        means = range_means(ends - lengths, ends, len(places))
        views = [np.mean([self._layer(data, n) for n in view], 0) for view in spec.views]
        vectors = np.stack([means @ view.reshape(-1, spec.width)[places] for view in views], 1)
        unknown = ids == self.transformer.model.tokenizer.unk_token_id
        # Overlapping spans repeat a token's pieces, so count the shortest repeating part.
        pieces = np.array([_period(row) for row in np.split(ids, ends[:-1])])
        pieces[means @ unknown.astype(np.float32) > 0] = 0
        vectors[pieces == 0] = 0
        return vectors.astype(np.float32), pieces

    def __call__(self, sentences: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        docs = (Doc(self.nlp.vocab, words=list(words)) for words in sentences)
        vectors, pieces = zip(*map(self.pool, self.transformer.pipe(docs)), strict=True)
        return np.concatenate(vectors), np.concatenate(pieces)


def _period(ids: np.ndarray) -> int:
    row = ids.tolist()
    return next((n for n in range(1, len(row) + 1) if row[:n] * (len(row) // n) == row), 0)


class UpstreamVectors(Component):
    def __init__(
        self, nlp: Language, name: str, *, upstream: str, layer: int | str, shift_layer: int | str
    ) -> None:
        super().__init__(name)
        survive_forks()
        self.encoder = UpstreamEncoder(nlp, upstream, layer, shift_layer)

    def annotate(self, docs: list[Doc]) -> None:
        for doc in docs:
            layout = lay_out(doc)
            vectors, pieces = (array[layout.tokens] for array in self.encoder.pool(doc))
            set_vectors(doc, layout, self.encoder.spec, vectors, pieces)

    def encode(self, doc: Doc) -> Doc:
        """Annotate a Doc that has not been through the pipeline."""
        return self(self.encoder.transformer(doc))
