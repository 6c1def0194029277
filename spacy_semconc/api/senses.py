"""`semconc senses`, and opening a word's entry in an output folder."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from ..analyses.entry import Entry
from ..analyses.sense_edits import read_edits
from ..analyses.uses import find_key
from ..encoder.encoder import Encoder
from ..errors import SemconcError
from ..settings import make_settings
from ..store.corpus import Corpus, side_by_side
from ..store.spec import StoreSpec
from ..store.store import Store, is_store
from ..written import last_run
from .output import STORES

# The settings of a run that decide which side a word's examples come from.
_OF_RUN = ("min_count", "corrected")


def _corpora(out: Path) -> tuple[StoreSpec, dict[str, Corpus]]:
    for folders in ([STORES["source"], STORES["target"]], [STORES["periods"]], ["."]):
        if all(is_store(out / name) for name in folders):
            first, *others = (Store.open(out / name) for name in folders)
            for other in others:
                first.spec.require_same(other.spec, f"The stores in {out}")
            corpora = {k: v for x in (first, *others) for k, v in x.corpora.items()}
            return first.spec, side_by_side(corpora)
    raise SemconcError(
        f"{out} holds no results. Give the -o folder of compare, demo or timeline, or a store."
    )


def open_entry(
    out: Path, word: str, senses: str | Path | None, options: Mapping[str, Any]
) -> Entry:
    """The senses are as the file `senses` has them edited, or else the folder's senses.tsv."""
    of_run = last_run(out).get("settings", {})
    settings = make_settings({x: of_run[x] for x in _OF_RUN if x in of_run} | dict(options))
    spec, corpora = _corpora(out)
    key = find_key(word, corpora, spec.key)

    @cache
    def edits() -> pd.DataFrame | None:
        path = Path(senses or out / "senses.tsv")
        return read_edits(path, [key]) if senses or path.is_file() else None

    encoder = cache(lambda: Encoder.for_spec(spec.vectors, settings))
    return Entry(key, corpora, corpora, spec, settings, encoder, edits)


def senses(output: str | Path, word: str, *, senses: str | Path | None = None) -> pd.DataFrame:
    """A word's rows of senses.tsv, from an output folder or a store. No model is needed.

    `senses` is a file of merged and renamed senses. `attrs` has `sense_change` and `sense_p`.
    """
    found = open_entry(Path(output).expanduser(), word, senses, {}).senses()
    found.table.attrs |= found.scores[["sense_change", "sense_p"]].iloc[0].to_dict()
    return found.table
