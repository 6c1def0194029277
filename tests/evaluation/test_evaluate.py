import gzip
import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score
from support import NOUNS, WIDTH, plain_uses, read_tsv

from spacy_semconc.evaluation.metrics import two_means
from spacy_semconc.evaluation.senses import adjusted_rand
from spacy_semconc.methods.senses import Inventory

GRADED = {f"{word}_nn": i / 10 for i, word in enumerate(NOUNS)}


def write(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    data = "".join(line + "\n" for line in lines).encode()
    Path(path).write_bytes(gzip.compress(data) if path.endswith(".gz") else data)


def uses_of(word, texts):
    lines = [line for text in texts for line in text.splitlines()]
    return [(line, m.span()) for line in lines for m in re.finditer(word[:-3], line)]


def senses(word, side, count):
    return [i % (1 + side * (NOUNS.index(word[:-3]) % 4)) for i in range(count)]


def word_usage_graphs(sides, suffix="csv", labels=("1", "2")):
    header = "lemma\tgrouping\tidentifier\tcontext\tindexes_target_token\tindexes_target_sentence"
    for word in GRADED:
        rows, clusters = [header], ["identifier\tcluster"]
        for side, texts in reversed(list(enumerate(sides))):
            found = uses_of(word, texts)
            for i, (sense, (line, (a, b))) in enumerate(
                zip(senses(word, side, len(found)), found, strict=True)
            ):
                cells = [word, labels[side], f"{side}-{i}", f'" {line} More.', f"{a + 2}:{b + 2}"]
                rows.append("\t".join([*cells, f"2:{len(line) + 2}"]))
                clusters.append(f"{side}-{i}\t{sense if i else -1}")
        write(f"set/data/{word}/uses.{suffix}", rows)
        write(f"set/clusters/opt/{word}.{suffix}", clusters)
    gold = [f"{w}\t{'_'.join(labels)}\t{int(x > 0.45)}\t{x}" for w, x in GRADED.items()]
    write(
        f"set/stats/opt/stats_groupings.{suffix}",
        ["lemma\tgrouping\tchange_binary\tchange_graded", *gold],
    )


def semeval_truth():
    write("set/targets.txt", GRADED)
    write("set/truth/graded.txt", [f"{word}\t{x}" for word, x in GRADED.items()])
    write("set/truth/binary.txt", [f"{word}\t{int(x > 0.45)}" for word, x in GRADED.items()])


def official(sides):
    semeval_truth()
    for number, texts in enumerate(sides, 1):
        lines = "\n".join(texts).splitlines()
        # Lemmas here lack the punctuation, and some the article too.
        lemmas = [re.sub("|".join(NOUNS), r"\g<0>_nn", x.lower().replace(" .", "")) for x in lines]
        lemmas = [x.replace("saw", "see").removeprefix("the " * (len(x) % 2)) for x in lemmas]
        write(f"set/corpus{number}/token/c.txt.gz", lines)
        write(f"set/corpus{number}/lemma/c.txt.gz", lemmas)


def listed(sides):
    semeval_truth()
    for number, texts in enumerate(sides, 1):
        rows = [{"lemma": w, "text": t, "spans": [s]} for w in GRADED for t, s in uses_of(w, texts)]
        write(f"set/usages_corpus{number}.jsonl.gz", map(json.dumps, rows))


def metrics():
    return json.loads(Path("output/metrics.json").read_text())


@pytest.fixture(scope="module")
def apd(options, old, new):
    before, after = (plain_uses(options["model"], texts) for texts in (old, new))
    return [np.mean([1 - x @ y for _, x, _ in before[w] for _, y, _ in after[w]]) for w in NOUNS]


@pytest.mark.parametrize(
    "layout",
    [
        word_usage_graphs,
        lambda x: word_usage_graphs(x, "tsv", ("950-999", "1990-2010")),
        official,
        listed,
    ],
)
def test_every_layout_gives_the_plain_result(semconc, corpora, old, new, apd, layout):
    layout((old, new))
    printed = semconc("evaluate", "set", "--paper")
    table = read_tsv("output/scores.tsv").set_index("word").loc[list(GRADED)]
    np.testing.assert_allclose(table["apd"], apd, atol=1e-5)
    assert table["freq_source"].tolist() == [len(uses_of(word, old)) for word in GRADED]
    found = metrics()
    assert found["spearman"] == pytest.approx(stats.spearmanr(apd, list(GRADED.values()))[0])
    assert found["accuracy"] == np.mean(two_means(np.array(apd)) == (np.arange(10) > 4))
    low, high = found["intervals"]["spearman"]
    assert -1 <= low < found["spearman"] < high <= 1
    ratio = 1 - table[["kappa_source", "kappa_target"]].apply(lambda k: k.min() / k.max(), axis=1)
    np.testing.assert_allclose(table["kappa_ratio"], ratio, atol=0.01)
    assert all(measure in printed.out for measure in found["measures"])
    expected = stats.spearmanr(table["sense_change"], list(GRADED.values()))[0]
    assert found["measures"]["sense_change"]["spearman"]["value"] == pytest.approx(expected)
    if layout in (official, listed):
        assert found["breadth_pearson"] is None and found["ari"] is None
    else:
        gains = [
            stats.entropy(np.bincount(senses(word, 1, len(uses_of(word, new)))[1:]), base=2)
            for word in GRADED
        ]
        expected = stats.pearsonr(-table["change_score"], gains)[0]
        assert found["breadth_pearson"] == pytest.approx(expected, abs=1e-4)


def test_ari_sets_each_use_against_its_own_gold_sense(
    semconc, corpora, old, new, options, monkeypatch
):
    # Any rule will do for the senses found, if the oracle can apply it to the same uses.
    centres = np.random.default_rng(0).normal(size=(3, WIDTH)).astype(np.float32)
    inventory = Inventory(centres, np.arange(1, 4))
    monkeypatch.setattr("spacy_semconc.methods.senses.inventory_of", lambda *_: inventory)
    word_usage_graphs((old, new))
    sides, expected = [plain_uses(options["model"], texts) for texts in (old, new)], {}
    for number, word in enumerate(GRADED):
        uses = {f"{i}-{n}": x for i in (0, 1) for n, (_, x, _) in enumerate(sides[i][word[:-3]])}
        found = [(centres @ vector).argmax() for vector in uses.values()]
        gold = [-1] * 5 + [3] * 2 * number + found[5 + 2 * number :]
        lines = (f"{name}\t{sense}" for name, sense in zip(uses, gold, strict=True))
        write(f"set/clusters/opt/{word}.csv", ["identifier\tcluster", *lines])
        expected[word] = adjusted_rand_score(gold[5:], found[5:])
    assert "adjusted Rand index" in semconc("evaluate", "set", "--paper").out
    indices = read_tsv("output/scores.tsv").set_index("word")["ari"]
    # Stored vectors are rounded, which moves a use that lies between two centres.
    assert (indices - pd.Series(expected)).abs().median() < 1e-6 and indices.mean() > 0.3
    assert metrics()["ari"] == pytest.approx(indices.mean())


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abc")), min_size=2, max_size=12))
def test_the_rand_index_is_that_of_scikit_learn(pairs):
    first, second = zip(*pairs, strict=True)
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_no_gold_is_null_and_missing_words_are_named(semconc, corpora, old, new):
    listed((old, new))
    write("set/targets.txt", [*GRADED, "unicorn_nn"])
    for path in Path("set/truth").iterdir():
        path.unlink()
    assert "unicorn_nn" in semconc("evaluate", "set", "--max-uses", 5).err
    assert metrics()["spearman"] is None and metrics()["unscored"] == ["unicorn_nn"]
    assert set(read_tsv("output/scores.tsv")["freq_target"]) == {5}


def test_bad_datasets(semconc, corpora, old, new):
    assert "is not a dataset" in semconc.fails("evaluate", ".")
    word_usage_graphs((old, new))
    path = Path("set/data/bank_nn/uses.csv")
    clean = path.read_text()
    path.write_text(clean + "bank_nn\t3\tx\tA bank.\t2:6\t0:7\n")
    assert "groupings 1, 2, 3. Choose two" in semconc.fails("evaluate", "set")
    semconc("evaluate", "set", "--source", 1, "--target", 2)
    assert metrics()["spearman"] is not None
    path.write_text(clean + "bank_nn\t2\tx\tA bank.\t20:26\t0:7\n")
    assert re.search(r"uses.csv, line \d+: '20:26'", semconc.fails("evaluate", "set"))
    path.write_text(clean + 'bank_nn\t2\tx\t"A bank, ""big""."\t2:6\t0:14\n')
    assert "quotes around the context" in semconc.fails("evaluate", "set")
    path.write_text(clean.replace("\t", ";"))
    assert "separated by tabs" in semconc.fails("evaluate", "set")


@given(st.lists(st.integers(-50, 50), min_size=2, max_size=8, unique=True))
def test_two_means_finds_the_best_of_all_splits(values):
    x = np.array(values, float)

    def cost(high):
        return sum(len(part) * part.var() for part in (x[high], x[~high]))

    splits = [np.array(s) for s in product([False, True], repeat=len(x)) if 0 < sum(s) < len(x)]
    high = two_means(x)
    assert cost(high) == pytest.approx(min(map(cost, splits)))
    assert x[high].min() > x[~high].max()
