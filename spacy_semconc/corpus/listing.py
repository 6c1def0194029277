"""Which files make a corpus, and in which formats."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ..errors import SemconcError, SemconcWarning, some
from ..settings import Settings
from ..written import files_in, store_files, written_by_run
from .files import UNREADABLE, File, check_packing
from .formats.rows import holds_text
from .formats.tei import xml_format

MAX_FILES = 2_000_000
MAX_DEPTH = 64

_SUFFIXES = {
    "text": ".txt .text .md",
    "tagged": ".pos .tagged",
    "jsonl": ".jsonl .ndjson",
    "table": ".csv .tsv .xlsx .xlsm .xls .ods .parquet",
    "conllu": ".conllu .conll",
    "vrt": ".vrt .vert",
    "coha": ".wlp",
    "tei": ".xml .tei",
    "html": ".html .htm .xhtml",
    "chat": ".cha",
    "docbin": ".spacy",
}
_FORMATS = {suffix: name for name, text in _SUFFIXES.items() for suffix in text.split()}
_MARKUP = ("tei", "bnc", "html", "chat")
# No --format makes text of these.
_BINARY = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".zip", ".tar", ".tgz", ".zst"}
_BINARY |= {".lz4", ".7z", ".rar", ".png", ".jpg", ".mp3", ".wav"}
# Read as plain text, these would give scores for their markup. Each has the formats that fit it.
_ONLY_AS = {".json": ("jsonl",), ".xml": ("vrt", "tei", "bnc", "html"), ".tei": ("tei", "bnc")}
_ONLY_AS |= dict.fromkeys(_SUFFIXES["html"].split(), ("html",))
_ABOUT = ("README", "LICENSE", "LICENCE", "COPYING")
_READABLE = (
    "Corpora are .txt, .jsonl, .csv, .tsv, .xlsx, .parquet, .conllu, .vrt, .xml (TEI or BNC), "
    ".html, .cha or .spacy files, gzipped or in a zip if you like."
)
_CONVERSIONS = {
    ".pdf": "No --format reads PDF: save it as text, as with `pdftotext a.pdf a.txt`.",
    ".docx .doc .odt .rtf .epub": "No --format reads a word processor's files: save them as "
    "plain text in UTF-8, as with `pandoc a.docx -t plain --wrap=none -o a.txt`.",
    ".tar .tgz .zst .lz4 .7z .rar": "Unpack other archives first.",
    ".xml": "For other XML, give --format vrt if it has a token a line, or else --format tei, "
    "which reads the text of its elements.",
    ".json": "For JSON with an object a line, give --format jsonl.",
}


def _printable(name: str) -> str:
    """A file name from an old archive need not be valid Unicode."""
    return name.encode(errors="backslashreplace").decode()


def _walk(
    folder: Path, above: frozenset[Path] = frozenset(), stored: frozenset[Path] = frozenset()
) -> Iterator[Path]:
    """Files in name order, through links, without those that a run wrote.

    A hidden folder is not entered. It comes as itself, unless it holds a run's saved work.
    """
    if folder.resolve() in above:
        return
    if len(above) > MAX_DEPTH:
        raise SemconcError(f"{folder} lies over {MAX_DEPTH} folders deep. Move its files up.")
    ours = written_by_run(folder)
    stored |= {folder / name for name in store_files(folder)}
    for path in sorted(folder.iterdir(), key=lambda p: p.name):
        if path.name in ours or (stored and path in stored) or path.name.startswith(".semconc-"):
            continue
        if path.name.startswith(".") or not path.is_dir():
            yield path
        else:
            yield from _walk(path, above | {folder.resolve()}, stored)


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


def _is_litter(file: File) -> bool:
    """Whether it is hidden, and no corpus file or folder of them."""
    parts = PurePosixPath(file.name).parts
    if parts[-1].startswith(("._", "~$")) or {"__MACOSX", ".git"} & set(parts):
        return True
    if not _hidden(file):
        return False
    with suppress(OSError):
        inside = [file] if file.member else map(File, files_in(file.path))
        return not any(x.suffix in _FORMATS for x in inside)
    return False


def _is_report(file: File) -> bool:
    """One of ours that was copied or zipped, and so is not known by its run.json."""
    with file.open() as stream:
        return b"default-src 'none'; script-src 'unsafe-inline'" in stream.read(1000)


def _format(file: File, settings: Settings) -> str | None:
    """A name that says more than "text" holds; otherwise --format decides."""
    by_name, format = _FORMATS.get(file.suffix), settings.format
    if by_name == "html" and file.plain_name.stem.startswith("report") and _is_report(file):
        return None
    if format == "auto":
        return xml_format(file, settings) if file.suffix == ".xml" else by_name
    if by_name not in (None, "text", "tagged", "coha", *_MARKUP):
        return by_name
    if file.suffix in _BINARY or format not in _ONLY_AS.get(file.suffix, [format]):
        return None
    return "text" if format == "tokenized" else format


def _single_format(file: File, settings: Settings) -> str:
    """As in a folder, except that --format overrules an ending, and that none means text."""
    format, by_name = settings.format, _FORMATS.get(file.suffix)
    found: str | None
    if format == "auto" and file.suffix == ".xml":
        found = xml_format(file, settings, rootless="tei")  # Its reader says what is wrong.
    elif format == "auto" or file.suffix in _BINARY or by_name in ("jsonl", "docbin"):
        found = _format(file, settings) if file.suffix else "text"
    else:
        found = "text" if format == "tokenized" else format
        with suppress(SemconcError):
            if found == "text" and by_name == "table" and holds_text(file, settings):
                found = by_name
    if found is None:
        raise SemconcError(f"Cannot read {file}. {_advice([file])}")
    return found


def _beside_the_corpus(found: dict[File, str], settings: Settings) -> list[File]:
    """Readable files that describe a corpus, or that --format passes over."""
    format = settings.format
    endings = _SUFFIXES["tei" if format == "bnc" else format].split() if format in _MARKUP else []
    if any(file.suffix in endings for file in found):
        return [x for x in found if x.suffix in _FORMATS and x.suffix not in endings]
    tables = [file for file, kind in found.items() if kind == "table"]
    pages = [file for file, kind in found.items() if kind == "html"]
    # A table among other files describes them. Among tables, one without the text column does,
    # and so does a web page.
    if tables and (format == "table" or len(tables) + len(pages) == len(found)):
        without = [file for file in tables if not holds_text(file, settings)]
        tables = without + pages * (len(without) < len(tables))
    elif len(pages) + len(tables) < len(found):
        tables += [file for file in pages if file.plain_name.stem.lower() == "index"]
    return tables if len(tables) < len(found) else []


def find_files(root: Path, settings: Settings) -> tuple[dict[File, str], list[str]]:
    """The files to read with their formats, and the names of those beside them that are not."""
    if not root.exists():
        raise SemconcError(f"There is no file or folder {root}. Check the corpus's path.")
    if not root.is_dir() and root.suffix.lower() != ".zip":
        [file] = _all_files(root)
        return {file: _single_format(file, settings)}, []
    files = []
    for file in _all_files(root):
        files.append(file)
        if len(files) > MAX_FILES:
            raise SemconcError(f"{root} holds over {MAX_FILES:,} files. Join them as JSON Lines.")
    side = settings.metadata and settings.metadata.resolve()
    found = {
        file: kind
        for file in files
        if not _hidden(file) and file.plain_name.stem.upper() not in _ABOUT
        if (kind := _format(file, settings))
        if not (side and file.path.name == side.name and file.path.resolve() == side)
    }
    for file in _beside_the_corpus(found, settings):
        del found[file]
    strays = [file for file in files if file not in found]
    _report(root, [file for file in strays if not _is_litter(file)], bool(found))
    return found, [file.name for file in strays]


def _advice(strays: Iterable[File]) -> str:
    files = [file for file in strays if file.plain_name.stem.upper() not in _ABOUT]
    endings = {file.suffix for file in files if not _hidden(file)}
    advice = [_READABLE, *(x for key, x in _CONVERSIONS.items() if endings & set(key.split()))]
    if endings - {*_FORMATS, *_BINARY, *_ONLY_AS}:
        advice.append("For other file names, give --format, as in --format text.")
    if any(_FORMATS.get(suffix) == "table" for suffix in endings):
        advice.append("Tables beside other files are read with --format table or --metadata.")
    if any(map(_hidden, files)):
        advice.append("What is hidden is read once its name has no leading dot.")
    return " ".join(advice)


def _report(root: Path, strays: list[File], any_read: bool) -> None:
    names, advice = [file.name for file in strays], _advice(strays)
    if not any_read:
        others = f" Not read: {some(names, 3)}." if names else ""
        raise SemconcError(f"{root} holds no corpus file. {advice}{others}")
    if names:
        warnings.warn(f"Not read in {root}: {some(names)}. {advice}", SemconcWarning, stacklevel=2)
