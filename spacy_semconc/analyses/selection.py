"""Which words are scored: those of --targets and of --pos, less those of --exclude."""

from collections.abc import Callable, Iterable, Sequence

from ..corpus.documents import token_keys, word_key
from ..corpus.readers import Reader
from ..corpus.word_classes import chosen_tags
from ..corpus.wordlists import Targets, lemmas_of, listed, spellings
from ..store.corpus import Corpus


class Selection:
    """`exclude` has lines of a list, or of running text."""

    def __init__(
        self,
        reader: Reader,
        exclude: Sequence[str] = (),
        targets: Targets | None = None,
        pos: str | None = None,
    ) -> None:
        self.key, self.targets = reader.settings.key, targets
        # Text is narrowed as it is read. Only a store's words are left to choose among.
        self.pos = pos if pos != reader.settings.pos and self.key == "lemma_pos" else None
        self.excluded = {word_key(line) or line.lower() for line in exclude}
        for doc in reader.annotate(map(reader.nlp.tokenizer, exclude)) if exclude else ():
            keys = ["lower", "lemma"] if doc.has_annotation("LEMMA") else ["lower"]
            self.excluded.update(word for key in keys for word in token_keys(doc, key) if word)

    def wanted(self, corpora: Iterable[Corpus] = ()) -> Callable[[str], bool]:
        """Whether a word is to be scored. A store may hold more words than --targets."""
        key, words, corpora = self.key, self.excluded, list(corpora)
        if words and key.startswith("lemma"):
            # The corpus's lemmas may come from DocBins, with no pipeline here to make them.
            texts = (text for corpus in corpora for text in corpus.texts)
            words = words | lemmas_of(words, (sentence for text in texts for sentence in text))
        excluded = listed(words, key)
        named = self.targets and listed({name.lower() for name in self.targets.names}, key)
        others = self._of_other_classes(corpora)
        return lambda word: (
            word not in others and not (words and excluded(word)) and (not named or named(word))
        )

    def _of_other_classes(self, corpora: Iterable[Corpus]) -> set[str]:
        """A phrase has no tag."""
        if self.pos is None:
            return set()
        tags = {x: x.rpartition("_")[2] for one in corpora for x in one.words.index if "_" in x}
        chosen = chosen_tags(set(tags.values()), self.pos)
        return {word for word, tag in tags.items() if tag not in chosen}

    def unscored_targets(self, scored: Iterable[str]) -> list[str]:
        if not self.targets:
            return []
        found = {form for word in scored for form in spellings(word, self.key)}
        return [name for name in sorted(self.targets.names) if name.lower() not in found]
