"""`add` goes through the commands' builder."""

from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
from support import make_documents, pipeline

import spacy_semconc
from spacy_semconc import SemconcError
from spacy_semconc.build import chunks
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.pipeline import doc_vectors
from spacy_semconc.store.store import Store

GERMAN = [
    f"Die Kinder und der Hund sind {x} nicht mit uns auf dem Weg zu {y} Bank, weil es regnet."
    for x in ("heute", "morgen", "jetzt", "wieder", "leider", "doch", "immer", "oft")
    for y in ("der", "einer", "dieser", "jener", "seiner", "ihrer", "unserer", "eurer")
]


@pytest.fixture
def encoded(monkeypatch):
    """The sentences that reach the network. The interrupt comes after `stop` of them."""
    real = Encoder.on_device

    class Seen(list):
        stop = np.inf

    def watched(self, sentences, stay):
        if len(seen) >= seen.stop:
            raise KeyboardInterrupt
        seen.extend(x for x in sentences.to_pylist() if x[0] == "The" and x[-3:-2] != ["the"])
        return real(self, sentences, stay)

    seen = Seen()
    monkeypatch.setattr(Encoder, "on_device", watched)
    return seen


def saved(aggregator, folder):
    aggregator.to_disk(folder)
    return Store.open(Path(folder, "state/store")).corpora["c"]


@pytest.mark.parametrize("free", [1 << 40, 20_000])
def test_docs_with_vectors_give_the_commands_store(
    corpora, old, toy_defaults, encoded, monkeypatch, free
):
    """Their vectors are used, unless the disk has no room for them."""
    monkeypatch.setattr(chunks, "KEPT_USES", 30)
    usage = namedtuple("usage", "free")(free)
    monkeypatch.setattr(doc_vectors.shutil, "disk_usage", lambda path: usage)
    hardware = {"precision": "fp32", "device": "cpu"}
    nlp, aggregator = pipeline(hardware)
    for texts in (old[:5], old[5:]):
        aggregator.add(nlp.pipe(texts), "c")
    assert (len(encoded) == 160) == (free > 20_000)
    spacy_semconc.reduce(corpora[0], "store", **hardware)
    ours, theirs = saved(aggregator, "saved"), Store.open(Path("store")).corpora["corpus"]
    assert ours.words.equals(theirs.words) and ours.words.at["a", "kept"] == 30
    words = ours.words.index
    for first, second in zip(ours.kept(words), theirs.kept(words), strict=True):
        np.testing.assert_allclose(first.vectors, second.vectors, atol=0.01)
    np.testing.assert_allclose(ours.cells(words)[1], theirs.cells(words)[1], atol=0.01)


@pytest.mark.parametrize("work", [None, "work"])
def test_an_interrupted_add_goes_on(corpora, options, encoded, monkeypatch, work):
    monkeypatch.setattr(chunks, "CHUNK", 100)
    options = options | {"standardize": False}
    aggregator, encoded.stop = pipeline(options)[1], 120
    with pytest.raises(KeyboardInterrupt):
        aggregator.add(corpora[0], "c", work=work)
    assert aggregator.corpora == []
    aggregator, encoded.stop = pipeline(options)[1] if work else aggregator, np.inf
    encoded.clear()
    aggregator.add(corpora[0], "c", work=work)
    assert 0 < len(encoded) < 80 and aggregator.counts().at["c", "sentences"] == 160
    assert saved(aggregator, "saved").cells(["the"])[0].sum() == 160
    assert not list(Path().glob("work/*"))


def test_another_language_is_refused_before_the_stream_is_read(options):
    nlp, aggregator = pipeline(options)
    docs = map(nlp.make_doc, ["\n".join(GERMAN)] * 60)
    with pytest.raises(SemconcError, match=r"knows only English.*check_language=False"):
        aggregator.add(docs, "c")
    assert next(docs, None) is not None
    aggregator.add(map(nlp.make_doc, GERMAN), "c", check_language=False)
    aggregator.add(map(nlp.make_doc, make_documents(0)), "english")
    assert aggregator.corpora == ["c", "english"]
