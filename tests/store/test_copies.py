"""Near copies and numbered boilerplate count once. The oracle is the corpus without them."""

import random
import re
import shutil
from collections import Counter
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
import spacy
from support import make_documents, pipeline, read_tsv, same_scores, write_jsonl

import spacy_semconc
from spacy_semconc import SemconcError
from spacy_semconc.build.batches import to_batch
from spacy_semconc.build.repeats import Intake
from spacy_semconc.corpus.documents import Document, Sentence
from spacy_semconc.settings import Settings
from spacy_semconc.store import likeness
from spacy_semconc.store.copies import Copies
from spacy_semconc.store.store import Store
from spacy_semconc.store.templates import Census

HAN = "".join(map(chr, range(0x4E00, 0x5200)))


def prose(seed, words, alphabet=ascii_lowercase):
    """Made-up words with Zipf's frequencies, twelve to a line."""
    rng = random.Random(0)
    lexicon = ["".join(rng.choices(alphabet, k=rng.randint(3, 8))) for _ in range(999)]
    drawn = random.Random(seed).choices(lexicon, [1 / n for n in range(3, 1002)], k=words)
    return "\n".join(" ".join(drawn[i : i + 12]) + " ." for i in range(0, words, 12))


def scanned(text, rate, seed, unit=r"\w"):
    """With this share of letters, or of other units, misread, lost or doubled."""
    rng, units = random.Random(seed), re.findall(unit, text)
    slips = set(rng.sample(range(len(units)), round(rate * len(units))))
    places = iter(range(len(units)))

    def slip(found):
        other = rng.choice(units)
        return (
            rng.choice([other, other, "", found[0] + other]) if next(places) in slips else found[0]
        )

    return re.sub(unit, slip, text)


def footer(number):
    return f"\nCopied on {number + 1} May 19{number:02} from page {number**3:,} of the archive ."


def batch_of(texts, first=0):
    def sentence(words):
        places = list(range(len(words)))
        return Sentence(words, [True] * len(words), words, places, [x + 1 for x in places])

    lines = [[sentence(line.split()) for line in text.splitlines()] for text in texts]
    return to_batch([Document(f"d{i}", x) for i, x in enumerate(lines, first)], None)


def spool_of(texts, folder, step=1000, **options):
    batches = [batch_of(texts[i : i + step], i) for i in range(0, len(texts), step)]
    census = Census()
    for batch in batches:
        census.add(batch["numbered"])
    intake = Intake(folder / "spool", Settings(**options), templates=census.templates())
    for batch in batches:
        intake.add(batch)
    return intake.close()


def words_of(*texts):
    return Counter(" ".join(texts).split())


@pytest.mark.parametrize("words", [60, 3000])
@pytest.mark.parametrize(("rate", "unit"), [(0.02, r"\w"), (0.05, r"\w"), (0.03, r"\w+")])
@pytest.mark.parametrize("alphabet", [ascii_lowercase, HAN], ids=["latin", "han"])
def test_scans_of_one_document_count_once(tmp_path, words, rate, unit, alphabet):
    others = [prose(seed, words, alphabet) for seed in range(1, 6)]
    scans = [scanned(prose(0, words, alphabet), rate, seed, unit) for seed in range(6)]
    spool = spool_of([scans[0], *others, *scans[1:]], tmp_path, step=4)
    assert spool.frequencies.to_dict() == words_of(scans[0], *others)
    listed = [["document", 1, f"d{i}", "nearly the same as d0"] for i in range(6, 11)]
    assert spool.text.repeats().values.tolist() == listed


def test_every_copy_among_many_documents_is_found_in_batches_of_any_size(tmp_path):
    lines = prose(0, 48 * 300).splitlines()
    texts = ["\n".join(lines[i : i + 4]) for i in range(0, len(lines), 4)]
    copies = [scanned(text, 0.02, 0) for text in texts]
    for step in (7, 1000):
        spool = spool_of(texts + copies, tmp_path / str(step), step)
        assert spool.frequencies.to_dict() == words_of(*texts)


def test_a_long_copy_is_found_however_it_is_cut_into_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(likeness, "_STRETCH", 3000)
    text, intake = prose(0, 6000), Intake(tmp_path / "spool", Settings())
    lines = scanned(text, 0.04, 1).splitlines()
    intake.add(batch_of([text]))
    # It lacks two pages.
    parts = ["\n".join(lines[a:b]) for a, b in [(0, 90), (110, 300), (320, 500)]]
    intake.add_long(lambda: (batch_of([part], 1) for part in parts))
    spool = intake.close()
    assert spool.frequencies.to_dict() == words_of(text)
    assert spool.text.repeats()["text"].tolist() == ["nearly the same as d0"]


def test_a_copy_keeps_a_passage_of_its_own(tmp_path):
    text, own = prose(0, 600), prose(1, 36)
    lines = scanned(text, 0.02, 0).splitlines()
    spool = spool_of([text, "\n".join([*lines[:20], own, *lines[20:]])], tmp_path)
    assert spool.frequencies.to_dict() == words_of(text, own)
    assert spool.text.repeats()["repeats"].sum() == len(lines)


