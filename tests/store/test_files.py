"""Odd paths, odd cells and damaged files."""

import csv
import io
import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import spacy
from support import read_tsv, write_jsonl

import spacy_semconc
from spacy_semconc import SemconcError
from spacy_semconc.analyses.difficulty.model import Model
from spacy_semconc.build.batches import to_batch
from spacy_semconc.build.repeats import Intake
from spacy_semconc.corpus.documents import Document, Sentence
from spacy_semconc.settings import Settings
from spacy_semconc.tsv import as_text, to_tsv

SAVED = Path(__file__).parent / "version_2"


def test_no_character_breaks_a_row():
    breaks = [x for x in map(chr, range(sys.maxunicode)) if len(f"a{x}b".splitlines()) > 1]
    cells = [f"a{x}b" for x in [*breaks, "\t"]]
    text = to_tsv(pd.DataFrame({"the\rid": [*cells, "\r=1", 'a"\r'], "n": 1}))
    rows = [["the id", "n"], *[["a b", "1"]] * len(cells), ["' =1", "1"], ['a" ', "1"]]
    assert list(csv.reader(io.StringIO(text, newline=""), delimiter="\t")) == rows
    assert [line.count("\t") for line in text.splitlines()] == [1] * len(rows)
    assert set(map(as_text, cells)) == {"a b"}


def test_a_carriage_return_in_an_id_leaves_repeats_whole(semconc, corpora, new):
    ids = [f"letter\r{i}" for i in range(9)]
    semconc("compare", "old.jsonl", write_jsonl("ids.jsonl", [*new, new[0]], id=ids))
    listed = read_tsv("output/repeats.tsv").values.tolist()
    assert listed == [["target", "document", 1, "letter 8", "the same as letter 0"]]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such names.")
@pytest.mark.parametrize("name", ["a?mode=ro", "a#b", "a%41", "ä b"])
@pytest.mark.parametrize("root", ["", "/"])
def test_the_text_pass_works_in_any_folder(tmp_path, name, root):
    """A path that starts with two slashes has the shape of a UNC path."""
    intake = Intake(Path(f"{root}{tmp_path}", name), Settings())
    intake.add(to_batch([Document("d", [Sentence(["a"], [False], ["a"], [0], [1])])] * 2, None))
    assert intake.close().counts["repeated_documents"] == 1
    assert [path.name for path in tmp_path.iterdir()] == [name]


def damage(path):
    path.write_bytes(bytes(path.stat().st_size))


@pytest.mark.parametrize(
    "name", ["words", "cells", "text/0/repeats", "text/0/documents", "text/0/sentences-000000"]
)
def test_a_damaged_file_is_named_where_the_user_has_it(tmp_path, name):
    store = tmp_path / "mine"
    spacy_semconc.merge([SAVED / "shard-1", SAVED / "shard-2"], store)
    damage(path := store / f"0/{name}.parquet")
    with pytest.raises(SemconcError) as error:
        spacy_semconc.compare(store, None, tmp_path / "out", source="new", target="old")
    assert str(error.value).startswith(f"{path} is damaged")


def test_so_is_one_of_a_shard_or_a_saved_pipeline(tmp_path):
    saved = shutil.copytree(SAVED, tmp_path.resolve() / "saved")
    damage(path := saved / "shard-1/0/vocabulary.parquet")
    with pytest.raises(SemconcError) as error:
        spacy_semconc.merge([saved / "shard-1", saved / "shard-2"], tmp_path / "store")
    assert str(error.value).startswith(f"{path} is damaged")
    damage(path := saved / "state/store/0/cells.parquet")
    with pytest.raises(SemconcError) as error:
        spacy.blank("en").add_pipe("semconc_aggregator").from_disk(saved).compare()
    assert str(error.value).startswith(f"{path} is damaged")


@pytest.mark.parametrize("name", ["words.parquet", "learners.parquet", "centres.npy"])
def test_a_fitted_models_damaged_file_is_named(tmp_path, name):
    path = shutil.copytree(SAVED / "model", tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(SemconcError) as error:
        Model.read(path.parent)
    assert f"{path.parent}: {name} is damaged. Copy the model again" in str(error.value)
