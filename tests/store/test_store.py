import json
import shutil
import tempfile
from collections import Counter, defaultdict
from itertools import islice, starmap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import snapshot

from spacy_semconc import SemconcError
from spacy_semconc.corpus.documents import Document, Sentence
from spacy_semconc.encoder.encoder import VectorSpec
from spacy_semconc.settings import Settings
from spacy_semconc.store import reducer, runs, sums, text
from spacy_semconc.store.atomic import staging
from spacy_semconc.store.batches import to_batch
from spacy_semconc.store.blocks import BLOCKS
from spacy_semconc.store.intake import Intake
from spacy_semconc.store.merging import merge_corpora
from spacy_semconc.store.store import Store, StoreSpec, side_by_side

VECTORS = VectorSpec(
    model="made-up",
    revision="1",
    layer=(1,),
    shift_layer=(1,),
    standardization=None,
    context="sentence",
    normal_form=None,
    precision="fp32",
    width=4,
)
SPEC = StoreSpec.of(VECTORS, Settings())


def documents(count, length=3):
    rng, found = np.random.default_rng(count), []
    for number in range(count):
        sentences = []
        for place in range(length):
            words = [*rng.choice(["a", "B", "é", "null", "𝔘"], 4).tolist(), f"w{number}x{place}"]
            encoded = rng.normal(size=(5, 1, 4)).astype("f"), np.ones(5, int)
            sentences.append(
                Sentence(words, [True] * 5, words, [*range(5)], [*range(1, 6)], encoded=encoded)
            )
        found.append(Document(f"d{number}", sentences, {"writer": number % 3}))
    return found


def reduce(found, folder, floor=1, how=None, **options):
    known = {tuple(s.words): s.encoded for document in found for s in document.sentences}

    def encoder(sentences):
        columns = zip(*(known[tuple(words)] for words in sentences), strict=True)
        return tuple(map(np.concatenate, columns))

    intake = Intake(folder / "spool", Settings(**options))
    for document in found:
        intake.add(to_batch([document], options.get("unit")))
    share = reducer.Share(intake.close(), folder, floor)
    return reducer.reduce_shares([share], SPEC, encoder, **how or {})[0]


def stopping(task, items):
    yield from starmap(task, islice(items, 5))
    raise KeyboardInterrupt


@pytest.mark.parametrize("whole_files", [False, True])
def test_many_small_chunks_give_the_plain_sums(tmp_path, monkeypatch, whole_files):
    """Also if the run began on a machine whose tasks have the other size."""
    monkeypatch.setattr(reducer, "CHUNK", 7)
    monkeypatch.setattr(runs, "_FAN_IN", 3)
    monkeypatch.setattr(text, "_FILE_TOKENS", 20)
    monkeypatch.setattr(text, "_SORTED_TOKENS", 60)
    monkeypatch.setattr(sums, "_SLICE", 200)
    found = documents(12, 5)
    with pytest.raises(KeyboardInterrupt):
        reduce(found, tmp_path, how={"whole_files": not whole_files, "mapper": stopping})
    shutil.rmtree(tmp_path / "spool")
    corpus = reduce(found, tmp_path, how={"whole_files": whole_files})
    uses, holders = defaultdict(list), defaultdict(set)
    for document in found:
        for s in document.sentences:
            for word, vector in zip(s.words, s.encoded[0], strict=True):
                uses[word].append(vector / np.linalg.norm(vector))
                holders[word].add(document.id)
    table = corpus.sums.words
    assert table.index.tolist() == sorted(uses)
    cells = corpus.sums.blocks(corpus.sums.spans(list(uses)))
    for word, n, blocks in zip(uses, *cells, strict=True):
        counts = [len(uses[word]), len(holders[word]), len(uses[word]) * word.isupper()]
        assert table.loc[word].tolist() == counts
        assert (n.sum(), np.count_nonzero(n)) == tuple(counts[:2])
        np.testing.assert_allclose(blocks.sum(0), np.sum(uses[word], 0), atol=1e-5)


@settings(max_examples=12)
@given(st.sampled_from([2, 4, 5, 32, 33, 70]), st.randoms(use_true_random=True))
def test_merging_depends_on_neither_order_nor_grouping(count, random):
    found = documents(count)
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(i)) for i in range(99))
        whole = reduce(found, next(folders))
        shards = defaultdict(list)
        for document in random.sample(found, count):
            shards[random.randrange(4)].append(document)
        parts = [reduce(shard, next(folders)) for shard in shards.values()]
        while len(parts) > 1:
            random.shuffle(parts)
            parts = [merge_corpora(parts[:2], next(folders), "c"), *parts[2:]]
        [merged] = parts
        assert merged.sums.words.equals(whole.sums.words)
        assert merged.sums.cells.equals(whole.sums.cells)
        assert merged.info.counts == whole.info.counts
        np.testing.assert_allclose(merged.sums.vectors(), whole.sums.vectors(), atol=1e-5)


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
    assert found["blocks"] == corpus.sums.cells["block"].nunique() <= BLOCKS


def test_three_documents_beside_many_are_resampled_whole(tmp_path):
    few, many = (reduce(documents(n, 40), tmp_path / str(n)) for n in (3, 6))
    assert not side_by_side({"a": few, "b": few})["a"].whole_units
    assert side_by_side({"a": few, "b": many})["a"].resampling(None)["units"] == 3
    spans = few.sums.spans(["a", "w0x0"])
    [n, rare], [blocks, _] = few.sums.blocks(spans, whole_units=True)
    [fine_n, _], [fine, _] = few.sums.blocks(spans)
    assert sorted(rare) == [0, 0, 1]
    per_document = [sum(s.words.count("a") for s in d.sentences) for d in documents(3, 40)]
    assert sorted(n) == sorted(per_document) and len(fine_n) > 3
    np.testing.assert_allclose(blocks.sum(0), fine.sum(0), atol=1e-5)


def test_a_floor_keeps_counts_and_forbids_merging(tmp_path):
    corpus = reduce(documents(6), tmp_path / "c", floor=5)
    assert corpus.sums.words.at["w0x0", "freq"] == 1
    assert corpus.sums.blocks(corpus.sums.spans(["w0x0", "a"]))[0].any(1).tolist() == [False, True]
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
