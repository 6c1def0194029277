"""Records to tokens, with one tokenizer and, if one is named, one spaCy pipeline."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, lru_cache
from importlib.util import find_spec
from itertools import groupby, pairwise, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import SemconcError, logger
from ..lists import Lists, firsts_of, word_lists
from ..settings import Settings
from .documents import Document, DocumentTable, Sentence, lay_out, to_documents
from .normal import tidy
from .records import Record
from .source import Source
from .tokenizer import LONG, BulkTokenizer, tokenize
from .tokens import TokenArrays, Tokens, joined

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

ENGLISH_PIPELINE = "en_core_web_sm"
# A parser's memory grows with a Doc's length, so longer ones go through it in parts.
_PARSE_TOKENS = 10_000
# spaCy keeps every string that it has seen, so a pipeline that has seen this many is replaced.
_MOST_STRINGS = 250_000
_RECORDS_AT_ONCE = 100
_EXTRAS = {"ja": ' For Japanese: python -m pip install "spacy-semconc[ja]".'}
# The components that make lemmas, parts of speech and the parse, and those that add nothing.
_USED = (
    *("tok2vec", "tagger", "morphologizer", "parser", "senter", "sentencizer"),
    *("attribute_ruler", "lemmatizer", "trainable_lemmatizer"),
)
UNUSED = ("ner", "entity_ruler", "entity_linker", "span_ruler", "spancat", "textcat")
LIGHT = _USED + UNUSED
_USUAL = (*LIGHT, "transformer", "curated_transformer")


def _blank(lang: str) -> "Language":
    """spaCy would first import all its plugins, and transformers with them, for a second."""
    import spacy

    plugins = getattr(spacy.util.registry, "_entry_point_factories", None)
    with patch.object(plugins, "get_all", dict) if plugins else nullcontext():
        return spacy.blank(lang)


@lru_cache(maxsize=2)
def _reader_of_process(settings: Settings) -> "Reader":
    return Reader(settings)


class Reader:
    def __init__(self, settings: Settings, nlp: "Language | None" = None) -> None:
        self.settings, self._own = settings, nlp is None
        self._cached: set[str] = set()
        if nlp is not None:
            self.nlp = nlp

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads the pipeline once, however many tasks it gets."""
        return _reader_of_process, (self.settings,)

    @property
    def pipeline(self) -> str | None:
        """For --pos, English text gets the English pipeline, where it is installed."""
        settings = self.settings
        implied = self._own and settings.pos and settings.lang == "en"
        installed = implied and find_spec(ENGLISH_PIPELINE)
        return settings.pipeline or (ENGLISH_PIPELINE if installed else None)

    @cached_property
    def nlp(self) -> "Language":
        import spacy

        name, lang = self.pipeline, self.settings.lang
        if name != self.settings.pipeline:
            logger.info("For --pos, text without tags is tagged by %s.", name)
        try:
            nlp = spacy.load(name) if name else _blank(lang)
        except (OSError, ImportError) as error:
            if name:
                raise SemconcError(
                    f"Cannot load the spaCy pipeline '{name}'. Give its folder, or install it: "
                    f"python -m spacy download {name}"
                ) from error
            advice = _EXTRAS.get(lang, " " + str(error).partition("\n")[0])
            raise SemconcError(
                f"spaCy cannot tokenise --lang {lang}. Give a code such as en, de or xx (any "
                f"language), or install what it needs.{advice}"
            ) from error
        if hasattr(nlp.tokenizer, "max_cache_size"):
            nlp.tokenizer.max_cache_size = 2 * _MOST_STRINGS
        return nlp

    def unload(self) -> None:
        """Give back the memory of a pipeline that this reader loaded, and of its caches."""
        for name in ("nlp", "_bulk") if self._own else ():
            vars(self).pop(name, None)
        self._cached.clear()

    def _renew(self) -> None:
        strings = len(self.nlp.vocab.strings) if self._own and "nlp" in vars(self) else 0
        if max(strings, len(self._cached)) > _MOST_STRINGS:
            del self.nlp
            self._cached.clear()

    @cached_property
    def _bulk(self) -> BulkTokenizer | None:
        """A tokenizer of another class may do anything, and so gets each text whole."""
        from spacy.tokenizer import Tokenizer

        tokenizer = self.nlp.tokenizer
        if type(tokenizer) is not Tokenizer or self.settings.format == "tokenized":
            return None
        return bulk if (bulk := BulkTokenizer(tokenizer)).is_exact else None

    def _tidy(self, text: str) -> str:
        return tidy(text) if self.settings.normalize else text

    def _tokens(self, text: str) -> Tokens:
        if self.settings.format != "tokenized":
            return Tokens.of(self.tokenize(text))
        lines = [words for line in self._tidy(text).splitlines() if (words := line.split())]
        words, starts = [word for line in lines for word in line], [*map(len, lines)]
        return Tokens(words, [True] * len(words), firsts_of(np.array(starts, int)).tolist())

    def tokenize(self, text: str) -> "Doc":
        if self.settings.format == "tokenized":
            return self._tokens(text).to_doc(self.nlp.vocab)
        text, tokenizer = self._tidy(text), self.nlp.tokenizer
        # Within a text, spaCy caches no chunk after the first special case, such as a line break.
        # Shown each new one alone, it does, and then runs three times as fast.
        if self._own and hasattr(tokenizer, "rules"):
            for chunk in set(text.split()) - self._cached:
                tokenizer(chunk[:LONG])
                self._cached.add(chunk)
        return tokenize(tokenizer, text)

    def _components(self, skipped: Collection[str] = ()) -> tuple[list[str], list[str]]:
        """Those to run and those not to. Ours would encode the text a second time."""
        nlp = self.nlp
        factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
        # A component that is not spaCy's usual, such as merge_entities, may need any other.
        usual = all(x.startswith("semconc_") or x in _USUAL for x in factories.values())
        skipped = skipped if usual else ()
        off = [k for k, v in factories.items() if v.startswith("semconc_") or v in skipped]
        return [name for name in factories if name not in off], off

    def annotate(self, docs: Iterable["Doc"], skipped: Collection[str] = ()) -> Iterator["Doc"]:
        """Run the pipeline's components, less those made by the factories `skipped`."""
        from spacy.tokens import Doc

        on, off = self._components(skipped)
        if not on:
            yield from docs
            return
        parts = (pair for doc in docs for pair in _parts(doc))
        done: list[Doc] = []
        for part, meta in self.nlp.pipe(parts, as_tuples=True, disable=off, batch_size=16):
            part.user_data = {}
            done.append(part)
            if meta is not None:
                whole = part if len(done) == 1 else joined(done)
                whole.user_data = meta
                done = []
                yield whole

    def analyse(self, sentences: Sequence[Sentence], column: str) -> None:
        """Give `lemmas`, or `deps` and `heads`, and `pos`, to the sentences that came without."""
        from spacy.tokens import Doc

        todo = sorted((s for s in sentences if getattr(s, column) is None), key=len)
        if not todo:
            return
        self._renew()
        others = ("parser", "senter") if column == "lemmas" else ("lemmatizer", "attribute_ruler")
        # A parser sees spaces, and whether one follows a sentence is an accident of its file.
        docs = (Doc(self.nlp.vocab, words=s.words, spaces=[*s.spaces[:-1], False]) for s in todo)
        off = self._components([*UNUSED, *others])[1]
        for sentence, doc in zip(
            todo, self.nlp.pipe(docs, disable=off, batch_size=64), strict=True
        ):
            if len(doc) != len(sentence):
                raise SemconcError(
                    "This pipeline merges or splits tokens. Run it on the whole corpus first, "
                    "with `semconc docbin --pipeline` or nlp.pipe, and give the DocBins or Docs."
                )
            found = (tokens := Tokens.of(doc)).analysis()
            if column == "deps":
                sentence.heads = tokens.columns.get("heads")
            setattr(sentence, column, found.get(column))
            sentence.pos = sentence.pos or found.get("pos")

    def _needs_pipeline(self, record: Record) -> bool:
        content = record.content
        if isinstance(content, str | Document):
            return isinstance(content, str)
        if isinstance(content, Tokens):
            if self.settings.pos and "pos" not in content.analysis():
                return True
            return bool(self.settings.pipeline) and "lemmas" not in content.columns
        return bool(self.settings.pipeline) and not content.has_annotation("LEMMA")

    def _doc(self, record: Record) -> "Doc":
        from spacy.tokens import Doc

        content = record.content
        if isinstance(content, str):
            doc = self.tokenize(content)
        elif isinstance(content, Tokens):
            doc = content.to_doc(self.nlp.vocab)
        else:
            assert isinstance(content, Doc)
            doc = Doc(self.nlp.vocab).from_bytes(content.to_bytes(exclude=["user_data"]))
            doc.user_data = content.user_data
        doc.user_data.update(record.meta)
        return doc

    def docs(self, records: Iterable[Record], annotate: bool = True) -> Iterator["Doc"]:
        """A Doc for each document, with its id and metadata in `user_data`."""
        from spacy.tokens import Doc

        self._renew()
        parts: list[Doc] = []
        for needed, run in groupby(records, self._needs_pipeline):
            ahead, behind = tee(run)
            docs: Iterator[Doc] = map(self._doc, ahead)
            docs = self.annotate(docs) if needed and annotate else docs
            for doc, record in zip(docs, behind, strict=True):
                meta = doc.user_data
                parts += _unredacted(doc) if record.redacted else [doc]
                if not record.more:
                    whole = parts[0] if len(parts) == 1 else joined(parts)
                    whole.user_data, parts = meta, []
                    yield whole

    def _texts(self, records: Sequence[Record], annotate: bool) -> Iterator[Any]:
        """Each record as Tokens or as a Document, or as text if it can be tokenised in bulk."""
        for needed, run in groupby(records, self._needs_pipeline):
            if needed and annotate and self._components(UNUSED)[0]:
                yield from map(Tokens.of, self.annotate(map(self._doc, run), UNUSED))
            else:
                for x in (record.content for record in run):
                    yield self._tokens(x) if isinstance(x, str) and not self._bulk else x

    def table(self, records: Sequence[Record], annotate: bool = True) -> DocumentTable:
        """A document for each record. Without `annotate`, the pipeline only tokenises."""
        self._renew()
        parts: list[DocumentTable] = []
        metas = (record.meta for record in records)
        for kind, group in groupby(self._texts(records, annotate), _kind):
            texts = list(group)
            own = [next(metas) for _ in texts]
            if kind is Document:
                parts.append(DocumentTable.of(texts))
                continue
            bulk = self._bulk if kind is str else None
            arrays = bulk([*map(self._tidy, texts)]) if bulk else TokenArrays.of(texts)
            parts.append(to_documents(arrays, own, self.settings.key))
        whole = DocumentTable(
            [head for part in parts for head in part.heads],
            [size for part in parts for size in part.sizes],
            pa.concat_tables(part.sentences for part in parts),
        )
        redacted = [record.redacted for record in records]
        return _without_redacted(whole, redacted) if any(redacted) else whole

    def documents(self, records: Sequence[Record], annotate: bool = True) -> Iterator[Document]:
        for start in range(0, len(records), _RECORDS_AT_ONCE):
            yield from self.table(records[start : start + _RECORDS_AT_ONCE], annotate)

    def open(self, corpus: str | Path, annotate: bool = True) -> Iterator["Doc"]:
        return self.docs(Source(corpus, self.settings), annotate)


