import textwrap
import unicodedata
from itertools import product
from string import ascii_lowercase

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_semconc.corpus.documents import lay_out, word_key
from spacy_semconc.corpus.normal import normal_form, tidy
from spacy_semconc.corpus.rendering import _glue, render
from spacy_semconc.lists import word_lists

nlp = spacy.blank("en")

NATURAL = [
    "I don't think we can't pay $5 (or 10%) for it, do you?",
    'She said, "It\'s a well-known fact."',
    "The founders' dreams weren't gonna last.",
    "We've won, and I'm told that 'they' have not.",
    "He called it 'magic' and left.",
]


def joined(*rows, normalize=True):
    return render(word_lists(rows), normalize)[0].to_pylist()


def sentences(text):
    return joined(*lay_out(nlp(text)).sentences())


@pytest.mark.parametrize("text", NATURAL)
def test_a_text_and_its_tokenised_copy_read_as_the_text(text):
    assert sentences(text) == [text]
    assert sentences(" ".join(token.text for token in nlp(text))) == [text]
    assert sentences(text.replace("'", "’")) == [text]


def test_other_languages_are_joined_as_they_are_written():
    assert joined(["L'", "homme", "qu'", "il", "voit"]) == ["L'homme qu'il voit"]
    assert joined(["猫", "が", "寝る", "。"]) == ["猫が寝る。"]


def test_the_paper_form_only_joins_with_spaces():
    assert joined(["Do", "n’t", "ſay", "."], normalize=False) == ["Do n’t ſay ."]


@pytest.mark.parametrize(
    "written",
    ["Congreſs", "Ｃｏｎｇｒｅｓｓ", "Con\u00adgress", "\ufeffCONGRESS", "Con\u200bgress"],
)
def test_spellings_share_a_key(written):
    assert word_key(written) == "congress"


def test_accents_and_apostrophes_share_a_key():
    assert word_key(unicodedata.normalize("NFD", "Café")) == "café"
    assert [word_key(t.text) for t in nlp(tidy("don´t don`t"))] == ["do", "n't"] * 2
    assert word_key("1999") is None


TOKENS = st.text(min_size=1).filter(normal_form) | st.sampled_from([*"\"'-.,($m", "gon", "na"])


@given(st.lists(st.lists(TOKENS)))
def test_offsets_point_at_each_token_and_no_sentence_changes_another(rows):
    lines, starts, ends = render(word_lists(rows), True)
    texts = lines.to_pylist()
    assert texts == [joined(row)[0] for row in rows]
    text, words = "\n".join(texts), [word for row in rows for word in row]
    assert [text[a:b] for a, b in zip(starts, ends, strict=True)] == list(map(normal_form, words))
    assert all(end <= start for end, start in zip(ends, starts[1:], strict=False))


def test_no_rule_touches_the_tokens_that_skip_the_rules():
    """All of three letters, and longer ones made of those that the rules name."""
    short = map("".join, product(ascii_lowercase + "1", repeat=3))
    for form in [*short, *map("".join, product("dlmnqrstuve", repeat=4))]:
        assert all(normal_form(x) == x and not _glue(x) for x in (form, form.upper()))


@pytest.mark.parametrize(
    "expected",
    [
        ["Mr. Smith left.", "Did he?", "Yes!"],
        ['"Go home.', 'Now."', "He went."],
        ['"Why?" she asked.', "(Nobody knew.)", "It ended."],
        ["all in lower case.", "still splits."],
    ],
)
def test_sentence_rule(expected):
    assert sentences(" ".join(expected)) == expected


def test_lines_end_sentences_unless_the_text_is_hard_wrapped():
    body = [
        "The United States and the Republic of France have long been friends and allies in war.",
        "Nobody in the Department of State expected that the Treaty of Paris would be signed.",
    ]
    expected = ["A Heading", *body]
    assert sentences("\n".join(expected)) == expected
    for width in (35, 50, 72):
        assert sentences("A Heading\n" + textwrap.fill(" ".join(body), width)) == expected
    lines = ["so tired today", "anyone else awake at this hour of the night or is it just me", "ok"]
    assert sentences("\n".join(lines)) == lines


def test_boundaries_of_the_doc_are_kept():
    doc = Doc(nlp.vocab, words=["a", ".", "b", "c"], sent_starts=[True, False, False, True])
    assert lay_out(doc).sentences() == [["a", ".", "b"], ["c"]]


@given(st.text(st.sampled_from('ab .!"\n\r\u00ad\t'), max_size=60))
def test_every_token_but_whitespace_is_in_one_sentence(text):
    doc = nlp(text)
    found = lay_out(doc).sentences()
    assert all(found)
    assert [w for words in found for w in words] == [t.text for t in doc if normal_form(t.text)]


def test_a_text_without_punctuation_is_cut_into_bounded_sentences():
    assert list(map(len, lay_out(nlp("word " * 45_000)).sentences())) == [20_000, 20_000, 5_000]
