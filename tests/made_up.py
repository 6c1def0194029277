"""Small corpora with made-up vectors, taken through the builder without a model."""

import numpy as np

from spacy_semconc.build import chunks
from spacy_semconc.build.batches import to_batch
from spacy_semconc.build.repeats import Intake
from spacy_semconc.corpus.documents import Document, Sentence
from spacy_semconc.encoder.spec import VectorSpec
from spacy_semconc.settings import Settings
from spacy_semconc.store.spec import StoreSpec

VECTORS = VectorSpec(
    model="made-up",
    revision="1",
    layer=(1,),
    shift_layer=(1,),
    standardization=None,
    context="sentence",
    normal_form=None,
    precision="fp32",
    width=4,
)
SPEC = StoreSpec.of(VECTORS, Settings())
TUNED = StoreSpec.of(VECTORS.model_copy(update={"adapter": "made-up"}), Settings())


def documents(count, length=3):
    rng, found = np.random.default_rng(count), []
    for number in range(count):
        sentences = []
        for place in range(length):
            words = [*rng.choice(["a", "B", "é", "null", "𝔘"], 4).tolist(), f"w{number}x{place}"]
            sentences.append(Sentence(words, [True] * 5, words, [*range(5)], [*range(1, 6)]))
        found.append(Document(f"d{number}", sentences, {"writer": number % 3}))
    return found


def vectors_of(words):
    return np.random.default_rng(list("".join(words).encode())).normal(size=(5, 1, 4)).astype("f")


def encoder(sentences):
    return np.concatenate([vectors_of(words) for words in sentences]), np.ones(
        5 * len(sentences), int
    )


def draft_of(found, folder, floor=1, spec=SPEC, **options):
    intake = Intake(folder / "spool", Settings(**options))
    for document in found:
        intake.add(to_batch([document], options.get("unit")))
    freq = (spool := intake.close()).frequencies
    return chunks.Draft(
        spool, spec, folder, floor, freq.index[freq >= floor] if floor > 1 else None
    )


def reduce(found, folder, floor=1, how=None, **options):
    return chunks.encode_drafts([draft_of(found, folder, floor, **options)], encoder, **how or {})[
        0
    ]
