"""gensim's word2vec, with the settings of the paper's Appendix C, streamed from disk."""

import math
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from multiprocessing.pool import ThreadPool
from pathlib import Path
from threading import Event
from types import ModuleType
from typing import TYPE_CHECKING, Any

import loky
import numpy as np

from ...checkpoints import completing
from ...cores import allotted_cores
from ...errors import SemconcError

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

MIN_COUNT = 5
WIDTH = 200
WINDOW = 10
# Training is saved between two slices of the text, at most this often.
_SAVE_SECONDS = 30
# More models at once than cores still use them evenly; each takes 1.6 kB a word.
_FEWEST_AT_ONCE = 3
# gensim drops the words of a sentence past this many.
_LONGEST = 10_000
# gensim opens a `corpus_file` by the UTF-8 bytes of its path, which Windows reads in a code page.
_PATH_ENCODING = "ascii" if sys.platform == "win32" else sys.getfilesystemencoding()


def require_gensim() -> ModuleType:
    """gensim.models, which is not installed with this package on every Python."""
    try:
        from gensim import models
    except ImportError as error:
        advice = (
            "It has no wheel for Python 3.14 or newer: install spacy-semconc under Python 3.13."
            if sys.version_info >= (3, 14)
            else "Install it with: python -m pip install gensim"
        )
        raise SemconcError(
            f"grammaticalize needs gensim, which cannot be imported ({error}). {advice}"
        ) from error
    return models


@dataclass(frozen=True)
class Slice:
    """A file with a sentence a line."""

    path: Path
    tokens: int

    def __iter__(self) -> Iterator[list[str]]:
        with self.path.open("rb") as file:
            for line in file:
                words = [word.decode() for word in line.split()]
                yield from (words[i : i + _LONGEST] for i in range(0, len(words), _LONGEST))

    def as_corpus(self) -> dict[str, Any]:
        """By its path, which is faster, unless gensim would miss the file and wait for ever."""
        name = str(self.path)
        if name.encode("utf-8", "replace").decode(_PATH_ENCODING, "replace") == name:
            return {"corpus_file": name}
        return {"corpus_iterable": self}


def count_words(slices: Sequence[Slice]) -> dict[str, int]:
    return Counter(chain.from_iterable(chain.from_iterable(slices)))


def _train(
    slices: Sequence[Slice],
    counts: Mapping[str, int],
    seed: int,
    threads: int,
    result: Path,
    progress: Callable[[int], object],
    stop: Event,
) -> None:
    model = require_gensim().Word2Vec(
        vector_size=WIDTH, window=WINDOW, min_count=MIN_COUNT, seed=seed % 2**32, workers=threads
    )
    model.build_vocab_from_freq(counts)
    epochs, first, last = model.epochs, model.alpha, model.min_alpha
    rng = np.random.default_rng(seed)
    steps = [slices[i] for _ in range(epochs) for i in rng.permutation(len(slices))]
    before = np.cumsum([0] + [step.tokens for step in steps])
    rates = first + (last - first) * before / before[-1]
    state, done, saved = result.with_suffix(".npz"), 0, time.monotonic()
    if state.exists():
        with np.load(state) as arrays:
            model.wv.vectors, model.syn1neg = arrays["words"], arrays["contexts"]
            done = int(arrays["done"])
    progress(int(before[done]))
    for number, step in list(enumerate(steps))[done:]:
        if time.monotonic() - saved > _SAVE_SECONDS:
            with completing(state) as draft, draft.open("wb") as file:
                np.savez(file, words=model.wv.vectors, contexts=model.syn1neg, done=number)
            saved = time.monotonic()
        # Seeded anew for each slice, so that a run that was resumed ends as one that was not.
        model.random = np.random.RandomState([seed % 2**32, number])
        model.train(
            **step.as_corpus(),
            total_words=step.tokens,
            epochs=1,
            start_alpha=rates[number],
            end_alpha=rates[number + 1],
        )
        if stop.is_set():
            return
        progress(step.tokens)
    with completing(result) as draft:
        model.wv.save_word2vec_format(str(draft.absolute()), binary=True)
    state.unlink(missing_ok=True)


def train(
    slices: Sequence[Slice],
    counts: Mapping[str, int],
    results: Mapping[int, Path],
    repeatable: bool,
    progress: Callable[[int], object],
) -> None:
    """Write the vectors of each seed to its path. A model trained by one thread repeats exactly."""
    todo = {seed: path for seed, path in results.items() if not path.exists()}
    if not todo:
        return
    cores, stop = allotted_cores(), Event()
    # Threads may outnumber the cores only where there are no others for them to take.
    confined = cores == loky.cpu_count()
    at_once = min(len(todo), max(cores, _FEWEST_AT_ONCE * confined))
    threads = 1 if repeatable else (math.ceil if confined else math.floor)(cores / at_once)
    # Its threads do not keep an interrupted process alive. gensim trains without the GIL.
    with ThreadPool(at_once) as pool:
        try:
            jobs = [
                (slices, counts, *job[:1], threads, job[1], progress, stop) for job in todo.items()
            ]
            pool.starmap(_train, jobs, chunksize=1)
        finally:
            stop.set()


def vector_files(path: Path) -> list[Path]:
    """The file, or a folder's files, once each is seen to start as word2vec format does."""
    files = sorted(x for x in path.iterdir() if x.name[0] != ".") if path.is_dir() else [path]
    if not files or not all(file.is_file() for file in files):
        raise SemconcError(f"--vectors {path} is not a file of vectors, nor a folder of them.")
    for file in files:
        _is_binary(file)
    return files


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        header = re.fullmatch(rb"(\d{1,9}) (\d{1,4})\s*", file.readline(100))
        first = file.readline(200_000).split()
    if not header or 2 * int(header[1]) * int(header[2]) > path.stat().st_size:
        raise SemconcError(
            f"{path} is not in word2vec format, or is cut short. gensim's own files are pickles, "
            "which can run code and are not read: export with model.wv.save_word2vec_format()."
        )
    numbers = [x for x in first[1:] if re.fullmatch(rb"[-+.\de]+", x)]
    return len(numbers) != int(header[2])


def load_vectors(path: Path) -> "KeyedVectors":
    load = require_gensim().KeyedVectors.load_word2vec_format
    try:
        return load(str(path.absolute()), binary=_is_binary(path))
    except (ValueError, EOFError) as error:
        if isinstance(error, SemconcError):
            raise
        raise SemconcError(f"Cannot read the vectors in {path}: {error}.") from error
