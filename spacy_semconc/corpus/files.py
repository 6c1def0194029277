"""Which files make a corpus, and their bytes as text."""

import codecs
import lzma
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import smart_open

from ..errors import SemconcError, SemconcWarning, some

STORE_MANIFEST = "store.json"
UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError)

_FORMATS = {".txt": "text", ".text": "text", ".md": "text", ".spacy": "docbin"}
_FORMATS |= {".jsonl": "jsonl", ".ndjson": "jsonl"}
_COMPRESSED = (".gz", ".bz2", ".xz")
# Read as plain text, these would give scores for their markup.
_NOT_TEXT = {".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".conllu", ".vrt", ".xml", ".html"}
_NOT_TEXT |= {".htm", ".json", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".zip", ".tar", ".tgz"}
_NOT_TEXT |= {".zst", ".lz4", ".7z", ".rar"}
_READABLE = "Corpora are plain text (.txt), JSON Lines (.jsonl) or DocBins (.spacy)."


@dataclass(frozen=True)
class CorpusFile:
    path: Path
    name: str
    format: str


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix in _COMPRESSED else path).suffix.lower()


def _printable(name: str) -> str:
    """A file name from an old archive need not be valid Unicode."""
    return name.encode(errors="backslashreplace").decode()


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Files in name order, through links, without hidden ones and stores."""
    if folder.resolve() in above or (folder / STORE_MANIFEST).is_file():
        return
    for path in sorted(folder.iterdir(), key=lambda p: p.name):
        if path.name.startswith(".") or path.name == "__MACOSX":
            continue
        yield from _walk(path, above | {folder.resolve()}) if path.is_dir() else [path]


def find_files(root: Path, format: str) -> tuple[list[CorpusFile], list[str]]:
    """The files to read, and the names of those in the folder that are not."""
    if not root.exists():
        raise SemconcError(f"There is no file or folder {root}. Check the corpus's path.")
    if not root.is_dir():
        if format == "auto" and _suffix(root) in _NOT_TEXT:
            raise SemconcError(
                f"Cannot read {root}. {_READABLE} If it is one of these, say which with --format."
            )
        return [CorpusFile(root, _printable(root.name), _format(root, format))], []
    paths = list(_walk(root))
    readable = [path for path in paths if path.stem.upper() not in ("README", "LICENSE", "LICENCE")]
    unknown = {path for path in readable if _suffix(path) not in {*_FORMATS, *_NOT_TEXT}}
    known = {path for path in readable if _suffix(path) in _FORMATS}
    if format != "auto":
        known |= unknown | {p for p in readable if (_suffix(p), format) == (".json", "jsonl")}
    names = {path: _printable(path.relative_to(root).as_posix()) for path in paths}
    strays = [names[path] for path in paths if path not in known]
    if not known:
        others = f" Not read: {some(strays, 3)}." if strays else ""
        others += " For other file names, give --format." if unknown else ""
        raise SemconcError(f"The folder {root} holds no corpus file. {_READABLE}{others}")
    if strays:
        message = f"Not read in {root}: {some(strays)}. {_READABLE}"
        message += " For other file names, give --format." if unknown - known else ""
        warnings.warn(message, SemconcWarning, stacklevel=2)
    return [CorpusFile(p, names[p], _format(p, format)) for p in paths if p in known], strays


def _format(path: Path, format: str) -> str:
    """A name that says JSON Lines or DocBin holds; otherwise `format` decides."""
    by_name = _FORMATS.get(_suffix(path), "text")
    return by_name if by_name != "text" or format in ("auto", "tokenized") else format


def open_file(path: Path, mode: str, encoding: str | None = None) -> IO[Any]:
    compression = path.suffix if path.suffix in _COMPRESSED else "disable"
    # An absolute path cannot be taken for a URL.
    return smart_open.open(path.absolute(), mode, encoding=encoding, compression=compression)


@contextmanager
def open_text(path: Path, encoding: str, advise: bool = True) -> Iterator[IO[str]]:
    """`advise` says whether --encoding applies to this file."""
    try:
        # With or without a byte order mark, UTF-8 is the same text.
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise SemconcError(f"There is no encoding '{encoding}'. Try utf-8 or cp1252.") from None
    try:
        with open_file(path, "r", codec) as file:
            yield file
    except UnicodeError as error:
        name = encoding.removesuffix("-sig").upper()
        option = ", or name its encoding, as in --encoding cp1252 or --encoding utf-16" * advise
        raise SemconcError(f"{path} is not {name} text. Save it as UTF-8{option}.") from error
    except UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise SemconcError(f"Cannot read {path}: {cause}. Check its path and contents.") from error


def filled_lines(path: Path, encoding: str) -> Iterator[tuple[int, str, str]]:
    """Each line that is not blank, with its number and its place for messages."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield number, f"{path}, line {number}", line
