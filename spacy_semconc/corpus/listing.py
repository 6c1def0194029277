"""Which files make a corpus, and in which formats."""

import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from ..errors import SemconcError, SemconcWarning, some
from .files import UNREADABLE, File, check_packing

STORE_MANIFEST = "store.json"
RUN_RECORD = "run.json"
MAX_FILES = 2_000_000
MAX_DEPTH = 64

_SUFFIXES = {
    "text": ".txt .text .md",
    "tagged": ".pos .tagged",
    "jsonl": ".jsonl .ndjson",
    "table": ".csv .tsv .xlsx .xlsm .xls .ods .parquet",
    "conllu": ".conllu .conll",
    "vrt": ".vrt .vert",
    "docbin": ".spacy",
}
_FORMATS = {suffix: name for name, text in _SUFFIXES.items() for suffix in text.split()}
# Read as plain text, these would give scores for their markup.
_NOT_TEXT = {".xml", ".html", ".htm", ".json", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".zip"}
_NOT_TEXT |= {".tar", ".tgz", ".zst", ".lz4", ".7z", ".rar", ".png", ".jpg", ".mp3", ".wav"}
_ABOUT = ("README", "LICENSE", "LICENCE", "COPYING")
_READABLE = (
    "Corpora are .txt, .jsonl, .csv, .tsv, .xlsx, .parquet, .conllu, .vrt or .spacy files, "
    "gzipped or in a zip if you like."
)


def _printable(name: str) -> str:
    """A file name from an old archive need not be valid Unicode."""
    return name.encode(errors="backslashreplace").decode()


def _is_results(folder: Path) -> bool:
    record = folder / RUN_RECORD
    return record.is_file() and b'"spacy-semconc"' in record.read_bytes()[:500]


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Files in name order, through links, without our own stores and results."""
    ours = (folder / STORE_MANIFEST).is_file() or (above and _is_results(folder))
    if folder.resolve() in above or ours:
        return
    if len(above) > MAX_DEPTH:
        raise SemconcError(f"{folder} lies over {MAX_DEPTH} folders deep. Move its files up.")
    for path in sorted(folder.iterdir(), key=lambda p: p.name):
        if not path.is_dir():
            yield path
        elif not path.name.startswith("."):
            yield from _walk(path, above | {folder.resolve()})


def _members(path: Path, prefix: str) -> Iterator[File]:
    try:
        archive = zipfile.ZipFile(path)
    except UNREADABLE as error:
        raise SemconcError(f"Cannot read {path}: {error}. Copy or pack it again.") from error
    members = [member for member in archive.infolist() if not member.is_dir()]
    for member in sorted(members, key=lambda member: member.filename.split("/")):
        file = File(path, prefix + member.filename, member, archive)
        check_packing(member, file)
        if member.flag_bits & 1:
            raise SemconcError(f"{file} has a password. Unpack the archive first.")
        if file.suffix == ".zip":
            raise SemconcError(f"{file} is an archive in an archive. Unpack the outer one.")
        yield file


def _all_files(root: Path) -> Iterator[File]:
    for path in _walk(root) if root.is_dir() else [root]:
        name = _printable(path.relative_to(root).as_posix() if path != root else root.name)
        if path.suffix.lower() == ".zip" and not path.name.startswith("."):
            yield from _members(path, "" if path == root else f"{name[:-4]}/")
        else:
            yield File(path, name)


def _hidden(file: File) -> bool:
    parts = PurePosixPath(file.name).parts
    return any(
        (x.startswith((".", "~$")) and x not in (".", "..")) or x == "__MACOSX" for x in parts
    )


def _format(file: File, format: str) -> str | None:
    """A name that says more than "text" holds; otherwise `format` decides."""
    by_name = _FORMATS.get(file.suffix)
    if by_name not in (None, "text", "tagged") or format == "auto":
        return by_name
    if file.suffix in _NOT_TEXT and (file.suffix, format) not in {
        (".json", "jsonl"),
        (".xml", "vrt"),
    }:
        return None
    return "text" if format == "tokenized" else format


def find_files(
    root: Path, format: str, holds_text: Callable[[File], bool], side_table: Path | None = None
) -> tuple[dict[File, str], list[str]]:
    """The files to read with their formats, and the names of those beside them that are not."""
    if not root.exists():
        raise SemconcError(f"There is no file or folder {root}. Check the corpus's path.")
    if not root.is_dir() and root.suffix.lower() != ".zip":
        [file] = _all_files(root)
        if format == "auto" and file.suffix in _NOT_TEXT:
            raise SemconcError(
                f"Cannot read {root}. {_READABLE} If it is one of these, say which with --format."
            )
        fallback = "text" if format in ("auto", "tokenized") else format
        told = format != "auto" and _FORMATS.get(file.suffix) not in ("jsonl", "docbin")
        return {file: fallback if told else _format(file, format) or fallback}, []
    files = []
    for file in _all_files(root):
        files.append(file)
        if len(files) > MAX_FILES:
            raise SemconcError(f"{root} holds over {MAX_FILES:,} files. Join them as JSON Lines.")
    side = side_table and side_table.resolve()
    found = {
        file: kind
        for file in files
        if not _hidden(file) and file.plain_name.stem.upper() not in _ABOUT
        if (kind := _format(file, format))
        if not (side and file.path.name == side.name and file.path.resolve() == side)
    }
    # A table among other files describes them. Among tables, one without the text column does.
    tables = [file for file, kind in found.items() if kind == "table"]
    if format == "table" or len(tables) == len(found):
        tables = [file for file in tables if not holds_text(file)]
    if len(tables) < len(found):
        for file in tables:
            del found[file]
    strays = [file for file in files if file not in found]
    _report(root, [file for file in strays if not _hidden(file)], bool(found))
    return found, [file.name for file in strays]


def _report(root: Path, strays: list[File], any_read: bool) -> None:
    advice = _READABLE
    unknown = {file.suffix for file in strays if file.plain_name.stem.upper() not in _ABOUT}
    if unknown - {*_FORMATS, *_NOT_TEXT}:
        advice += " For other file names, give --format."
    if any(_FORMATS.get(suffix) == "table" for suffix in unknown):
        advice += " Tables beside other files are read with --format table or --metadata."
    names = [file.name for file in strays]
    if not any_read:
        others = f" Not read: {some(names, 3)}." if names else ""
        raise SemconcError(f"{root} holds no corpus file. {advice}{others}")
    if names:
        warnings.warn(f"Not read in {root}: {some(names)}. {advice}", SemconcWarning, stacklevel=2)
