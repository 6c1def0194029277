"""`semconc examples`."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..encoder.encoder import Encoder
from ..errors import SemconcError, logger, some
from ..methods.examples import MAX_USES, broader_first, typical_examples
from ..settings import make_settings
from ..store.store import Corpus, Store, StoreSpec, is_store
from .output import STORES, last_run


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
    **options: Any,
) -> pd.DataFrame:
    """The uses of a word that are most typical of one corpus and least of the other.

    Without `corpus`, they come from the one where the word is broader.
    """
    settings = make_settings(options)
    out = Path(output).expanduser()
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
        corrected = last_run(out).get("settings", {}).get("corrected", True)
        chosen = broader_first(word, chosen, spec.key, corrected)
        logger.info("From the corpus '%s'; --corpus chooses the other.", next(iter(chosen)))
    return typical_examples(
        word, chosen, spec, lambda: Encoder.for_spec(spec.vectors, settings), n, max_uses
    )
