"""What a stored text knows of a use beside its words: its part of speech and its date."""

import json
from collections.abc import Sequence
from functools import cached_property

import pandas as pd
import pyarrow as pa

from ..corpus.fields import find_value
from .files import read_table
from .text import Text, split_address

# DWUG's dates are years. `find_value` takes the year from a date that has one.
_DATES = ("year", "date", "decade")
ANNOTATIONS = ["pos", "date"]


class Annotations:
    def __init__(self, text: Text) -> None:
        self.text = text

    @cached_property
    def _fields(self) -> pa.ChunkedArray:
        return read_table(self.text.folder / "documents.parquet", columns=["meta"])["meta"]

    def _date(self, document: int) -> str:
        fields = json.loads(self._fields[document].as_py())
        return next(filter(None, (find_value(fields, name) for name in _DATES)), "")

    def at(self, addresses: Sequence[int], starts: Sequence[int]) -> pd.DataFrame:
        """For the token `start` of each address's sentence. What is unknown is empty."""
        places = pd.DataFrame(map(split_address, addresses), columns=["file", "row", "place"])
        found = pd.DataFrame("", places.index, ANNOTATIONS, object)
        for file, own in places.assign(start=list(starts)).groupby("file"):
            rows = self.text.table(file).take(own["row"].to_numpy())
            documents = rows["document"].to_pylist()
            dates = {document: self._date(document) for document in set(documents)}
            found.loc[own.index, "date"] = [dates[document] for document in documents]
            if "pos" in rows.column_names:  # Not in format 1.
                pairs = zip(rows["pos"], own["start"], strict=True)
                found.loc[own.index, "pos"] = [x[i].as_py() if x.is_valid else "" for x, i in pairs]
        return found
