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


def as_stored(settings: Settings, corpora: Sequence[str | Path], dry_run: bool) -> Settings:
    """A store's text was tokenised in its language, and has its repeats or has not."""
    if not is_store(folder := Path(corpora[0]).expanduser()):
        return settings
    spec, given = Store.open(folder).spec, settings.model_fields_set
    if dry_run or ("keep_repeats" in given and settings.keep_repeats != spec.keep_repeats):
        raise SemconcError(
            f"{folder} is a store, whose repeats were {'kept' if spec.keep_repeats else 'left out'}"
            " already. For --dry-run, --paper or other repeats, give the corpus itself."
        )
    stored = spec.model_dump(include={"lang", "pipeline", "keep_repeats"} - given)
    return settings.model_copy(update=stored)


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
    return raw and not run.builder.reader.nlp.pipe_names


def open_inputs(run: Run, corpora: Sequence[str | Path]) -> list[Source]:
    """Nothing for a store, which must come alone."""
    if not any(is_store(Path(path).expanduser()) for path in corpora):
        return [run.builder.open(path) for path in corpora]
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
        store = Store.open(corpora[0])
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
        builder = run.builder
        builder.spool(chain(*sources), groups or (lambda fields: WHOLE), annotate)
        if not any(spool.counts["tokens"] for spool in builder.spools.values()):
            builder.require_words("", f"The corpus {corpora[0]}")
        spools = {name: builder.spools[name] for name in in_order(builder.spools)}
        found = {name: ([spool.text], spool.counts) for name, spool in spools.items()}
    for name, (_, counts) in found.items():
        run.say_counts(name, counts)
    return found
