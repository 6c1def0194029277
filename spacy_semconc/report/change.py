"""What the pages of `compare` and `timeline` share: verdicts, senses and their sentences."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from ..analyses.central_uses import central_uses
from ..analyses.judging import Judged
from ..analyses.senses import Senses
from ..methods.verdicts import VERDICTS, findings
from ..store.store import Store
from .figures import BLUE, GREEN, GREY, ORANGE, axis, scatter
from .html import Details, Panel, sentence
from .tables import Column, Spec, choice, option, values
from .wording import EXAMPLES, NO_TEXT, Q, Record, many

UNCHANGED, UNTESTED = "no change found", "not tested"
COLOURS = {UNCHANGED: GREY} | dict(zip(VERDICTS, (BLUE, ORANGE, GREEN), strict=True))
MAIN_FINDINGS = 4
# The bytes of a sentence with its source, on average.
_SENTENCE = 215
_WORDS_AT_ONCE = 500
_SHARES = ("share", "share_low", "share_high")
_HOW = {
    "broader": "its uses became more varied",
    "narrower": "its uses became less varied",
    "shifted": "its typical use moved",
}


def kinds(rows: pd.DataFrame, untested: pd.Series) -> pd.Series:
    """Each word's verdict, or why it has none."""
    return rows["verdict"].where(rows["verdict"] != "", np.where(untested, UNTESTED, UNCHANGED))


def in_words(rows: pd.DataFrame) -> pd.Series:
    """Each word's finding. One that does not rest on senses has only its verdict to go by."""
    return rows["finding"].where(rows["finding"] != "", rows["verdict"].map(_HOW).fillna(""))


def main_findings(rows: pd.DataFrame) -> pd.DataFrame:
    return findings(rows[rows["verdict"].isin(VERDICTS)])


def verdict_filter(rows: pd.DataFrame, apart: Mapping[str, str]) -> Spec:
    """On the column `kind`. `apart` has the labels of the kinds of word that were not scored."""
    rest = {UNCHANGED: ("none", UNCHANGED), UNTESTED: ("untested", UNTESTED)}
    rest |= {kind: (kind, label) for kind, label in apart.items()}
    options = [option("changed", matches=VERDICTS), *map(option, VERDICTS)]
    options += [option(*names, [kind]) for kind, names in rest.items() if kind in set(rows["kind"])]
    return choice("verdict", "verdict", "kind", options)


def least_change(basis: str) -> Column:
    if basis == "senses":
        meaning = "The share of a word's uses that moved between senses, at the least."
        return Column("least_change", "least change", "%", f"{meaning} It is a 95% bound.")
    meaning = "How far the word's typical use moved at the least, beyond what like words show."
    return Column("least_change", "least change", 3, meaning)


def explanations(basis: str) -> dict[str, str]:
    if basis == "senses":
        verdicts = (
            "A broader word gained a sense, and a narrower one lost a sense. A shifted word did "
            "both, or its senses' shares moved. Each needs a difference that is sure and large."
        )
    else:
        verdicts = (
            "A broader word's uses became more varied, and a narrower one's less. A shifted "
            "word's typical use moved. Each needs a difference beyond what like words show here."
        )
    return {
        "Verdict": verdicts,
        "Sense": "A group of like uses, found in all the text together and labelled with the "
        "words that mark it. It may be a meaning, a construction or a topic: read its sentences.",
        "Least change": least_change(basis).help,
        "q": Q,
    }


def support(rows: pd.DataFrame, basis: str, evidence: str) -> np.ndarray:
    """How sure each word's verdict is, or why it has none, for the page to fill in."""
    found, untested = rows["verdict"] != "", rows["kind"] == UNTESTED
    cases = {"It could not be tested: {note}.": untested}
    if basis == "senses":
        cases |= {
            "With 95% confidence, at least {least_change} of its uses moved between senses "
            "(q {sense_q}).": found,
            "Its uses form one sense.": (rows["senses"] == 1).fillna(False),
            "The shares of its {senses} senses differ (q {sense_q}), but not by enough for a "
            "verdict.": rows["sense_q"] < 0.05,
        }
        rest = "The shares of its {senses} senses differ no more than chance allows (q {sense_q})."
    else:
        sure = "With 95% confidence, it moved at least {least_change} further than like words."
        cases[sure] = found
        rest = "It differs no more than like words do, or not surely so."
    tests = [x.to_numpy(bool) for x in cases.values()]
    return np.select(tests, [f"{x} {evidence}" for x in cases], f"{rest} {evidence}").astype(object)


def lacks(store: Store, senses: Senses | None, basis: str) -> list[str]:
    """What this page has not, and why."""
    notes = []
    if senses is None:
        notes.append(
            "There are no senses here: the store is of an older format, which keeps no vectors of "
            "single uses. Verdicts rest on each word's mean vector. For senses, run on the corpus "
            "itself again."
        )
    elif basis != "senses":
        notes.append(
            "The encoder is not tuned on word senses, so its senses often follow topics. Verdicts "
            "rest on each word's mean vector instead."
        )
    if not has_text(store):
        notes.append("There are no sentences or labels here: the text was left out (--no-text).")
    return notes


