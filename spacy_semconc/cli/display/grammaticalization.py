"""What `grammaticalize` prints."""

from pathlib import Path

import pandas as pd

from .tables import interval, number, print_table


def show_grammaticalization(table: pd.DataFrame, out: Path) -> None:
    metrics, scored = table.attrs["metrics"], table[table["note"] == ""]
    rows = [
        [
            x.word,
            f"{x.measured:,}",
            f"{x.share:.0%}",
            f"{x.grammaticalization:+.3f}",
            interval(x.low, x.high, "+.3f"),
        ]
        for x in scored.itertuples()
    ]
    print_table(
        "From function word to content word",
        ["word", "measured uses", "tagged share", "degree", "95% interval"],
        rows,
    )
    if len(scored) < len(table):
        missing = table[table["note"] != ""].groupby("note", sort=False)["word"].agg(", ".join)
        print("\nWithout a degree (the column `remedy` says what would give one):")
        for note, words in missing.items():
            print(f"  {words}: {note}")
    for scale, name in (("hayashi", "Hayashi"), ("kortmann", "Kortmann and König")):
        ours, frequency = (
            metrics["measures"][x][scale] for x in ("grammaticalization", "frequency")
        )
        if ours["spearman"] is not None:
            print(
                f"\nSpearman with {name}, {ours['words']} words: {ours['spearman']:.2f} "
                f"(95%: {interval(ours['low'], ours['high'], '.2f')}), and with frequency "
                f"partialled out {number(ours['partial'], '.2f')}. Frequency alone: "
                f"{number(frequency['spearman'], '.2f')}."
            )
    print(f"Wrote {out / 'grammaticalization.tsv'}")