@pytest.mark.parametrize(("quoted", "own"), [(24, 240), (120, 120), (1200, 12)])
def test_essays_on_one_prompt_all_count(tmp_path, quoted, own):
    prompt, essays = prose(0, quoted), [prose(seed, own) for seed in range(1, 13)]
    spool = spool_of([f"{prompt}\n{essay}" for essay in essays], tmp_path)
    assert spool.frequencies.to_dict() == words_of(prompt, *essays)


def test_texts_of_few_words_are_not_taken_for_copies(tmp_path):
    """They share most of their shingles, so MinHash alone would drop them."""
    texts = make_documents(seed=3, count=6, sentences=400)
    assert spool_of(texts, tmp_path).frequencies.to_dict() == words_of(*texts)


def test_small_changes_do_not_chain(tmp_path):
    texts = [prose(0, 300)]
    for seed in range(12):
        texts.append(scanned(texts[-1], 0.04, seed))
    assert 1 < spool_of(texts, tmp_path).counts["documents"] < 5


def test_a_numbered_sentence_counts_once_only_if_many_documents_have_it(tmp_path):
    texts = [prose(seed, 24) for seed in range(8)]
    table = "".join(f"\nIn {1900 + i} it rose by {i}.5 points ." for i in range(9))
    ranks = [f"\nShe came {x} in the race ." for x in ("1st", "22nd", "3rd", "４th", "٥")]
    kept = [x + f"\nHe was born in {1950 + i} ." * (i < 4) for i, x in enumerate(texts)]
    kept[0] += table
    given = [x + footer(i) + "".join(ranks[i : i + 1]) for i, x in enumerate(kept)]
    spool = spool_of(given, tmp_path, step=3)
    assert spool.frequencies.to_dict() == words_of(*kept, footer(0), ranks[0])
    listed = [["sentence", 7, "d1", footer(1).strip()], ["sentence", 4, "d1", ranks[1].strip()]]
    assert spool.text.repeats().values.tolist() == listed


def test_keep_repeats_keeps_both(tmp_path):
    texts = [scanned(prose(0, 120), 0.02, i) + footer(i) for i in range(6)]
    spool = spool_of(texts, tmp_path, keep_repeats=True)
    assert spool.frequencies.to_dict() == words_of(*texts)


@pytest.fixture(scope="module")
def clean(new):
    """A sentence with a number stands in too few documents to be boilerplate."""
    texts = [x + f"\nThe child saw {i} fields ." * (i < 3) for i, x in enumerate(new)]
    return [texts[0] + footer(0), *texts[1:]]


@pytest.fixture(scope="module")
def dirty(clean):
    texts = [clean[0]] + [x + footer(i) for i, x in enumerate(clean[1:], 1)]
    return texts + [scanned(texts[2], 0.02, seed) for seed in range(4)]


def frequencies(corpus):
    return corpus.words["freq"].to_dict()


def same_sums(*tables):
    """A footer changes its document's hash, and with it the order in which senses meet the uses."""
    same_scores(
        *(x.filter(regex="^(word|freq|documents|kappa|change$|shift$|apd)") for x in tables)
    )


def test_commands_and_shards_score_as_without_copies(semconc, corpora, clean, dirty):
    semconc("compare", "old.jsonl", write_jsonl("clean.jsonl", clean), "-o", "clean")
    semconc("compare", "old.jsonl", write_jsonl("dirty.jsonl", dirty))
    for shard in (1, 2):
        semconc("reduce", "dirty.jsonl", "--shard", f"{shard}/2", "-o", shard)
    semconc("merge", 2, 1, "-o", "store")
    semconc("compare", "old.jsonl", "store", "-o", "shards")
    for folder in ("output", "shards"):
        same_sums(read_tsv("clean/scores.tsv"), read_tsv(f"{folder}/scores.tsv"))
        listed = read_tsv(f"{folder}/repeats.tsv")[["kind", "repeats"]].values.tolist()
        assert listed == [["sentence", 7], *[["document", 1]] * 4]


@pytest.mark.parametrize("encoded", [False, True])
def test_the_aggregator_scores_as_without_copies(options, old, clean, dirty, encoded):
    nlp, aggregator = pipeline(options)
    for name, texts in {"old": old, "clean": clean, "dirty": dirty}.items():
        aggregator.add(nlp.pipe(texts) if encoded else map(nlp.make_doc, texts), name)
    same_sums(aggregator.compare("old", "clean"), aggregator.compare("old", "dirty"))
    counts = aggregator.counts()
    assert counts.loc["dirty", ["tokens", "uses"]].equals(counts.loc["clean", ["tokens", "uses"]])


