"""--pos counts what a plain loop over the tags counts."""

from collections import Counter
from pathlib import Path

import pytest
import spacy

from spacy_semconc import SemconcError
from spacy_semconc.build.reading import Spooler
from spacy_semconc.checkpoints import in_process
from spacy_semconc.corpus import readers
from spacy_semconc.corpus.source import Source
from spacy_semconc.corpus.wordlists import Targets
from spacy_semconc.settings import make_settings

WORDS = "Ann can quickly book the old book in town".split()
TAGS = {
    "universal": "PROPN AUX ADV VERB DET ADJ NOUN ADP NOUN",
    "penn": "NNP MD RB VB DT JJ NN IN NN",
    "treetagger": "NP MD RB VV DT JJ NN IN NN",
    "brown": "np-tl md rb vb at jj nn in nn-hl",
    "claws5": "NP0 VM0 AV0 VVI AT0 AJ0 NN1 PRP NN1-VVB",
    "claws7": "np1 vm rr vvi at jj nn1 ii nn1",
    "stts": "NE VMFIN ADV VVINF ART ADJA NN APPR NN",
}
TEXT = "They book the flights early. She read a book about the ice cream.\nWe've left."


def counted(text, targets=None, **options):
    Path("a.txt").write_text(text)
    reader = readers.Reader(make_settings(options))
    spooler = Spooler(reader, targets, Path("work"), in_process, True)
    return spooler(Source("a.txt", reader.settings), lambda _: "a")["a"].frequencies.to_dict()


def tagged(tags):
    return " ".join(f"{word}/{tag}" for word, tag in zip(WORDS, tags.split(), strict=True))


@pytest.mark.parametrize("tagset", TAGS)
def test_a_corpus_is_narrowed_by_its_own_tags(shelf, monkeypatch, tagset):
    monkeypatch.setattr(readers.Reader, "nlp", shelf.nlp)
    for pos in ("NOUN", "verb, ADP", ["PROPN", "AUX"], "ADJ,ADV", "DET"):
        pairs = zip(WORDS, TAGS["universal"].split(), strict=True)
        names = make_settings({"pos": pos}).pos.split(",")
        expected = Counter(word.lower() for word, name in pairs if name in names)
        assert counted(tagged(TAGS[tagset]), pos=pos, lang="xx") == expected


def test_unknown_tags_are_named_by_patterns(shelf):
    text = tagged("sp ha ge ha ko su s1 ma s2")
    with pytest.raises(SemconcError, match="does not know this corpus's tags, such as sp"):
        counted(text, pos="NOUN", lang="xx")
    assert counted(text, pos="s[12]*", lang="xx") == {"book": 1, "town": 1}
    with pytest.raises(SemconcError, match=r"--pos cannot be 'NOUNS'.*ADJ, ADP"):
        make_settings({"pos": "NOUNS"})


def test_a_phrase_counts_if_one_of_its_words_does(shelf):
    targets = Targets(["book", "in town", "the old"], "lower", str.split)
    found = counted(tagged(TAGS["penn"]), targets, pos="NOUN", lang="xx")
    assert found == {"book": 1, "in town": 1}


def test_english_text_is_tagged_or_refused(shelf, monkeypatch):
    doc = spacy.load("en_core_web_sm")(TEXT)
    assert counted(TEXT, pos="VERB") == Counter(x.lower_ for x in doc if x.pos_ == "VERB")
    monkeypatch.setattr(readers, "ENGLISH_PIPELINE", "not_installed")
    with pytest.raises(SemconcError, match="--pos needs parts of speech"):
        counted(TEXT, pos="VERB")
