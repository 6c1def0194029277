"""The analyses that read an aggregator's text again, on every core."""

import multiprocessing
import os
import time
from itertools import count
from unittest.mock import Mock

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Token
from support import make_documents, write_jsonl, write_responses

from spacy_semconc import SemconcError
from spacy_semconc.build import reading, workers
from spacy_semconc.build.reading import Spooler
from spacy_semconc.checkpoints import in_process
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.corpus.records import Record
from spacy_semconc.encoder.encoder import Encoder
from spacy_semconc.settings import DEFAULTS
from spacy_semconc.store import text

TEXTS = make_documents(seed=3, count=10, sentences=30)


def started(pool):
    """Once its other process takes tasks."""
    ticks = (time.sleep(0.05) or () for _ in count())
    next(x for x in pool._with_others(os.getpid, ticks, 1) if x != os.getpid())
    return pool


@pytest.fixture
def nlp(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(text, "_FILE_TOKENS", 300)
    monkeypatch.setattr(workers, "allotted_cores", lambda: 2)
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
    here, usual = Mock(wraps=Reader.analyse), workers.Workers.reading
    monkeypatch.setattr(Reader, "analyse", lambda *given: here(*given))
    monkeypatch.setattr(workers.Workers, "reading", lambda x, *given: usual(started(x), *given))
    found = aggregator.difficulty("responses.csv").set_index("word")
    assert here.call_count <= len(aggregator._state.corpora["all"].texts[0]) - 2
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
    with workers.Workers() as pool:
        assert list(pool.reading(abs, zip(range(-9, 0)))) == [*range(9, 0, -1)]
        assert pool._pool is None


def test_one_pool_reads_all_corpora_as_one_process_does(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "allotted_cores", lambda: 2)
    monkeypatch.setattr(reading, "_BATCH_WORDS", 100)
    here = Mock(wraps=Reader.table)
    monkeypatch.setattr(Reader, "table", lambda *given: here(*given))

    def read(texts, mapper, folder):
        spooler = Spooler(Reader(DEFAULTS), None, tmp_path / folder, mapper, True)
        spool = spooler([Record(x, {"id": x[:9]}) for x in texts], lambda _: "all")["all"]
        return spool.fingerprint, list(spool.text)

    with workers.Workers() as pool:
        found = [read(x, started(pool).reading, "pool") for x in (TEXTS[:8], TEXTS[8:])]
        assert here.call_count <= len(TEXTS) - 4
        pool.encoding(abs, [])
        assert pool._pool is None
    assert found == [read(x, in_process, "alone") for x in (TEXTS[:8], TEXTS[8:])]
