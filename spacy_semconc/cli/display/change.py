"""What `compare` and `timeline` print."""

import shlex
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import some
from ...methods.change import IDENTICAL
from ...methods.verdicts import findings
from .tables import TOP, interval, number, plain, print_table

_TITLES = {
    "broader": "Broader in the target",
    "narrower": "Narrower in the target",
    "shifted": "Shifted in meaning",
}


def _evidence(rows: pd.DataFrame, basis: str) -> dict[str, pd.Series]:
    """How large and how sure the findings are."""
    if basis == "senses":
        least = rows["least_change"].map("{:.0%}".format)
        return {"moved at least": least, "q": rows["sense_q"].map("{:.1g}".format)}
    return {"shift beyond like words": rows["least_change"].map("{:.3f}".format)}


def _print_findings(title: str, rows: pd.DataFrame, basis: str, **first: pd.Series) -> None:
    columns = {"word": rows["word"]} | first | _evidence(rows, basis)
    if (rows["finding"] != "").any():
        columns["finding"] = rows["finding"]
    print_table(title, list(columns), pd.DataFrame(columns).head(TOP).to_numpy())


def _largest_scores(scores: pd.DataFrame) -> None:
    """The two ends of the paper's ranking, which are not verdicts."""
    rows = scores[scores["note"] != IDENTICAL].sort_values("change_score")
    for title, own in (
        ("Lowest change scores (less concentrated in the target)", rows[rows["change_score"] < 0]),
        ("Highest change scores (more concentrated)", rows[rows["change_score"] > 0][::-1]),
    ):
        cells = [
            [
                *[row.word, f"{row.freq_source:,}", f"{row.freq_target:,}"],
                *[number(row.change_score), interval(row.change_low, row.change_high)],
                number(row.change_q, ".1g"),
            ]
            for row in own.head(TOP).itertuples()
        ]
        header = ["word", "source uses", "target uses", "change_score", "95% interval", "q"]
        print_table(title, header, cells)


def _counts(run: dict[str, Any]) -> str:
    each = ", ".join(f"{count:,} {name}" for name, count in run["verdicts"].items())
    return f"{sum(run['verdicts'].values()):,} of {run['words']:,} words have a verdict ({each})"


def _where_next(table: pd.DataFrame, out: Path, prog: str) -> None:
    run, first = table.attrs["run"], [*findings(table)["word"][:1], table["word"].iloc[0]][0]
    _unscored_targets(run)
    if run["edited_senses"]:
        print(f"Senses as you edited them: {plain(some(run['edited_senses'], 20))}.")
    unsure = table[table["senses"].notna() & table["sense_p"].isna()]["word"].nunique()
    if unsure and run["verdicts_from"] == "senses":
        print(f"In too few documents to tell a sense from a text's topic: {unsure:,}.")
    words = shlex.join([out.as_posix(), str(plain(first))])
    if table["senses"].notna().any():
        print(f"Each word's senses and their shares: {out / 'senses.tsv'}")
    print(f"See the sentences: {prog} examples {words}")


def _unscored_targets(run: dict[str, Any]) -> None:
    if run["unscored_targets"]:
        names = plain(some(run["unscored_targets"], 20))
        print(f"Targets without a score (too rare, or excluded): {names}.")


def show_comparison(scores: pd.DataFrame, out: Path, prog: str) -> None:
    run, found = scores.attrs["run"], findings(scores)
    if not run["settings"]["corrected"]:
        _largest_scores(scores)
    for verdict, count in run["verdicts"].items():
        rows = found[found["verdict"] == verdict]
        uses = rows["freq_source"].map("{:,}".format), rows["freq_target"].map("{:,}".format)
        sizes = dict(zip(("source uses", "target uses"), uses, strict=True))
        _print_findings(f"{_TITLES[verdict]} ({count:,})", rows, run["verdicts_from"], **sizes)
    print(f"\n{_counts(run)}.")
    print(f"Scored {len(scores):,} words: {out / 'scores.tsv'}")
    if untested := int(scores["change_p"].isna().sum()):
        print(f"Without a p-value: {untested:,}. The column 'note' says why.")
    if run["offset"] is not None:
        print(f"The median word's change_score (the offset) is {run['offset']:+.3f}.")
    if run["one_sided_words"]:
        print(f"{run['one_sided_words']:,} are frequent on one side only: {out / 'one_sided.tsv'}")
    _where_next(scores, out, prog)


def show_timeline(table: pd.DataFrame, out: Path, prog: str) -> None:
    run, found = table.attrs["run"], findings(table)
    spans = [f"{x.changed_after} and {x.changed_by}" for x in found.itertuples()]
    columns = {"verdict": found["verdict"], "between": pd.Series(spans, found.index, object)}
    _print_findings(
        f"The greatest changes ({len(found):,})", found, run["verdicts_from"], **columns
    )
    print(f"\n{_counts(run)}.")
    print(f"{run['words']:,} words in {len(run['corpora'])} periods: {out / 'timeline.tsv'}")
    if run["median_trend"] is not None:
        print(f"The median word's trend is {run['median_trend']:+.3f} a period.")
    _where_next(table, out, prog)
