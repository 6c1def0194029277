"""Which uses are encoded, and their vectors on disk."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.util import hash_array

from ...build.chosen import encode_chosen, sentences_of
from ...checkpoints import Mapper
from ...corpus.documents import Sentence
from ...encoder.encoder import SentenceEncoder
from ...methods.vmf import unit_vectors
from ...progress import progress_bar
from ...settings import Settings
from ...store.text import Text, address
from .stored import Stored
from .uses import Listed

# A text of so many uses is encoded whole. Of a longer one, that much is, and at least half.
_WHOLE, _LEAST_SHARE = 400_000, 0.5
# The words of a test or list up to this length are sampled from all sentences.
_FEW_ENTRIES = 500
# All uses of so rare a word are there to be shown, encoded or not.
_SHOWN = 10


def share_of(uses: int, settings: Settings, plain: bool) -> float:
    """The share of sentences that samples are drawn from."""
    return settings.encoded_share or (1 if plain else min(max(_WHOLE / uses, _LEAST_SHARE), 1))


def rates_of(
    words: pd.DataFrame, entries: Sequence[str], settings: Settings, plain: bool
) -> pd.DataFrame:
    """Each word's chance that a use is `wanted`, and that it is `encoded` if no store has it.

    The same with `_inside` are for the domain.
    """
    few = words.index.isin(entries) & (len(entries) <= _FEW_ENTRIES)
    rates = pd.DataFrame(index=words.index)
    for part in ("", "_inside"):
        freq = words[f"freq{part}"]
        share = share_of(max(freq.sum(), 1), settings, plain)
        rates[f"wanted{part}"] = wanted = (settings.sample / freq).clip(upper=1)
        rates[f"encoded{part}"] = np.minimum(wanted, np.where(few, 1, share))
    return rates


def _draws(places: np.ndarray, seed: int) -> np.ndarray:
    return hash_array(places ^ hash_array(np.array([seed]))) / 2**64


def draw_sample(
    files: Sequence[Listed],
    words: pd.DataFrame,
    rates: pd.DataFrame,
    stored: Mapping[int, Stored],
    seed: int,
) -> pd.DataFrame:
    """The uses in the sample of the `whole` corpus or of the domain (`inside`), and some to show.

    All words of a sentence share its draw. So each word has a fair sample, and the samples lie in
    as few sentences as can be. `kept` is a use's row in the store, or -1.
    """
    parts, met = [], np.zeros(len(words), bool)
    for listed in files:
        uses = listed.read()
        uses["word"] = words.index.get_indexer(uses["word"])
        uses = uses[uses["word"] >= 0]
        word, rows, starts = (uses[x].to_numpy(np.int64) for x in ("word", "row", "start"))
        of_sentence, own = (
            _draws(address(listed.file, rows, x), seed + listed.text) for x in (0, starts)
        )
        rate, kept = np.zeros(len(uses)), np.full(len(uses), -1)
        if listed.text in stored:
            rate, kept = stored[listed.text].find(listed.file, uses)
        whole, inside = (
            np.where(
                rate > 0,
                (kept >= 0) & (own * rate < rates[f"wanted{part}"].to_numpy()[word]),
                of_sentence < rates[f"encoded{part}"].to_numpy()[word],
            )
            for part in ("", "_inside")
        )
        inside = inside & uses["inside"].to_numpy()
        first = ~met[word] & ~uses.duplicated("word").to_numpy()
        met[word] = True
        uses = uses[["word", "row", "start", "end"]].assign(
            whole=whole, inside=inside, kept=kept, text=listed.text, file=listed.file
        )
        parts.append(uses[whole | inside | first | (words["freq"].to_numpy()[word] <= _SHOWN)])
    return pd.concat(parts, ignore_index=True)


def encode_sample(
    texts: Sequence[Text],
    sample: pd.DataFrame,
    stored: Mapping[int, Stored],
    encoder: SentenceEncoder,
    path: Path,
    mapper: Mapper,
) -> tuple[pd.DataFrame, int]:
    """The sample in the order of its words, and the number of tokens that were encoded.

    The vectors go to `path`, in which `place` is a use's row. One that the model does not know
    leaves `whole` and `inside`. Sense vectors are scaled to length 1, as a store keeps them.
    """
    chosen = sample["whole"] | sample["inside"]
    places = np.argsort(np.argsort(sample["word"][chosen].to_numpy(), kind="stable"))
    sample = sample.assign(place=-1)
    sample.loc[chosen, "place"] = places
    uses, width, tokens = sample[chosen], encoder.spec.width, 0
    new, known = uses[uses["kept"] < 0], np.zeros(len(uses) + 1, bool)
    np.lib.format.open_memmap(path, "w+", np.float16, (len(uses), width)).flush()
    with path.open("r+b", buffering=0) as out, progress_bar("Encoding", len(new), "uses") as bar:
        # Written, not mapped: a full disk is then an error and not a crash.
        first = out.seek(0, 2) - 2 * width * len(uses)

        def write(places: pd.Series, vectors: np.ndarray, usable: np.ndarray | bool) -> None:
            rows = (unit_vectors(vectors) if encoder.spec.adapter else vectors).astype(np.float16)
            known[places] = usable & np.isfinite(rows).all(1)
            for place, row in zip(places.tolist(), rows, strict=True):
                out.seek(first + 2 * width * place)
                out.write(row.data)

        def sentences() -> Iterator[Sentence]:
            nonlocal tokens
            for sentence in sentences_of(texts, new):
                yield sentence
                tokens += len(sentence)
                bar.update(len(sentence.keys))

        for (text, _), own in uses[uses["kept"] >= 0].groupby(["text", "file"]):
            write(own["place"], stored[text].vectors(own["kept"].to_numpy()), True)
        start = 0
        for vectors, pieces in encode_chosen(sentences(), encoder, mapper, path.parent / "encoded"):
            write(new["place"].iloc[start : (start := start + len(pieces))], vectors, pieces > 0)
    for name in ("whole", "inside"):
        sample[name] &= known[sample["place"]]
    return sample.sort_values(["word", "place"], ignore_index=True), tokens
