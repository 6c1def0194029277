"""semconc_deverbal: tags the prepositional uses of deverbal prepositions."""

from collections.abc import Sequence

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..analyses.grammaticalization.tagging import Tagger, fold, has_english_parser, no_parse
from ..corpus.documents import lay_out
from ..corpus.tokens import strings_of
from ..methods.grammaticalization.inventory import CANDIDATES
from .annotations import DEVERBAL
from .component import Component


class Deverbal(Component):
    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        candidates: Sequence[str] | None,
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
        layout, tagger = lay_out(doc), self.tagger
        if layout.tokens and tagger.needs_parse and not doc.has_annotation("DEP"):
            raise no_parse(
                f'Put {self.name} after a parser, as in spacy.load("en_core_web_sm").add_pipe('
                '"semconc_deverbal"), or give it parsed Docs.'
            )
        labels, spans = strings_of(doc, "DEP") if len(doc) else [], []
        for first, words in zip(layout.bounds, layout.sentences(), strict=False):
            tokens = layout.tokens[first : first + len(words)]
            for start, end, word in tagger.matches([*map(fold, words)]):
                deps = [labels[i] for i in tokens]
                if tagger.is_tagged(deps, start, has_english_parser(self.nlp)):
                    spans.append(Span(doc, tokens[start], tokens[end - 1] + 1, word))
        return spans
