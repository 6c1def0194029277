import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
from support import ROOT, make_documents, pipeline, read_tsv, same_scores, write_jsonl

import spacy_semconc
from spacy_semconc.settings import DEFAULTS, make_settings

CONFIGS = ROOT / "configs"
PUBLIC = (
    "word freq_source freq_target kappa_source kappa_target change_score change_low change_high "
    "change_p change_q shift shift_p shift_q apd"
)


def scores(folder="output"):
    return read_tsv(f"{folder}/scores.tsv")


def run(folder="output"):
    return json.loads(Path(folder, "run.json").read_text("utf-8"))


def test_command_function_and_pipeline_agree(semconc, corpora, options, old, new):
    printed = semconc("compare", *corpora)
    assert list(scores())[:14] == PUBLIC.split()
    assert "Broader in the target" in printed.out and "Encoding: 100%" in printed.err
    assert "8 units of resampling (each a document)" in printed.err
    assert run()["corpora"]["source"]["tokens"] == len(" ".join(old).split())
    same_scores(scores(), spacy_semconc.compare(*corpora, "other", **options))
    nlp, aggregator = pipeline(options)
    aggregator.add(nlp.pipe(old), corpus="old")
    aggregator.add(nlp.pipe(new), corpus="new")
    same_scores(scores(), aggregator.compare("old", "new"))

    for path in corpora:
        Path(path).unlink()
    shown = semconc("examples", "output", "BANK", "--corpus", "target", "-n", 3).out
    table, expected = read_tsv(io.StringIO(shown)), aggregator.examples("bank", "new", 3)
    assert list(table) == ["score", "left", "word", "right", "document"]
    assert table["left"].tolist() == expected["left"].tolist()
    assert table["document"].str.fullmatch(r"new.jsonl:\d").all()
    assert "sample of 12" in semconc("examples", "output", "the", "--max-uses", 12).err


def test_every_input_gives_the_same_scores(semconc, corpora, old, new):
    semconc("compare", *corpora, "-o", "expected")
    Path("texts").mkdir()
    for number, text in enumerate(old):
        Path(f"texts/{number}.txt").write_text(text.replace(" .\n", ". "))
    write_jsonl("all.jsonl", old + new, year=[1851] * 8 + [2004] * 8)
    split = ["--by", "year", "--bin", 10]
    semconc("docbin", "all.jsonl", "-o", "docbins")
    semconc("reduce", "all.jsonl", *split, "-o", "periods")
    for half in (0, 1):
        semconc("reduce", write_jsonl("half.jsonl", old[half::2]), "-o", f"half{half}")
    semconc("merge", "half1", "half0", "-o", "merged")
    values = ["--source", 1850, "--target", 2000]
    for arguments in [
        ["texts", "new.jsonl"],
        [*corpora, "--format", "tokenized"],
        ["all.jsonl", *split, *values],
        ["docbins", *split, *values],
        ["periods", *values],
        ["merged", "new.jsonl"],
        ["output/source.semconc", "output/target.semconc"],
    ]:
        semconc("compare", *arguments)
        same_scores(scores(), scores("expected"))
        assert semconc("examples", "output", "bank", "-n", 1).out.count("\tbank\t") == 1


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_tokenised_copy_shows_no_change(semconc, corpora, toy, old, kind):
    raw = [x.replace(" .", ', "we’ve won, didn’t it?"').replace("a ", "a well-known ") for x in old]
    tokenizer = spacy.blank("en").tokenizer
    copy = ["\n".join(" ".join(map(str, tokenizer(s))) for s in x.splitlines()) for x in raw]
    files = write_jsonl("a.jsonl", raw), write_jsonl("b.jsonl", [x.replace("’", "'") for x in copy])
    semconc("compare", *files, "--model", toy(kind))
    assert {"did", "n't", "'ve", "known"} <= set(scores()["word"])
    assert scores()[["change_score", "shift"]].abs().max().max() < 1e-4


def test_paper(semconc, corpora, old, new):
    extra = "".join(f"\nThe unbelievability of b2b number {i} ." for i in range(12))
    extra += "\nSame words again ." * 12
    files = [write_jsonl(f"{i}.jsonl", [*x, extra]) for i, x in enumerate((old, new))]
    semconc("compare", *files, "--paper")
    table = scores().set_index("word")
    assert "number" in table.index and not {"unbelievability", "b2b"} & set(table.index)
    assert np.isfinite(table[["kappa_source", "change_score"]]).all().all()
    assert table["note"][-3:].to_dict() == dict.fromkeys(
        ["again", "same", "words"], "identical uses"
    )
    assert table["change_score"][:-3].is_monotonic_decreasing
    assert run()["store"]["vectors"]["layer"] == [4]


