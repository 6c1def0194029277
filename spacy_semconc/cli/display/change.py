"""What `compare` and `timeline` print."""

import shlex
from pathlib import Path
from typing import Any

import pandas as pd

from ...analyses.compare import FDR, IDENTICAL
from ...errors import some
from .tables import TOP, interval, number, plain, print_table


def _score_table(title: str, rows: pd.DataFrame, measure: str = "change") -> None:
    column, form = ("change_score", "+.2f") if measure == "change" else ("shift", ".3f")
    cells = [
        [
            *[row["word"], f"{row['freq_source']:,}", f"{row['freq_target']:,}"],
            number(row[column], form),
            interval(row[f"{measure}_low"], row[f"{measure}_high"], form),
            number(row[f"{measure}_q"], ".1g"),
        ]
        for _, row in rows.head(TOP).iterrows()
    ]
    print_table(title, ["word", "source uses", "target uses", column, "95% interval", "q"], cells)


def _directions(scores: pd.DataFrame, corrected: bool) -> None:
    """Findings by the change that they have at least; failing those, the largest scores."""
    for verdict, sign, bound in (("broader", 1, "change_high"), ("narrower", -1, "change_low")):
        title = f"{verdict.capitalize()} in the target"
        found = scores[scores["verdict"] == verdict]
        if corrected and len(found):
            _score_table(f"{title} ({len(found):,})", found.sort_values(bound, ascending=sign > 0))
            continue
        rows = scores[(sign * scores["change_score"] < 0) & (scores["note"] != IDENTICAL)]
        rows = rows.sort_values("change_score", ascending=sign > 0)
        if corrected:
            title += ": none beyond chance. The largest scores, which may be noise:"
            rows = rows.sort_values("note", kind="stable")
        _score_table(title, rows)


def _unscored_targets(run: dict[str, Any]) -> None:
    if run["unscored_targets"]:
        names = plain(some(run["unscored_targets"], 20))
        print(f"Targets without a score (too rare, or excluded): {names}.")


def show_comparison(scores: pd.DataFrame, out: Path, prog: str) -> None:
    run = scores.attrs["run"]
    _directions(scores, run["settings"]["corrected"])
    moved = scores[scores["shift_q"] < FDR].sort_values("shift_low", ascending=False)
    _score_table(f"Shifted in meaning ({len(moved):,})", moved, "shift")
    print(f"\nScored {len(scores):,} words: {out / 'scores.tsv'}")
    if untested := int(scores["change_p"].isna().sum()):
        print(f"{untested:,} have no p-value; the column 'note' says why.")
    if run["offset"] is not None:
        print(f"The median word's change_score (the offset) is {run['offset']:+.3f}.")
    if run["one_sided_words"]:
        print(f"{run['one_sided_words']:,} are frequent on one side only: {out / 'one_sided.tsv'}")
    _unscored_targets(run)
    words = shlex.join([out.as_posix(), str(plain(scores["word"].iloc[0]))])
    print(f"See the sentences: {prog} examples {words}")


def show_timeline(table: pd.DataFrame, out: Path) -> None:
    peaks = table[table["period"] == table["peak_period"]]
    found = peaks[peaks["shift_q"] < FDR]
    title = f"Greatest shifts from one period to the next ({len(found):,} beyond chance)"
    rows = [
        [
            *[
                row.word,
                f"{row.shift_since} to {row.period}",
                number(row.shift, ".3f"),
                number(row.shift_q, ".1g"),
            ],
            *[number(row.trend), number(row.trend_q, ".1g")],
        ]
        for row in peaks.head(TOP).itertuples()
    ]
    print_table(title, ["word", "periods", "shift", "q", "trend of log kappa", "q"], rows)
    run = table.attrs["run"]
    print(f"\n{run['words']:,} words in {len(run['corpora'])} periods: {out / 'timeline.tsv'}")
    print(f"The median word's trend is {run['median_trend']:+.3f} a period.")
    _unscored_targets(run)
