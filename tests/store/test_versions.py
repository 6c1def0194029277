"""What a release saved must open in every later one. Add a folder for each format version."""

from pathlib import Path

import pytest
import spacy
from support import read_tsv, same_scores

from spacy_semconc.store.store import FORMAT_VERSION, Store


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_saved_aggregator_opens_whole(version):
    folder = Path(__file__).parent / f"version_{version}"
    nlp = spacy.blank("en")
    aggregator = nlp.add_pipe("semconc_aggregator").from_disk(folder)
    expected = read_tsv(folder / "scores.tsv")
    saved = expected.set_index("word")["change_score"].to_dict()
    assert nlp(" ".join(saved))._.change_scores == pytest.approx(saved)
    same_scores(expected, aggregator.compare()[list(expected)])
    [text] = Store.open(folder / "state/store").corpora["new"].texts
    assert [use.concordance()[:2] for use in text.uses("the", 99, 0)] == [("", "The")] * 36
