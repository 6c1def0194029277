"""The entry points. spaCy imports this for every pipeline, so the components load on use."""

from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from ..errors import SemconcError
from ..settings import AGGREGATOR, DEFAULTS, make_settings
from ..settings.common import ENCODER


@registry.architectures("spacy-semconc.Encoder.v1")
def make_encoder(
    model: str = DEFAULTS.model,
    layer: int | str = DEFAULTS.layer,
    shift_layer: int | str = DEFAULTS.shift_layer,
    standardize: bool = DEFAULTS.standardize,
    normalize: bool = DEFAULTS.normalize,
    precision: str = DEFAULTS.precision,
    device: str = DEFAULTS.device,
    adapter: str = DEFAULTS.adapter,
) -> Model:
    settings = make_settings(locals())
    from .architecture import build_encoder

    return build_encoder(settings)


@Language.factory(
    "semconc_vectors",
    assigns=["doc._.semconc_vectors", "token._.semconc_vector"],
    default_config=DEFAULTS.model_dump(include=set(ENCODER)) | {"upstream": None},
)
def make_vectors(
    nlp: Language,
    name: str,
    adapter: str,
    model: str | Model,
    layer: int | str,
    shift_layer: int | str,
    standardize: bool,
    normalize: bool,
    precision: str,
    device: str,
    upstream: str | None,
) -> Any:
    options = {option: value for option, value in locals().items() if option in ENCODER}
    from .upstream import UpstreamVectors
    from .vectors import Vectors

    if upstream and adapter not in ("auto", "none"):
        raise SemconcError("An upstream transformer takes no adapter. Leave out one of the two.")
    if upstream:
        return UpstreamVectors(nlp, name, upstream=upstream, layer=layer, shift_layer=shift_layer)
    return Vectors(
        model if isinstance(model, Model) else make_encoder(**options), name, lang=nlp.lang or "xx"
    )


@Language.factory(
    "semconc_deverbal",
    assigns=["doc.spans", "token._.deverbal"],
    requires=["token.dep"],
    default_config={"candidates": None, "labels": None},
)
def make_deverbal(
    nlp: Language,
    name: str,
    candidates: list[str | list[dict[str, Any]]] | None,
    labels: list[str] | None,
) -> Any:
    from .deverbal import Deverbal

    return Deverbal(nlp, name, candidates=candidates, labels=labels)


@Language.factory(
    "semconc_aggregator",
    assigns=[
        *["token._.kappa", "token._.change_score", "token._.verdict", "token._.sense"],
        *["doc._.kappa", "doc._.change_scores", "doc._.verdicts", "doc._.senses"],
    ],
    default_config=DEFAULTS.model_dump(include=set(AGGREGATOR)) | {"save_text": False},
)
def make_aggregator(
    nlp: Language,
    name: str,
    key: str,
    pos: str | list[str] | None,
    simple_words: bool,
    keep_repeats: bool,
    unit: str | None,
    seed: int,
    min_count: int,
    corrected: bool,
    save_text: bool,
) -> Any:
    options = {option: value for option, value in locals().items() if option in AGGREGATOR}
    from .aggregator import Aggregator

    return Aggregator(nlp, name, settings=make_settings(options), save_text=save_text)
