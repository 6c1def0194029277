"""`semconc download`."""

from importlib import invalidate_caches
from typing import Unpack

from ..build.builder import in_language_of
from ..corpus.readers import Reader
from ..encoder.encoder import Encoder
from ..errors import SemconcError, logger
from ..settings import make_settings
from ..settings.common import DownloadOptions

PARSER = "en_core_web_sm"


def _fetch_pipeline(name: str) -> None:
    from spacy.cli.download import download as fetch

    logger.info("Fetching the spaCy pipeline %s.", name)
    try:
        fetch(name)
    except (OSError, SystemExit) as error:
        raise SemconcError(
            f"Cannot fetch the spaCy pipeline '{name}'. Check its name and the network, or install "
            f"it from conda-forge: conda install -c conda-forge spacy-model-{name}"
        ) from error


def download(*, parser: bool = False, **options: Unpack[DownloadOptions]) -> None:
    """Fetch what these settings need, so that later commands need no network.

    `parser` adds the English pipeline that `grammaticalize` and `difficulty` use by default.
    """
    settings = make_settings(options)
    if parser and not settings.pipeline:
        settings = settings.model_copy(update={"pipeline": PARSER})
    reader = Reader(settings)
    try:
        _ = reader.nlp
    except SemconcError:
        if not settings.pipeline:
            raise
        _fetch_pipeline(settings.pipeline)
        invalidate_caches()
    if settings.pipeline:
        logger.info("The spaCy pipeline %s is installed.", settings.pipeline)
    encoder = Encoder(in_language_of(reader))
    encoder([["ready"]])
    logger.info("The model %s is in %s.", encoder.files.name, encoder.files.folder)
