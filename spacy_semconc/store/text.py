"""A corpus's sentences on disk, in numbered Parquet files with an index from words to files."""

import json
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..corpus.documents import Document, Sentence
from .blocks import digest

_FILE_TOKENS = 65_536
# The uses of a frequent word are sampled from this many files, or 13 million tokens.
_FILES_SEARCHED = 200
_LISTS = {
    "words": pa.string(),
    "spaces": pa.bool_(),
    "keys": pa.string(),
    "starts": pa.int32(),
    "ends": pa.int32(),
}
_SCHEMA = pa.schema(
    [("document", pa.int64()), ("block", pa.uint64())]
    + [(name, pa.list_(kind)) for name, kind in _LISTS.items()]
)
REPEAT_COLUMNS = ["kind", "repeats", "document", "text"]


@dataclass(slots=True)
class Entry:
    """A sentence that counts, with the number of its document and its block."""

    document: int
    block: int
    sentence: Sentence


@dataclass(frozen=True)
class Use:
    document: str
    sentence: Sentence
    start: int
    end: int

    def concordance(self) -> tuple[str, ...]:
        """The text to the left, the word as written, and the text to the right."""
        s = self.sentence
        texts = [word + " " * space for word, space in zip(s.words, s.spaces, strict=True)]
        parts = texts[: self.start], texts[self.start : self.end], texts[self.end :]
        return tuple(" ".join("".join(part).split()) for part in parts)


def _file(folder: Path, number: int) -> Path:
    return folder / f"sentences-{number:06}.parquet"


def _entries(table: pa.Table) -> list[Entry]:
    columns = [table[name].to_pylist() for name in _SCHEMA.names]
    return [Entry(row[0], row[1], Sentence(*row[2:])) for row in zip(*columns, strict=True)]


class TextWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self._documents: list[tuple[str, str]] = []
        self._index: dict[str, array[int]] = defaultdict(partial(array, "i"))
        self._pending: list[Entry] = []
        self._tokens = self._files = 0

    def add(self, document: Document, entries: Sequence[Entry]) -> None:
        self._documents.append((document.id, json.dumps(document.meta, ensure_ascii=False)))
        for entry in entries:
            s = entry.sentence
            bare = Sentence(s.words, s.spaces, s.keys, s.starts, s.ends)  # Lets the vectors go.
            self._pending.append(Entry(entry.document, entry.block, bare))
            self._tokens += len(s.words)
            if self._tokens >= _FILE_TOKENS:
                self._flush()

    def _flush(self) -> None:
        entries = self._pending
        columns = {name: [getattr(e, name) for e in entries] for name in ("document", "block")}
        columns |= {name: [getattr(e.sentence, name) for e in entries] for name in _LISTS}
        table = pa.table(columns, _SCHEMA)
        pq.write_table(table, _file(self.folder, self._files), compression="zstd")
        for key in pc.unique(pc.list_flatten(table["keys"])).to_pylist():
            self._index[key].append(self._files)
        self._pending, self._tokens = [], 0
        self._files += 1

    def close(self, repeats: pd.DataFrame) -> "Text":
        self._flush()
        words = sorted(self._index)
        files = pa.array([self._index[word].tolist() for word in words], pa.list_(pa.int32()))
        index = pa.table({"word": pa.array(words, pa.string()), "files": files})
        pq.write_table(index, self.folder / "index.parquet", row_group_size=10_000)
        documents = pd.DataFrame(self._documents, columns=["id", "meta"])
        documents.to_parquet(self.folder / "documents.parquet")
        repeats.to_parquet(self.folder / "repeats.parquet")
        return Text(self.folder)


class Text:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __iter__(self) -> Iterator[Entry]:
        for path in sorted(self.folder.glob("sentences-*.parquet")):
            yield from _entries(pq.read_table(path))

    def repeats(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "repeats.parquet")

    def uses(self, word: str, most: int, seed: int) -> list[Use]:
        """All uses of a word in the order of the text or, past `most`, a sample by hash."""
        index = pq.read_table(self.folder / "index.parquet", filters=[("word", "==", word)])
        files = sorted(pc.list_flatten(index["files"]).to_pylist(), key=lambda n: digest(str(n)))
        found: list[tuple[int, int, int, int]] = []
        for searched, number in enumerate(files):
            if searched >= _FILES_SEARCHED and len(found) >= most:
                break
            keys = pq.read_table(_file(self.folder, number), columns=["keys"])["keys"]
            keys = keys.combine_chunks()
            places = pc.indices_nonzero(pc.equal(keys.flatten(), word)).to_numpy().astype(int)
            rows = pc.list_parent_indices(keys).to_numpy()[places]
            for row, nth in zip(rows, places - keys.offsets.to_numpy()[rows], strict=True):
                found.append((digest(f"{number} {row} {nth}", seed), number, row, nth))
        by_file = defaultdict(list)
        for number, row, nth in sorted(place[1:] for place in sorted(found)[:most]):
            by_file[number].append((row, nth))
        names = pq.read_table(self.folder / "documents.parquet", columns=["id"])["id"]
        uses = []
        for number, chosen in by_file.items():
            table = pq.read_table(_file(self.folder, number)).take([row for row, _ in chosen])
            for entry, (_, nth) in zip(_entries(table), chosen, strict=True):
                s = entry.sentence
                uses.append(Use(names[entry.document].as_py(), s, s.starts[nth], s.ends[nth]))
        return uses
