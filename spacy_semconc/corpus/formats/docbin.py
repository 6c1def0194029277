"""spaCy's DocBin."""

from collections.abc import Iterator
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ..documents import metadata
from ..files import File
from ..records import Record


def read_docbin(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with file.open() as stream:
        data = stream.read()
    try:
        # A Vocab of its own, so that the file's strings go when it has been read.
        docs = DocBin(store_user_data=True).from_bytes(data).get_docs(Vocab())
        for number, doc in enumerate(docs, 1):
            yield Record(doc, {"id": f"{file.name}:{number}"} | metadata(doc))
    except (ValueError, KeyError, TypeError) as error:
        raise SemconcError(
            f"{file} is not a readable DocBin. Write it again with DocBin.to_disk()."
        ) from error
