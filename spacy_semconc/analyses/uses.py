"""A word's uses in a corpus: those that the store keeps, or others that are found in its text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..build.chosen import encode_chosen
from ..corpus.documents import Sentence, word_key
from ..encoder.encoder import SentenceEncoder
from ..errors import SemconcError, some
from ..lists import holds_for
from ..methods.vmf import unit_vectors
from ..store.blocks import digest
from ..store.corpus import Corpus
from ..store.metadata import concordance
from ..store.text import address, split_address


def find_key(word: str, corpora: Mapping[str, Corpus], key: str) -> str:
    """The stored word that the user means, however they typed its case and accents."""
    form = word_key(" ".join(word.split()), lower=False) or word
    lemma, _, tag = form.rpartition("_")
    spellings = [form] if key == "text" else [form, form.lower(), f"{lemma.lower()}_{tag.upper()}"]
    known = (x for x in spellings if any(x in corpus.words.index for corpus in corpora.values()))
    return next(known, spellings[key != "text"])


def frequency(word: str, corpus: Corpus) -> int:
    return int(corpus.words["freq"].get(word, 0))


def not_found(word: str, corpora: Mapping[str, Corpus]) -> SemconcError:
    counts = pd.concat([x.words["freq"] for x in corpora.values()]).groupby(level=0).sum()
    known = counts.nlargest(50_000).index
    close = [*known[known.str.startswith(f"{word}_")]] or get_close_matches(word, known, 3)
    hint = f"Did you mean {some(close)}?" if close else "Choose a word from the scores."
    return SemconcError(f"'{word}' was not counted in {some(corpora)}. {hint}")


@dataclass(frozen=True)
class Uses:
    """A fair sample in random order, of `total` uses. `vectors` are unit vectors, if known."""

    corpus: Corpus
    total: int
    texts: np.ndarray
    addresses: np.ndarray
    vectors: np.ndarray | None = None
    # Whether an address names a token of its sentence, and not a use.
    of_tokens: bool = False

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: slice | np.ndarray) -> "Uses":
        vectors = None if self.vectors is None else self.vectors[rows]
        return replace(
            self, texts=self.texts[rows], addresses=self.addresses[rows], vectors=vectors
        )

    def lines(self, metadata: bool = False) -> pd.DataFrame:
        places = np.array([split_address(x)[2] for x in self.addresses.tolist()], int)
        spans = (places, places + 1) if self.of_tokens else None
        return concordance(self.corpus, self.texts, self.addresses, spans=spans, metadata=metadata)


def kept_uses(word: str, corpus: Corpus) -> Uses:
    """None for a word under the store's floor, or in a store of format 1 or 2."""
    [kept] = corpus.kept([word])
    kept = kept[: None if corpus.keeps_uses else 0]
    return Uses(corpus, frequency(word, corpus), kept.texts, kept.addresses, kept.vectors)


def _tokens(word: str, corpus: Corpus) -> list[tuple[int, int]]:
    """What --targets or --pos left out is in no index, so each file is searched."""
    found = []
    for number, text in enumerate(corpus.texts):
        for file in range(len(text)):
            words = text.table(file, ["words"])["words"].combine_chunks()
            [hits] = np.nonzero(holds_for(lambda x: word_key(x) == word.lower(), words.values))
            rows = pc.list_parent_indices(words).to_numpy()[hits]
            places = address(file, rows, hits - words.offsets.to_numpy()[rows])
            found += [(number, place) for place in places.tolist()]
    return found


def found_uses(word: str, corpus: Corpus, most: int, seed: int, of_tokens: bool = False) -> Uses:
    """Up to `most` from the text, without vectors. `of_tokens` looks for the word as written."""
    if of_tokens:
        found = _tokens(word, corpus)
    else:
        texts = enumerate(corpus.texts)
        found = [(n, use.address) for n, text in texts for use in text.uses(word, most, seed)]
    # Each text gave its uses with the lowest of these hashes, so the lowest of all are a sample.
    found.sort(key=lambda x: digest(" ".join(map(str, split_address(x[1]))), seed))
    numbers, addresses = np.array(found[:most], np.int64).reshape(-1, 2).T
    return Uses(corpus, frequency(word, corpus) or len(found), numbers, addresses, None, of_tokens)


def encoded(uses: Uses, encoder: SentenceEncoder, simple_words: bool) -> Uses:
    """With their vectors, and less those that the statistics left out."""
    order = np.lexsort([uses.addresses, uses.texts])
    sentences: list[Sentence] = []
    for number, text in enumerate(uses.corpus.texts):
        for use in text.uses_at(uses.addresses[order][uses.texts[order] == number].tolist()):
            # Uses in one sentence share its encoding.
            if not sentences or sentences[-1].words != use.sentence.words:
                sentences.append(Sentence(use.sentence.words, use.sentence.spaces, [], [], []))
            sentences[-1].keys.append("")
            sentences[-1].starts.append(use.start)
            sentences[-1].ends.append(use.end)
    columns = zip(*encode_chosen(sentences, encoder), strict=True)
    vectors, pieces = (np.concatenate(column)[order.argsort()] for column in columns)
    return replace(uses, vectors=unit_vectors(vectors))[pieces == 1 if simple_words else pieces > 0]
