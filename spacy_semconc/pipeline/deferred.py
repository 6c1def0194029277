"""Dictionaries that get their contents when they are first read, saved or copied.

Scoring a vocabulary takes seconds or minutes, and `add` and `nlp(text)` should not wait for it.
"""

from collections.abc import Callable
from typing import Any

from spacy.lookups import Table

# msgpack, and so DocBin and Vocab, read a subclass of dict through `__len__` and `items`.
_METHODS = (
    "__contains__ __delitem__ __eq__ __getitem__ __iter__ __len__ __ne__ __or__ __repr__ "
    "__reversed__ __setitem__ get items keys pop setdefault update values"
).split()


def _filling_first(kind: Any) -> Any:
    def wrapped(name: str) -> Callable[..., Any]:
        def method(self: Any, *arguments: Any, **keywords: Any) -> Any:
            if (contents := self._contents) is not None:
                found, self._contents = contents(), None
                self._fill(found)
            return getattr(super(kind, self), name)(*arguments, **keywords)

        return method

    for name in _METHODS:
        setattr(kind, name, wrapped(name))
    return kind


@_filling_first
class DeferredDict(dict):
    def __init__(self, contents: Callable[[], dict]) -> None:
        self._contents = contents

    def _fill(self, found: dict) -> None:
        self.update(found)

    def copy(self) -> dict:
        return dict(self.items())

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return dict, (self.copy(),)


@_filling_first
class DeferredTable(Table):
    """`source` is for the reader, and is not saved."""

    def __init__(self, name: str, contents: Callable[[], dict], source: Any) -> None:
        super().__init__(name, {})
        self._contents, self.source = contents, source

    def _fill(self, found: dict) -> None:
        # Its Bloom filter is made to measure.
        super().__init__(self.name, found)

    def copy(self) -> Any:
        return Table(self.name, dict(self.items()))

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return Table, (self.name, dict(self.items()))
