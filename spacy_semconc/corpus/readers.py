"""Files to spaCy Docs, with their ids and metadata in `doc.user_data`."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..errors import SemconcError, some
from ..settings import Settings
from .demo import DEMO_PERIODS, read_addresses
from .documents import lay_out, metadata
from .files import UNREADABLE, CorpusFile, filled_lines, find_files, open_file, open_text
from .normal import tidy

Record = tuple[str, dict[str, Any]]

# A parser's memory grows with a Doc's length, so longer ones go through it in parts.
_PARSE_TOKENS = 10_000


def _checked(text: str, where: str) -> str:
    if found := re.search("[\0\ud800-\udfff]", text):
        raise SemconcError(
            f"{where} holds {found[0]!a}, which is not text. If the file is UTF-16, give "
            "--encoding utf-16-le; otherwise remove that character."
        )
    return text


def _flatten(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Plain values, with {"meta": {"year": 1850}} as meta.year."""
    for name, value in fields.items():
        if isinstance(value, dict) and prefix.count(".") < 8:
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, str | int | float):
            yield prefix + name, value


def _json_records(file: CorpusFile, settings: Settings) -> Iterator[Record]:
    for number, where, line in filled_lines(file.path, settings.encoding):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too long")
            raise SemconcError(
                f"{where} is not JSON ({cause}). Each line must be one whole object, such as "
                '{"text": "..."}.'
            ) from None
        fields = row if isinstance(row, dict) else {}
        text = fields.pop(settings.text_field, None)
        if not isinstance(text, str):
            raise SemconcError(
                f"{where} has no text in a field '{settings.text_field}'. Its other fields: "
                f"{some(fields) or 'none'}. Add the text, or name its field with --text-field."
            )
        meta = dict(_flatten(fields))
        _checked("".join(map(str, [*meta, *meta.values()])), where)
        yield _checked(text, where), {"id": f"{file.name}:{number}"} | meta


def _text_record(file: CorpusFile, settings: Settings) -> Record:
    with open_text(file.path, settings.encoding) as stream:
        text = stream.read()
    folder = PurePosixPath(file.name).parent
    meta = {"id": file.name} | ({"folder": str(folder)} if folder.name else {})
    return _checked(text, str(file.path)), meta


def _docbin_docs(file: CorpusFile, vocab: Vocab) -> Iterator[Doc]:
    try:
        with open_file(file.path, "rb") as stream:
            docbin = DocBin(store_user_data=True).from_bytes(stream.read())
        for number, doc in enumerate(docbin.get_docs(vocab), 1):
            doc.user_data.setdefault("id", metadata(doc).get("id", f"{file.name}:{number}"))
            yield doc
    except (*UNREADABLE, ValueError, KeyError, TypeError) as error:
        raise SemconcError(
            f"{file.path} is not a readable DocBin. Write it again with DocBin.to_disk()."
        ) from error


class Reader:
    """Turns text into Docs with one tokenizer and, if one is named, one spaCy pipeline."""

    def __init__(self, settings: Settings, nlp: Language | None = None) -> None:
        self.settings = settings
        if nlp is not None:
            self.nlp = nlp

    @cached_property
    def nlp(self) -> Language:
        name, lang = self.settings.pipeline, self.settings.lang
        try:
            return spacy.load(name) if name else spacy.blank(lang)
        except (OSError, ImportError) as error:
            if name:
                raise SemconcError(
                    f"Cannot load the spaCy pipeline '{name}'. Give its folder, or install it: "
                    f"python -m spacy download {name}"
                ) from error
            raise SemconcError(
                f"spaCy cannot tokenise --lang {lang}. Give a code such as en, de or xx (any "
                f"language), or install what it needs. {str(error).partition(chr(10))[0]}"
            ) from error

    def tokenize(self, text: str) -> Doc:
        text = tidy(text) if self.settings.normalize else text
        if self.settings.format != "tokenized":
            return self.nlp.tokenizer(text)  # Unlike nlp(text), it takes a text of any length.
        lines = [line.split() for line in text.splitlines()]
        words = [word for line in lines for word in line]
        starts: list[Any] = [i == 0 for line in lines for i in range(len(line))]
        return Doc(self.nlp.vocab, words=words, sent_starts=starts)

    def annotate(self, docs: Iterator[Doc]) -> Iterator[Doc]:
        """Run the pipeline's components, less ours, which would encode the text a second time."""
        nlp = self.nlp
        ours = [n for n in nlp.pipe_names if nlp.get_pipe_meta(n).factory.startswith("semconc_")]
        if len(ours) == len(nlp.pipe_names):
            yield from docs
            return
        parts = (pair for doc in docs for pair in _parts(doc))
        done: list[Doc] = []
        for part, meta in nlp.pipe(parts, as_tuples=True, disable=ours, batch_size=16):
            part.user_data = {}
            done.append(part)
            if meta is not None:
                whole = part if len(done) == 1 else Doc.from_docs(done, ensure_whitespace=False)
                whole.user_data = meta
                done = []
                yield whole

    def from_records(self, records: Iterator[Record]) -> Iterator[Doc]:
        def docs() -> Iterator[Doc]:
            for text, meta in records:
                doc = self.tokenize(text)
                doc.user_data.update(meta)
                yield doc

        return self.annotate(docs())

    def open(self, corpus: str | Path) -> "Source":
        return Source(self, corpus)


def _parts(doc: Doc) -> Iterator[tuple[Doc, dict[Any, Any] | None]]:
    """Runs of whole sentences. The last carries the Doc's metadata."""
    meta, cuts = dict(doc.user_data), [0]
    if len(doc) <= _PARSE_TOKENS:
        yield doc, meta
        return
    layout = lay_out(doc)
    for start in (layout.tokens[i] for i in layout.bounds[:-1]):
        if start - cuts[-1] >= _PARSE_TOKENS:
            cuts.append(start)
    for a, b in pairwise([*cuts, len(doc)]):
        yield doc[a:b].as_doc(), meta if b == len(doc) else None


class Source:
    """A corpus whose files were found. Iterating reads it."""

    def __init__(self, reader: Reader, corpus: str | Path) -> None:
        self.reader, self.name = reader, str(corpus)
        self.files: list[CorpusFile] = []
        self.strays: list[str] = []
        if self.name not in DEMO_PERIODS:
            self.files, self.strays = find_files(Path(corpus).expanduser(), reader.settings.format)

    def __iter__(self) -> Iterator[Doc]:
        reader = self.reader
        docbins = (file for file in self.files if file.format == "docbin")
        docs = (doc for file in docbins for doc in _docbin_docs(file, reader.nlp.vocab))
        for analysed, run in groupby(docs, lambda doc: doc.has_annotation("LEMMA")):
            step = reader.annotate if reader.settings.pipeline and not analysed else iter
            yield from step(run)
        yield from reader.from_records(self.records())

    def records(self) -> Iterator[Record]:
        """The texts that are not tokenised yet, with their metadata."""
        if self.name in DEMO_PERIODS:
            yield from read_addresses(*DEMO_PERIODS[self.name])
        for file in self.files:
            if file.format == "jsonl":
                yield from _json_records(file, self.reader.settings)
            elif file.format == "text":
                yield _text_record(file, self.reader.settings)
