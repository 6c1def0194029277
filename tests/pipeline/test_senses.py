"""Senses, uses and verdicts in the aggregator, and scoring no sooner than it is needed."""

import pickle

import numpy as np
import pytest
import spacy
import srsly
from spacy.tokens import Doc, DocBin
from support import filled, pipeline, read_tsv, snapshot
from two_senses import documents, make_doc, planted

import spacy_semconc
from spacy_semconc import SemconcError, SemconcWarning
from spacy_semconc.analyses import compare
from spacy_semconc.tsv import write_tsv

TEXT = "We river bank unheard . We bank loan ."
SENSES = [1, 1, 1, None, None, 1, 2, 1, None]


@pytest.fixture(scope="module")
def unedited():
    return planted("1850", "2000", save_text=True)


@pytest.fixture
def comparisons(monkeypatch):
    """For each comparison of all words, whether it found senses."""
    calls, real = [], compare.compare_corpora

    def counted(*arguments, **options):
        calls.append(options["spec"] is not None)
        return real(*arguments, **options)

    monkeypatch.setattr(compare, "compare_corpora", counted)
    return calls


def through_docbin(doc):
    saved = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return next(DocBin().from_bytes(saved).get_docs(spacy.blank("en").vocab))


def test_senses_and_uses_are_those_planted(unedited):
    _, aggregator = unedited
    table = aggregator.senses("Bank")
    assert table[["sense", "corpus", "uses", "label"]].values.tolist() == [
        [1, "1850", 120, "river bank"],
        [1, "2000", 48, "river bank"],
        [2, "1850", 0, "bank loan"],
        [2, "2000", 72, "bank loan"],
    ]
    assert set(aggregator.senses()["word"]) == {"we", "river", "bank"}
    assert aggregator.senses("bank", "1850")["sense"].tolist() == [1]
    uses = aggregator.uses("bank")
    assert (uses["sense"] == 1 + uses["right"].str.startswith("loan")).all() and len(uses) == 240
    assert (uses["document"] == "d" + uses["date"]).all() and set(uses["meta_word"]) == {"own"}
    assert (uses["year"] == uses["date"].astype(int)).all()
    doc = next(documents(unedited[0], "1850"))
    ours = np.stack(uses.loc[uses["year"] == 1850, "vector"])
    theirs = doc._.semconc_vectors[[token.i for token in doc if token.text == "bank"]]
    assert ((theirs @ ours.T).max(1) / np.linalg.norm(theirs, axis=1) > 0.999).all()
    with pytest.warns(SemconcWarning, match="5 of 120 in '2000'"):
        assert aggregator.uses("bank", "2000", max_uses=5)["corpus"].tolist() == ["2000"] * 5
    found = aggregator.examples("bank", sense="Bank loan", n=99, corpus="2000")
    assert len(found) == 72 and found["score"].is_monotonic_decreasing
    assert (
        aggregator.examples("bank", random=True, n=3)["corpus"].tolist()
        == ["1850"] * 3 + ["2000"] * 3
    )