def test_presets_and_configs():
    assert make_settings({"config": CONFIGS / "default.cfg"}).model_dump() == DEFAULTS.model_dump()
    paper = make_settings({"paper": True})
    assert make_settings({"config": CONFIGS / "paper.cfg"}).model_dump() == paper.model_dump()
    assert paper.model == "google-bert/bert-large-uncased"
    mixed = make_settings({"config": CONFIGS / "paper.cfg", "layer": 3})
    assert (mixed.model, mixed.layer) == (paper.model, 3)


def test_repeats_do_not_pass_for_a_narrowing(semconc, corpora, new):
    semconc("compare", *corpora, "-o", "clean")
    prompt = "\nShould every BANK be closed ?"
    once = [new[0] + prompt, *new[1:]]
    semconc("compare", "old.jsonl", write_jsonl("once.jsonl", once), "-o", "once")
    often = [new[0] + prompt] + [x + prompt.lower() * 9 for x in new[1:]] + once[:1]
    semconc("compare", "old.jsonl", write_jsonl("often.jsonl", often))
    # The documents differ, and with them the shuffles that tell what chance gives.
    same_scores(*(scores(x).drop(columns="sense_change") for x in ("output", "once")))
    listed = read_tsv("output/repeats.tsv")[["corpus", "kind", "repeats", "text"]].values.tolist()
    assert listed == [
        ["target", "sentence", 63, "should every bank be closed ?"],
        ["target", "document", 1, "the same as often.jsonl:1"],
    ]
    semconc("compare", "old.jsonl", "often.jsonl", "--keep-repeats", "-o", "kept")
    kept, dropped = (
        scores(x).set_index("word").at["bank", "change_score"] for x in ("kept", "output")
    )
    assert kept > dropped + 0.2


def with_a_new_sense():
    before, after = make_documents(1, 30), make_documents(2, 30)
    # Lines that differed only in numbers would count once.
    ends = [[f"\nBank {x} {chr(97 + i // 6)}{'uvwxyz'[i % 6]}" for x in "1234"] for i in range(30)]
    after = [text + "".join(end) for text, end in zip(after, ends, strict=True)]
    return write_jsonl("a.jsonl", before), write_jsonl("b.jsonl", after)


def test_a_new_sense_comes_first_with_its_sentences(semconc, corpora):
    semconc("compare", *with_a_new_sense())
    top = scores().iloc[0]
    assert (top.word, top.verdict) == ("bank", "broader") and top.shift_q < 1e-3
    assert top.change_low < top.change_score < top.change_high < 0
    assert scores()["verdict"].notna().sum() <= 2
    shown = semconc("examples", "output", "bank")
    assert "From 'target'" in shown.err and shown.out.count("\tBank\t") == 10


def test_terminal_tables_and_record_agree_on_verdicts(semconc, corpora):
    printed = semconc("compare", *with_a_new_sense()).out
    table, senses = scores(), read_tsv("output/senses.tsv")
    counts = {x: int((table["verdict"] == x).sum()) for x in ("broader", "narrower", "shifted")}
    assert run()["verdicts"] == counts and run()["verdicts_from"] == "sums"
    for verdict, count in counts.items():
        assert re.search(rf"{verdict.capitalize()} in [a-z ]+\({count}\)", printed)
    assert table["finding"][0] in printed
    assert senses["word"].unique().tolist() == table["word"].tolist()
    assert senses.groupby("word", sort=False)["sense"].max().tolist() == table["senses"].tolist()


def test_merged_senses_are_tested_anew(semconc, corpora):
    semconc("compare", *with_a_new_sense())
    assert scores().set_index("word").at["bank", "sense_q"] < 0.01
    senses = read_tsv("output/senses.tsv")
    senses.loc[senses["word"] == "bank", "label"] = "any bank"
    senses.to_csv("mine.tsv", sep="\t", index=False)
    stores = "output/source.semconc", "output/target.semconc"
    assert "edited them: bank" in semconc("compare", *stores, "--senses", "mine.tsv").out
    bank = scores().set_index("word").loc["bank"]
    assert (bank["senses"], bank["sense_p"], run()["edited_senses"]) == (1, 1, ["bank"])
    assert "any bank" in read_tsv("output/senses.tsv")["label"].tolist()


def test_an_old_store_gets_verdicts_from_sums(corpora):
    store = ROOT / "tests/store/version_2/state/store"
    sides = store, None, "output"
    table = spacy_semconc.compare(*sides, source="old", target="new")
    assert table.attrs["run"]["verdicts_from"] == "sums" and table["least_change"].notna().all()
    assert scores()[["senses", "sense_change", "sense_q", "finding"]].isna().all(axis=None)
    assert read_tsv("output/senses.tsv").empty
    with pytest.raises(spacy_semconc.SemconcError, match=r"--senses cannot .* `semconc reduce`"):
        spacy_semconc.compare(*sides, source="old", target="new", senses="output/senses.tsv")


