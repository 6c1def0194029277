"""The commands as Python functions. Their callers get the checks that argparse gives a shell's."""

import inspect
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import wraps
from numbers import Real
from pathlib import Path
from typing import Any, get_args

from ..errors import SemconcError

_AS_OUTPUT = (
    'Give a folder, such as "results" after spacy_semconc.compare("old", "new", "results"). '
    "An aggregator has no such folder and no report: its methods return the tables."
)
_AS_CORPUS = (
    "Give one path: put several files in a folder. Texts and Docs in memory go to the "
    "semconc_aggregator component's add()."
)
_ADVICE = {"output": _AS_OUTPUT} | dict.fromkeys(["first", "second", "corpus"], _AS_CORPUS)
# Their values may be a list, which the command line writes with commas.
_SELECTORS = ("source", "target")


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _checked(function: str, name: str, kind: Any, value: Any) -> Any:
    """The value as the function takes it."""
    kinds = {kind, *get_args(kind)}

    def wrong(what: str, advice: str = "") -> SemconcError:
        given = type(value).__name__
        return SemconcError(f"{function}() takes {what} as `{name}`, not {given}. {advice}".strip())

    if value is None and type(None) in kinds:
        return None
    if Sequence[str | Path] in kinds:
        paths = value if _is_many(value) else [value]
        return [_checked(function, name, str | Path, path) for path in paths]
    if Path in kinds:
        if not isinstance(value, str | os.PathLike):
            raise wrong("a path", _ADVICE.get(name, "Give the name of a file or folder."))
        return value if isinstance(value, str | Path) else Path(value)
    if str in kinds:
        if name in _SELECTORS and isinstance(value, Collection) and _is_many(value):
            return ",".join(map(str, value))
        if value is None or isinstance(value, list | tuple | set | Mapping):
            raise wrong("one value", "Give a string, and call it once for each.")
        return str(value)
    if int in kinds:
        if not (isinstance(value, Real) and value % 1 == 0):
            raise wrong("a whole number")
        return int(float(value))
    return value


def public(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of the package's root: it checks its arguments, and warns of unused options."""
    name, signature = function.__name__, inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        from .unused_options import warn_of_unused

        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{name}(): {error}") from None
        values = bound.arguments
        for key, value in values.items():
            values[key] = _checked(name, key, signature.parameters[key].annotation, value)
        options = values.get("options", {})
        if name != "render":  # Its options are displaCy's.
            _checked(name, "config", str | Path | None, options.get("config"))
            warn_of_unused(name, {k: v for k, v in values.items() if k != "options"}, options)
        return function(*bound.args, **bound.kwargs)

    call.__module__ = "spacy_semconc"  # Where pickle will look for it.
    return call
