"""`semconc grammaticalize`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from ..analyses.grammaticalization.study import Part, Study, make_tagger
from ..analyses.grammaticalization.tagging import no_parse
from ..analyses.grammaticalization.word2vec import require_gensim
from ..atomic import link_tree
from ..build.reading import pipeline_identity
from ..corpus.groups import grouping
from ..errors import SemconcError
from ..report.grammaticalization import grammaticalization_page
from ..settings import PAPER, make_settings
from ..settings.grammaticalization import GrammaticalizeOptions, wants_encoder
from ..tsv import write_tsv
from .dry_run import Plan, plan
from .output import running, write_json
from .stores import WHOLE
from .texts import as_stored, lacks_pipeline, open_inputs, read_texts, with_pipeline

VECTORS = "vectors"
# The paper trains once. Its pieces of a phrase are pooled here, so no word is left out.
_PAPER = PAPER | {"seeds": 1, "simple_words": False, "labels": "paper", "measure": "combined"}


def grammaticalize(
    corpora: str | Path | Sequence[str | Path],
    output: str | Path = "output",
    *,
    by: str | None = None,
    bin: int | None = None,
    dry_run: bool = False,
    **options: Unpack[GrammaticalizeOptions],
) -> pd.DataFrame | Plan:
    """Score how far each candidate has become a function word, and write `output`.

    The result is grammaticalization.tsv. Its `attrs` hold "metrics" and "run".
    """
    paths = [corpora] if isinstance(corpora, str | Path) else list(corpora)
    if not paths:
        raise SemconcError("Name a corpus.")
    require_gensim()
    settings = with_pipeline(as_stored(make_settings(options, _PAPER), paths, dry_run))
    groups = grouping(by, bin)
    # Every token is a word here, so no setting for counting words applies.
    settings = settings.model_copy(update={"key": "lower", "targets": None})
    contextual = wants_encoder(settings, options)
    if dry_run:
        inputs = [(path, groups or (lambda fields: WHOLE)) for path in paths]
        return plan(settings, inputs, word2vec=settings.seeds * (2 if groups else 1))
    with running("grammaticalize", settings, output) as run:
        builder = run.builder
        reader, sources = builder.reader, open_inputs(run, paths)
        tagger = make_tagger(settings, reader.nlp.tokenizer)
        if tagger.needs_parse and lacks_pipeline(run, sources):
            raise no_parse(
                "Install a parser, and name it with --pipeline unless it is the English one."
            )
        recipe = pipeline_identity(reader)
        mapper = builder.workers.reading
        study = Study(settings, reader, tagger, builder.folder, recipe, mapper, builder.timings)
        vectors = builder.encoder.spec if contextual else None
        texts = read_texts(run, paths, sources, groups)
        if contextual:
            for name, (own, _) in texts.items():
                builder.check_language(name, own[0])
        parts = {name: Part(own, counts["tokens"]) for name, (own, counts) in texts.items()}
        encoder = builder.task_encoder if contextual else None
        result = study.run(parts, encoder, builder.workers.encoding)
        tables = {
            "grammaticalization": result.table,
            "prepositions": result.prepositions,
            "disagreements": result.disagreements,
            "periods": result.periods,
            "examples": result.examples,
            "complements": result.complements,
        }
        for name, table in tables.items():
            write_tsv(table, run.folder / f"{name}.tsv")
        write_json(result.metrics, run.folder / "metrics.json")
        for path in result.vectors:
            (run.folder / VECTORS).mkdir(exist_ok=True)
            link_tree(path, run.folder / VECTORS / path.name)
        facts = {
            "inputs": [str(path) for path in paths],
            "groups": groups and {"by": by, "bin": bin},
            "parser": reader.nlp.meta["version"] if settings.pipeline else None,
            "corpora": {name: counts for name, (_, counts) in texts.items()},
        }
        record = run.record(vectors, facts)
        run.report(record, lambda: grammaticalization_page(result, record))
    result.table.attrs |= {"run": record, "metrics": result.metrics}
    return result.table
