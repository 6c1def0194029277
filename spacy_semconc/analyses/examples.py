"""Typical examples: the uses that one corpus has and the other lacks."""

import warnings
from collections.abc import Callable
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ..build.chosen import encode_chosen
from ..corpus.documents import Sentence, word_key
from ..encoder.encoder import SentenceEncoder
from ..errors import SemconcError, SemconcWarning, logger, some
from ..methods import vmf
from ..store.corpus import Corpus, side_by_side
from ..store.metadata import Annotations
from ..store.spec import StoreSpec
from ..store.text import Use
from .compare import measure

COLUMNS = ["score", "left", "word", "right", "document"]
MAX_USES = 1000


def find_key(word: str, corpus: Corpus, key: str) -> str:
    """The stored word that the user means, however they typed its case and accents."""
    known = corpus.words.index
    form = word_key(" ".join(word.split()), lower=False) or word
    lemma, _, tag = form.rpartition("_")
    spellings = [form] if key == "text" else [form, form.lower(), f"{lemma.lower()}_{tag.upper()}"]
    return next((spelling for spelling in spellings if spelling in known), form)


def _mean(word: str, corpus: Corpus) -> np.ndarray | None:
    """None if the word has too few uses here to have a concentration."""
    [counts], [sums] = corpus.cells([word])
    return sums[:, 0].sum(0, dtype=np.float64) / counts.sum() if counts.sum() > 1 else None


def _too_rare(word: str, name: str, corpus: Corpus) -> SemconcError:
    words = corpus.words
    if word in words.index:
        return SemconcError(
            f"'{word}' has only {words.at[word, 'freq']} uses in the corpus '{name}', and "
            f"examples need {max(corpus.info.floor, 2)}. Choose a word from the scores."
        )
    frequent = words.index[words["freq"] >= corpus.info.floor]
    close = [*frequent[frequent.str.startswith(f"{word}_")]] or get_close_matches(word, frequent, 3)
    hint = f"Did you mean {some(close)}?" if close else "Choose a word from the scores."
    return SemconcError(f"'{word}' was not counted in the corpus '{name}'. {hint}")


def broader_first(
    word: str, corpora: dict[str, Corpus], key: str, corrected: bool
) -> dict[str, Corpus]:
    """Two corpora, first the one where the word is broader, or the only one where it is common."""
    first, second = side_by_side(corpora).values()
    lacks = [_mean(find_key(word, x, key), x) is None for x in (first, second)]
    swap = lacks == [True, False]
    if not any(lacks):
        words = pd.Index([find_key(word, first, key)])
        swap = measure(first, second, words, corrected)["change_score"].iloc[0] < 0
    return dict(reversed(corpora.items())) if swap else corpora


def _scores(
    uses: list[Use], direction: np.ndarray, encoder: SentenceEncoder, simple_words: bool
) -> np.ndarray:
    """NaN for a use that the statistics left out."""
    sentences: list[Sentence] = []
    for use in uses:
        # Uses in one sentence share its encoding.
        if not sentences or sentences[-1].words != use.sentence.words:
            sentences.append(Sentence(use.sentence.words, use.sentence.spaces, [], [], []))
        sentences[-1].keys.append("")
        sentences[-1].starts.append(use.start)
        sentences[-1].ends.append(use.end)
    scores = []
    for vectors, pieces in encode_chosen(sentences, encoder):
        counted = pieces == 1 if simple_words else pieces > 0
        scores.append(np.where(counted, vmf.unit_vectors(vectors) @ direction, np.nan))
    return np.concatenate(scores)


def typical_examples(
    word: str,
    corpora: dict[str, Corpus],
    spec: StoreSpec,
    encoder: Callable[[], SentenceEncoder],
    n: int,
    max_uses: int = MAX_USES,
    annotated: bool = False,
) -> pd.DataFrame:
    """The `n` uses in the first of two corpora that are least like the second's (eq. 6).

    `annotated` adds each one's `pos` and `date`.
    """
    if min(n, max_uses) < 1:
        raise SemconcError("The numbers of examples (-n) and of uses (--max-uses) must be over 0.")
    (name, corpus), (other_name, other) = corpora.items()
    word = find_key(word, corpus, spec.key)
    here, there = _mean(word, corpus), _mean(word, other)
    if here is None:
        raise _too_rare(word, name, corpus)
    if there is None:
        logger.info("'%s' is rare in '%s', so these are its most central uses.", word, other_name)
    direction = here if there is None else vmf.typical_direction(here, there)
    freq, most = corpus.words.at[word, "freq"], max(n, max_uses)
    found = [(text, use) for text in corpus.texts for use in text.uses(word, most, spec.seed)]
    if not corpus.has_text:
        raise SemconcError(
            f"The corpus '{name}' was saved without its text, so it has no examples. Make it "
            "again without --no-text, or with save_text in the aggregator's config."
        )
    if freq > most:
        found = [found[i] for i in np.linspace(0, len(found) - 1, most).astype(int)]
        warnings.warn(
            f"'{word}' has {freq:,} uses; these are the best of a sample of {most:,}. "
            "Raise --max-uses (max_uses) to rank more.",
            SemconcWarning,
            stacklevel=3,
        )
    uses = [use for _, use in found]
    scores = _scores(uses, direction, encoder(), spec.simple_words)
    best = np.argsort(-scores, kind="stable")[: min(n, np.isfinite(scores).sum())]
    rows = [(scores[i], *uses[i].concordance(), uses[i].document) for i in best]
    table = pd.DataFrame(rows, columns=COLUMNS)
    if not annotated:
        return table
    parts = []
    for text, own in pd.Series(best).groupby([found[i][0] for i in best], sort=False):
        places = [uses[i].address for i in own], [uses[i].start for i in own]
        parts.append(Annotations(text).at(*places).set_axis(own.index))
    return table.join(pd.concat(parts))
