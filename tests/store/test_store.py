import json
import shutil
import tempfile
from collections import Counter, defaultdict
from itertools import islice, starmap
from pathlib import Path
from threading import Event
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import snapshot

from spacy_semconc import SemconcError
from spacy_semconc.corpus.documents import Document, Sentence
from spacy_semconc.encoder.spec import VectorSpec
from spacy_semconc.settings import Settings
from spacy_semconc.store import reducer, runs, sums, text
from spacy_semconc.store.atomic import staging
from spacy_semconc.store.batches import to_batch
from spacy_semconc.store.blocks import BLOCKS
from spacy_semconc.store.intake import Intake, Spool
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


def encoder_of(found):
    known = {tuple(s.words): s.encoded for document in found for s in document.sentences}

    def encoder(sentences):
        columns = zip(*(known[tuple(words)] for words in sentences), strict=True)
        return tuple(map(np.concatenate, columns))

    return encoder


def share_of(found, folder, floor=1, **options):
    intake = Intake(folder / "spool", Settings(**options))
    for document in found:
        intake.add(to_batch([document], options.get("unit")))
    return reducer.Share(intake.close(), folder, floor)


def reduce(found, folder, floor=1, how=None, **options):
    share = share_of(found, folder, floor, **options)
    return reducer.reduce_shares([share], SPEC, encoder_of(found), **how or {})[0]


def stopping(task, items):
    yield from starmap(task, islice(items, 5))
    raise KeyboardInterrupt


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(reducer, "CHUNK", 7)
    monkeypatch.setattr(reducer, "_MERGED_ONCE", 4)
    monkeypatch.setattr(runs, "_FAN_IN", 3)
    monkeypatch.setattr(text, "_FILE_TOKENS", 20)
    monkeypatch.setattr(text, "_SORTED_TOKENS", 60)
    monkeypatch.setattr(sums, "_SLICE", 80)


@pytest.mark.parametrize("whole_files", [False, True])
def test_many_small_chunks_give_the_plain_sums(tmp_path, small_steps, whole_files):
    """Also if the run began on a machine whose tasks have the other size."""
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


def test_late_merges_hold_up_no_task_and_change_no_bit(tmp_path, small_steps, monkeypatch):
    found, merged, merge, encoded = documents(3, 40), defaultdict(list), runs.Runs._merge, Event()

    def watched(self, spans, *more):
        name = self.folder.parent.name
        assert name == "prompt" or encoded.wait(60)
        merged[name].append(list(spans))
        return merge(self, spans, *more)

    def telling(task, items):
        results = list(starmap(task, items))
        yield from results[:-1]
        encoded.set()
        yield results[-1]

    monkeypatch.setattr(runs.Runs, "_merge", watched)
    late = reduce(found, tmp_path / "late", how={"mapper": telling})
    monkeypatch.setattr(reducer, "_AHEAD_OF_MERGES", 1)
    prompt = reduce(found, tmp_path / "prompt")
    assert merged["late"] == merged["prompt"] and [(0, 3), (3, 6), (6, 9)] in merged["late"]
    assert late.sums.vectors().tobytes() == prompt.sums.vectors().tobytes()


def test_an_interrupt_ends_the_merge_that_is_under_way(tmp_path, small_steps, monkeypatch):
    merge, begun = runs.Runs._merge, Event()

    def slow(self, *more):
        begun.set()
        assert self.stopped.wait(60)
        return merge(self, *more)

    def interrupted(task, items):
        yield from starmap(task, islice(items, 5))
        assert begun.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(runs.Runs, "_merge", slow)
    with pytest.raises(KeyboardInterrupt):
        reduce(documents(12, 5), tmp_path, how={"mapper": interrupted})
    saved = sorted(path.name for path in tmp_path.glob("runs-*/[0-9]*"))
    assert saved == [f"{i}-{i + 1}" for i in range(5)]


def test_a_merge_that_fails_is_reported_and_loses_no_chunk(tmp_path, small_steps, monkeypatch):
    found = documents(12, 5)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(runs.Runs, "merge_into", Mock(side_effect=OSError("full")))
        reduce(found, tmp_path)
    share = reducer.Share(Spool(tmp_path / "spool"), tmp_path)
    [corpus] = reducer.reduce_shares([share], SPEC, encoder=None)
    assert corpus.sums.cells["n"].sum() == 12 * 5 * 5 and not list(tmp_path.glob("runs-*"))


def test_a_corpus_that_is_given_twice_is_encoded_once(tmp_path, small_steps):
    found, counted = documents(8), []
    first, last = share_of(found[:5], tmp_path / "a"), share_of(found[5:], tmp_path / "b")
    shares = [first, reducer.Share(first.spool, first.folder), last]
    encoder = Mock(wraps=encoder_of(found), spec=[])
    corpora = reducer.reduce_shares(shares, SPEC, encoder, progress=counted.append)
    assert [x.sums.cells["n"].sum() for x in corpora] == [75, 75, 45] and sum(counted) == 195
    assert sum(len(call.args[0]) for call in encoder.call_args_list) == 8 * 3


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
