"""Chunks on their way to a corpus: in any steps, interrupted, and merged meanwhile."""

import shutil
from collections import defaultdict
from itertools import islice, starmap
from threading import Event
from unittest.mock import Mock

import numpy as np
import pytest
from made_up import SPEC, TUNED, documents, draft_of, encoder, reduce, vectors_of

from spacy_semconc.build import accumulator, chunks
from spacy_semconc.build.accumulator import Accumulator
from spacy_semconc.build.repeats import Spool
from spacy_semconc.store import merge_vectors, text, vectors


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
