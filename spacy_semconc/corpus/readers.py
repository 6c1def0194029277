"""Records to tokens, with one tokenizer and, if one is named, one spaCy pipeline."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from importlib.util import find_spec
from itertools import groupby, pairwise, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import SemconcError, logger
from ..settings import Settings
from .documents import Document, Sentence, lay_out, to_document
from .normal import tidy
from .records import Record, cut_text
from .source import Source
from .tokens import Tokens

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

ENGLISH_PIPELINE = "en_core_web_sm"
# A parser's memory grows with a Doc's length, so longer ones go through it in parts.
_PARSE_TOKENS = 10_000
# spaCy keeps every string that it has seen, so a pipeline that has seen this many is replaced.
_MOST_STRINGS = 250_000
# Sudachi takes 49,149 bytes at a time, and spaCy's rules are quadratic in a token's length.
_SEGMENTER_CHARACTERS = 8_000
_LONG = 2000
_UNBROKEN = re.compile(rf"(?<!\S)\S{{{_LONG},}}")
_EXTRAS = {"ja": ' For Japanese: python -m pip install "spacy-semconc[ja]".'}
# The components that make lemmas, parts of speech and the parse, and those that add nothing.
_USED = (
    *("tok2vec", "tagger", "morphologizer", "parser", "senter", "sentencizer"),
    *("attribute_ruler", "lemmatizer", "trainable_lemmatizer"),
)
UNUSED = ("ner", "entity_ruler", "entity_linker", "span_ruler", "spancat", "textcat")
LIGHT = _USED + UNUSED
_USUAL = (*LIGHT, "transformer", "curated_transformer")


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
            nlp = spacy.load(name) if name else spacy.blank(lang)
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

    def _renew(self) -> None:
        strings = len(self.nlp.vocab.strings) if self._own and "nlp" in vars(self) else 0
        if max(strings, len(self._cached)) > _MOST_STRINGS:
            del self.nlp
            self._cached.clear()

    def tokenize(self, text: str) -> "Doc":
        from spacy.tokenizer import Tokenizer
        from spacy.tokens import Doc

        text = tidy(text) if self.settings.normalize else text
        if self.settings.format == "tokenized":
            lines = [line.split() for line in text.splitlines()]
            words = [word for line in lines for word in line]
            starts: list[Any] = [i == 0 for line in lines for i in range(len(line))]
            return Doc(self.nlp.vocab, words=words, sent_starts=starts)
        tokenizer = self.nlp.tokenizer  # Unlike nlp(text), it takes a text of any length.
        if isinstance(tokenizer, Tokenizer):
            chunks = set(text.split())
            runs = _UNBROKEN.finditer(text) if max(map(len, chunks), default=0) >= _LONG else ()
            cuts = [i for run in runs for i in range(*run.span(), _LONG // 2)]
            # Within a text, spaCy caches no chunk after the first special case, such as a line
            # break. Shown each new one alone, it does, and then runs three times as fast.
            for chunk in chunks - self._cached if self._own and not cuts else ():
                tokenizer(chunk)
                self._cached.add(chunk)
            parts = [text[a:b] for a, b in pairwise([0, *cuts, len(text)])]
        else:
            parts = list(cut_text([text], _SEGMENTER_CHARACTERS))
        if len(parts) == 1:
            return tokenizer(text)
        return _joined([tokenizer(part) for part in parts])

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
                whole = part if len(done) == 1 else _joined(done)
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
                    whole = parts[0] if len(parts) == 1 else _joined(parts)
                    whole.user_data, parts = meta, []
                    yield whole

    def documents(self, records: Sequence[Record], annotate: bool = True) -> Iterator[Document]:
        """A document for each record. Without `annotate`, the pipeline only tokenises."""
        self._renew()
        for needed, group in groupby(records, self._needs_pipeline):
            run = list(group)
            texts: Iterable[Any] = (record.content for record in run)
            if needed and annotate:
                texts = map(Tokens.of, self.annotate(map(self._doc, run), UNUSED))
            for record, text in zip(run, texts, strict=True):
                if isinstance(text, Document):
                    yield text
                    continue
                tokens = Tokens.of(self.tokenize(text)) if isinstance(text, str) else text
                document, _ = to_document(tokens, record.meta, self.settings.key)
                if record.redacted:
                    whole = [s for s in document.sentences if not _is_redacted(s.words)]
                    document.redacted = len(document.sentences) - len(whole)
                    document.sentences = whole
                yield document

    def open(self, corpus: str | Path, annotate: bool = True) -> Iterator["Doc"]:
        return self.docs(Source(corpus, self.settings), annotate)


def _is_redacted(words: Sequence[str]) -> bool:
    return "@" in words and " @ @ @ " in f" {' '.join(words)} "


def _joined(parts: list["Doc"]) -> "Doc":
    from spacy.attrs import SENT_START  # type: ignore[import-not-found,unused-ignore]
    from spacy.tokens import Doc

    for part in parts:
        part.user_data = {}
    whole = Doc.from_docs(parts, ensure_whitespace=False)
    # The start of each part would pass for all the sentence boundaries that there are.
    if not any(len(part) > 1 and part.has_annotation("SENT_START") for part in parts):
        whole.from_array([SENT_START], np.zeros((len(whole), 1), np.uint64))  # type: ignore[arg-type]
    return whole


def _unredacted(doc: "Doc") -> list["Doc"]:
    """The runs of a Doc between its blanked-out sentences."""
    layout = lay_out(doc)
    starts = [layout.tokens[i] for i in layout.bounds[:-1]] + [len(doc)]
    cuts = [0]
    for i, words in enumerate(layout.sentences()):
        cuts += starts[i : i + 2] if _is_redacted(words) else []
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
