"""What a release saved must open in every later one. Add a folder for each format version."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
from support import read_tsv, same_scores

import spacy_semconc
from spacy_semconc import SemconcError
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
    # Tests and intervals are worked out anew, by the release that opens it.
    estimates = [x for x in expected if not x.endswith(("_p", "_q", "_low", "_high", "_change"))]
    same_scores(expected[estimates], aggregator.compare()[estimates])
    [text] = Store.open(folder / "state/store").corpora["new"].texts
    assert [use.concordance()[:2] for use in text.uses("the", 99, 0)] == [("", "The")] * 36


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_saved_shards_merge_and_report(tmp_path, version):
    folder = Path(__file__).parent / f"version_{version}"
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


@pytest.mark.parametrize("version", [1, 2])
def test_sums_that_were_zeroed_are_refused_without_a_checksum(version, tmp_path):
    store = shutil.copytree(
        Path(__file__).parent / f"version_{version}/state/store", tmp_path / "s"
    )
    path = store / "1/sums.npy"
    path.write_bytes(path.read_bytes()[:-300] + bytes(100) + path.read_bytes()[-200:])
    with pytest.raises(SemconcError, match=f"^{re.escape(str(path))} is damaged"):
        spacy_semconc.compare(store, None, tmp_path / "out", source="old", target="new")


def test_a_store_of_version_3_gives_its_uses_back():
    store = Store.open(Path(__file__).parent / "version_3/state/store")
    for corpus in store.corpora.values():
        [common, rare] = corpus.kept(["a", "river"])
        assert (len(common), len(rare)) == (corpus.info.cap, corpus.words.at["river", "freq"])
        assert {x.concordance()[1] for x in corpus.texts[0].uses_at(rare.addresses)} == {"river"}
        [n], [sums] = corpus.cells(["river"])
        assert n.sum() == len(rare) and np.allclose(sums.sum(0), rare.vectors.sum(0), atol=1e-5)
        assert corpus.cells(["a"])[0].sum() == corpus.words.at["a", "freq"] > len(common)
