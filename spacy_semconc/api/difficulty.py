"""`semconc difficulty` and `semconc unknown`."""

from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from ..analyses.difficulty.lexicon import no_lemmas
from ..analyses.difficulty.model import Model
from ..analyses.difficulty.study import Study
from ..build.reading import pipeline_identity, portable
from ..corpus.readers import Reader
from ..corpus.source import Source
from ..encoder.encoder import Encoder
from ..errors import SemconcError, logger, some
from ..learners.responses import read_responses
from ..report.difficulty import difficulty_page
from ..settings import BERT, make_settings
from ..settings.difficulty import DifficultyOptions, UnknownOptions
from ..tsv import write_tsv
from ..written import last_run
from .dry_run import Plan, plan
from .output import running, write_json
from .stores import WHOLE
from .texts import as_stored, lacks_pipeline, open_inputs, read_texts, with_pipeline

MODEL = "model"
USES = "uses.tsv"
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


def difficulty(
    corpus: str | Path,
    responses: str | Path,
    output: str | Path = "output",
    *,
    dry_run: bool = False,
    **options: Unpack[DifficultyOptions],
) -> pd.DataFrame | Plan:
    """Fit learners' answers to a corpus's frequencies, score every word, and write `output`.

    The result is difficulty.tsv. Its `attrs` hold "metrics" and "run".
    """
    settings = as_stored(make_settings(options, _PAPER), [corpus], dry_run)
    key = settings.key if "key" in settings.model_fields_set else "lemma"
    if settings.adapter not in ("auto", "none"):
        raise SemconcError("difficulty uses a model's plain vectors. Leave out --adapter.")
    # Distances are between the vectors as the model gives them.
    plain = {"key": key, "adapter": "none", "shift_layer": settings.layer, "standardize": False}
    settings = settings.model_copy(
        update=plain | ({"layer": -1, "shift_layer": -1} if settings.layer == "auto" else {})
    )
    settings = with_pipeline(settings) if key == "lemma" else settings
    answers = read_responses(responses, settings)
    _say(answers.account)
    if dry_run:
        # Its --targets add words, and so save no encoding.
        return plan(settings.model_copy(update={"targets": None}), [(corpus, lambda fields: WHOLE)])
    # The text is spooled whole, and lemmas are found as its words are counted.
    spooling = settings.model_copy(update={"key": "lower", "targets": None})
    with running("difficulty", spooling, output) as run:
        builder = run.builder
        reader, sources = builder.reader, open_inputs(run, [corpus])
        if key == "lemma" and settings.lang != "ja" and lacks_pipeline(run, sources):
            raise no_lemmas()
        recipe, mapper = pipeline_identity(reader), builder.workers.reading
        study = Study(settings, reader, answers, builder.folder, recipe, mapper, builder.timings)
        vectors = builder.encoder.spec
        found = read_texts(run, [corpus], sources, None)
        texts = [text for own, _ in found.values() for text in own]
        builder.check_language(str(corpus), texts[0])
        result = study.run(texts, builder.task_encoder, builder.workers.encoding)
        write_tsv(result.table, run.folder / "difficulty.tsv")
        write_tsv(result.learners, run.folder / "learners.tsv")
        write_tsv(result.uses, run.folder / USES)
        write_json(result.metrics, run.folder / "metrics.json")
        result.model.write(run.folder / MODEL)
        facts = {
            "settings": settings.model_dump(mode="json"),
            "inputs": [str(corpus), str(responses)],
            "vectors": vectors.model_dump(mode="json"),
            "responses": answers.account,
            "corpora": {name: counts for name, (_, counts) in found.items()},
        }
        record = run.record(vectors, facts)
        run.report(record, lambda: difficulty_page(result, record))
    result.table.attrs |= {"run": record, "metrics": result.metrics}
    return result.table


def unknown(
    output: str | Path,
    corpus: str | Path,
    learner: str,
    *,
    all: bool = False,
    **options: Unpack[UnknownOptions],
) -> pd.DataFrame:
    """The uses in a new text of words that a learner probably does not know, or `all` uses."""
    folder = Path(output).expanduser()
    if not (folder / MODEL).is_dir():
        raise SemconcError(f"{output} holds no fitted model. Give the -o folder of difficulty.")
    model, earlier = Model.read(folder / MODEL), last_run(folder).get("settings", {})
    model.learner(str(learner))
    same = {name: earlier[name] for name in ("lang", "pipeline") if name in earlier}
    settings = make_settings({**same, **options, "key": model.key})
    records = [portable(record) for record in Source(corpus, settings)]
    documents = Reader(settings).documents(records)
    table = model.judge(documents, str(learner), Encoder.for_spec(model.vectors, settings))
    unlikely = table[table["probability"] < 0.5].reset_index(drop=True)
    logger.info(
        "%s probably does not know %s of the %s running words.",
        learner,
        f"{len(unlikely):,}",
        f"{len(table):,}",
    )
    return table if all else unlikely
