import numpy as np
import pytest
import spacy
from spacy.tokens import DocBin
from support import WIDTH, pipeline, plain_vectors, same_scores

from spacy_semconc import SemconcError


def test_each_token_gets_the_vector_of_its_sentence(options):
    nlp, _ = pipeline(options)
    doc = nlp("A plane left.  The 🦉 slept.")
    expected = plain_vectors(options["model"], "A plane left.", [(0, 1), (2, 7), (8, 12), (12, 13)])
    assert doc._.semconc_vectors.shape == (len(doc), WIDTH)
    np.testing.assert_allclose([token._.semconc_vector for token in doc[:4]], expected, atol=1e-4)
    assert [token.text for token in doc if token._.semconc_vector is None] == [" ", "🦉"]
    assert not doc.has_annotation("SENT_START")


def test_empty_docs_and_unannotated_docs(options):
    nlp, _ = pipeline(options)
    assert [len(doc._.semconc_vectors) for doc in nlp.pipe(["", " ", "a b"])] == [0, 1, 2]
    assert nlp("")._.semconc_vectors.shape == (0, WIDTH)
    assert nlp.make_doc("a")._.semconc_vectors is None


def test_vectors_go_through_a_docbin_and_lapse_with_their_tokens(options):
    doc = pipeline(options)[0]("New York slept.")
    saved = DocBin(docs=[doc], store_user_data=True).to_bytes()
    [copy] = DocBin().from_bytes(saved).get_docs(spacy.blank("en").vocab)
    np.testing.assert_array_equal(copy._.semconc_vectors, doc._.semconc_vectors)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert doc[1]._.semconc_vector is None


def test_the_model_may_be_an_architecture(options):
    architecture = {"@architectures": "spacy-semconc.Encoder.v1", "layer": 2} | options
    doc = pipeline({"model": architecture})[0]("plane")
    expected = plain_vectors(options["model"], "plane", [(0, 5)], [2])
    np.testing.assert_allclose(doc._.semconc_vectors, expected, atol=1e-4)


def test_the_error_handler_is_called(options):
    nlp, _ = pipeline(options | {"layer": 9})
    seen = []
    nlp.set_error_handler(lambda name, pipe, docs, error: seen.append((name, str(error))))
    assert list(nlp.pipe(["a"])) == []
    [(name, message)] = seen
    assert name == "semconc_vectors" and "no layer 9" in message


def with_upstream(model, spans=None, layer="auto", **transformer):
    nlp = spacy.blank("en")
    spans = spans or {
        "@span_getters": "spacy-transformers.strided_spans.v1",
        "window": 16,
        "stride": 12,
    }
    nlp.add_pipe("transformer", config={"model": {"name": model, "get_spans": spans} | transformer})
    nlp.add_pipe("semconc_vectors", config={"upstream": "transformer", "layer": layer})
    aggregator = nlp.add_pipe("semconc_aggregator")
    nlp.initialize()
    return nlp, aggregator


@pytest.mark.parametrize("layer", [-1, 2])
def test_upstream_vectors_take_no_second_pass(toy, layer):
    nlp, _ = with_upstream(toy(), layer=layer, transformer_config={"output_hidden_states": True})
    passes = []
    nlp.get_pipe("transformer").model.transformer.register_forward_hook(lambda *_: passes.append(1))
    doc = nlp("An unbelievability 🦉")
    expected = plain_vectors(toy(), doc.text, [(0, 2), (3, 18)], [layer])
    np.testing.assert_allclose(doc._.semconc_vectors[:2], expected, atol=1e-4)
    assert doc[2]._.semconc_vector is None and passes == [1]


def test_upstream_serves_the_aggregator(toy, old, new, options, tmp_path):
    nlp, aggregator = with_upstream(toy())
    aggregator.add(nlp.pipe(old), corpus="old")
    aggregator.add(DocBin(docs=map(nlp.make_doc, new)), corpus="new")
    scores = aggregator.compare("old", "new").set_index("word")
    assert scores.at["plane", "freq_target"] == " ".join(new).count("plane")
    assert aggregator.examples("plane", "new", n=2)["word"].tolist() == ["plane"] * 2
    with pytest.raises(SemconcError, match="context"):
        aggregator.add(pipeline(options)[0].pipe(old), corpus="own")
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    loaded.get_pipe("semconc_aggregator").add(loaded.pipe(new), corpus="again")
    same_scores(loaded.get_pipe("semconc_aggregator").compare("old", "again"), scores.reset_index())


def test_upstream_problems_name_the_fix(toy):
    nlp = spacy.blank("en")
    nlp.add_pipe("semconc_vectors", config={"upstream": "transformer"})
    with pytest.raises(SemconcError, match="no spacy-transformers component"):
        nlp("a")
    with pytest.raises(SemconcError, match="output_hidden_states"):
        with_upstream(toy(), layer=2)[0]("a")
    whole = {"@span_getters": "spacy-transformers.doc_spans.v1"}
    with pytest.raises(SemconcError, match="strided_spans"):
        with_upstream(toy(), whole, tokenizer_config={"model_max_length": 64})[0]("word " * 99)
