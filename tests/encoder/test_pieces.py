"""Tokenising each distinct word once gives what the tokenizer gives for the whole sentence."""

from functools import cache
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import load
from tokenizers import Tokenizer

from spacy_semconc.corpus.rendering import render
from spacy_semconc.encoder import pieces
from spacy_semconc.encoder.pieces import Splitter, split_pieces
from spacy_semconc.lists import word_lists

ODD = ["n't", "do", ",", '"', "[SEP]", "New York", "\u0301a", "İx", "ΟΔΟΣ", "猫が", "\x07", "", " "]
WORDS = st.sampled_from([*ODD, "x" * 101]) | st.text() | st.text("abc -.", max_size=9)


@cache
def splitter_of(folder, *added):
    tokenizer = Tokenizer.from_str(load(folder)[0].backend_tokenizer.to_str())
    tokenizer.add_tokens(list(added))
    return Splitter(tokenizer, None, 64)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta"])
@settings(max_examples=100)
@given(st.lists(st.lists(WORDS), min_size=1), st.booleans())
@example([ODD, [], [f"word{i}" for i in range(200)], ODD[::-1]], True)
def test_pieces_are_those_of_the_whole_sentence(toy, kind, rows, normalize):
    splitter = splitter_of(toy(kind))
    assert splitter.ignores_neighbours == (kind == "bert")
    lines, starts, ends = render(word_lists(rows), normalize)
    ids, sizes, spans, at = [], [], [], 0
    for line in lines.to_pylist():
        encoding = splitter.tokenizer.encode(line, add_special_tokens=False)
        ids += encoding.ids
        sizes.append(len(encoding))
        spans += [(at + a, at + b) for a, b in encoding.offsets]
        at += len(line) + 1
    with patch.object(pieces, "_FEW_TOKENS", -1):
        found = split_pieces(splitter, word_lists(rows), normalize, False)
    assert (found.ids.tolist(), found.sentence_sizes.tolist()) == (ids, sizes)
    for start, end, first, last in zip(starts, ends, found.first, found.last, strict=True):
        overlapping = [i for i, (a, b) in enumerate(spans) if a < end and b > start]
        assert [*range(first, last)] == overlapping


def test_an_added_token_may_span_words(toy, monkeypatch):
    monkeypatch.setattr(pieces, "_FEW_TOKENS", -1)
    splitter = splitter_of(toy(), "new york")
    found = split_pieces(splitter, word_lists([["York", "and", "New", "York"]]), True, False)
    assert found.ids[-1] == splitter.tokenizer.token_to_id("new york") and len(found.ids) == 3