def has_text(store: Store) -> bool:
    return any(corpus.has_text for corpus in store.corpora.values())


def panel(store: Store, unlisted: str, stored: bool = True, **more: Any) -> Panel:
    """Commands can show more of a word if the store is `stored` beside the page."""
    commands = {"sentences": EXAMPLES, "senses": "semconc senses ."} if stored else {}
    if not has_text(store):
        reason, commands["sentences"] = NO_TEXT, ""
    elif all(corpus.keeps_uses for corpus in store.corpora.values()):
        reason = "The page has no room for this word's sentences."
    else:
        reason = "This store is of an older format, and keeps no sample of this word's uses."
    shown = "These sentences were chosen for being typical, and so are no fair sample."
    shown += " The command “semconc examples” with --random draws one." * stored
    return Panel(unlisted, reason, shown, commands, **more)


def by_importance(rows: pd.DataFrame) -> list[str]:
    """Words with a verdict come soonest, but the first words of every kind get their turn."""
    found = rows["kind"].isin(VERDICTS)
    place = rows.groupby(rows["kind"].mask(found, "")).cumcount() + 1
    return rows["word"].iloc[np.argsort(place * np.where(found, 1, 4), kind="stable")].tolist()


def batches(words: Sequence[str]) -> Iterator[Sequence[str]]:
    return (words[x : x + _WORDS_AT_ONCE] for x in range(0, len(words), _WORDS_AT_ONCE))


def sense_name(number: int, label: str) -> str:
    return f"Sense {number}: {label}" if label else f"Sense {number}"


def moved_senses(result: Judged, words: pd.Series) -> dict[str, tuple[int, str]]:
    """For words whose verdicts rest on senses: the sense of the finding, and a name for both."""
    if result.senses is None or result.basis != "senses":
        return {}
    rows = result.senses.table[result.senses.table["word"].isin(words)]
    labels = rows.groupby(["word", "sense"])["label"].first()
    return {
        word: (sense, f"{word} ({labels[word, sense] or f'sense {sense}'})")
        for word, sense in zip(words, result.senses.scores["finding_sense"][words], strict=True)
    }


def senses_of(
    senses: Senses | None, words: Sequence[str], names: Sequence[str]
) -> dict[str, list[Spec]]:
    """Each word's senses, with their shares in the corpora `names`."""
    found: dict[str, list[Spec]] = {}
    if senses is None:
        return found
    rows = senses.table[senses.table["word"].isin(words)]
    numbers = rows.groupby(["word", "sense"], sort=False).ngroup().to_numpy()
    heads = rows.drop_duplicates(["word", "sense"])
    shares = np.full((len(heads), len(_SHARES), len(names)), np.nan)
    shares[numbers, :, pd.Index(names).get_indexer(rows["corpus"])] = rows[list(_SHARES)]
    for head, own in zip(heads.itertuples(), shares, strict=True):
        facts = [head.pos, head.phrase and f"mostly in “{head.phrase}”"]
        if len(names) > 2:
            facts.append(f"first seen in {head.first_seen}, last in {head.last_seen}")
        sense = {"sense": int(head.sense), "name": sense_name(head.sense, head.label)}
        sense |= {"about": "; ".join(filter(None, facts)), "shares": [values(x, "%") for x in own]}
        found.setdefault(head.word, []).append(sense)
    return found


def sense_numbers(senses: Senses | None, words: Sequence[str], names: Sequence[str]) -> Details:
    for batch in batches(words):
        found = senses_of(senses, batch, names)
        yield from ((word, {"senses": found[word]}) for word in batch if word in found)


def sentences(
    store: Store, senses: Senses | None, words: Sequence[str], room: int, cited: bool = True
) -> Details:
    if not has_text(store):
        return
    inventories = senses.inventories if senses else {}
    uses = central_uses(list(store.corpora.values()), words, inventories, room // _SENTENCE)
    uses = uses if cited else uses.assign(document="")
    for word, own in groupby(uses.to_numpy(object).tolist(), lambda use: use[0]):
        groups = [
            {"sense": sense, "uses": [[*sentence(*use[3:]), use[2]] for use in group]}
            for sense, group in groupby(own, lambda use: use[1])
        ]
        yield word, groups


def overview(rows: pd.DataFrame, subject: str, basis: str) -> list[Spec]:
    scored = rows[rows["kind"].isin(COLOURS)]
    y = axis("least change", "percent" if basis == "senses" else "zero")
    return scatter(
        f"Change against frequency{subject}",
        least_change(basis).help,
        scored.assign(group=scored["kind"]),
        ("uses", axis("uses in all", "log")),
        ("least_change", y),
        main_findings(rows)["word"][:30],
        COLOURS,
    )


def listed(run: Record, where: str) -> str:
    """Which words have a row."""
    settings = run["settings"]
    chosen = settings["exclude"] or settings["targets"] or run["store"]["targets"]
    return (
        f"The table lists words with at least {settings['min_count']} uses {where}"
        + ", as far as --targets and --exclude allow" * bool(chosen)
        + "."
    )


def changed(run: Record, words: int) -> str:
    return f"{sum(run['verdicts'].values()):,} of {many(words, 'word')} changed"
