import json
import shutil
import tempfile
from collections import Counter, defaultdict
from itertools import islice, starmap
from pathlib import Path
from threading import Event
from unittest.mock import Mock, patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare
from support import snapshot

from spacy_semconc import SemconcError
from spacy_semconc.atomic import staging
from spacy_semconc.build import accumulator, chunks
from spacy_semconc.build.accumulator import Accumulator
from spacy_semconc.build.batches import to_batch
from spacy_semconc.build.repeats import Intake, Spool
from spacy_semconc.corpus.documents import Document, Sentence
from spacy_semconc.encoder.spec import VectorSpec
from spacy_semconc.settings import Settings
from spacy_semconc.store import merge_vectors, text, vectors
from spacy_semconc.store.blocks import BLOCKS
from spacy_semconc.store.corpus import side_by_side
from spacy_semconc.store.merging import merge_corpora
from spacy_semconc.store.spec import StoreSpec
from spacy_semconc.store.store import Store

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
TUNED = StoreSpec.of(VECTORS.model_copy(update={"adapter": "made-up"}), Settings())


def documents(count, length=3):
    rng, found = np.random.default_rng(count), []
    for number in range(count):
        sentences = []
        for place in range(length):
            words = [*rng.choice(["a", "B", "é", "null", "𝔘"], 4).tolist(), f"w{number}x{place}"]
            sentences.append(Sentence(words, [True] * 5, words, [*range(5)], [*range(1, 6)]))
        found.append(Document(f"d{number}", sentences, {"writer": number % 3}))
    return found


def vectors_of(words):
    return np.random.default_rng(list("".join(words).encode())).normal(size=(5, 1, 4)).astype("f")


def encoder(sentences):
    return np.concatenate([vectors_of(words) for words in sentences]), np.ones(
        5 * len(sentences), int
    )


def draft_of(found, folder, floor=1, spec=SPEC, **options):
    intake = Intake(folder / "spool", Settings(**options))
    for document in found:
        intake.add(to_batch([document], options.get("unit")))
    freq = (spool := intake.close()).frequencies
    return chunks.Draft(
        spool, spec, folder, floor, freq.index[freq >= floor] if floor > 1 else None
    )


def reduce(found, folder, floor=1, how=None, **options):
    return chunks.encode_drafts([draft_of(found, folder, floor, **options)], encoder, **how or {})[
        0
    ]


def stopping(task, items):
    yield from starmap(task, islice(items, 5))
    raise KeyboardInterrupt


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK", 7)
    monkeypatch.setattr(chunks, "_MERGED_ONCE", 4)
    monkeypatch.setattr(chunks, "KEPT_USES", 6)
    monkeypatch.setattr(accumulator, "_FAN_IN", 3)
    monkeypatch.setattr(text, "_FILE_TOKENS", 20)
    monkeypatch.setattr(text, "_SORTED_TOKENS", 60)
    monkeypatch.setattr(merge_vectors, "_SLICE", 80)
    monkeypatch.setattr(vectors, "_ROW_GROUP", 7)


@pytest.mark.parametrize(("spec", "error"), [(SPEC, 1e-5), (TUNED, 0.04)])
@pytest.mark.parametrize("whole_files", [False, True])
def test_many_small_chunks_give_the_plain_sums(tmp_path, small_steps, whole_files, spec, error):
    """Also if the run began on a machine whose tasks have the other size."""
    found = documents(12, 5)
    with pytest.raises(KeyboardInterrupt):
        reduce(found, tmp_path, how={"whole_files": not whole_files, "mapper": stopping}, spec=spec)
    shutil.rmtree(tmp_path / "spool")
    corpus = reduce(found, tmp_path, how={"whole_files": whole_files}, spec=spec)
    uses, holders = defaultdict(list), defaultdict(set)
    for document in found:
        for s in document.sentences:
            for word, vector in zip(s.words, vectors_of(s.words), strict=True):
                uses[word].append(vector / np.linalg.norm(vector))
                holders[word].add(document.id)
    table = corpus.words
    assert table.index.tolist() == sorted(uses)
    cells = corpus.cells(list(uses))
    for word, n, blocks in zip(uses, *cells, strict=True):
        counts = [len(uses[word]), len(holders[word]), len(uses[word]) * word.isupper()]
        assert table.loc[word, ["freq", "documents", "capitalized"]].tolist() == counts
        assert (n.sum(), np.count_nonzero(n)) == tuple(counts[:2])
        np.testing.assert_allclose(blocks.sum(0), np.sum(uses[word], 0), atol=error)
    for word, kept in zip(uses, corpus.kept(list(uses)), strict=True):
        assert len(kept) == min(len(uses[word]), 6)
        for use, vector in zip(corpus.texts[0].uses_at(kept.addresses), kept.vectors, strict=True):
            [own] = vectors_of(use.sentence.words)[use.start]
            assert use.concordance()[1] == word and own @ vector > 0.9999 * np.linalg.norm(own)
    summed = corpus.vectors.cells["n"].sum()
    assert summed == 300 - (spec is TUNED) * table["kept"].sum()


