"""`semconc examples`."""

from pathlib import Path
from typing import Unpack

import pandas as pd

from ..analyses.difficulty.examples import sentences_of_word
from ..analyses.examples import find_examples
from ..corpus.normal import normal_form
from ..errors import SemconcError, some
from ..report.dwug import require_new, write_uses
from ..settings import make_settings
from ..settings.common import StoredEncoderOptions
from ..written import last_run
from .senses import open_entry


def _of_candidate(out: Path, word: str, n: int) -> pd.DataFrame:
    path = out / "examples.tsv"
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    form = " ".join(normal_form(word).split())
    rows = table[table["word"].str.casefold() == form.casefold()]
    if n < 1 or not rows["text"].any():
        raise SemconcError(
            f"{path} has no sentences of '{word}', or -n is under 1. It has those of the words "
            "that were asked or listed, unless --no-text was given: "
            f"{some(table['word'].unique())}."
        )
    return rows.groupby("kind").head(n)


# Commands whose examples are a table already.
_LISTED = {"grammaticalize": _of_candidate, "difficulty": sentences_of_word}


def examples(
    output: str | Path,
    word: str,
    corpus: str | None = None,
    n: int = 10,
    *,
    against: str | None = None,
    sense: int | str | None = None,
    senses: str | Path | None = None,
    random: bool = False,
    seed: int | None = None,
    max_uses: int | None = None,
    dwug: str | Path | None = None,
    **options: Unpack[StoredEncoderOptions],
) -> pd.DataFrame:
    """The uses of a word that are most typical of one corpus and least of the other.

    Without `corpus`, they come from the one where the word is broader. `sense`, a number or a
    label, gives that sense's `n` most central uses in each corpus, and `random` a fair sample of
    `n` from each. `dwug` is a file to write with `n` from each, for annotation. After
    `difficulty`, they are the `n` nearest to the word's centre and the `n` farthest.
    """
    make_settings(options)
    out = Path(output).expanduser()
    command, export = last_run(out).get("command"), dwug and Path(dwug).expanduser()
    if export:
        require_new(export)
    if command in _LISTED:
        if random or (sense, senses, seed) != (None, None, None):
            raise SemconcError(
                f"{out} holds the results of `{command}`, whose examples are listed already. For "
                "senses and random samples, give a store, or the folder of compare or timeline."
            )
        table = _LISTED[command](out, word, n)
        if export:
            groups = (
                table["kind"]
                if "kind" in table
                else table["counted"].map({"True": "counted", "False": "left out"})
            )
            write_uses(
                table.assign(lemma=table["word"], word=table["text"], grouping=groups), export
            )
        return table
    entry = open_entry(out, word, senses, options)
    table, rows = find_examples(
        entry,
        corpus,
        against,
        n,
        max_uses=max_uses,
        sense=sense,
        random=random,
        seed=seed,
        both=bool(export),
    )
    if export:
        # DWUG numbers its periods from 1. Of two corpora, the target is 2 even if it stands alone.
        names = [x for x in entry.corpora if len(entry.corpora) == 2 or x in set(rows["corpus"])]
        rows = rows.assign(lemma=word, grouping=[names.index(x) + 1 for x in rows["corpus"]])
        write_uses(rows.sort_values("grouping", kind="stable"), export)
    return table
