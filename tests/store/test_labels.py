"""Concordance lines and labels, on a text whose senses are planted."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import spacy
from spacy.tokens import Doc

from spacy_semconc.analyses import labels as labelling
from spacy_semconc.analyses.labels import LABEL_COLUMNS, label_senses, to_label
from spacy_semconc.methods.labels import commonest
from spacy_semconc.store import text as stored
from spacy_semconc.store.metadata import concordance

WATERS = ["Lago", "Maro", "Rivo"]
# For each sense of a made-up word: its tag, and the tokens before and after it.
SENSES = {
    1: ("ADV", lambda rng: (["Da", "ki"], ["mo"])),
    2: ("NOUN", lambda rng: ([], [rng.choice(["solu", "solu", "solu", "vento", "vento"])])),
    3: ("VERB", lambda rng: ([], [",", "da", rng.choice(WATERS)])),
    4: ("ADJ", lambda rng: (["longa", "-"], [])),
    5: ("X", lambda rng: (["da"], [])),
}


def sentence(rng, sense):
    def filler(n):
        return [rng.choice(["da", f"f{rng.randrange(900)}"]) for _ in range(n)]

    before, after = SENSES[sense][1](rng)
    if sense == 1 and rng.random() < 0.8:
        before[0] = "da"
    left = filler(rng.randrange(3, 40)) + before
    words = [*left, "zub", *after, *filler(rng.randrange(3, 40)), "."]
    spaces = ["-" not in (a, b) and b != "." for a, b in zip(words, [*words[1:], ""], strict=True)]
    return (
        words,
        spaces,
        ["X"] * len(left) + [SENSES[sense][0]] + ["X"] * (len(words) - len(left) - 1),
    )


@pytest.fixture(scope="module")
def planted():
    """Two corpora, of several texts and files each, and all their uses of the word."""
    rng, nlp, sense_of = random.Random(0), spacy.blank("xx"), {}
    aggregator = nlp.add_pipe("semconc_aggregator")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stored, "_FILE_TOKENS", 3000)
        for part, name in enumerate(["old", "old", "new"]):
            docs = []
            for number in range(150):
                words, spaces, tags = sentence(rng, sense := number % 5 + 1)
                docs.append(Doc(nlp.vocab, words, spaces, pos=tags))
                docs[-1].user_data |= {"id": f"{part}-{number}", "date": f"{1800 + number}-01-02"}
                sense_of[f"{part}-{number}"] = sense
            aggregator.add(docs, name, vectors=False)
    corpora = aggregator._state.corpora
    rows = [
        ("zub", sense_of[use.document], name, number, use.address, rng.random(), use)
        for name, corpus in corpora.items()
        for number, text in enumerate(corpus.texts)
        for use in text.uses("zub", 999, 0)
    ]
    rng.shuffle(rows)
    columns = ["word", "sense", "corpus", "text", "address", "closeness", "use"]
    yield corpora, pd.DataFrame(rows, columns=columns)
    aggregator.reset()


def test_lines_come_in_the_order_asked(planted):
    corpora, uses = planted
    own = uses[uses["corpus"] == "old"]
    assert own["text"].nunique() == 2 and len(corpora["old"].texts[0]) > 1
    lines = concordance(corpora["old"], [*own["text"], -1], [*own["address"], 0], metadata=True)
    assert lines.iloc[-1].tolist() == [""] * 6 + [{}]
    for line, x in zip(lines.itertuples(), own.itertuples(), strict=False):
        year = 1800 + int(x.use.document[2:])
        assert (line.left, line.word, line.right) == x.use.concordance()
        assert (line.document, line.date, line.pos) == (
            x.use.document,
            str(year),
            SENSES[x.sense][0],
        )
        assert line.meta == {"date": f"{year}-01-02"}
    first = own.iloc[0]
    [line] = concordance(corpora["old"], first.text, [first.address], spans=([0], [2])).itertuples()
    assert (line.left, line.word) == ("", " ".join(first.use.sentence.words[:2]))
    assert concordance(corpora["old"], [], []).empty


def test_labels_name_what_was_planted(planted):
    corpora, uses = planted
    table = label_senses(corpora, uses).set_index("sense")
    assert table["label"][[1, 2, 4]].tolist() == [
        "da ki zub mo",
        "zub solu, zub vento",
        "longa-zub",
    ]
    assert sorted(table["label"][3].split(", ")) == WATERS
    # What stands before every other word makes no phrase.
    assert table["phrase"].tolist() == ["da ki zub mo", "", "", "longa-zub", ""]
    assert table["pos"].tolist() == [tag for tag, _ in SENSES.values()]
    for sense, row in table.iterrows():
        central = uses[uses["sense"] == sense].nlargest(8, "closeness")["use"]
        [use] = [x for x in central if x.document == row.document]
        left, _, right = use.concordance()
        before, after = (x.strip(" …") for x in row.sentence.split("[zub]"))
        assert left.endswith(before) and right.startswith(after) and len(before + after) > 10
        assert row.date == str(1800 + int(use.document[2:]))


def test_thinning_and_other_words_change_nothing(planted, monkeypatch):
    corpora, uses = planted
    alone, thinned = label_senses(corpora, uses), to_label(uses)
    assert len(thinned) < len(uses) and to_label(thinned).equals(thinned)
    monkeypatch.setattr(labelling, "_USES_AT_ONCE", 100)
    others = [
        uses.assign(word="a", sense=1),
        uses.assign(word="b", text=-1),
        uses.assign(word="zz"),
    ]
    many = pd.concat([thinned, *others]).astype({"word": "category", "corpus": "category"})
    table = label_senses(corpora, many).set_index("word")
    for word in ("zub", "zz"):
        assert (
            table.loc[word, LABEL_COLUMNS].to_numpy().tolist()
            == alone[LABEL_COLUMNS].to_numpy().tolist()
        )
    assert (table.loc["b", LABEL_COLUMNS] == "").all(axis=None)
    assert label_senses(corpora, uses[:0]).empty


def test_uses_may_be_spans_of_bare_texts(planted):
    corpora, uses = planted
    own = uses[(uses["corpus"] == "old") & (uses["sense"] == 1)]
    starts = np.array([use.start for use in own["use"]])
    [row] = label_senses(
        corpora["old"].texts, own.assign(start=starts - 1, end=starts + 1)
    ).itertuples()
    assert row.phrase == "da ki zub mo" and "[ki zub] mo" in row.sentence


def test_every_sense_has_a_label_of_its_own(planted):
    corpora, uses = planted
    twice = pd.concat([uses[:1].assign(sense=1), uses[:1].assign(sense=2)])
    first, second = label_senses(corpora, twice)["label"]
    assert "zub" in first and second == f"{first} (2)"


def test_the_commonest_value_is_a_counters():
    groups, values = np.random.default_rng(0).integers(0, 9, (2, 300))
    for group, found in enumerate(zip(*commonest(groups, values, 10), strict=True)):
        assert found == (Counter(sorted(values[groups == group])).most_common(1) or [(0, 0)])[0]
