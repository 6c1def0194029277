"""`semconc difficulty` and `semconc unknown`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from ..analyses.difficulty.examples import USES, WORDS
from ..analyses.difficulty.judging import judge
from ..analyses.difficulty.levels import find_levels
from ..analyses.difficulty.lexicon import no_lemmas
from ..analyses.difficulty.model import Model
from ..analyses.difficulty.sampling import share_of
from ..analyses.difficulty.stored import stored_uses
from ..analyses.difficulty.study import Study
from ..build.reading import pipeline_identity, portable
from ..corpus.language import foreign_language
from ..corpus.readers import Reader
from ..corpus.source import Source
from ..encoder.encoder import Encoder
from ..errors import SemconcError, logger, some
from ..learners.responses import read_responses
from ..report.difficulty import difficulty_page
from ..settings import BERT, Settings, make_settings
from ..settings.difficulty import DifficultyOptions, UnknownOptions
from ..store.store import Store
from ..tsv import write_tsv
from ..written import last_run
from .dry_run import Plan, plan
from .output import running, write_json
from .stores import WHOLE
from .texts import as_stored, lacks_pipeline, open_inputs, read_texts, with_pipeline

MODEL = "model"
# Lemmas, words alone and the fit take about this share of the time to encode every sentence.
_BESIDE_ENCODING = 0.3
_PAPER: dict[str, Any] = {
    "model": BERT,
    "layer": -1,
    "precision": "float",
    "normalize": False,
    "keep_repeats": True,
    "key": "lower",
    "projection": "identity",
    "guarded": False,
    "sample": 10**9,
}


def _say(account: dict[str, Any]) -> None:
    learners = account["learners"]
    logger.info(
        "Read %s answers from %s, with %s.\n  %s learners: %s\n  %s words: %s\n  coding: %s",
        *(f"{account['answers']:,}", account["source"], account["layout"]),
        *(f"{len(learners):,}", some(learners, 8), f"{account['words']:,}"),
        *(", ".join(account["first_words"]) + ", ...", account["coding"]),
    )
    for name in ("empty_cells", "ignored", "without_answers"):
        if value := account[name]:
            logger.info(
                "  %s: %s",
                name.replace("_", " "),
                some(value, 12) if isinstance(value, list) else value,
            )


def _settings(options: Mapping[str, Any], corpus: str | Path, dry_run: bool) -> Settings:
    settings = as_stored(make_settings(options, _PAPER), [corpus], dry_run)
    changes: dict[str, Any] = {} if "key" in settings.model_fields_set else {"key": "lemma"}
    if not settings.chosen_adapter:  # Distances are between the vectors as the model gives them.
        layer = -1 if settings.layer == "auto" else settings.layer
        changes |= {"adapter": "none", "layer": layer, "shift_layer": layer, "standardize": False}
    settings = settings.model_copy(update=changes)
    return with_pipeline(settings) if settings.key == "lemma" else settings


def _plan(settings: Settings, corpus: str | Path) -> Plan:
    # Its --targets add words, and so save no encoding.
    found = plan(settings.model_copy(update={"targets": None}), [(corpus, lambda fields: WHOLE)])
    words = max(found.corpora["words"].sum(), 1)
    share = share_of(words, settings, not settings.chosen_adapter)
    return replace(found, seconds=found.seconds * (share + _BESIDE_ENCODING))


def difficulty(
    corpus: str | Path,
    responses: str | Path | None = None,
    output: str | Path = "output",
    *,
    dry_run: bool = False,
    **options: Unpack[DifficultyOptions],
) -> pd.DataFrame | Plan:
    """Score every word of a corpus, and write `output`.

    With `responses`, difficulty is fitted to those learners. Without, it comes from the English
    model that ships with the package. The result is difficulty.tsv. Its `attrs` hold "metrics"
    and "run".
    """
    settings = _settings(options, corpus, dry_run)
    answers = None if responses is None else read_responses(responses, settings)
    if answers:
        _say(answers.account)
    elif options.get("paper"):
        raise SemconcError("--paper fits learners' answers. Give their responses, or leave it out.")
    elif not settings.pipeline:  # Before another language's models are fetched.
        find_levels(settings.levels, settings.lang, None, needed=True)
    if dry_run:
        return _plan(settings, corpus)
    # The text is spooled whole, and lemmas are found as its words are counted.
    spooling = settings.model_copy(update={"key": "lower", "targets": None})
    with running("difficulty", spooling, output) as run:
        builder = run.builder
        reader, sources, vectors = builder.reader, open_inputs(run, [corpus]), builder.encoder.spec
        levels = find_levels(settings.levels, builder.encoder.settings.lang, vectors, not answers)
        if settings.key == "lemma" and settings.lang != "ja" and lacks_pipeline(run, sources):
            raise no_lemmas()
        recipe, mapper = pipeline_identity(reader), builder.workers.reading
        study = Study(
            settings, reader, answers, levels, builder.folder, recipe, mapper, builder.timings
        )
        found = read_texts(run, [corpus], sources, None)
        texts = [text for own, _ in found.values() for text in own]
        builder.check_language(str(corpus), texts[0])
        store = None if sources else Store.open(corpus)
        stored = stored_uses(store, list(store.corpora.values()), vectors) if store else {}
        encoding = builder.workers.encoding
        result = study.run(texts, builder.encoder, encoding, stored, builder.task_encoder)
        write_tsv(result.table, run.folder / WORDS)
        write_tsv(result.senses, run.folder / "senses.tsv")
        write_tsv(result.learners, run.folder / "learners.tsv")
        write_tsv(result.uses, run.folder / USES)
        write_json(result.metrics, run.folder / "metrics.json")
        result.model.write(run.folder / MODEL)
        facts = {
            "settings": settings.model_dump(mode="json"),
            "inputs": [str(x) for x in (corpus, responses) if x is not None],
            "vectors": vectors.model_dump(mode="json"),
            "responses": answers and answers.account,
            "corpora": {name: counts for name, (_, counts) in found.items()},
        }
        record = run.record(vectors, facts)
        run.report(record, lambda: difficulty_page(result, record))
    result.table.attrs |= {"run": record, "metrics": result.metrics}
    return result.table


def unknown(
    output: str | Path,
    corpus: str | Path,
    learner: str | None = None,
    *,
    level: str | None = None,
    all: bool = False,
    **options: Unpack[UnknownOptions],
) -> pd.DataFrame:
    """The uses in a new text of words that a learner probably does not know, or `all` uses.

    With a `level` in place of a learner, they are the words above it, and rare senses of others.
    """
    folder = Path(output).expanduser()
    if not (folder / MODEL).is_dir():
        raise SemconcError(f"{output} holds no fitted model. Give the -o folder of difficulty.")
    model, earlier = Model.read(folder / MODEL), last_run(folder).get("settings", {})
    model.reader(learner, level)
    same = {name: earlier[name] for name in ("lang", "pipeline") if name in earlier}
    settings = make_settings({**same, **options, "key": model.key})
    records = [portable(record) for record in Source(corpus, settings)]
    documents = list(Reader(settings).documents(records))
    encoder = Encoder.for_spec(model.vectors, settings)
    if level and model.levels and model.levels.lang == "en":
        words = [x.lower() for d in documents for s in d.sentences for x in s.words if x.isalpha()]
        if looks := foreign_language(words):
            raise SemconcError(
                f"The levels are of English words, and {corpus} is not English: {looks}. Check "
                "its path."
            )
    table = judge(model, documents, encoder, learner, level)
    unlikely = table["probability"] < 0.5
    rare = table["rare_sense"] & ~unlikely & bool(level)
    logger.info(
        "%s probably does not know %s of the %s running words.%s",
        f"A reader at {level.upper()}" if level else learner,
        f"{unlikely.sum():,}",
        f"{len(table):,}",
        f" {rare.sum():,} more are known words in a rare sense." * bool(level),
    )
    return table if all else table[unlikely | rare].reset_index(drop=True)
