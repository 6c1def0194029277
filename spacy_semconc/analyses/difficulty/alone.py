"""What the encoder knows of a word out of context, which is how a test asks it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ...checkpoints import Mapper, Tables, fill, fingerprint, in_process, load_tables
from ...encoder.embeddings import piece_embeddings
from ...encoder.encoder import Encoder, SentenceEncoder
from ...encoder.spec import VectorSpec
from ...methods.difficulty.best import Features
from ...methods.difficulty.traits import traits
from ...progress import progress_bar

_AT_ONCE = 4096


def _encode(words: list[str], encoder: SentenceEncoder) -> Tables:
    vectors, pieces = encoder([[word] for word in words])
    values = vectors[:, 0].astype(np.float16).ravel()
    return {"vectors": pa.table({"value": values}), "pieces": pa.table({"n": pieces})}


def alone(
    words: Sequence[str] | pd.Index,
    encoder: SentenceEncoder,
    mapper: Mapper = in_process,
    saved: Path | None = None,
    travelling: SentenceEncoder | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's vector as a sentence of its own, and its number of pieces.

    A sense vector has lost most of what tells an everyday word from a learned one, so the
    embedding of the word's pieces stands beside it. With a folder for `saved` work, this resumes,
    and `mapper` may send the encoder as `travelling`.
    """
    chunks = [list(words[i : i + _AT_ONCE]) for i in range(0, len(words), _AT_ONCE)]
    if saved:
        paths = [saved / fingerprint(encoder.spec, chunk) for chunk in chunks]
        with progress_bar("Encoding words alone", len(words), "words") as bar:

            def jobs() -> Iterator[tuple[Path, tuple]]:
                for path, chunk in zip(paths, chunks, strict=True):
                    yield path, (chunk, travelling or encoder)
                    bar.update(len(chunk))

            fill(mapper, _encode, jobs())
        results = list(map(load_tables, paths))
    else:
        results = [_encode(chunk, encoder) for chunk in chunks]
    pieces = np.concatenate([x["pieces"]["n"].to_numpy() for x in results])
    vectors = np.concatenate([x["vectors"]["value"].to_numpy() for x in results])
    vectors = vectors.reshape(len(words), -1)
    if encoder.spec.adapter and isinstance(encoder, Encoder):
        embeddings = [piece_embeddings(x, encoder.files).astype(np.float16) for x in chunks]
        vectors = np.hstack([vectors, np.concatenate(embeddings)])
    return vectors, pieces


def features_of(
    words: pd.DataFrame, l2: np.ndarray, means: np.ndarray, lone: np.ndarray, spec: VectorSpec
) -> Features:
    """What `best` predicts from. `lone` are the vectors that `alone` gives.

    With sense vectors a rare word may have no use encoded, so its uses' vectors play no part.
    """
    if spec.adapter:
        l2, means = np.zeros_like(l2), means[:, :0]
    widths = means.shape[1], spec.width, lone.shape[1] - spec.width
    return Features(traits(words, l2), np.hstack([means, lone], dtype=np.float32), widths)
