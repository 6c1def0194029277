"""Made-up corpora, and the method written plainly with transformers, as an oracle."""

import json
import random
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import spacy
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

from spacy_semconc.cli.main import main
from spacy_semconc.encoder.adapter import About, write_adapter
from spacy_semconc.encoder.files import find_model

ROOT = Path(__file__).parents[1]
WIDTH = 32
NOUNS = ["plane", "bank", "river", "house", "money", "child", "road", "paper", "light", "field"]
VERBS = ["saw", "took", "left", "found", "crossed", "needed"]
OTHERS = ["old", "small", "red", "quiet", "heavy", "empty", "distant", "famous"]


def make_documents(seed, count=8, sentences=20):
    """Texts with a sentence a line, no two alike, and spaces around punctuation."""
    rng, seen = random.Random(seed), {}
    while len(seen) < count * sentences:
        words = ["The", *rng.sample(OTHERS, rng.randrange(3)), rng.choice(NOUNS), rng.choice(VERBS)]
        words += ["a", *rng.sample(OTHERS, rng.randrange(1, 3)), rng.choice(NOUNS), "."]
        seen[" ".join(words)] = None
    lines = list(seen)
    return ["\n".join(lines[i::count]) for i in range(count)]


def write_jsonl(path, texts, **fields):
    rows = [{"text": t} | {k: v[i] for k, v in fields.items()} for i, t in enumerate(texts)]
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def read_tsv(path):
    return pd.read_csv(path, sep="\t", keep_default_na=False, na_values=[""])


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def pipeline(options, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("semconc_vectors", config=options)
    return nlp, nlp.add_pipe("semconc_aggregator", config=config)


def filled(options, old, new, **config):
    nlp, aggregator = pipeline(options, **config)
    aggregator.add(nlp.pipe(old), corpus="old")
    aggregator.add(nlp.pipe(new), corpus="new")
    return nlp, aggregator


def python(*arguments, **more):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def same_scores(first, second, tolerance=1e-4):
    first, second = (
        x.set_index("word")
        .sort_index()
        .drop(columns=["verdict", "note", "finding"], errors="ignore")
        for x in (first, second)
    )
    pd.testing.assert_frame_equal(first, second, atol=tolerance, rtol=tolerance, check_dtype=False)


class Command:
    """Runs `semconc` in this process, on the toy model unless another is named."""

    def __init__(self, capsys, options):
        self.capsys = capsys
        self.defaults = [text for name, value in options.items() for text in (f"--{name}", value)]

    def __call__(self, command, *arguments, status=0):
        defaults = (
            []
            if command
            in ("examples", "senses", "merge", "docbin", "grammaticalize", "unknown", "download")
            else self.defaults
        )
        self.capsys.readouterr()
        code = main([command, *defaults, *map(str, arguments)])
        printed = self.capsys.readouterr()
        assert code == status, printed.err
        return printed

    def fails(self, *arguments):
        """The one error message."""
        error = self(*arguments, status=1).err
        assert error.count("Error:") == 1 and "Traceback" not in error
        return error.partition("Error: ")[2]


@cache
def load(folder):
    return AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).eval()


def plain_vectors(folder, text, spans, layers=(-1,)):
    """For each span of characters, the mean of the pieces that overlap it."""
    tokenizer, model = load(folder)
    inputs = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
    offsets = inputs.pop("offset_mapping")[0].tolist()
    with torch.no_grad():
        layered = model(inputs["input_ids"], output_hidden_states=True).hidden_states
    states = np.mean([layered[n][0].numpy() for n in layers], 0)
    rows = [[i for i, (a, b) in enumerate(offsets) if a < e and b > s] for s, e in spans]
    return np.array([states[row].mean(0) for row in rows])


def write_toy_adapter(folder, path, layers=3, width=12, seed=0):
    torch.manual_seed(seed)
    tensors = {
        "projection.weight": torch.randn(width, WIDTH),
        "projection.bias": torch.randn(width),
    }
    for name, module in (
        load(folder)[1].encoder.layer[:layers].named_modules(prefix="encoder.layer")
    ):
        if isinstance(module, torch.nn.Linear):
            tensors[f"{name}.down"] = torch.randn(2, module.in_features) / 4
            tensors[f"{name}.up"] = torch.randn(module.out_features, 2) / 4
    base = find_model(folder)
    known = {"model": base.name, "revision": base.revision, "weights": base.weights_hash()}
    write_adapter(tensors, About(layers=layers, width=width, **known), path)
    return str(path)


