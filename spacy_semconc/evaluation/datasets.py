"""Benchmarks of semantic change: their words' uses in two periods, and the gold values."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import entropy

from ..corpus.files import filled_lines, open_text
from ..corpus.groups import in_order
from ..errors import SemconcError, logger, some

GOLD = ["graded", "binary", "entropy_gain"]
_TAG = re.compile(r"_(nn|vb)$")


@dataclass(frozen=True)
class Usage:
    """`text[start:end]` is a use of `word`; `side` is 0 in the source and 1 in the target.

    `sense` is its gold cluster, if it has one.
    """

    word: str
    side: int
    text: str
    start: int
    end: int
    sense: str = ""


@dataclass(frozen=True)
class Dataset:
    layout: str
    groups: tuple[str, str]
    usages: list[Usage]
    gold: pd.DataFrame


def _gold(words: list[str], columns: dict[str, dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame(columns, dtype=float).reindex(index=words, columns=GOLD)


def _table(folder: Path, stem: str) -> Path | None:
    return next((p for p in (folder / f"{stem}.csv", folder / f"{stem}.tsv") if p.is_file()), None)


def _rows(path: Path, encoding: str, needed: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Rows of a tab-separated table without quoting, each with its place for messages."""
    with open_text(path, encoding) as file:
        reader = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
        reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or []]
        if missing := [name for name in needed if name not in reader.fieldnames]:
            raise SemconcError(
                f"{path} has no column {some(missing)}. Its first line must name the columns, "
                "separated by tabs."
            )
        for row in reader:
            if any(row[name].strip() for name in needed):
                yield f"{path}, line {reader.line_num}", row


def _number(text: str, where: str) -> float:
    try:
        return float(text.strip() or "nan")
    except ValueError:
        raise SemconcError(f"{where}: {text!r} is not a number such as 0.25.") from None


def _span(text: str, length: int, where: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+):(\d+)", text.strip())
    if not found or not int(found[1]) < min(int(found[2]), length):
        raise SemconcError(
            f"{where}: {text!r} is not a START:END range of characters within the context."
        )
    return int(found[1]), int(found[2])


def _two_groups(labels: set[str], source: str | None, target: str | None) -> tuple[str, str]:
    ordered = in_order(labels)
    rest = [label for label in ordered if label not in (source, target)]
    if len(ordered) == 2:
        source, target = source or rest[0], target or rest[-1]
    if source in labels and target in labels and source != target:
        return str(source), str(target)
    raise SemconcError(
        f"The uses have the groupings {some(ordered, 12)}. Choose two with --source and --target."
    )


def _wug_usage(word: str, side: int, row: dict[str, str], sense: str, where: str) -> Usage:
    """A use in its own sentence: `context` may hold the sentences around it too."""
    text = row["context"]
    start, end = _span(row["indexes_target_token"], len(text), where)
    if text.startswith('"') and text[start].isspace():
        raise SemconcError(
            f"{where}: the target's offsets point at a space. A spreadsheet has probably put "
            "quotes around the context: use the dataset's original file."
        )
    sentence = re.fullmatch(r"(\d+):(\d+)", row.get("indexes_target_sentence", "").strip())
    left, right = map(int, sentence.groups()) if sentence else (0, len(text))
    left, right = min(left, start), max(right, end)
    return Usage(word, side, text[left:right], start - left, end - left, sense)


def _gold_senses(path: Path | None, encoding: str) -> dict[str, str]:
    """By the uses' identifiers. Cluster -1 holds those that could not be judged."""
    rows = (row for _, row in _rows(path, encoding, ["identifier", "cluster"])) if path else ()
    return {x["identifier"]: x["cluster"].strip() for x in rows if x["cluster"].strip() != "-1"}


def _entropy_gain(usages: list[Usage]) -> float:
    senses = [[x.sense for x in usages if x.sense and x.side == side] for side in (0, 1)]
    if not all(senses):
        return np.nan
    before, after = (entropy(np.unique(labels, return_counts=True)[1], base=2) for labels in senses)
    return float(after - before)


def _first(root: Path, folders: list[str], stem: str) -> Path | None:
    return next(filter(None, (_table(root / folder, stem) for folder in folders)), None)


def _read_wug(root: Path, encoding: str, source: str | None, target: str | None) -> Dataset:
    needed = ["grouping", "identifier", "context", "indexes_target_token"]
    paths = filter(None, (_table(folder, "uses") for folder in sorted((root / "data").iterdir())))
    tables = {path.parent.name: list(_rows(path, encoding, needed)) for path in paths}
    labels = {row["grouping"].strip() for rows in tables.values() for _, row in rows}
    groups = _two_groups(labels, source, target)
    usages, words = [], {}
    gold: dict[str, dict[str, float]] = {name: {} for name in GOLD}
    for word, rows in tables.items():
        senses, own = _gold_senses(_first(root, ["clusters/opt", "clusters"], word), encoding), []
        for where, row in rows:
            if row["grouping"].strip() in groups:
                side = groups.index(row["grouping"].strip())
                own.append(_wug_usage(word, side, row, senses.get(row["identifier"], ""), where))
                # A folder's name may have lost or decomposed its accents on the way.
                words[row.get("lemma", word)] = word
        usages += own
        gold["entropy_gain"][word] = _entropy_gain(own)
    if stats := _first(root, ["stats/opt", "stats"], "stats_groupings"):
        pairs = ("_".join(groups), "_".join(groups[::-1]))
        for where, row in _rows(stats, encoding, ["lemma"]):
            word = row["lemma"] if row["lemma"] in tables else words.get(row["lemma"], "")
            if len(labels) == 2 or row.get("grouping") in pairs:
                for name in ("graded", "binary"):
                    gold[name][word] = _number(row.get(f"change_{name}", ""), where)
    return Dataset("word usage graphs", groups, usages, _gold(list(tables), gold))


