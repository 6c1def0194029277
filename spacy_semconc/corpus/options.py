"""Reading options that mean nothing for the files at hand."""

from collections.abc import Sequence

from .demo import DEMO_PERIODS
from .source import Source

_BINARY = (".parquet", ".xlsx", ".xlsm", ".xls", ".ods", ".spacy")


def unused_options(sources: Sequence[Source]) -> dict[str, str]:
    """Each setting that has no effect on any of these corpora, with the reason."""
    files = [(source, file) for source in sources for file in source.files]
    named = {source.files[file] for source, file in files}
    unused = {}
    if named.isdisjoint({"jsonl", "table"}):
        unused["text_field"] = "no file is a table or JSON Lines"
    # Telling VRT from text takes a look into each file, so only where the answer matters.
    asked = any(source.settings.columns for source in sources)
    if not (asked and any(source.format_of(file) == "vrt" for source, file in files)):
        unused["columns"] = "no file is VRT"
    tables = [x.settings.metadata for x in sources if not x.settings.table_encoding]
    if all(file.suffix in _BINARY for _, file in files) and not any(tables):
        unused["encoding"] = "no file is saved as text"
    if all(source.name in DEMO_PERIODS for source in sources):
        unused["pattern"] = "the demo corpus has no files"
        if not any(source.settings.format in ("text", "tokenized") for source in sources):
            unused["format"] = "the demo corpus has no files"
    return unused