def sense_vectors(folder, adapter, layer, text, spans):
    """As `plain_vectors`, with an adapter's low-rank maps run beside the model's own."""
    tensors, hooks = {name: x.float() for name, x in load_file(adapter).items()}, []
    for name, module in load(folder)[1].named_modules():
        if f"{name}.up" in tensors:
            down, up = tensors[f"{name}.down"], tensors[f"{name}.up"]
            hooks.append(
                module.register_forward_hook(lambda _, x, y, d=down, u=up: y + x[0] @ d.T @ u.T)
            )
    try:
        vectors = plain_vectors(folder, text, spans, [layer])
    finally:
        for hook in hooks:
            hook.remove()
    return vectors @ tensors["projection.weight"].numpy().T + tensors["projection.bias"].numpy()


def spans_of(words):
    starts = np.cumsum([0] + [len(word) + 1 for word in words])
    return [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]


def plain_uses(folder, texts, layers=(-1,)):
    """For each word: (number of the document, unit vector, sentence) of each use."""
    uses = defaultdict(list)
    for number, text in enumerate(texts):
        for line in text.splitlines():
            words = line.split()
            vectors = plain_vectors(folder, line, spans_of(words), layers).astype(float)
            for word, vector in zip(words, vectors, strict=True):
                if word.isalpha():
                    uses[word.lower()].append((number, vector / np.linalg.norm(vector), line))
    return uses


def plain_l2(uses, corrected):
    """The mean dot product of all pairs of uses, or of those in different documents."""
    return np.mean([x @ y for a, x, _ in uses for b, y, _ in uses if a != b or not corrected])


def read_json(path):
    return json.loads(Path(path).read_text("utf-8"))


def deverbal_documents(seed=0, count=12, sentences=60):
    """English that the real parser gets right, with three candidates in two roles."""
    rng = random.Random(seed)

    def phrase():
        return f"the {rng.choice(OTHERS)} {rng.choice(NOUNS)}"

    def sentence():
        link = rng.choice(["during", "according to", "following", "in", "on", "with", "after"])
        verb, role = rng.choice(VERBS), rng.random()
        if role < 0.1:
            return f"He was following {phrase()} and {phrase()}."
        if role < 0.15:
            return f"She {verb} {phrase()} two years ago."
        if role < 0.5:
            return f"{link.capitalize()} {phrase()}, we {verb} {phrase()}."
        return f"They {verb} {phrase()} {link} {phrase()}."

    return ["\n".join(sentence() for _ in range(sentences)) for _ in range(count)]


TESTED = [*NOUNS, *OTHERS, "see", "take", "find", "cross", "need", "unicorn"]


def write_responses(path, words=TESTED, learners=12):
    """The first words are the easiest, and the last learner knows them all."""
    rng = random.Random(0)
    rows = [
        (f"L{j}", word, int(j == learners - 1 or rng.random() < 0.6 + j / 30 - i / len(words) / 2))
        for j in range(learners)
        for i, word in enumerate(words)
    ]
    pd.DataFrame(rows, columns=["learner", "word", "correct"]).to_csv(path, index=False)
    return path


def write_sense_data(text="tagged.jsonl", wordnet="wordnet"):
    """Each noun has a built sense and a grown one, and the word before it tells which."""
    kinds = [("06", "built", ["steel", "brick"]), ("20", "grown", ["green", "wild"])]
    synsets, keys, rows, rng = ["  1 A licence."], [], [], random.Random(0)
    for number, noun in enumerate(NOUNS):
        for which, (field, verb, _) in enumerate(kinds):
            offset, kin = (f"{2 * number + x:08}" for x in (which, 1 - which))
            synsets.append(
                f"{offset} {field} n 02 {noun} 0 made_thing(p) 0 002 ~ {offset} n 0000 "
                f'@ {kin} n 0000 | a thing that was {verb}; "they {verb} {noun.title()}s"  '
            )
            keys.append(f"{noun}%1:{field}:00:: {offset} {which + 1} 0")
        for _ in range(48):
            field, _, marks = kinds[rng.random() < 0.2 + number / 25]
            before = f"The {rng.choice(OTHERS)} {rng.choice(marks)} "
            use = [len(before), len(before + noun), noun, f"1:{field}:00::"]
            rows.append({"text": f"{before}{noun} {rng.choice(VERBS)} it.", "senses": [use]})
    files = {"data.noun": synsets, "index.sense": keys, "noun.exc": ["children child"]}
    Path(wordnet).mkdir()
    for name, lines in ({f"data.{x}": [] for x in ("verb", "adj", "adv")} | files).items():
        Path(wordnet, name).write_text("".join(line + "\n" for line in lines))
    Path(text).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return text, wordnet