def test_the_kept_uses_are_a_uniform_sample(tmp_path, monkeypatch):
    """A word's uses are kept whatever their document, sentence and place."""
    monkeypatch.setattr(chunks, "KEPT_USES", 200)
    corpus = reduce(documents(10, 150), tmp_path, spec=TUNED)
    kept = corpus.kept(["a", "B", "é", "null", "𝔘"])
    uses = corpus.texts[0].uses_at(np.concatenate([x.addresses for x in kept]))
    early = [int(use.sentence.words[4].partition("x")[2]) // 50 for use in uses]
    assert len(uses) == 1000
    for values in ([use.document for use in uses], [use.start for use in uses], early):
        assert chisquare(list(Counter(values).values())).pvalue > 0.01
    # Nor do the uses of one sentence go together: 1 in 6 is kept, so 1 in 36 of their pairs.
    together = Counter(use.sentence.words[4] for use in uses).values()
    assert sum(n * (n - 1) / 2 for n in together) == pytest.approx(1500 * 6 / 36, rel=0.2)


def test_copies_that_count_are_drawn_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "KEPT_USES", 100)
    found, spec = documents(101, 1), TUNED.model_copy(update={"keep_repeats": True})
    for document in found:
        document.sentences[0].words[0] = "x"
    corpus = reduce(found + found[:1] * 299, tmp_path, spec=spec, keep_repeats=True)
    uses = corpus.texts[0].uses_at(corpus.kept(["x"])[0].addresses)
    assert len(uses) == 100 and 60 < sum(use.document == "d0" for use in uses) < 90


def test_a_part_without_kept_uses_turns_all_into_sums(tmp_path, monkeypatch):
    """As one of format 2 does. What is left would be no fair sample."""
    found = documents(9)
    whole, new = (reduce(x, tmp_path / str(len(x)), spec=TUNED) for x in (found, found[:5]))
    monkeypatch.setattr(chunks, "KEPT_USES", 0)
    old = reduce(found[5:], tmp_path / "old", spec=TUNED)
    merged = merge_corpora([old, new], tmp_path / "both", "both")
    assert not merged.keeps_uses and not len(merged.kept(["a"])[0])
    for ours, theirs in zip(*(x.cells(whole.words.index) for x in (merged, whole)), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_without_text_a_use_has_only_its_documents_hash(tmp_path):
    corpus = reduce(documents(8), tmp_path / "c", spec=TUNED)
    [bare] = Store(TUNED, {"c": corpus}).write(tmp_path / "bare", text=False).corpora.values()
    [kept], [placed] = bare.kept(["a"]), corpus.kept(["a"])
    assert (kept.vectors == placed.vectors).all() and set(kept.blocks) <= set(bare.hashes("units"))
    assert set(kept.texts) == {-1} and not kept.addresses.any()
    tables = [pd.read_parquet(path) for path in bare.folder.rglob("*.parquet")]
    assert {name for table in tables for name in table} == {
        *["word", "freq", "documents", "capitalized", "kept", "block", "n", "draw"]
    }


def test_late_merges_hold_up_no_task_and_change_no_bit(tmp_path, small_steps, monkeypatch):
    found, merged, merge, encoded = documents(3, 40), defaultdict(list), Accumulator._merge, Event()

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

    monkeypatch.setattr(Accumulator, "_merge", watched)
    late = reduce(found, tmp_path / "late", how={"mapper": telling})
    monkeypatch.setattr(chunks, "_AHEAD_OF_MERGES", 1)
    prompt = reduce(found, tmp_path / "prompt")
    assert merged["late"] == merged["prompt"] and [(0, 3), (3, 6), (6, 9)] in merged["late"]
    assert (late.folder / "sums.npy").read_bytes() == (prompt.folder / "sums.npy").read_bytes()


def test_an_interrupt_ends_the_merge_that_is_under_way(tmp_path, small_steps, monkeypatch):
    merge, begun = Accumulator._merge, Event()

    def slow(self, *more):
        begun.set()
        assert self.stopped.wait(60)
        return merge(self, *more)

    def interrupted(task, items):
        yield from starmap(task, islice(items, 5))
        assert begun.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(Accumulator, "_merge", slow)
    with pytest.raises(KeyboardInterrupt):
        reduce(documents(12, 5), tmp_path, how={"mapper": interrupted})
    saved = sorted(path.name for path in tmp_path.glob("chunks-*/[0-9]*"))
    assert saved == [f"{i}-{i + 1}" for i in range(5)]


def test_a_merge_that_fails_is_reported_and_loses_no_chunk(tmp_path, small_steps, monkeypatch):
    found = documents(12, 5)
    with monkeypatch.context() as broken, pytest.raises(OSError, match="full"):
        broken.setattr(Accumulator, "total", Mock(side_effect=OSError("full")))
        reduce(found, tmp_path)
    draft = chunks.Draft(Spool(tmp_path / "spool"), SPEC, tmp_path)
    [corpus] = chunks.encode_drafts([draft], encoder=None)
    assert corpus.vectors.cells["n"].sum() == 12 * 5 * 5 and not list(tmp_path.glob("chunks-*"))


def test_a_corpus_that_is_given_twice_is_encoded_once(tmp_path, small_steps):
    found, counted = documents(8), []
    first, last = draft_of(found[:5], tmp_path / "a"), draft_of(found[5:], tmp_path / "b")
    drafts, watched = (
        [first, chunks.Draft(first.spool, SPEC, first.folder), last],
        Mock(wraps=encoder, spec=[]),
    )
    corpora = chunks.encode_drafts(drafts, watched, progress=counted.append)
    assert [x.vectors.cells["n"].sum() for x in corpora] == [75, 75, 45] and sum(counted) == 195
    assert sum(len(call.args[0]) for call in watched.call_args_list) == 8 * 3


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
