"""What `grammaticalize` prints."""

from pathlib import Path

import pandas as pd

from .tables import interval, number, print_table


def show_grammaticalization(table: pd.DataFrame, out: Path) -> None:
    metrics, scored = table.attrs["metrics"], table[table["note"] == ""]
    rows = [
        [
            x.word,
            f"{x.freq:,}",
            f"{x.share:.0%}",
            f"{x.grammaticalization:+.3f}",
            interval(x.low, x.high, "+.3f"),
        ]
        for x in scored.itertuples()
    ]
    print_table(
        "From function word to content word",
        ["word", "tagged uses", "of all", "degree", "95% interval"],
        rows,
    )
    if len(scored) < len(table):
        print_table(
            "Without a degree", ["word", "why"], table[table["note"] != ""][["word", "note"]].values
        )
    for scale, name in (("hayashi", "Hayashi"), ("kortmann", "Kortmann and König")):
        ours, frequency = (
            metrics["measures"][x][scale] for x in ("grammaticalization", "frequency")
        )
        if ours["spearman"] is not None:
            print(
                f"\nSpearman with {name}, {ours['words']} words: {ours['spearman']:.2f} "
                f"(p = {ours['p']:.1g}); of plain frequency: {number(frequency['spearman'], '.2f')}"
            )
    print(f"Wrote {out / 'grammaticalization.tsv'}")
