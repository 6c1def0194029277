"""What the components share: error handling, and saving as bytes by way of a folder."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.pipeline import Pipe
from spacy.tokens import Doc

from ..atomic import staging
from ..errors import SemconcError
from .annotations import install_extensions


def pack(folder: Path) -> dict[str, bytes]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@contextmanager
def unpacked(data: bytes) -> Iterator[Path]:
    files: Any = srsly.msgpack_loads(data)
    with scratch_folder() as scratch:
        folder = Path(scratch).resolve() / "state"
        for name, content in files.items():
            path = (folder / name).resolve()
            if not path.is_relative_to(folder):
                raise SemconcError(f"These bytes are not a saved component: they hold {name}.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        yield folder


def scratch_folder() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="semconc-", ignore_cleanup_errors=True)


class Component(Pipe):
    def __init__(self, name: str) -> None:
        install_extensions()
        self.name = name

    def annotate(self, docs: list[Doc]) -> None:
        raise NotImplementedError

    def batches(self, docs: Iterable[Doc], batch_size: int) -> Iterator[list[Doc]]:
        return ([doc] for doc in docs)

    def __call__(self, doc: Doc) -> Doc:
        self.annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        handler: Callable = self.get_error_handler()
        for docs in self.batches(stream, batch_size):
            try:
                self.annotate(docs)
            except Exception as error:
                handler(self.name, self, docs, error)
            else:
                yield from docs

    def write(self, folder: Path, exclude: Iterable[str]) -> None:
        """Save the state in `folder`, which does not exist yet. By default there is none."""

    def read(self, folder: Path, lasting: bool) -> None:
        """Load what `write` saved. Unless `lasting`, the folder goes when this returns."""

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with staging(Path(path)) as folder:
            self.write(folder / "state", exclude)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.read(Path(path).resolve() / "state", lasting=True)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with scratch_folder() as scratch:
            self.write(Path(scratch) / "state", exclude)
            return srsly.msgpack_dumps(pack(Path(scratch) / "state"))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with unpacked(data) as folder:
            self.read(folder, lasting=False)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type(self),), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        install_extensions()
        vars(self).update(state)


def _blank(kind: type[Component]) -> Component:
    return kind.__new__(kind)