@pytest.mark.parametrize(
    "copied", [lambda doc: doc, through_docbin, Doc.copy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_new_text_gets_senses_and_verdicts(unedited, copied):
    nlp, _ = unedited
    doc = copied(nlp(make_doc(nlp, TEXT)))
    assert doc._.senses == [token._.sense for token in doc] == SENSES
    assert doc._.verdicts == {"we": "", "river": "", "bank": "broader"}
    assert [token._.verdict for token in doc[1:4]] == ["", "broader", None]


def test_what_cannot_have_a_sense_has_none(unedited, options):
    nlp, aggregator = unedited
    assert nlp("bank")[0]._.sense is None
    assert aggregator(pipeline(options)[0]("bank"))._.senses == [None]
    page = spacy_semconc.render(nlp(make_doc(nlp, TEXT)), "verdict")
    assert page.count("broader") == 2
    assert "sense 2" in spacy_semconc.render(nlp(make_doc(nlp, TEXT)), "sense")


def test_scores_wait_until_they_are_read(comparisons):
    nlp, aggregator = planted("1850")
    early = nlp(make_doc(nlp, TEXT))
    assert early[6]._.sense == 1 and early[2]._.verdict is None
    for doc in documents(nlp, "2000", 6):
        aggregator.add(nlp(doc), "2000")
    unread = nlp(make_doc(nlp, TEXT))
    assert early[6]._.sense == 2 and comparisons == []
    before = early[2]._.change_score
    assert nlp.vocab.lookups.get_table("semconc_change_score")["bank"] == before < 0
    assert comparisons == [False]

    aggregator.add(documents(nlp, "2000", 6, first=6), "2000")
    saved = through_docbin(unread)
    assert comparisons == [False, True]
    row = aggregator.compare().set_index("word").loc["bank"]
    assert early[2]._.change_score == saved[2]._.change_score == row.change_score != before
    assert early[2]._.verdict == saved[2]._.verdict == row.verdict == "broader"
    assert comparisons == [False, True, True]


def test_a_saved_vocab_has_scores_that_nobody_read():
    nlp, _ = planted("1850", "2000")
    for vocab in (
        pickle.loads(pickle.dumps(nlp.vocab)),
        spacy.Vocab().from_bytes(nlp.vocab.to_bytes()),
    ):
        assert Doc(vocab, ["bank"])._.verdicts == {"bank": "broader"}


def test_edits_hold_until_a_corpus_changes(tmp_path):
    nlp, aggregator = planted("1850", "2000")
    doc, table = nlp(make_doc(nlp, TEXT)), aggregator.senses("bank")
    aggregator.compare(exclude=["we"])
    aggregator.edit_senses(table.assign(sense=1, label="any bank"))
    assert doc[6]._.sense == 1 and doc._.verdicts == {"river": "", "bank": ""}
    river = aggregator.senses("river").assign(label="stream")
    write_tsv(river, tmp_path / "edited.tsv")
    aggregator.edit_senses(tmp_path / "edited.tsv")
    labels = aggregator.senses().groupby("word")["label"].agg(set)
    assert (labels["bank"], labels["river"]) == ({"any bank"}, {"stream"})
    assert aggregator.compare().set_index("word").at["bank", "senses"] == 1
    assert set(aggregator.timeline().query("word == 'bank'")["senses"]) == {1}

    aggregator.add(documents(nlp, "1900"), "1900")
    assert doc[6]._.sense == 1 and aggregator.senses("bank", aggregator.corpora)["sense"].max() == 2
    with pytest.raises(SemconcError, match=r"The table, line 2: 'bank' has no such sense"):
        aggregator.edit_senses(table.assign(sense=1), aggregator.corpora)
    with pytest.raises(SemconcError, match="No sense was merged"):
        aggregator.edit_senses(table)
    with pytest.warns(SemconcWarning, match="senses of bank, river are found anew"):
        aggregator.add(documents(nlp, "2000", 1, first=12), "2000")
    assert doc[6]._.sense == 2
    aggregator.edit_senses(aggregator.senses("bank").assign(sense=1))
    aggregator.edit_senses(None)
    assert doc[6]._.sense == 2


@pytest.mark.parametrize("save_text", [False, True])
def test_edits_are_saved_and_quotations_only_with_the_text(tmp_path, save_text):
    nlp, aggregator = planted("1850", "2000", save_text=save_text)
    aggregator.edit_senses(aggregator.senses("bank").assign(label="bank loan"))
    aggregator.edit_senses(aggregator.senses("river").assign(label="stream"))
    aggregator.compare()
    nlp.to_disk(tmp_path)
    doc = nlp(make_doc(nlp, TEXT))
    saved = [*filter(None, snapshot(tmp_path).values()), srsly.msgpack_dumps(doc.user_data)]
    assert any(b"bank loan" in x for x in saved) == save_text
    assert not any(b"river bank" in x for x in saved)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        doc, loaded = copy(make_doc(copy, TEXT)), copy.get_pipe("semconc_aggregator")
        assert (doc[6]._.sense, doc[6]._.verdict) == (1, "")
        assert set(loaded.senses("bank")["label"]) == {"bank loan" if save_text else ""}
        assert set(loaded.senses("river")["label"]) == {"stream"}
        uses = loaded.uses("bank")
        assert len(uses) == 240 and uses["left"].any() == uses["document"].any() == save_text


@pytest.mark.parametrize("version", [1, 2])
def test_older_pipelines_have_verdicts_and_no_senses(version, request):
    nlp = spacy.blank("en")
    folder = request.path.parents[1] / "store" / f"version_{version}"
    aggregator = nlp.add_pipe("semconc_aggregator").from_disk(folder)
    words = read_tsv(folder / "scores.tsv")["word"].tolist()
    doc = through_docbin(nlp(make_doc(nlp, " ".join(words))))
    assert doc._.verdicts == aggregator.compare().set_index("word")["verdict"].to_dict()
    assert doc._.senses == [None] * len(words)
    assert aggregator.examples("the", "new", 99, random=True)["word"].tolist() == ["The"] * 36
    with pytest.raises(SemconcError, match="Encode that corpus again"):
        aggregator.senses("the")


def test_more_uses_than_are_kept_are_encoded(options, toy_adapters, old, new):
    texts = [*old, *new]
    adapted = options | {"adapter": str(toy_adapters / "english.safetensors")}
    _, aggregator = filled(adapted, texts, new[:1])
    with pytest.warns(SemconcWarning, match="256 of 320"):
        kept = aggregator.uses("the", "old").set_index("right")["vector"]
    every = aggregator.uses("the", "old", max_uses=999).set_index("right")["vector"]
    assert len(every) == 320
    assert all(
        max(x @ kept[[right]].iloc[0] for x in every[[right]]) > 0.999 for right in kept.index
    )