def test_few_documents_and_one_sided_words(semconc, corpora, old, new):
    def with_word(texts, word):
        return [texts[0] + "".join(f"\nA {word} came {i} ." for i in range(15)), *texts[1:]]

    files = (
        write_jsonl("a.jsonl", with_word(old, "null")),
        write_jsonl("b.jsonl", with_word(new, "cat")),
    )
    printed = semconc("compare", *files)
    last = scores().iloc[-1]
    assert (last.word, last.note, last.documents_source) == ("came", "too few documents", 1)
    assert last[["change_p", "change_q", "shift_p", "change_low"]].isna().all()
    assert "Without a p-value: 1." in printed.out
    apart = read_tsv("output/one_sided.tsv")[["word", "freq_source", "freq_target"]]
    assert apart.values.tolist() == [["cat", 0, 15], ["null", 15, 0]]
    assert semconc("examples", "output", "cat").out.count("\tcat\t") == 10


def test_unit(semconc, corpora, old, new):
    files = [write_jsonl(f"{i}.jsonl", x, writer="aabbccdd") for i, x in enumerate((old, new))]
    assert (
        "4 units of resampling (each a writer)"
        in semconc("compare", *files, "--unit", "writer").err
    )


def test_targets_and_exclude(semconc, corpora, old):
    semconc("compare", *corpora, "-o", "all")
    Path("targets.txt").write_text('Bank\r\n\r\n"saw  a",\r\nunicorn\r\n', "utf-8-sig")
    assert "unicorn" in semconc("compare", *corpora, "--targets", "targets.txt").out
    table, whole = scores().set_index("word"), scores("all").set_index("word")
    assert set(table.index) == {"bank", "saw a"}
    assert table.at["saw a", "freq_source"] == whole.at["saw", "freq_source"]
    assert table.at["bank", "change_p"] == pytest.approx(whole.at["bank", "change_p"], abs=1e-4)
    needed = [s for x in old for s in x.splitlines() if "bank" in s or "saw" in s]
    assert run()["corpora"]["source"]["tokens_encoded"] == len(" ".join(needed).split())
    assert semconc("examples", "output", "saw a", "-n", 2).out.count("\tsaw a\t") == 2

    Path("prompt.txt").write_text("Is a Bank, or money, needed?")
    semconc("compare", *corpora, "--exclude", "prompt.txt")
    assert set(whole.index) - set(scores()["word"]) == {"a", "bank", "money", "needed"}


def test_lemmas_from_a_pipeline(semconc, corpora, old):
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"ORTH": "saw"}], [{"ORTH": "found"}]], {"LEMMA": "see"})
    nlp.to_disk("tagger")
    lemmas = ["--key", "lemma", "--pipeline", "tagger"]
    semconc("docbin", "old.jsonl", "-o", "bare")
    Path("targets.txt").write_text("see\nsaw\nsaw a")
    semconc("compare", "bare", "new.jsonl", *lemmas, "--targets", "targets.txt")
    assert set(scores()["word"]) == {"see", "saw a"}
    words = " ".join(old).split()
    assert scores().set_index("word").at["see", "freq_source"] == words.count("saw") + words.count(
        "found"
    )


def test_exclude_finds_lemmas_that_came_in_docbins(semconc, corpora):
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "saw"}]], {"LEMMA": "see"})
    nlp.to_disk("tagger")
    for name in corpora:
        semconc("docbin", name, "--pipeline", "tagger", "-o", name[:3])
    Path("prompt.txt").write_text("Who saw it?")
    semconc("compare", "old", "new", "--key", "lemma", "--exclude", "prompt.txt")
    assert {"see", "took"} & set(scores()["word"]) == {"took"}


def test_text_beside_a_store_is_read_as_the_store_was(semconc, corpora, old):
    path = write_jsonl("fr.jsonl", [text.replace("a ", "l'") for text in old])
    semconc("reduce", path, "--lang", "fr", "-o", "store")
    Path("targets.txt").write_text("old\nbank")
    semconc("compare", "store", path, "--targets", "targets.txt")
    assert set(scores()["word"]) == {"old", "bank"} and scores()["change_score"].abs().max() < 1e-4


def test_cells_are_never_formulas(semconc, corpora, old, new):
    extra = "".join(f"\n=cmd(x) @bank -x {i} ." for i in range(12))
    files = [write_jsonl(f"{i}.jsonl", [*x, extra]) for i, x in enumerate((old, new))]
    semconc("compare", *files, "--format", "tokenized")
    assert {"'=cmd(x)", "'@bank", "'-x"} <= set(scores()["word"])
    assert "\t'=cmd(x)\t'@bank\t'-x" in semconc("examples", "output", "@bank").out


def test_examples_follow_a_moved_model(semconc, corpora, toy):
    semconc("compare", *corpora, "--model", shutil.copytree(toy(), "model"))
    expected = semconc("examples", "output", "bank").out
    shutil.move("model", "moved")
    assert "no model folder" in semconc.fails("examples", "output", "bank")
    assert semconc("examples", "output", "bank", "--model", "moved").out == expected
    assert "holds no results" in semconc.fails("examples", "moved", "bank")
