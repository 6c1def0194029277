import pickle
import shutil
import sys

import numpy as np
import pytest
import spacy
from support import ROOT, filled, python, same_scores, write_jsonl

from spacy_semconc import SemconcError


def by_disk(nlp, folder):
    nlp.to_disk(folder)
    spacy.load(folder).to_disk(folder)
    return spacy.load(folder)


def by_bytes(nlp, folder):
    return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())


def by_pickle(nlp, folder):
    return pickle.loads(pickle.dumps(by_bytes(nlp, folder)))


def by_source(nlp, folder):
    other = spacy.blank("en")
    for name in nlp.pipe_names:
        other.add_pipe(name, source=nlp)
    return other


@pytest.mark.parametrize("save", [by_disk, by_bytes, by_pickle, by_source])
def test_a_copy_has_the_scores_and_goes_on(options, old, new, tmp_path, save):
    model = shutil.copytree(options["model"], tmp_path / "model")
    nlp, original = filled(options | {"model": str(model)}, old, new, save_text=True)
    scores, examples, doc = (
        original.compare("old", "new"),
        original.examples("bank", "old"),
        nlp("A bank."),
    )
    copy = save(nlp, tmp_path / "saved")
    shutil.rmtree(model)
    assert copy("A bank.")._.change_scores == doc._.change_scores != {}
    assert copy.vocab.lookups.get_table("semconc_kappa")["bank"] == doc[1]._.kappa
    np.testing.assert_array_equal(copy("A bank.")._.semconc_vectors, doc._.semconc_vectors)
    aggregator = copy.get_pipe("semconc_aggregator")
    assert aggregator.examples("bank", "old").equals(examples)
    aggregator.add(copy.pipe(new), corpus="again")
    same_scores(aggregator.compare("old", "again"), scores)


def test_text_stays_behind_unless_asked_for(options, old, new, tmp_path):
    loaded = by_disk(filled(options, old, new)[0], tmp_path)
    kept = {path.name for path in (tmp_path / "semconc_aggregator").rglob("*.*")}
    statistics = {"words.parquet", "cells.parquet", "sums.npy", "store.json", "scores.msgpack"}
    statistics |= {"uses.parquet", "uses.npy"}
    assert kept == statistics | {"documents.npy", "sentences.npy", "templates.npy", "units.npy"}
    with pytest.raises(SemconcError, match="save_text"):
        loaded.get_pipe("semconc_aggregator").examples("bank", "old")


def test_overrides_at_loading_rescore_or_are_refused(options, old, new, tmp_path):
    filled(options, old, new)[0].to_disk(tmp_path)
    strict = spacy.load(tmp_path, config={"components.semconc_aggregator.min_count": 100})
    assert list(strict("The bank")._.change_scores) == ["the"]
    with pytest.raises(SemconcError, match="key"):
        spacy.load(tmp_path, config={"components.semconc_aggregator.key": "text"})


def test_assemble_and_package(options, old, new, tmp_path):
    model = ["--components.semconc_vectors.model", options["model"]]
    python("-m", "spacy", "assemble", ROOT / "configs/default.cfg", tmp_path / "empty", *model)
    nlp = spacy.load(tmp_path / "empty")
    for name, texts in (("old", old), ("new", new)):
        nlp.get_pipe("semconc_aggregator").add(nlp.pipe(texts), corpus=name)
    nlp.to_disk(tmp_path / "full")
    python(
        "-m", "spacy", "package", tmp_path / "full", tmp_path, "--name", "mine", "--build", "none"
    )
    script = "import en_mine; print(en_mine.load()('bank')[0]._.change_score)"
    [package] = tmp_path.glob("en_mine-*")
    assert "spacy-semconc" in (package / "meta.json").read_text()
    shutil.copy(package / "meta.json", package / "en_mine")  # As its setup.py does.
    assert float(python("-c", script, cwd=package)) == nlp("bank")[0]._.change_score


WORKERS = """
import json, multiprocessing, sys
import spacy, torch

if __name__ == "__main__":
    method, model, *files = sys.argv[1:]
    multiprocessing.set_start_method(method)
    old, new = ([json.loads(line)["text"] for line in open(file)] for file in files)
    torch.set_num_threads(2)
    nlp = spacy.blank("en")
    nlp.add_pipe("semconc_vectors", config={"model": model, "precision": "fp32", "device": "cpu"})
    agg = nlp.add_pipe("semconc_aggregator")
    agg.add(nlp.pipe(old), corpus="old")
    agg.add(nlp.pipe(new), corpus="new")
    torch.randn(999, 999).softmax(0)  # Starts OpenMP's threads, as a real model does.
    docs = list(nlp.pipe(new, n_process=2, batch_size=2))
    assert docs[0]._.change_scores == nlp(new[0])._.change_scores != {}
    agg.add(docs, corpus="workers")
    one, two = (agg.compare("old", name).set_index("word") for name in ("new", "workers"))
    assert one["freq_target"].to_dict() == two["freq_target"].to_dict()
    print((one["change_score"] - two["change_score"]).abs().max())
"""


@pytest.mark.parametrize("method", ["spawn"] if sys.platform == "win32" else ["fork", "spawn"])
def test_workers_agree_after_the_parent_has_encoded(options, old, new, tmp_path, method):
    (tmp_path / "run.py").write_text(WORKERS)
    files = [write_jsonl(tmp_path / name, x) for name, x in (("a", old), ("b", new))]
    assert float(python(tmp_path / "run.py", method, options["model"], *files)) < 1e-4


def test_other_pipelines_and_help_stay_light():
    script = """
import sys
from spacy_semconc.cli.arguments import make_parsers
make_parsers("semconc")[0].format_help()
assert not {"spacy", "torch", "numpy"} & set(sys.modules)
import spacy
spacy.blank("en")
assert not spacy.tokens.Token.has_extension("kappa")
print(*sorted(name for name in sys.modules if name.startswith("spacy_semconc.pipeline.")))
"""
    assert python("-c", script).split() == ["spacy_semconc.pipeline.factories"]
