"""`semconc docbin`."""

import re
from pathlib import Path
from typing import Any

from spacy.tokens import DocBin

from ..corpus.readers import Reader
from ..errors import SemconcError, logger
from ..settings import make_settings
from ..store.atomic import staging

_FILE_TOKENS = 1_000_000


def docbin(corpus: str | Path, output: str | Path, **options: Any) -> None:
    """Tokenise a corpus, and parse it if `pipeline` is given, into a folder of DocBins.

    Ids and metadata go with the Docs. An earlier folder of this function's is replaced.
    """
    source = Reader(make_settings(options)).open(corpus)
    out = Path(output).expanduser().resolve()
    ours = re.compile(r"semconc-\d{6}\.spacy|\.DS_Store").fullmatch
    if out.exists() and not (out.is_dir() and all(ours(path.name) for path in out.iterdir())):
        raise SemconcError(f"{output} exists and holds other files. Give -o a new folder.")
    with staging(out.parent) as scratch:
        (folder := scratch / out.name).mkdir()
        part, tokens, total, files = DocBin(store_user_data=True), 0, 0, 0
        for doc in source:
            if tokens >= _FILE_TOKENS:
                part.to_disk(folder / f"semconc-{files:06}.spacy")
                part, tokens, files = DocBin(store_user_data=True), 0, files + 1
            part.add(doc)
            tokens, total = tokens + len(doc), total + len(doc)
        if not total:
            raise SemconcError(f"The corpus {corpus} holds no words. Check its path and files.")
        part.to_disk(folder / f"semconc-{files:06}.spacy")
    logger.info("Wrote %s tokens to %s.", f"{total:,}", output)
