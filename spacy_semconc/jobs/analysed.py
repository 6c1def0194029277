"""The input of commands that need lemmas or a parse: corpora or stores, and a spaCy pipeline."""

from collections.abc import Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from ..corpus.groups import Grouping, in_order
from ..corpus.source import Source
from ..errors import SemconcError
from ..settings import Settings
from ..store.store import Store, is_store
from ..store.text import Text
from .download import PARSER
from .output import Run
from .stores import WHOLE

# The texts of each corpus or period, and what was counted in them.
Texts = dict[str, tuple[list[Text], dict[str, int]]]


def with_pipeline(settings: Settings) -> Settings:
    """English text gets the English pipeline, where it is installed."""
    if settings.pipeline or settings.lang != "en" or not find_spec(PARSER):
        return settings
    return settings.model_copy(update={"pipeline": PARSER})


def lacks_pipeline(run: Run, sources: Sequence[Source]) -> bool:
    """Whether there is raw text, and nothing to analyse it."""
    raw = any(
        not source.files or set(source.files.values()) - {"conllu", "vrt", "docbin"}
        for source in sources
    )
    return raw and not run.reduction.reader.nlp.pipe_names


def open_inputs(run: Run, corpora: Sequence[str | Path]) -> list[Source]:
    """Nothing for a store, which must come alone."""
    if not any(is_store(Path(path).expanduser()) for path in corpora):
        return [run.reduction.open(path) for path in corpora]
    if len(corpora) > 1:
        raise SemconcError("Give a store alone. `semconc merge` joins several.")
    return []


def read_texts(
    run: Run,
    corpora: Sequence[str | Path],
    sources: Sequence[Source],
    groups: Grouping | None,
    annotate: bool = False,
) -> Texts:
    if not sources:
        store = Store.open(Path(corpora[0]).expanduser())
        if groups or run.settings.where:
            raise SemconcError(
                f"The store {corpora[0]} has its groups already: drop --by and --where."
            )
        if not all(corpus.has_text for corpus in store.corpora.values()):
            raise SemconcError(
                f"The store {corpora[0]} lacks its text, or part of it. Give the corpus."
            )
        found = {name: (x.texts, x.info.counts) for name, x in store.corpora.items()}
    else:
        reduction = run.reduction
        reduction.read(chain(*sources), groups or (lambda fields: WHOLE), annotate)
        if not any(spool.counts["tokens"] for spool in reduction.spools.values()):
            reduction.require_words("", f"The corpus {corpora[0]}")
        spools = {name: reduction.spools[name] for name in in_order(reduction.spools)}
        found = {name: ([spool.text], spool.counts) for name, spool in spools.items()}
    for name, (_, counts) in found.items():
        run.say_counts(name, counts)
    return found
