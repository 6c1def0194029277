"""semconc_deverbal: tags the prepositional uses of deverbal prepositions, and constructions."""

from collections.abc import Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..analyses.grammaticalization.rule import TAGGED
from ..analyses.grammaticalization.tagging import Tagger, has_english_parser, no_parse
from ..corpus.documents import to_document
from ..corpus.tokens import Tokens
from ..errors import SemconcError
from ..methods.grammaticalization.inventory import CANDIDATES
from .annotations import DEVERBAL
from .component import Component


class Deverbal(Component):
    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        candidates: Sequence[str | list[dict[str, Any]]] | None,
        labels: Sequence[str] | None,
    ) -> None:
        super().__init__(name)
        self.nlp = nlp
        self.tagger = Tagger(
            CANDIDATES if candidates is None else candidates, labels, nlp.tokenizer
        )

    def annotate(self, docs: list[Doc]) -> None:
        for doc in docs:
            doc.spans[DEVERBAL] = self._spans(doc)

    def _spans(self, doc: Doc) -> list[Span]:
        tagger = self.tagger
        document, layout = to_document(Tokens.of(doc), {"id": ""}, "lower")
        if layout.tokens and tagger.needs_parse and not doc.has_annotation("DEP"):
            raise no_parse(
                f'Put {self.name} after a parser, as in spacy.load("en_core_web_sm").add_pipe('
                '"semconc_deverbal"), or give it parsed Docs.'
            )
        for pattern in tagger.patterns if layout.tokens else ():
            for name in ("LEMMA", "POS", "DEP"):
                if pattern.asks_for(name) and not doc.has_annotation(name):
                    raise SemconcError(
                        f"The candidate '{pattern.name}' needs {name}, and the Doc has none. Put "
                        f"{self.name} last in a pipeline such as en_core_web_sm."
                    )
        hits = tagger.hits(document.sentences, has_english_parser(self.nlp))
        return [
            Span(doc, layout.tokens[first + x.start], layout.tokens[first + x.end - 1] + 1, x.word)
            for first, own in zip(layout.bounds, hits, strict=False)
            for x in sorted(own)
            if x.kind in TAGGED
        ]
