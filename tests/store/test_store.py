import json
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import SPEC, TUNED, documents, reduce
from support import snapshot

from spacy_semconc import SemconcError
from spacy_semconc.atomic import staging
from spacy_semconc.build import chunks
from spacy_semconc.store import text
from spacy_semconc.store.blocks import BLOCKS
from spacy_semconc.store.corpus import side_by_side
from spacy_semconc.store.merging import merge_corpora
from spacy_semconc.store.store import Store


@pytest.mark.parametrize("damage", ["header", "rows", "type"])
def test_sums_that_do_not_fit_their_cells_are_not_merged(tmp_path, damage):
    found = documents(6)
    parts = [reduce(found[:3], tmp_path / "a"), reduce(found[3:], tmp_path / "b")]
    path = parts[1].folder / "sums.npy"
    if damage == "header":
        path.write_bytes(path.read_bytes().replace(b", 4)", b", 3)", 1))
    else:
        np.save(path, np.load(path)[1:] if damage == "rows" else np.load(path).astype("f2"))
    with pytest.raises(SemconcError, match=r"b.corpus.sums.npy is damaged"):
        merge_corpora(parts[:: -1 if damage == "header" else 1], tmp_path / "both", "both")


@settings(max_examples=12)
@given(
    st.sampled_from([2, 4, 5, 32, 33, 70]),
    st.randoms(use_true_random=True),
    st.sampled_from([SPEC, TUNED]),
)
def test_merging_depends_on_neither_order_nor_grouping(count, random, spec):
    found = documents(count)
    with tempfile.TemporaryDirectory() as scratch, patch.object(chunks, "KEPT_USES", 6):
        folders = (Path(scratch, str(i)) for i in range(99))
        whole = reduce(found, next(folders), spec=spec)
        shards = defaultdict(list)
        for document in random.sample(found, count):
            shards[random.randrange(4)].append(document)
        parts = [reduce(shard, next(folders), spec=spec) for shard in shards.values()]
        while len(parts) > 1:
            random.shuffle(parts)
            parts = [merge_corpora(parts[:2], next(folders), "c"), *parts[2:]]
        [merged] = parts
        assert merged.words.equals(whole.words)
        assert merged.vectors.cells.equals(whole.vectors.cells)
        assert merged.info.counts == whole.info.counts
        words = whole.words.index
        for ours, theirs in zip(merged.cells(words), whole.cells(words), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5)
        for ours, theirs in zip(merged.kept(["a", "é"]), whole.kept(["a", "é"]), strict=True):
            assert (ours.vectors == theirs.vectors).all() and (ours.blocks == theirs.blocks).all()
            places = zip(ours.texts, ours.addresses, strict=True)
            there = [merged.texts[i].uses_at([place])[0].concordance() for i, place in places]
            assert there == [x.concordance() for x in whole.texts[0].uses_at(theirs.addresses)]


@pytest.mark.parametrize(
    ("count", "options", "unit", "units"),
    [
        (1, {}, "run of sentences", BLOCKS),
        (4, {}, "run of sentences", BLOCKS),
        (9, {}, "document", 9),
        (9, {"unit": "writer"}, "writer", 3),
        (200, {}, "document", 200),
    ],
)
def test_units_of_resampling(tmp_path, count, options, unit, units):
    corpus = reduce(documents(count, 64 if count < 9 else 1), tmp_path / "c", **options)
    found = corpus.resampling(options.get("unit"))
    assert (found["unit"], found["units"]) == (unit, units)
    assert found["blocks"] == corpus.vectors.cells["block"].nunique() <= BLOCKS