def _kind(text: str | Tokens | Document) -> object:
    """Texts of one kind can be put end to end."""
    if isinstance(text, Tokens):
        return text.starts is None, "heads" in text.columns, [*text.analysis()]
    return str if isinstance(text, str) else Document


def _are_redacted(sentences: Lists) -> np.ndarray:
    lines = pc.binary_join(sentences, " ")
    return pc.match_substring_regex(lines, "(^| )@ @ @( |$)").to_numpy(zero_copy_only=False)


def _without_redacted(documents: DocumentTable, redacted: list[bool]) -> DocumentTable:
    owners = np.repeat(np.arange(len(redacted)), documents.sizes)
    gone = _are_redacted(documents.sentences["words"]) & np.array(redacted)[owners]
    counts = np.bincount(owners[gone], minlength=len(redacted))
    heads = [replace(x, redacted=int(n)) for x, n in zip(documents.heads, counts, strict=True)]
    sizes = (np.array(documents.sizes) - counts).tolist()
    return DocumentTable(heads, sizes, documents.sentences.filter(~gone))


def _unredacted(doc: "Doc") -> list["Doc"]:
    """The runs of a Doc between its blanked-out sentences."""
    layout = lay_out(doc)
    starts = [layout.tokens[i] for i in layout.bounds[:-1]] + [len(doc)]
    cuts = [0]
    for i in np.flatnonzero(_are_redacted(word_lists(layout.sentences()))).tolist():
        cuts += starts[i : i + 2]
    return [doc[a:b].as_doc() for a, b in zip(cuts[::2], [*cuts[1::2], len(doc)], strict=True)]


def _parts(doc: "Doc") -> Iterator[tuple["Doc", dict[Any, Any] | None]]:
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
