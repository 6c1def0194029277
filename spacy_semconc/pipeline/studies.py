"""What the aggregator's analyses share that read its text again."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..build.workers import Workers
from ..checkpoints import Mapper, in_process
from ..corpus.readers import Reader
from ..encoder.encoder import Encoder, SentenceEncoder
from ..settings import Settings
from .component import scratch_folder
from .parallel import LentReader


class Shared:
    """pandas copies `attrs` at every step of a computation. This it copies for nothing."""

    def __init__(self, result: Any) -> None:
        vars(self).update({k: v for k, v in vars(result).items() if k not in ("table", "vectors")})

    def __deepcopy__(self, memo: object) -> "Shared":
        return self


@contextmanager
def bench(
    nlp: Language, settings: Settings, encoder: SentenceEncoder | None
) -> Iterator[tuple[Reader, Path, Mapper, Mapper]]:
    """A reader, a folder to work in, and where to parse and to encode."""
    with scratch_folder() as folder, Workers() as workers:
        reader = LentReader(settings, nlp, Path(folder))
        reading = workers.reading if reader.can_travel else in_process
        encoding = workers.encoding if isinstance(encoder, Encoder) else in_process
        yield reader, Path(folder), reading, encoding
