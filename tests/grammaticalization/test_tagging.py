import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_semconc import SemconcError, render
from spacy_semconc.methods.grammaticalization import inventory


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    nlp.add_pipe("semconc_deverbal")
    return nlp


def tags(doc):
    return [(span.text, span.label_) for span in doc.spans["deverbal"]]


def parsed(text, deps, **config):
    nlp = spacy.blank("en")
    doc = Doc(nlp.vocab, words=text.split(), deps=deps.split(), heads=[0] * len(text.split()))
    return nlp.add_pipe("semconc_deverbal", config=config)(doc)


def test_the_lists_are_the_papers_size():
    sizes = map(len, (inventory.KORTMANN, inventory.HAYASHI, inventory.PREPOSITIONS))
    assert list(sizes) == [19, 37, 52]


def test_prepositional_uses_are_tagged_and_verbal_ones_are_not(nlp):
    doc = nlp("According  to Ann, he was following us during the storm two years ago.")
    assert tags(doc) == [("According  to", "according to"), ("during", "during")]
    assert [t._.deverbal for t in doc if t.text in ("to", "following")] == ["according to", None]
    [copy] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("en").vocab)
    assert tags(copy) == tags(doc) and copy[0]._.grammaticalization is None
    assert tags(nlp("")) == []
    assert "deverbal" in render(doc, jupyter=False)


@pytest.mark.parametrize(
    ("text", "deps", "tagged"),
    [
        ("left according to plan", "root case fixed obl", ["according to"]),
        ("stay CONSIDERING he left", "root mark nsubj advcl", ["considering"]),
        ("facts related to us", "root acl case obl", []),
        ("saw it except he left", "ROOT dobj mark nsubj advcl", []),
    ],
)
def test_both_label_schemes(text, deps, tagged):
    assert [label for _, label in tags(parsed(text, deps))] == tagged


def test_own_candidates_and_labels():
    config = {"candidates": ["Ago", "in", "in spite of"], "labels": ["advmod", "prep"]}
    doc = parsed("left ago in spite of during", "ROOT advmod prep pobj prep prep", **config)
    assert [label for _, label in tags(doc)] == ["ago", "in spite of"]


def test_a_doc_without_a_parse_is_an_error():
    nlp = spacy.blank("en")
    nlp.add_pipe("semconc_deverbal")
    with pytest.raises(SemconcError, match=r"after a parser.*en_core_web_sm"):
        nlp("No candidate stands here.")
