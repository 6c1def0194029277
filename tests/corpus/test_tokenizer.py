"""Reading in bulk gives what spaCy, and a plain loop over its tokens, give text by text."""

import re
from functools import cache
from string import ascii_letters

import pytest
import spacy
from hypothesis import example, given, settings
from hypothesis import strategies as st
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from spacy_semconc.corpus import tokenizer
from spacy_semconc.corpus.demo import read_addresses
from spacy_semconc.corpus.documents import to_document, to_table
from spacy_semconc.corpus.readers import Reader
from spacy_semconc.corpus.records import Record
from spacy_semconc.corpus.tokenizer import BulkTokenizer, tokenize
from spacy_semconc.corpus.tokens import Tokens
from spacy_semconc.corpus.wordlists import Targets
from spacy_semconc.settings import Settings

PARTS = [
    *":;()-_.,'\"’8oDx3<>=*/é猫😀",
    *[" "] * 12,
    *["  ", "\n", "\n\n", " \n ", "\t", "\xa0", "\u3000", "\x1c", "\u00ad"],
    *"don't Mr. U.S. a.m. 10km and/or EE. UU. going ve m http://a.org NOUN :) (: ^_^".split(),
]
TEXTS = st.lists(st.lists(st.sampled_from(PARTS), max_size=25).map("".join), min_size=1, max_size=4)


@cache
def tokenizers(name):
    own = spacy.blank("en" if name == "custom" else name).tokenizer
    if name == "custom":
        own.suffix_search = re.compile(r"ing$|\.$|\)$").search
        own.add_special_case("x D", [{"ORTH": "x D"}])
        own.add_special_case("(o", [{"ORTH": "(o"}])
    return own, BulkTokenizer(own)


def assert_as_spacy(bulk, docs, texts):
    found = bulk(texts)
    assert found.types.take(found.codes).to_pylist() == [x.text for doc in docs for x in doc]
    assert found.spaces.tolist() == [bool(x.whitespace_) for doc in docs for x in doc]
    assert found.sizes.tolist() == list(map(len, docs))


@pytest.mark.parametrize("name", ["en", "es", "custom"])
@settings(max_examples=150)
@given(texts=TEXTS)
@example(texts=["a( :) (: ) :( ( x D going", "", " EE. UU. ", " "])
def test_tokens_are_spacys(name, texts):
    own, bulk = tokenizers(name)
    assert bulk.is_exact
    assert_as_spacy(bulk, [*map(own, texts)], texts)


def test_a_special_case_can_be_blocked_from_across_a_space():
    own, bulk = tokenizers("en")
    texts = ["no:) )"]
    assert [x.text for x in own(texts[0])] != [x.text for y in texts[0].split() for x in own(y)]
    assert_as_spacy(bulk, [own(texts[0])], texts)


@given(st.text(ascii_letters, min_size=1) | st.sampled_from(["US", "km", "http", "www", "s"]))
def test_english_patterns_find_nothing_in_letters(word):
    assert not any(pattern.search(word) for pattern in tokenizer._english_patterns())


def test_real_text_and_long_runs_while_chunks_are_forgotten(monkeypatch):
    monkeypatch.setattr(tokenizer, "_MOST_CHUNKS", 1000)
    own, bulk = tokenizers("en")
    addresses = [text for text, _ in read_addresses(1945, 1945)]
    for texts in (addresses, ["a: " + "Dx-" * 900 + ": ) b", addresses[0][:3000]]):
        assert_as_spacy(bulk, [tokenize(own, text) for text in texts], texts)


def read(nlp, texts, **options):
    records = [Record(text, {"id": "a"}) for text in texts]
    return list(Reader(Settings(normalize=False, **options), nlp).documents(records))


def test_other_tokenizers_get_each_text_whole():
    class Shouting(Tokenizer):
        def __call__(self, text):
            return super().__call__(text.upper())

    nlp = spacy.blank("en")
    nlp.tokenizer.add_special_case("a\tb", [{"ORTH": "a\tb"}])
    nlp.tokenizer.faster_heuristics = False
    for own, expected in [
        (nlp.tokenizer, ["a\tb", "c"]),
        (Shouting(nlp.vocab), ["A", "B", "C"]),
        (lambda text: Doc(nlp.vocab, words=text.split("b ")), ["a\t", "c"]),
    ]:
        nlp.tokenizer = own
        assert read(nlp, ["a\tb c"])[0].sentences[0].words == expected


@settings(max_examples=100)
@given(texts=TEXTS, key=st.sampled_from(["lower", "text"]))
def test_no_text_changes_another(english, texts, key):
    reader = Reader(Settings(normalize=False, key=key), english)
    reader._bulk = tokenizers("en")[1]
    alone = [to_document(Tokens.of(english(text)), {"id": "a"}, key)[0] for text in texts]
    assert list(reader.documents([Record(text, {"id": "a"}) for text in texts])) == alone

    targets = Targets(["x", "Mr.", "don't", "8 o", "'ve"], key, english.tokenizer)
    sentences = [sentence for document in alone for sentence in document.sentences]
    selected = targets.selected(to_table(sentences))
    for sentence in sentences:
        targets.select(sentence)
    assert selected.to_pylist() == to_table(sentences).to_pylist()


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"aA.?,)\"'\n", "?!", "1"]), max_size=14))
def test_sentences_start_where_a_plain_loop_says(words):
    starts, tokens = {0}, []
    ended = broken = quoting = closed = False
    for word in words:
        if word == "\n":
            broken, quoting = True, False
            continue
        is_end = word in (".", "?", "?!")
        closes = word == ")" or (word == '"' and quoting) or (word == "'" and ended)
        if broken or (ended and not (is_end or closes or word == "," or (closed and word == "a"))):
            starts.add(len(tokens))
        ended = is_end if broken or not closes else ended
        broken, closed, quoting = False, closes, quoting ^ (word == '"')
        tokens.append(word)
    # So wide a first line is not hard-wrapped text.
    words = [
        x for word in ["w" * 200, "\n", *words] for x in [word] + ["\xad" * 200] * (word == "\n")
    ]
    _, layout = to_document(Tokens(words, [True] * len(words)), {"id": "a"}, "lower")
    assert [bound - 1 for bound in layout.bounds[1:]] == sorted(starts | {len(tokens)})


def test_heads_are_places_in_the_sentence():
    columns = {"deps": ["dep"] * 6, "heads": [2, 0, 2, 2, 1, 3]}
    text = Tokens(["a", "\n", "b", "c", "d", "e"], [True] * 6, [0, 3], columns)
    for document in read(None, [text, text]):
        assert [sentence.heads for sentence in document.sentences] == [[1, 1], [0, 1, 0]]
