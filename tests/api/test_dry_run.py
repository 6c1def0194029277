"""The estimate of a dry run follows what would be encoded."""

from pathlib import Path

import pytest
from support import make_documents, write_jsonl

import spacy_semconc
from spacy_semconc.api import dry_run


def share_of(word, texts):
    lines = [line.split() for text in texts for line in text.splitlines()]
    return sum(len(line) for line in lines if word in line) / sum(map(len, lines))


def test_targets_shorten_the_estimate(semconc, corpora, options, monkeypatch):
    """The target is in the last tenth only, long after the text that is timed."""
    texts = make_documents(1, 200, 100)
    texts[180:] = [text.replace("red", "comet").replace("old", "comet") for text in texts[180:]]
    path, expected = write_jsonl("a.jsonl", texts), share_of("comet", texts)
    Path("targets.txt").write_text("Comet\n")
    seconds = iter([0, 1] * 2)  # For reading and for encoding.
    monkeypatch.setattr(dry_run, "_SAMPLE_CHARACTERS", 500)
    monkeypatch.setattr(dry_run, "_timed", lambda work: (work(), next(seconds, 1)))
    whole, few = (
        spacy_semconc.reduce(path, "store", dry_run=True, targets=targets, **options)
        for targets in (None, "targets.txt")
    )
    assert few.seconds / whole.seconds == pytest.approx(expected, rel=0.2) and expected < 0.06
    printed = semconc("timeline", path, "--dry-run", "--targets", "targets.txt").out
    assert f"--targets are about {few.encoded_share:.1%} of the text" in printed


def test_targets_are_found_by_a_corpuss_own_lemmas(corpora, options, old):
    lines = [
        f"{i}\t{word}\t{word.replace('saw', 'see')}\tX\t_\t_\t{int(i > 1)}\tdep\t_\t_\n"
        + "\n" * (word == ".")
        for text in old
        for line in text.splitlines()
        for i, word in enumerate(line.split(), 1)
    ]
    Path("a.conllu").write_text("".join(lines))
    Path("targets.txt").write_text("see\n")
    asked = options | {"key": "lemma", "targets": "targets.txt", "dry_run": True}
    plan = spacy_semconc.reduce("a.conllu", "store", **asked)
    assert plan.encoded_share == pytest.approx(share_of("saw", old), rel=0.2)


def test_beside_a_store_of_all_words_all_is_encoded(corpora, options):
    spacy_semconc.reduce("old.jsonl", "store", **options)
    Path("targets.txt").write_text("bank\n")
    asked = options | {"targets": "targets.txt", "dry_run": True}
    assert spacy_semconc.compare("store", "new.jsonl", **asked).encoded_share == 1
    assert spacy_semconc.compare(*corpora, **asked).encoded_share < 0.5
