"""Files, compressed or inside a zip, and their bytes as text."""

import codecs
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from smart_open.compression import compression_wrapper

from ..errors import SemconcError

UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
MAX_LINE = 200_000_000
_COMPRESSED = (".gz", ".bz2", ".xz")
# Text packs at about 4 to 1, and the most regular tables at under 100 to 1.
_MAX_RATIO = 300
_RATIO_FROM = 50_000_000


class _Bounded(io.RawIOBase):
    """Unpacked bytes, up to the most that a file of this size can honestly hold."""

    def __init__(self, stream: IO[bytes], packed: int, name: str) -> None:
        self.stream, self.name = stream, name
        self.left = max(_RATIO_FROM, _MAX_RATIO * packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.stream.read(len(buffer))
        self.left -= len(data)
        if self.left < 0:
            raise too_packed(self.name)
        buffer[: len(data)] = data
        return len(data)


def too_packed(name: object) -> SemconcError:
    return SemconcError(
        f"{name} unpacks to over {_MAX_RATIO} times its size, which no corpus does. "
        "If it is one, unpack it first."
    )


def check_packing(member: zipfile.ZipInfo, name: object) -> None:
    if member.file_size > max(_RATIO_FROM, _MAX_RATIO * member.compress_size):
        raise too_packed(name)


@dataclass(frozen=True)
class File:
    """A file on disk, or a `member` of the open `archive` there. `name` is for ids."""

    path: Path
    name: str = ""
    member: zipfile.ZipInfo | None = None
    archive: zipfile.ZipFile | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.path}/{self.member.filename}" if self.member else str(self.path)

    @property
    def _last(self) -> PurePosixPath:
        return PurePosixPath(self.member.filename if self.member else self.path.name)

    @property
    def compressed(self) -> bool:
        return self._last.suffix.lower() in _COMPRESSED

    @property
    def plain_name(self) -> PurePosixPath:
        """Without its folder, and without .gz."""
        return PurePosixPath(self._last.stem if self.compressed else self._last.name)

    @property
    def suffix(self) -> str:
        return self.plain_name.suffix.lower()

    @property
    def size(self) -> int:
        """In bytes, as it is stored."""
        return self.member.compress_size if self.member else self.path.stat().st_size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Errors while it is open, too, become one message."""
        try:
            inside = self.archive and self.member and self.archive.open(self.member)
            with inside or self.path.open("rb") as raw:
                if not self.compressed:
                    yield raw
                    return
                with compression_wrapper(raw, "rb", self._last.suffix.lower()) as unpacked:
                    yield io.BufferedReader(_Bounded(unpacked, self.size, str(self)), 1 << 18)
        except (*UNREADABLE, NotImplementedError) as error:
            cause = getattr(error, "strerror", None) or error
            raise SemconcError(
                f"Cannot read {self}: {cause}. Check its path and contents."
            ) from error

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        with self.open() as stream:
            yield io.BytesIO(stream.read()) if self.compressed or self.member else stream


def text_codec(encoding: str, file: object, option: str | None = "--encoding") -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # It refuses codecs such as rot13 and hex.
    except (LookupError, ValueError):
        raise SemconcError(
            f"Cannot read {file}: there is no text encoding '{encoding}'. Give {option} utf-8, "
            "cp1252 or another that the file is saved in."
        ) from None
    # With or without a byte order mark, UTF-8 is the same text.
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


@contextmanager
def open_text(
    file: File | Path, encoding: str, option: str | None = "--encoding"
) -> Iterator[IO[str]]:
    """`option` is the one that sets this file's encoding, if any does."""
    codec = text_codec(encoding, file, option)
    try:
        with (File(file) if isinstance(file, Path) else file).open() as stream:
            yield io.TextIOWrapper(stream, codec)
    except UnicodeError as error:
        name = encoding.removesuffix("-sig").upper()
        advice = f", or name its encoding, as in {option} cp1252 or {option} utf-16" * bool(option)
        raise SemconcError(f"{file} is not {name} text. Save it as UTF-8{advice}.") from error


def lines_of(stream: IO[str], file: File | Path) -> Iterator[str]:
    for number, line in enumerate(iter(partial(stream.readline, MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            raise SemconcError(
                f"{file}, line {number} has {MAX_LINE:,} characters or more. Split it into "
                "documents, or give it as plain text."
            )
        yield line


def filled_lines(file: File | Path, encoding: str) -> Iterator[tuple[int, str, str]]:
    """Each line that is not blank, with its number and its place for messages."""
    with open_text(file, encoding) as stream:
        for number, line in enumerate(lines_of(stream, file), 1):
            if line.strip():
                yield number, f"{file}, line {number}", line
