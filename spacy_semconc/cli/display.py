"""What each command prints when it is done."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..errors import some
from ..jobs.dry_run import Plan
from ..methods.change import FDR, IDENTICAL
from ..report.html import REPORT
from ..tsv import to_tsv

_TOP = 10
_REPORTING = ("compare", "demo", "timeline", "evaluate", "grammaticalize", "difficulty")


def _plain(value: object) -> Text:
    """Corpus text is neither markup nor terminal codes."""
    return Text("".join(c if c.isprintable() else " " for c in str(value)))


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for i, name in enumerate(header):
        table.add_column(name, justify="right" if i else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_plain, row))
    print(f"\n{title}")
    if table.row_count:
        # A file or a pipe has no width to fold at.
        Console(highlight=False, width=None if sys.stdout.isatty() else 200).print(table)
    else:
        print("  none")


def _number(value: float | None, form: str = "+.2f") -> str:
    return "-" if value is None or pd.isna(value) else format(value, form)


def _interval(low: float | None, high: float | None, form: str = "+.2f") -> str:
    return "-" if pd.isna(low) else f"{_number(low, form)} to {_number(high, form)}"


def _score_table(title: str, rows: pd.DataFrame, measure: str = "change") -> None:
    column, form = ("change_score", "+.2f") if measure == "change" else ("shift", ".3f")
    cells = [
        [
            *[row["word"], f"{row['freq_source']:,}", f"{row['freq_target']:,}"],
            _number(row[column], form),
            _interval(row[f"{measure}_low"], row[f"{measure}_high"], form),
            _number(row[f"{measure}_q"], ".1g"),
        ]
        for _, row in rows.head(_TOP).iterrows()
    ]
    _table(title, ["word", "source uses", "target uses", column, "95% interval", "q"], cells)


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
        names = _plain(some(run["unscored_targets"], 20))
        print(f"Targets without a score (too rare, or excluded): {names}.")


def _comparison(scores: pd.DataFrame, out: Path, prog: str) -> None:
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
    words = shlex.join([out.as_posix(), str(_plain(scores["word"].iloc[0]))])
    print(f"See the sentences: {prog} examples {words}")


def _examples(table: pd.DataFrame) -> None:
    if not sys.stdout.isatty() or "score" not in table:
        sys.stdout.write(to_tsv(table))
        return
    console = Console(highlight=False)
    for row in table.itertuples():
        line = Text(f"{row.score:.3f}  ") + _plain(f"{row.left} ".lstrip())
        line.append(str(_plain(row.word)), "bold reverse")
        line += _plain(f" {row.right}")
        console.print(line.append(f"  ({_plain(row.document)})\n", "dim"))


def _timeline(table: pd.DataFrame, out: Path) -> None:
    peaks = table[table["period"] == table["peak_period"]]
    found = peaks[peaks["shift_q"] < FDR]
    title = f"Greatest shifts from one period to the next ({len(found):,} beyond chance)"
    rows = [
        [
            *[
                row.word,
                f"{row.shift_since} to {row.period}",
                _number(row.shift, ".3f"),
                _number(row.shift_q, ".1g"),
            ],
            *[_number(row.trend), _number(row.trend_q, ".1g")],
        ]
        for row in peaks.head(_TOP).itertuples()
    ]
    _table(title, ["word", "periods", "shift", "q", "trend of log kappa", "q"], rows)
    run = table.attrs["run"]
    print(f"\n{run['words']:,} words in {len(run['corpora'])} periods: {out / 'timeline.tsv'}")
    print(f"The median word's trend is {run['median_trend']:+.3f} a period.")
    _unscored_targets(run)


def _evaluation(metrics: dict[str, Any], out: Path) -> None:
    def cell(value: float | None, low: float | None, high: float | None, words: int = 0) -> str:
        return "-" if value is None else f"{value:.2f} [{low:.2f},{high:.2f}]"

    rows = [[name, *(cell(**x) for x in row.values())] for name, row in metrics["measures"].items()]
    title = f"Agreement with gold on {metrics['words']} words, with 95% intervals"
    _table(title, ["measure", "Spearman", "accuracy", "r with entropy"], rows)
    breadth = cell(metrics["breadth_pearson"], *metrics["intervals"]["breadth_pearson"])
    print(f"\nBreadth, r of -change_score with the gain in entropy: {breadth}")
    print(f"Wrote {out / 'metrics.json'} and {out / 'scores.tsv'}")


def _grammaticalization(table: pd.DataFrame, out: Path) -> None:
    metrics, scored = table.attrs["metrics"], table[table["note"] == ""]
    rows = [
        [
            x.word,
            f"{x.freq:,}",
            f"{x.share:.0%}",
            f"{x.grammaticalization:+.3f}",
            _interval(x.low, x.high, "+.3f"),
        ]
        for x in scored.itertuples()
    ]
    _table(
        "From function word to content word",
        ["word", "tagged uses", "of all", "degree", "95% interval"],
        rows,
    )
    if len(scored) < len(table):
        _table(
            "Without a degree", ["word", "why"], table[table["note"] != ""][["word", "note"]].values
        )
    for scale, name in (("hayashi", "Hayashi"), ("kortmann", "Kortmann and König")):
        ours, plain = (metrics["measures"][x][scale] for x in ("grammaticalization", "frequency"))
        if ours["spearman"] is not None:
            print(
                f"\nSpearman with {name}, {ours['words']} words: {ours['spearman']:.2f} "
                f"(p = {ours['p']:.1g}); of plain frequency: {_number(plain['spearman'], '.2f')}"
            )
    print(f"Wrote {out / 'grammaticalization.tsv'}")


def _difficulty(table: pd.DataFrame, out: Path) -> None:
    metrics = table.attrs["metrics"]
    for name, found in [("the whole corpus", metrics), *metrics["domains"].items()]:
        rows = [
            [
                model,
                *(_number(x["unseen"][k], ".3f") for k in ("accuracy", "auc", "log_loss")),
                _number(x.get("left_out"), ".0%"),
            ]
            for model, x in found["models"].items()
        ]
        title = f"On {metrics['split']['unseen_words']:,} words withheld from training, with {name}"
        _table(title, ["predictor", "accuracy", "AUC", "log loss", "uses left out"], rows)
    if metrics["projection"] is None:
        print("\nLeaving out uses did not help on validation words, so adjusted_freq equals freq.")
    print(f"\nScored {len(table):,} words: {out / 'difficulty.tsv'}")


def _plan(plan: Plan) -> None:
    rows = [
        [name, f"{documents:,}", f"{words:,}"] for name, documents, words in plan.corpora.values
    ]
    _table("A run would read", ["corpus", "documents", "words"], rows)
    if plan.unassigned:
        print(f"\nUnassigned: {_plain(some(plan.unassigned))}.")
    for name, value in plan.notes.items():
        if value and name == "first_error":
            print(f"A run would stop here: {_plain(value)}")
        elif value:
            if isinstance(value, dict):
                value = [f"{key} ({detail})" for key, detail in value.items()]
            listed = some(value) if isinstance(value, list) else value
            print(f"{name.replace('_', ' ').capitalize()}: {_plain(listed)}")
    if plan.encoded_share < 1:
        print(f"The sentences with --targets are about {plan.encoded_share:.1%} of the text.")
    print(
        f"Estimated time on this machine: {timedelta(seconds=round(plan.seconds))} "
        "(hours:minutes:seconds)"
    )


def show(command: str, result: Any, output: str, prog: str) -> None:
    out = Path(output)
    if isinstance(result, Plan):
        _plan(result)
    elif command == "grammaticalize":
        _grammaticalization(result, out)
    elif command == "difficulty":
        _difficulty(result, out)
    elif command == "unknown":
        sys.stdout.write(to_tsv(result))
    elif command in ("compare", "demo"):
        _comparison(result, out, prog)
    elif command == "examples":
        _examples(result)
    elif command == "timeline":
        _timeline(result, out)
    elif command == "evaluate":
        _evaluation(result, out)
    if command in _REPORTING and not isinstance(result, Plan):
        print(f"To explore, open {out / REPORT}")
