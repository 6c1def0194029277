"""The analyses that read an aggregator's text again, on every core."""

import multiprocessing
from unittest.mock import Mock

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Token
from support import make_documents, write_jsonl, write_responses

from spacy_semconc import SemconcError
from spacy_semconc.build import pools
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.store import text

TEXTS = make_documents(seed=3, count=10, sentences=30)


@pytest.fixture
def nlp(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(text, "_FILE_TOKENS", 300)
    monkeypatch.setattr(pools, "allotted_cores", lambda: 2)
    monkeypatch.setattr(pools, "_POOL_SECONDS", 1e-9)
    write_responses("responses.csv")
    made = spacy.load("en_core_web_sm", exclude=["ner", "parser"])
    made.add_pipe("semconc_vectors", config=options)
    made.add_pipe("semconc_aggregator")
    return made


def test_other_processes_use_the_pipeline_as_it_is_in_memory(nlp, monkeypatch):
    nlp.get_pipe("attribute_ruler").add([[{"LOWER": "river"}]], {"LEMMA": "unicorn"})
    aggregator = nlp.get_pipe("semconc_aggregator")
    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "on_device", None)
        aggregator.add(write_jsonl("corpus.jsonl", TEXTS), corpus="all", vectors=False)
    here = Mock(wraps=Reader.analyse)
    monkeypatch.setattr(Reader, "analyse", lambda *given: here(*given))
    found = aggregator.difficulty("responses.csv").set_index("word")
    assert here.call_count == 1
    assert found.at["unicorn", "freq"] == " ".join(TEXTS).count("river")
    with pytest.raises(SemconcError, match="vectors=False"):
        aggregator.kappa("all")
    with pytest.raises(SemconcError, match="only one has vectors"):
        aggregator.add(nlp("A river."), corpus="other")


def test_a_rule_on_an_extension_stays_in_this_process(nlp):
    Token.set_extension("wet", getter=lambda token: token.text == "river", force=True)
    nlp.get_pipe("attribute_ruler").add([[{"_": {"wet": True}}]], {"LEMMA": "unicorn"})
    aggregator = nlp.get_pipe("semconc_aggregator")
    aggregator.add(map(nlp.make_doc, TEXTS), corpus="all", vectors=False)
    found = aggregator.difficulty("responses.csv").set_index("word")
    assert found.at["unicorn", "freq"] == " ".join(TEXTS).count("river")


def test_a_custom_component_stays_in_this_process(nlp):
    seen = []
    Language.component("noting", func=lambda doc: seen.append(doc.text) or doc)
    nlp.add_pipe("noting", first=True)
    aggregator = nlp.get_pipe("semconc_aggregator")
    aggregator.add(map(nlp.make_doc, TEXTS), corpus="all", vectors=False)
    aggregator.difficulty("responses.csv")
    assert sorted(seen) == sorted("\n".join(TEXTS).splitlines())


def test_a_daemon_starts_no_processes(nlp, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert list(pools.Pools().reading(abs, zip(range(-9, 0)))) == [*range(9, 0, -1)]
