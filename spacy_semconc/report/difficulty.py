"""The page of `difficulty`."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ..analyses.difficulty.scoring import Result
from . import difficulty_answers, wording
from .change import batches, sense_name
from .figures import axis, scatter
from .html import Details, Page, Panel, sentence
from .names import corpus_name
from .tables import Column, Spec, choice, counts, frequency, option, table, values
from .wording import Record

_LEVELS = ("A1", "A2", "B1", "B2", "C")
_MAIN_FINDINGS = 4
_LINE = ["left", "text", "right", "document", "date"]
# The first words get the more sentences, and a sentence behind each point of their plane.
_IN_FULL = 150
_SHOWN, _SHOWN_BRIEFLY, _POINTS = 3, 2, 30


def _rows(result: Result) -> pd.DataFrame:
    rows, counting = result.table, result.metrics["counting"]
    summary = np.select(
        [rows["difficulty"].isna(), rows["level"] != ""],
        [
            "“{word}” has no difficulty.",
            "“{word}” is at level {level}, with a difficulty of {difficulty}.",
        ],
        "“{word}” has a difficulty of {difficulty}.",
    )
    uses = np.select(
        [rows["freq"] == 0, (rows["adjusted_freq"] == rows["freq"]) | (counting == "all")],
        ["The corpus has no use of it.", "Every use counts: it has {freq}."],
        "Of its {freq} uses, {adjusted_freq} count.",
    )
    answers = np.where(rows["answers"] > 0, " Of its {answers} answers, {known} were right.", "")
    forms = np.where(rows["forms"].str.contains(","), " Its forms: {forms}.", "")
    return rows.assign(
        tested=np.where(rows["answers"] > 0, "tested", "untested"),
        forms=rows["forms"].where(rows["forms"] != rows["word"], ""),
        summary=summary,
        support=np.char.add(np.char.add(uses, answers), forms),
    )


def _columns(rows: pd.DataFrame, adjusted: bool) -> list[Column]:
    answers = [Column("answers", "answers", 0), Column("known", "known by", "%")]
    return [
        Column("word", "word"),
        *[Column("level", "level")] * bool((rows["level"] != "").any()),
        Column("difficulty", "difficulty", 2),
        Column("freq", "uses", 0),
        Column("adjusted_freq", "uses that count", 0, place="table" if adjusted else "saved"),
        *answers * bool((rows["answers"] > 0).any()),
        Column("forms", place="saved"),
        *(Column(x, place="panel") for x in ("tested", "summary", "support")),
    ]


def _by_importance(rows: pd.DataFrame) -> list[str]:
    """Tested words and others take turns, the most frequent of each first."""
    rows = rows[rows["freq"] > 0]
    return rows["word"].iloc[np.argsort(rows.groupby("tested").cumcount(), kind="stable")].tolist()


def _senses(result: Result, words: Sequence[str]) -> Details:
    """Of the words that have several."""
    some = result.metrics["counting"] == "senses"
    for batch in batches(words):
        found: dict[str, list[Spec]] = {}
        for x in result.senses[result.senses["word"].isin(batch)].itertuples():
            about = f"{wording.many(x.uses, 'use')}, {x.share:.0%} of all."
            about += (" They count." if x.counted else " They do not count.") * some
            sense = {"sense": x.sense, "name": sense_name(x.sense, x.label), "about": about}
            found.setdefault(x.word, []).append(sense)
        yield from ((word, {"senses": found[word]}) for word in batch if found.get(word, [])[1:])


def _by_region(own: pd.DataFrame, lines: np.ndarray, plane: bool, in_full: bool) -> list[Spec]:
    """The nearest uses first among those that count, and the farthest among the others."""
    counted, placed = own["counted"].to_numpy(bool), own["distance"].notna().to_numpy()
    inside, outside = "inside the circle", "outside the circle"
    if not plane:
        inside, outside = "near the word's centre", "far from it"
    places = {
        f"Counted: {inside}": np.flatnonzero(placed & counted),
        f"Not counted: {outside}": np.flatnonzero(placed & ~counted)[::-1],
    }
    groups = []
    for name, at in places.items():
        at = at[np.unique(np.linspace(0, len(at) - 1, min(len(at), _POINTS)).round().astype(int))]
        read = lines[at[: None if in_full and plane else _SHOWN]]
        group = {"name": name, "uses": [sentence(*x) for x in read if x[1]], "shown": _SHOWN}
        points = {x: values(own[x].to_numpy()[at], 2) for x in ("x", "y")}
        groups.append(group | points if plane else group)
    return groups


def _has_circle(result: Result) -> bool:
    return result.metrics["projection"] == "plane" and math.isfinite(result.plane_radius)


def _sentences(result: Result, words: Sequence[str], room: int) -> Details:
    """They are found a word at a time, so no `room` need be planned."""
    uses, places = result.uses, result.uses.groupby("word").indices
    lines = uses[_LINE].fillna("").to_numpy(object)
    senses, plane = uses["sense"].to_numpy(), _has_circle(result)
    placed = uses["distance"].notna().to_numpy()
    for number, word in enumerate(word for word in words if word in places):
        at, in_full = places[word], number < _IN_FULL
        if result.metrics["counting"] == "region":
            if placed[at].any():
                yield word, _by_region(uses.iloc[at], lines[at], plane, in_full)
            else:
                yield word, [{"uses": [sentence(*x) for x in lines[at[:_SHOWN]] if x[1]]}]
            continue
        most = _SHOWN if in_full else _SHOWN_BRIEFLY
        groups = [
            {"sense": sense, "uses": [sentence(*x) for x in lines[own[:most]] if x[1]]}
            for sense in np.unique(senses[at]).tolist()
            for own in [at[senses[at] == sense]]
        ]
        yield word, groups


def _figures(rows: pd.DataFrame, adjusted: bool, corpus: str) -> list[Spec]:
    rows, uses = rows[rows["freq"] > 0], ("freq", axis("uses in the corpus", "log"))
    title = f"Difficulty against frequency, {corpus}"
    caption = "Of two words with as many uses, the higher is the harder."
    return scatter(title, caption, rows, uses, ("difficulty", "difficulty")) + scatter(
        f"Adjusted against raw frequency, {corpus}",
        "Words below the diagonal have uses that do not count.",
        rows[(rows["adjusted_freq"] > 0) & adjusted],
        uses,
        ("adjusted_freq", axis("uses that count", "log")),
        diagonal=True,
    )


def _findings(rows: pd.DataFrame) -> dict[str, str]:
    """The hardest of the words that a reader of this corpus will often meet."""
    common = (
        rows[: max(len(rows) // 20, 20)].query("freq > 0").nlargest(_MAIN_FINDINGS, "difficulty")
    )
    return {
        x.word: f"among the hardest of the frequent words, with {wording.many(x.freq, 'use')}"
        + f"; level {x.level}" * bool(x.level)
        for x in common.itertuples()
    }


def _methods(result: Result, run: Record, corpus: str) -> str:
    return (
        f"{wording.software(run)} The corpus was “{corpus}”. {wording.corpora(run)} We counted "
        f"{wording.KEYS[run['settings']['key']]}. The encoder was {wording.encoder(run)}. "
        f"{result.metrics['method']} {result.metrics['rule']} "
        f"{difficulty_answers.methods(result.metrics, run)}"
    ).strip()


def difficulty_page(result: Result, run: Record) -> Page:
    rows, metrics, corpus = _rows(result), result.metrics, corpus_name(run["inputs"][0])
    words, text = _by_importance(rows), run["settings"]["text"]
    adjusted = metrics["counting"] != "all"
    levels = choice("level", "level", "level", [option(x, f"at {x}") for x in _LEVELS])
    tested = choice("tested", "answers", "tested", map(option, ("tested", "untested")))
    filters = [tested] * bool(len(result.learners)) + [levels] * bool(metrics["levels"])
    explanations = {
        "Difficulty": "A learner whose ability equals it has an even chance of knowing the word.",
        "Uses that count": metrics["rule"],
    }
    if metrics["levels"]:
        graded = "a graded word list" if run["settings"]["levels"] else "CEFR-J"
        explanations["Level"] = f"A1 to B2 are by cut-offs from {graded}. C is an extrapolation."
    notes = [metrics["rule"]]
    if missing := len(metrics["missing_words"]):
        notes.append(f"The corpus has no use of {wording.many(missing, 'tested word')}.")
    panel = Panel(
        unlisted="The table lists the corpus's words, and those that were tested.",
        no_sentences="The page has no sentences of this word." if text else wording.NO_TEXT,
        commands={"sentences": wording.EXAMPLES * text},
    )
    if _has_circle(result):
        caption = f"Up to {_POINTS} uses on each side. Only those inside the circle count."
        panel.region = {"radius": round(result.plane_radius, 3), "caption": caption}
    return Page(
        title=f"How hard the words are: {corpus}",
        lead=f"{wording.many(len(rows), 'word')}, from {wording.sizes(run)}. "
        + difficulty_answers.lead(result),
        counts=[count for filter in filters for count in counts(rows, filter)],
        findings=_findings(rows),
        explanations=explanations,
        notes=notes,
        methods=_methods(result, run, corpus),
        sources=[wording.FREQUENCY, *(metrics["levels"] or {}).get("credit", ())],
        words=table(
            "Words",
            "The most frequent come first.",
            rows,
            _columns(rows, adjusted),
            [*filters, frequency("freq")],
        ),
        panel=panel,
        figures=difficulty_answers.figures(result, corpus) + _figures(rows, adjusted, corpus),
        tables=difficulty_answers.tables(result),
        numbers=_senses(result, words) if metrics["counting"] != "region" else (),
        sentences=partial(_sentences, result, words),
    )