def test_three_documents_beside_many_are_resampled_whole(tmp_path):
    few, many = (reduce(documents(n, 40), tmp_path / str(n)) for n in (3, 6))
    assert not side_by_side({"a": few, "b": few})["a"].whole_units
    assert not side_by_side({"a": side_by_side({"a": few, "b": many})["a"]})["a"].whole_units
    assert side_by_side({"a": few, "b": many})["a"].resampling(None)["units"] == 3
    [n, rare], [blocks, _] = side_by_side({"a": few, "b": many})["a"].cells(["a", "w0x0"])
    [fine_n, _], [fine, _] = few.cells(["a", "w0x0"])
    assert sorted(rare) == [0, 0, 1]
    per_document = [sum(s.words.count("a") for s in d.sentences) for d in documents(3, 40)]
    assert sorted(n) == sorted(per_document) and len(fine_n) > 3
    np.testing.assert_allclose(blocks.sum(0), fine.sum(0), atol=1e-5)


def test_a_floor_keeps_counts_and_forbids_merging(tmp_path):
    corpus = reduce(documents(6), tmp_path / "c", floor=5)
    assert corpus.words.at["w0x0", "freq"] == 1
    assert corpus.cells(["w0x0", "a"])[0].any(1).tolist() == [False, True]
    with pytest.raises(SemconcError, match="semconc reduce"):
        merge_corpora([corpus, corpus], tmp_path / "m", "c")


def test_the_index_finds_every_use_or_a_repeatable_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_FILE_TOKENS", 20)
    found = documents(20)
    [spool] = reduce(found, tmp_path / "c").texts
    uses = spool.uses("é", 999, 0)
    expected = Counter(d.id for d in found for s in d.sentences for w in s.words if w == "é")
    assert Counter(use.document for use in uses) == expected
    assert {use.concordance()[1] for use in uses} == {"é"}
    assert len(spool.uses("é", 7, 0)) == 7
    assert spool.uses("é", 7, 0) == spool.uses("é", 7, 0) != spool.uses("é", 7, 1)
    assert spool.uses("absent", 7, 0) == []


def test_damaged_and_newer_stores_are_refused_by_name(tmp_path):
    Store(SPEC, {"c": reduce(documents(3), tmp_path / "c")}).write(good := tmp_path / "good")
    assert Store.open(good).spec == SPEC
    assert {path.suffix for path in good.rglob("*.*")} == {".json", ".npy", ".parquet"}
    manifest = json.loads((good / "store.json").read_text())
    for name, content, message in [
        ("0/sums.npy", "cut", "bad0 is damaged: 0/sums.npy"),
        ("store.json", "{", "bad1 is damaged"),
        ("store.json", json.dumps(manifest | {"version": 99}), "bad2 has format version 99"),
    ]:
        bad = shutil.copytree(good, tmp_path / message[:4])
        (bad / name).write_text(content)
        with pytest.raises(SemconcError, match=message):
            Store.open(bad)


def test_a_few_changed_bytes_are_found_in_any_file(tmp_path):
    corpus = reduce(documents(3, 200), tmp_path / "c", spec=TUNED)
    Store(TUNED, {"c": corpus}).write(store := tmp_path / "store")
    for path in sorted((store / "0").rglob("*.*")):
        Store.open(store)
        good = path.read_bytes()
        path.write_bytes(good[:-9] + bytes([good[-9] ^ 1]) + good[-8:])
        with pytest.raises(SemconcError, match=f"^{path} is damaged"):
            Store.open(store)
        path.write_bytes(good)


@pytest.mark.parametrize("failing_move", [1, 2, 3, 4])
def test_a_failed_replacement_is_undone(tmp_path, monkeypatch, failing_move):
    for name in ("a", "b", "mine"):
        (tmp_path / name).write_text("old")
    before, moves, rename = snapshot(tmp_path), [], Path.rename

    def flaky(source, destination):
        moves.append(source)
        if len(moves) == failing_move:
            raise KeyboardInterrupt
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", flaky)
    with pytest.raises(KeyboardInterrupt), staging(tmp_path) as folder:
        for name in ("a", "b"):
            (folder / name).write_text("new")
    assert snapshot(tmp_path) == before
