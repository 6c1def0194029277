"""The measures that rest on the contextual vectors of a sample of uses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ...build.chosen import encode_chosen, sentences_of
from ...checkpoints import Mapper
from ...corpus.documents import Sentence
from ...corpus.readers import Reader
from ...encoder.encoder import SentenceEncoder
from ...methods.grammaticalization import of_uses
from ...methods.grammaticalization.measures import Poles
from ...methods.vmf import unit_vectors
from ...store.blocks import BLOCKS
from ...store.text import Text
from .sampling import PLACE, block_numbers, first, other_forms, sample_uses, verbs_among

# No measure depends on the number of uses, so a sample of this many serves.
MAX_USES = 150
# The encoder reads this many tokens on either side of a use, which halves its work.
WINDOW = 10
_POLE_USES = 600
_FORM_USES = 30
# Of this many uses of a form, enough are a verb's.
_FORM_TRIED = 30
_FUNCTION, _CONTENT, _FORMS, _USES = "function", "content", "forms", "uses"
_SPANS = 3
_CELL = ["role", "period", "word"]


def references(
    texts: Sequence[Text],
    poles: Poles,
    own_words: Mapping[str, Sequence[str]],
    reader: Reader,
    mapper: Mapper,
    verbs: bool,
    seed: int,
) -> pd.DataFrame:
    """Uses of the poles' words, and of the other forms of each candidate's verb.

    With `verbs`, the content words count only where they are verbs, as *like* is at times.
    """
    forms = {name: other_forms(words) for name, words in own_words.items()}
    each = {name: -(-_POLE_USES // len(words)) for name, words in vars(poles).items()}
    most = dict.fromkeys(poles.content, each[_CONTENT])
    most |= dict.fromkeys(poles.function, max(each.values()))
    most |= {x: max(_FORM_TRIED, *each.values()) for own in forms.values() for x in own}
    found = sample_uses(texts, most, seed)
    function, content = (
        first(found[found["word"].isin(words)], each[name]).assign(role=name)
        for name, words in vars(poles).items()
    )
    related = [found[found["word"].isin(own)].assign(word=name) for name, own in forms.items()]
    related = verbs_among(pd.concat(related), texts, reader, mapper).assign(role=_FORMS)
    content = verbs_among(content, texts, reader, mapper) if verbs else content
    return pd.concat([function, content, first(related, _FORM_USES)]).assign(period="")


def _passages(texts: Sequence[Text], uses: pd.DataFrame, window: int | None) -> Iterator[Sentence]:
    """One for each use, with three spans: its word, and the token before and after it, if any."""
    for s in sentences_of(texts, uses):
        for start, end in zip(s.starts, s.ends, strict=True):
            a, b, own = 0, len(s), (start, end)
            if window:
                a, b = max(start - window, 0), end + window
                # The *to* of *related to* is a preposition, whatever has become of *related*.
                longest = max(range(start, end), key=lambda i: len(s.words[i]))
                own = longest, longest + 1
            spans = own, (max(start - 1, 0), start), (end, min(end + 1, len(s)))
            starts, ends = ([i - a for i in side] for side in zip(*spans, strict=True))
            yield Sentence(s.words[a:b], s.spaces[a:b], [""] * _SPANS, starts, ends)


@dataclass(frozen=True)
class Encoding:
    """As in the paper unless `corrected`: all uses, whole phrases and sentences, a plain kappa."""

    texts: Sequence[Text]
    encoder: SentenceEncoder
    corrected: bool
    folder: Path
    mapper: Mapper

    def _sums(self, uses: pd.DataFrame) -> tuple[pd.DataFrame, of_uses.Sums]:
        """Each use is encoded once, in however many cells it counts."""
        cell, place = (uses.groupby(keys).ngroup().to_numpy() for keys in (_CELL, PLACE))
        cells, places = (
            uses[keys].drop_duplicates().sort_values(keys, ignore_index=True)
            for keys in (_CELL, PLACE)
        )
        rows, size = cell * BLOCKS + block_numbers(uses["block"]), len(cells) * BLOCKS
        member = sparse.csc_array((np.ones(len(uses)), (rows, place)), (size, len(places)))
        n, sums, start = np.zeros(size), np.zeros((size, _SPANS * self.encoder.spec.width)), 0
        passages = _passages(self.texts, places, WINDOW if self.corrected else None)
        for vectors, pieces in encode_chosen(passages, self.encoder, self.mapper, self.folder):
            known = pieces[::_SPANS] > 0
            own = member[:, start : (start := start + len(known))]
            spans = np.where(pieces[:, None] > 0, unit_vectors(vectors), 0).reshape(len(known), -1)
            n += own @ known
            sums += own @ (spans * known[:, None])
        # An empty row comes last, for the words that have no cell.
        n, sums = (np.concatenate([x, np.zeros_like(x[:BLOCKS])]) for x in (n, sums))
        return cells, of_uses.Sums(n.reshape(-1, BLOCKS), sums.reshape(-1, BLOCKS, sums.shape[1]))

    def measure(
        self, uses: pd.DataFrame, others: pd.DataFrame
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The candidates' measures by `period` and `word`, and those of the function words.

        `others` are the `references`. All periods are measured against the same ones.
        """
        chosen = first(uses, MAX_USES if self.corrected else None, ["period", "word"])
        cells, sums = self._sums(pd.concat([chosen.assign(role=_USES), others]))
        known = sums.n[:-1].sum(1) > 0
        own, function, content, forms = (
            cells[(cells["role"] == role) & known] for role in (_USES, _FUNCTION, _CONTENT, _FORMS)
        )
        found, words = sums[own.index.to_numpy()], sums[function.index.to_numpy()]
        verbs = sums[content.index.to_numpy()].total()
        rows = pd.Series(forms.index, forms["word"]).reindex(own["word"], fill_value=-1)
        word = slice(width := self.encoder.spec.width)
        table = own.assign(
            **_likeness(found, words.total(), verbs, width),
            divergence=of_uses.divergence(found.part(word), sums[rows.to_numpy(int)].part(word))[
                :, 0
            ],
            inverse_kappa=of_uses.inverse_kappa(found.part(word), self.corrected)[:, 0],
        )
        poles = function.assign(**_likeness(words, words.others(), verbs, width))
        return table.drop(columns="role"), poles.drop(columns=["role", "period"])


def _likeness(
    uses: of_uses.Sums, function: of_uses.Sums, content: of_uses.Sums, width: int
) -> dict[str, np.ndarray]:
    word, slot = (
        of_uses.likeness(uses.part(x), function.part(x), content.part(x))
        for x in (slice(width), slice(width, None))
    )
    both = (word + slot) / 2
    columns = {"word_likeness": word, "slot_likeness": slot, "function_likeness": both}
    return {name: x[:, 0] for name, x in columns.items()} | of_uses.with_interval(both, uses.n)
