"""--pos scores a word as the whole run does under its lemma and tag."""

from pathlib import Path

import numpy as np
import pytest
import spacy
from support import make_documents

import spacy_semconc
from spacy_semconc import SemconcError

NOUNS = {"bank", "plane", "river"}


@pytest.fixture
def tagged(tmp_path, monkeypatch):
    """Three words are nouns, but verbs in every third sentence."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("spacy_semconc.corpus.readers.ENGLISH_PIPELINE", "not_installed")
    for seed, side in enumerate(["old", "new"]):
        Path(side).mkdir()
        for number, text in enumerate(make_documents(seed, 6, 30)):
            rows = []
            for i, line in enumerate(text.splitlines()):
                words, tag = line.lower().replace(".", " .").split(), "NN" if i % 3 else "VB"
                rows += [
                    "<s>",
                    *(f"{x}\t{tag if x in NOUNS else 'DT'}\t{x}" for x in words),
                    "</s>",
                ]
            Path(side, f"{number}.vrt").write_text("\n".join(["<text>", *rows, "</text>"]))


def test_text_and_stores_give_the_same_nouns(tagged, options):
    options = options | {"min_count": 3}
    whole = spacy_semconc.compare("old", "new", "all", key="lemma_pos", **options)
    expected = whole[whole["word"].str.endswith("_NN")].sort_values("word")
    stores = "all/source.semconc", "all/target.semconc"
    runs = [("old", "new", "text"), (*stores, "stores"), (stores[0], "new", "both")]
    assert 1 < len(expected) < len(whole)
    for run in runs:
        found = spacy_semconc.compare(*run, pos="noun", **options).sort_values("word")
        assert list(found["word"].str.removesuffix("_NN") + "_NN") == list(expected["word"])
        for column in ("freq_source", "freq_target", "kappa_source"):
            np.testing.assert_allclose(found[column], expected[column], rtol=1e-3)

    nouns = "text/source.semconc", "text/target.semconc"
    with pytest.raises(SemconcError, match="holds only the uses of NOUN"):
        spacy_semconc.compare(*nouns, pos="VERB")
    with pytest.raises(SemconcError, match=r"differ in.*pos \(NOUN against None\)"):
        spacy_semconc.compare(nouns[0], stores[1])
    spacy_semconc.reduce("old", "plain", **options)
    with pytest.raises(SemconcError, match="summed over its word classes"):
        spacy_semconc.compare("plain", "new", pos="NOUN")


def test_the_aggregator_counts_the_classes_of_its_config(tagged):
    nlp = spacy.blank("en")
    aggregator = nlp.add_pipe("semconc_aggregator", config={"pos": ["VERB"]})
    aggregator.add("old", "old", vectors=False)
    [text] = aggregator._state.corpora["old"].texts
    uses = [sentence.pos[i] for sentence in text for i in sentence.starts]
    assert uses == [tag for sentence in text for tag in sentence.pos if tag == "VB"] != []
    with pytest.raises(SemconcError, match="needs parts of speech"):
        aggregator.add(nlp("Words without tags."), "new", vectors=False)
