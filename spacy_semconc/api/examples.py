"""`semconc examples`."""

from functools import cache
from pathlib import Path
from typing import Unpack

import pandas as pd

from ..analyses.examples import COLUMNS, MAX_USES, broader_first, typical_examples
from ..corpus.normal import normal_form
from ..encoder.encoder import Encoder
from ..errors import SemconcError, logger, some
from ..report.dwug import require_new, write_uses
from ..settings import make_settings
from ..settings.common import StoredEncoderOptions
from ..store.corpus import Corpus
from ..store.spec import StoreSpec
from ..store.store import Store, is_store
from ..written import last_run
from .output import STORES

# Commands whose examples are a table already.
_LISTED = {"grammaticalize": "examples.tsv", "difficulty": "uses.tsv"}


def _listed(path: Path, word: str, n: int) -> pd.DataFrame:
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    form = " ".join(normal_form(word).split())
    rows = table[table["word"].str.casefold() == form.casefold()]
    if n < 1 or not rows["text"].any():
        raise SemconcError(
            f"{path} has no sentences of '{word}', or -n is under 1. It has those of the words "
            "that were asked or listed, unless --no-text was given: "
            f"{some(table['word'].unique())}."
        )
    if "kind" in rows:
        return rows.groupby("kind").head(n)
    return rows.loc[rows.index[:n].union(rows.index[-n:])]


def _corpora(out: Path) -> tuple[StoreSpec, dict[str, Corpus]]:
    for folders in ([STORES["source"], STORES["target"]], [STORES["periods"]], ["."]):
        if all(is_store(out / name) for name in folders):
            first, *others = (Store.open(out / name) for name in folders)
            for other in others:
                first.spec.require_same(other.spec, f"The stores in {out}")
            return first.spec, {k: v for x in (first, *others) for k, v in x.corpora.items()}
    raise SemconcError(f"{out} holds no results. Give the -o folder of compare, demo or timeline.")


def examples(
    output: str | Path,
    word: str,
    corpus: str | None = None,
    n: int = 10,
    *,
    against: str | None = None,
    max_uses: int = MAX_USES,
    dwug: str | Path | None = None,
    **options: Unpack[StoredEncoderOptions],
) -> pd.DataFrame:
    """The uses of a word that are most typical of one corpus and least of the other.

    Without `corpus`, they come from the one where the word is broader. `dwug` is a file to
    write with `n` from each, for annotation. After `difficulty`, they are the `n` nearest to
    the word's centre and the `n` farthest.
    """
    settings = make_settings(options)
    out = Path(output).expanduser()
    run, export = last_run(out), dwug and Path(dwug).expanduser()
    if export:
        require_new(export)
    if run.get("command") in _LISTED:
        table = _listed(out / _LISTED[run["command"]], word, n)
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
    spec, corpora = _corpora(out)
    names = [str(name) for name in (corpus, against) if name is not None]
    if len(corpora) == 2:
        names += [name for name in corpora if name not in names]
    if corpus is None and against is not None:
        names.reverse()
    if len(set(names)) != 2 or not set(names) <= set(corpora):
        raise SemconcError(
            f"Give --corpus and --against two different ones of: {some(corpora, 12)}."
        )
    chosen = {name: corpora[name] for name in names}
    if corpus is None and against is None:
        corrected = run.get("settings", {}).get("corrected", True)
        chosen = broader_first(word, chosen, spec.key, corrected)
        logger.info("From the corpus '%s'; --corpus chooses the other.", next(iter(chosen)))
    encoder = cache(lambda: Encoder.for_spec(spec.vectors, settings))

    def typical(pair: dict[str, Corpus]) -> pd.DataFrame:
        return typical_examples(word, pair, spec, encoder, n, max_uses, annotated=bool(export))

    table = typical(chosen)
    if export:
        other = typical(dict(reversed(chosen.items())))
        sides = dict(zip(chosen, (table, other), strict=True))
        parts = [sides[name] for name in corpora if name in sides]
        write_uses(
            pd.concat(x.assign(grouping=i) for i, x in enumerate(parts, 1)).assign(lemma=word),
            export,
        )
    return table[COLUMNS]