def _semeval_gold(root: Path, encoding: str) -> pd.DataFrame:
    with open_text(root / "targets.txt", encoding) as file:
        words = list(dict.fromkeys(file.read().split()))
    gold: dict[str, dict[str, float]] = {}
    for name in ("graded", "binary"):
        if (path := root / "truth" / f"{name}.txt").is_file():
            rows = [(where, line.split()) for _, where, line in filled_lines(path, encoding)]
            gold[name] = {r[0]: _number(" ".join(r[1:]) or "?", where) for where, r in rows}
            if unknown := [word for word in gold[name] if word not in words]:
                raise SemconcError(f"{path} has words that targets.txt lacks: {some(unknown)}.")
    return _gold(words, gold)


def _listed_usages(root: Path, side: int, encoding: str) -> Iterator[Usage]:
    path = min(root.glob(f"usages_corpus{side + 1}.jsonl*"))
    for _, where, line in filled_lines(path, encoding):
        try:
            row = json.loads(line)
            word, text, spans = row["lemma"], row["text"], [f"{a}:{b}" for a, b in row["spans"]]
        except (ValueError, KeyError, TypeError):
            raise SemconcError(
                f"{where} is not a JSON object with lemma, text and spans."
            ) from None
        for span in spans:
            yield Usage(word, side, text, *_span(span, len(text), where))


def _lines(folder: Path, encoding: str) -> Iterator[list[str]]:
    for path in sorted(folder.glob("[!.]*.txt*")):
        with open_text(path, encoding) as file:
            yield from map(str.split, file)


def _align(lemmas: list[str], tokens: list[str], index: int) -> int | None:
    """The token that a lemma stands for. Lemmatised lines may lack the punctuation."""
    words = [i for i, token in enumerate(tokens) if any(map(str.isalnum, token))]
    for places in (range(len(tokens)), words):
        if len(places) == len(lemmas) and tokens[places[index]][0].lower() == lemmas[index][0]:
            return places[index]
    lower = [tokens[i].lower() for i in words]
    for _, a, b, c, d in SequenceMatcher(None, lemmas, lower, autojunk=False).get_opcodes():
        if a <= index < b and b - a == d - c:
            return words[c + index - a]
        if a <= index < b:
            alike = [i for i in range(c, d) if lower[i][:3] == lemmas[index][:3]]
            return words[alike[0]] if len(alike) == 1 else None
    return None


def _corpus_usages(folder: Path, side: int, words: set[str], encoding: str) -> Iterator[Usage]:
    """Targets are marked in the lemmatised corpus, and read in the same line of the real one."""
    has_tokens, as_lemmas = any(folder.glob("token/*.txt*")), 0
    lines = zip_longest(_lines(folder / "lemma", encoding), _lines(folder / "token", encoding))
    for lemmas, tokens in lines:
        if lemmas is None or (has_tokens and tokens is None):
            raise SemconcError(
                f"{folder}/lemma and {folder}/token must hold the same sentences, line by line."
            )
        for index in (i for i, lemma in enumerate(lemmas) if lemma in words):
            bare = [_TAG.sub("", lemma) for lemma in lemmas]
            place = _align([x.lower() for x in bare], tokens, index) if tokens else None
            line, place = (bare, index) if place is None else (tokens, place)
            as_lemmas += line is bare
            start = sum(map(len, line[:place])) + place
            yield Usage(lemmas[index], side, " ".join(line), start, start + len(line[place]))
    if as_lemmas:
        logger.info("%s: %d uses have no token text and are read as lemmas.", folder, as_lemmas)


def read_dataset(root: Path, encoding: str, source: str | None, target: str | None) -> Dataset:
    if any(root.glob("data/*/uses.[ct]sv")):
        return _read_wug(root, encoding, source, target)
    listed = all(any(root.glob(f"usages_corpus{n}.jsonl*")) for n in (1, 2))
    official = all(any(root.glob(f"corpus{n}/lemma/*.txt*")) for n in (1, 2))
    if not (listed or official):
        raise SemconcError(
            f"{root} is not a dataset. Give a folder with data/WORD/uses.csv (word usage graphs), "
            "or with targets.txt and either corpus1/lemma and corpus2/lemma (SemEval-2020) or "
            "usages_corpus1.jsonl and usages_corpus2.jsonl."
        )
    if source or target:
        raise SemconcError(f"{root} has just two corpora: leave out --source and --target.")
    gold = _semeval_gold(root, encoding)
    usages: list[Usage] = []
    for side in (0, 1):
        if listed:
            usages += _listed_usages(root, side, encoding)
        else:
            usages += _corpus_usages(root / f"corpus{side + 1}", side, set(gold.index), encoding)
    return Dataset("SemEval-2020", ("corpus1", "corpus2"), usages, gold)
