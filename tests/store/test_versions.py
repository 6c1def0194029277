"""What a release saved must open in every later one. Add a folder for each format version."""

from pathlib import Path

import pytest
import spacy
from support import read_tsv, same_scores

import spacy_semconc
from spacy_semconc.analyses.difficulty.model import Model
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


def test_shards_of_version_2_merge_and_report(tmp_path):
    folder = Path(__file__).parent / "version_2"
    spacy_semconc.merge([folder / "shard-1", folder / "shard-2"], tmp_path / "store")
    scores = spacy_semconc.compare(tmp_path / "store", None, tmp_path, source="new", target="old")
    expected = read_tsv(folder / "scores.tsv").set_index("word")["change_score"]
    assert (-scores.set_index("word")["change_score"]).to_dict() == pytest.approx(
        expected.to_dict(), abs=1e-4
    )
    assert '"uses":[["' in (tmp_path / "report.html").read_text("utf-8")


def test_a_fitted_model_of_version_1_opens():
    model = Model.read(Path(__file__).parent / "version_2/model")
    assert (model.words.at["river", "freq"], len(model.learners), model.projection.shape) == (
        5,
        12,
        (4, 2),
    )
