"""Which uses a store keeps, and what it says of them."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from made_up import TUNED, documents, reduce
from scipy.stats import chisquare

from spacy_semconc.build import chunks
from spacy_semconc.store.merging import merge_corpora
from spacy_semconc.store.store import Store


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
