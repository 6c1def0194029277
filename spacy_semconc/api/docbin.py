"""`semconc docbin`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Unpack

from spacy.tokens import Doc, DocBin

from ..atomic import link_tree
from ..build.reading import pipeline_identity, words_in
from ..checkpoints import completing, fingerprint
from ..corpus.records import Record
from ..errors import SemconcError, logger
from ..settings import make_settings
from ..settings.common import DocBinOptions
from .output import replacing

# A file is saved work, and with a parser this many words take about half a minute.
_FILE_WORDS = 250_000


def _files(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Whole documents."""
    batch, words = [], 0
    for record in records:
        batch.append(record)
        words += words_in(record)
        if words >= _FILE_WORDS and not record.more:
            yield batch
            batch, words = [], 0
    if batch:
        yield batch


def docbin(corpus: str | Path, output: str | Path, **options: Unpack[DocBinOptions]) -> None:
    """Tokenise a corpus, and parse it if `pipeline` is given, into a folder of DocBins.

    Ids and metadata go with the Docs. An earlier folder of this function's is replaced.
    """
    settings, ours = make_settings(options), re.compile(r"semconc-\d{6}\.spacy").fullmatch
    with replacing("docbin", settings, output, lambda _: ours) as (run, folder):
        reader, source, words = run.builder.reader, run.builder.open(corpus), 0
        recipe = pipeline_identity(reader), settings.format, settings.normalize
        folder.mkdir()
        for number, batch in enumerate(_files(source)):
            whole = [x.content.to_bytes() for x in batch if isinstance(x.content, Doc)]
            path = run.builder.folder / fingerprint(recipe, batch, whole)
            if not path.exists():
                with completing(path) as draft:
                    DocBin(store_user_data=True, docs=reader.docs(batch)).to_disk(draft)
            link_tree(path, folder / f"semconc-{number:06}.spacy")
            words += sum(words_in(record) or len(record.content) > 0 for record in batch)
        if not words:
            raise SemconcError(f"The corpus {corpus} holds no words. Check its path and files.")
        run.say_unread()
    logger.info("Wrote about %s words to %s.", f"{words:,}", output)
