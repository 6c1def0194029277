"""The text pass over documents that can be read only once, and may bring their vectors."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..corpus.documents import Document
from ..encoder.encoder import chunked
from ..settings import Settings
from .batches import to_batch
from .checkpoints import load_tables, save_tables
from .intake import Intake
from .store import Corpus
from .summing import Known
from .templates import Census


class Passes:
    """Yields the sentences that count, each with the vectors that it came with.

    What is boilerplate is known only at the end, and all vectors would not fit on disk. So a first
    pass takes every template for boilerplate: what counts even so is yielded at once. A second
    pass over the saved text is the `intake` that stays, and yields what the first held back.
    """

    intake: Intake

    def __init__(
        self, folder: Path, settings: Settings, earlier: Corpus | None, vectors: bool
    ) -> None:
        self.folder, self.settings, self.earlier, self.vectors = folder, settings, earlier, vectors

    def __call__(self, documents: Iterable[Document]) -> Iterator[tuple[pa.Table, Known]]:
        settings, census, saved = self.settings, Census(self.earlier), []
        if self.vectors or settings.keep_repeats:
            self.intake = Intake(self.folder / "first", settings, self.earlier, many=0)
        for number, group in enumerate(chunked(documents)):
            batch, rows = to_batch(group, settings.unit), np.zeros(0, np.int64)
            given = [sentence.encoded for document in group for sentence in document.sentences]
            if self.vectors or settings.keep_repeats:
                table, rows = self.intake.add(batch)
                yield table, [given[row] for row in rows]
            if settings.keep_repeats:
                continue
            census.add(batch["numbered"])
            saved.append(path := self.folder / "batches" / str(number))
            save_tables(batch | {"yielded": pa.table({"row": rows})}, path)
            held = {x: given[x] for x in np.setdiff1d(batch["numbered"]["row"], rows).tolist()}
            arrays = {f"{k}-{i}": x for k, v in held.items() for i, x in enumerate(v or ())}
            np.savez(path.with_suffix(".npz"), **arrays)
        if settings.keep_repeats:
            return
        if self.vectors:
            shutil.rmtree(self.intake.close().folder)
        self.intake = Intake(self.folder / "second", settings, self.earlier, census.templates())
        for path in saved:
            batch = load_tables(path)
            table, rows = self.intake.add(batch)
            left = np.flatnonzero(~np.isin(rows, batch["yielded"]["row"]))
            with np.load(path.with_suffix(".npz")) as file:
                names = set(file)
                known = [
                    (file[f"{row}-0"], file[f"{row}-1"]) if f"{row}-0" in names else None
                    for row in rows[left]
                ]
            yield table.take(left), known