def test_vectors_that_were_held_back_are_the_docs_own(options, clean):
    """The second pipeline cannot encode."""
    nlp, expected = pipeline(options)
    aggregator = spacy.blank("en").add_pipe("semconc_aggregator")
    aggregator.add(nlp.pipe(clean), "c")
    expected.add(map(nlp.make_doc, clean), "c")
    found, wanted = (x.kappa("c", min_count=2).set_index("word") for x in (aggregator, expected))
    assert found.at["fields", "freq"] == 3
    np.testing.assert_allclose(found["kappa"], wanted["kappa"], rtol=1e-3)


def test_later_additions_are_held_against_a_saved_corpus(tmp_path, clean, dirty):
    nlp = spacy.blank("en")
    aggregator = nlp.add_pipe("semconc_aggregator", config={"save_text": True})
    aggregator.add(nlp.pipe(dirty[:6]), "c", vectors=False)
    aggregator.add(nlp.pipe(clean), "clean", vectors=False)
    aggregator.to_disk(tmp_path)
    aggregator.from_disk(tmp_path)
    for text in dirty[6:]:
        aggregator.add(nlp(text), "c", vectors=False)
    corpora = aggregator._state.corpora
    assert frequencies(corpora["c"]) == frequencies(corpora["clean"])


@pytest.mark.parametrize("keep_repeats", [False, True])
def test_a_corpus_of_short_documents_takes_long_ones(keep_repeats):
    nlp, scans = spacy.blank("en"), [scanned(prose(0, 60), 0.02, i) + footer(i) for i in range(6)]
    aggregator = nlp.add_pipe("semconc_aggregator", config={"keep_repeats": keep_repeats})
    for texts in (["Too short ."], scans, ["Short too ."]):
        aggregator.add(nlp.pipe(texts), "c", vectors=False)
    assert aggregator.counts().at["c", "documents"] == (8 if keep_repeats else 3)


def test_a_store_without_text_has_no_signatures(tmp_path, dirty):
    nlp = spacy.blank("en")
    aggregator = nlp.add_pipe("semconc_aggregator")
    aggregator.add(nlp.pipe(dirty), "c", vectors=False)
    aggregator.to_disk(tmp_path)
    names = {path.stem for path in (tmp_path / "state/store/0").iterdir()}
    assert names - {"uses"} == {
        "words",
        "cells",
        "sums",
        "documents",
        "sentences",
        "units",
        "templates",
    }


def test_copies_count_in_each_period_and_stop_a_merge(corpora, options, clean, dirty):
    write_jsonl("both.jsonl", dirty, year=[1900] * 8 + [1950] * 4)
    spacy_semconc.reduce("both.jsonl", "years", by="year", **options)
    assert [x.info.counts["documents"] for x in Store.open(Path("years")).corpora.values()] == [
        8,
        1,
    ]
    for name, texts in {"a": dirty[:4], "b": dirty[4:8], "c": dirty[8:]}.items():
        spacy_semconc.reduce(write_jsonl(f"{name}.jsonl", texts), name, **options)
    spacy_semconc.merge(["a", "b"], "ab")
    with pytest.raises(SemconcError, match=r"share 1 documents.*c.jsonl:1 of a.jsonl:3"):
        spacy_semconc.merge(["ab", "c"], "abc")


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_store_knows_its_documents_and_takes_new_ones(tmp_path, version):
    saved = shutil.copytree(Path(__file__).parent / f"version_{version}", tmp_path / "saved")
    earlier = Store.open(saved / "state/store").corpora["new"]
    [text] = earlier.texts
    rows = [row for n in range(len(text)) for row in text.table(n).to_pylist()]
    rows.sort(key=lambda row: row["block"])
    own = "\n".join(" ".join(row["words"]) for row in rows if row["document"] == 0)
    intake = Intake(tmp_path / "spool", Settings(), earlier)
    intake.add(batch_of([own, scanned(own, 0.02, 0), fresh := prose(0, 60)]))
    assert intake.already_added == 1
    assert intake.close().frequencies.to_dict() == words_of(fresh)


@pytest.mark.parametrize("alphabet", [ascii_lowercase, HAN], ids=["latin", "han"])
def test_letters_come_back_from_the_sentences_and_what_was_left_out(
    tmp_path, monkeypatch, alphabet
):
    monkeypatch.setattr("spacy_semconc.store.text._FILE_TOKENS", 100)
    monkeypatch.setattr("spacy_semconc.store.text._SORTED_TOKENS", 400)
    a, b, c = (prose(seed, 120, alphabet) for seed in range(3))
    texts = [f"{a}\n{a}", f"{a[: a.index('.')]}\n{b}\n{c}{footer(1)}", f"{c}{footer(1)}\n{b}"]
    spool, copies = spool_of(texts, tmp_path, step=1), Copies()
    copies.read(spool.text.folder)
    assert spool.counts["documents"] == 2
    expected = [likeness.letters_of(re.sub(r"\W", "", text).lower()) for text in texts]
    originals = [i for i, x in enumerate(copies._originals) if x == i]
    assert originals[:2] == [0, 1]
    assert [copies._letters(i) for i in originals] == [expected[i] for i in originals]
