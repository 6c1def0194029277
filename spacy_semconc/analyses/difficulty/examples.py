"""Any word's sentences, from the output folder of `difficulty`."""

from pathlib import Path

import pandas as pd

from ...errors import SemconcError
from ...learners.responses import headword
from ...tsv import as_text

USES = "uses.tsv"
WORDS = "difficulty.tsv"


def _read(path: Path) -> pd.DataFrame:
    if not path.is_file():
        raise SemconcError(f"There is no file {path}. Run difficulty again.")
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)


def sentences_of_word(out: Path, word: str, n: int) -> pd.DataFrame:
    """The `n` uses nearest to a word's centre and the `n` farthest. A form finds its lemma."""
    if n < 1:
        raise SemconcError(f"-n cannot be {n}. Give 1 or more.")
    table, form = _read(out / USES), as_text(headword(word, "lower"))
    rows = table[table["word"] == as_text(headword(word, "text"))]
    if rows.empty:
        rows = table[table["word"].str.lower() == form]
    if rows.empty and "forms" in (words := _read(out / WORDS)):
        holds = (", " + words["forms"].str.lower() + ", ").str.contains(f", {form}, ", regex=False)
        rows = table[table["word"].isin(words["word"][holds].head(1))]
    if not rows["text"].any():
        cause = "the corpus lacks it" if rows.empty else "the run was made with --no-text"
        raise SemconcError(
            f"{out / USES} has no sentences of '{word}': {cause}. {out / WORDS} lists the words; "
            "give phrases to difficulty with --targets."
        )
    return rows.loc[rows.index[:n].union(rows.index[-n:])]
