from pathlib import Path

import pytest
import spacy

from spacy_semconc.corpus.readers import Reader
from spacy_semconc.corpus.source import Source
from spacy_semconc.settings import Settings


class Shelf:
    """Saves files in the working directory and reads them. `notes` are the last reading's."""

    def __init__(self, nlp):
        self.nlp = nlp

    def save(self, name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def _open(self, name, content, options):
        if content is not None:
            self.save(name, content)
        source = Source(name, Settings(**options))
        self.notes = source.notes
        return Reader(source.settings, self.nlp), list(source)

    def documents(self, name, content=None, **options):
        reader, records = self._open(name, content, options)
        return list(reader.documents(records))

    def sentences(self, name, content=None, **options):
        documents = self.documents(name, content, **options)
        return [" ".join(s.words) for document in documents for s in document.sentences]

    def docs(self, name, content=None, **options):
        reader, records = self._open(name, content, options)
        return list(reader.docs(records))

    def text(self, name, content=None, **options):
        """With single spaces."""
        return " ".join("".join(x.content for x in self._open(name, content, options)[1]).split())


@pytest.fixture(scope="session")
def english():
    return spacy.blank("en")


@pytest.fixture
def shelf(tmp_path, monkeypatch, english):
    monkeypatch.chdir(tmp_path)
    return Shelf(english)
