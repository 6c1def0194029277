import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_semconc import SemconcError, render
from spacy_semconc.analyses.grammaticalization.sampling import other_forms
from spacy_semconc.analyses.grammaticalization.tagging import Tagger
from spacy_semconc.corpus.documents import to_document
from spacy_semconc.corpus.tokens import Tokens
from spacy_semconc.methods.grammaticalization import inventory


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    nlp.add_pipe("semconc_deverbal")
    return nlp


def tags(doc):
    return [(span.text, span.label_) for span in doc.spans["deverbal"]]


def hits(nlp, text, candidates=inventory.CANDIDATES):
    document, _ = to_document(Tokens.of(nlp(text)), {"id": ""}, "lower")
    found = Tagger(candidates, None, nlp.tokenizer).hits(document.sentences, True)
    return [hit for own in found for hit in own]


def parsed(text, deps, **config):
    nlp = spacy.blank("en")
    doc = Doc(nlp.vocab, words=text.split(), deps=deps.split(), heads=[0] * len(text.split()))
    return nlp.add_pipe("semconc_deverbal", config=config)(doc)


def test_the_lists_are_the_papers_size():
    sizes = map(len, (inventory.KORTMANN, inventory.HAYASHI, inventory.PREPOSITIONS))
    assert list(sizes) == [19, 37, 52]


def test_prepositional_uses_are_tagged_and_verbal_ones_are_not(nlp):
    doc = nlp("According  to Ann, he was following us during the storm two years ago.")
    assert tags(doc) == [("According  to", "according to"), ("during", "during"), ("ago", "ago")]
    assert [t._.deverbal for t in doc if t.text in ("to", "following")] == ["according to", None]
    [copy] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("en").vocab)
    assert tags(copy) == tags(doc) and copy[0]._.grammaticalization is None
    assert tags(nlp("")) == []
    assert "deverbal" in render(doc, jupyter=False)


@pytest.mark.parametrize(
    ("text", "kind", "complement"),
    [
        ("We act because circumstances have given us no choice.", "verbal", None),
        ("Given the risks, we stayed at home.", "prepositional", "risks"),
        ("It rains on any given day.", "other", None),
        ("They fought hard to save the city.", "verbal", None),
        ("The room was empty, save for a chair.", "prepositional", "chair"),
        ("We passed legislation concerning citizenship.", "prepositional", "citizenship"),
        ("In the weeks following the war, prices rose.", "prepositional", "war"),
        ("We won by following the plan.", "verbal", None),
        ("He left on the following day.", "other", None),
        ("We discussed the problems facing the nation.", "participial", "nation"),
        ("She went there wanting to buy a horse.", "verbal", None),
        ("They walked past the church.", "prepositional", "church"),
        ("It was better in the past.", "other", None),
        ("The price varies, depending on the season.", "prepositional", "season"),
        ("The treaty notwithstanding, they attacked.", "prepositional", None),
        ("She left three years ago.", "prepositional", "years"),
    ],
)
def test_the_kind_of_a_use(nlp, text, kind, complement):
    [hit] = hits(nlp, text)
    assert hit.kind == kind and complement in (None, hit.complement)


@pytest.mark.parametrize(
    ("text", "deps", "by_paper", "by_rule"),
    [
        ("left according to plan", "root case fixed obl", True, True),
        ("stay CONSIDERING he left", "root mark nsubj advcl", True, True),
        ("facts related to us", "root acl case obl", False, False),
        ("saw it except he left", "ROOT dobj mark nsubj advcl", False, True),
        ("came to save us", "ROOT aux advcl dobj", True, False),
    ],
)
def test_the_papers_rule_and_ours_in_both_label_schemes(text, deps, by_paper, by_rule):
    assert bool(tags(parsed(text, deps, labels=["paper"]))) == by_paper
    assert bool(tags(parsed(text, deps))) == by_rule


def test_own_candidates_and_labels():
    config = {"candidates": ["Ago", "in", "in spite of"], "labels": ["advmod", "prep"]}
    doc = parsed("left ago in spite of during", "ROOT advmod prep pobj prep prep", **config)
    assert [label for _, label in tags(doc)] == ["ago", "in spite of"]


GOING = "It’s going to rain. We are not going to be late. I was going to Rome."
KIND = "Kind of sad, is it? I kind of like this kind of old house."


@pytest.mark.parametrize(
    ("line", "text", "fillers"),
    [
        ("be going to VERB", GOING, ["rain", None, None]),
        ("be going to + verb", GOING, ["rain", None, None]),
        ("future = [be] not|ADV* going to VERB", GOING, ["rain", "be", None]),
        ("going to", GOING, ["rain", "be", None]),
        ("gonna VERB", "We're gonna win.", ["win"]),
        ("!DET kind of ADJ|VERB|ADP", KIND, ["sad", "like", None]),
        ("a lot of ADJ* NOUN", "A lot of good people own a lot of it.", ["people", None]),
        ("a lot of", "A lot of good people came.", ["people"]),
        ("[keep] VERB", "She kept walking. He keeps bees.", ["walking", None]),
        ('[{"LEMMA": "use"}, {"lower": "to"}, {"POS": "VERB"}]', "We used to sing.", ["sing"]),
    ],
)
def test_constructions(nlp, line, text, fillers):
    found = hits(nlp, text, [line])
    assert [x.complement if x.kind == "construction" else None for x in found] == fillers


def test_a_constructions_span_is_its_fixed_words(nlp):
    pipe = nlp.create_pipe("semconc_deverbal", config={"candidates": ["will = be going to VERB"]})
    assert tags(pipe(nlp(GOING))) == [("going to", "will")]
    with pytest.raises(SemconcError, match="'will' needs POS"):
        pipe(nlp.make_doc(GOING))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["be going to VREB"], "'VREB' is no word"),
        (["ADJ NOUN"], "no word or lemma"),
        (["[be going to"], "is no word"),
        (['[{"LOWER": "a"}, {"TAG": "NN"}]'], "kept without TAG"),
        (['[{"LOWER": "a"'], "Cannot read the candidate"),
        (["lot", "lot = a lot of"], "Two candidates are named 'lot'"),
    ],
)
def test_a_bad_pattern_is_told_at_once(lines, message):
    with pytest.raises(SemconcError, match=message):
        Tagger(lines, None, str.split)


def test_the_other_forms_of_a_verb():
    for word, forms in {
        "barring": "bar bars barred",
        "facing": "face faces faced",
        "given": "give gives gave giving",
        "related": "relate relates relating",
        "going": "go goes went gone",
    }.items():
        assert set(forms.split()) <= other_forms([word]) and word not in other_forms([word])
    assert "bat" not in other_forms(["bating"])


def test_a_doc_without_a_parse_is_an_error():
    nlp = spacy.blank("en")
    nlp.add_pipe("semconc_deverbal")
    with pytest.raises(SemconcError, match=r"after a parser.*en_core_web_sm"):
        nlp("No candidate stands here.")
