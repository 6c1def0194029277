"""The commands as Python functions. Their callers get the checks that argparse gives a shell's."""

import inspect
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import wraps
from numbers import Real
from pathlib import Path
from typing import Any, Unpack, get_args, get_origin

import pandas as pd

from ..corpus.memory import Texts
from ..errors import SemconcError
from ..settings import Settings
from ..tuning.recipe import Recipe
from .unused_options import warn_of_unused

_AS_OUTPUT = (
    'Give a folder, such as "results" after spacy_semconc.compare("old", "new", "results"). '
    "An aggregator has no such folder and no report: its methods return the tables."
)
_AS_CORPUS = (
    "Give one path: put several files in a folder. `compare`, `timeline` and `reduce` also take a "
    "list of texts or Docs, such as a table's column."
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
    if Texts in kinds and _is_many(value) and not isinstance(value, Mapping | pd.DataFrame):
        return value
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


def _spelled_out(signature: inspect.Signature, name: str) -> inspect.Signature:
    """With the options as keywords of their own, for notebooks and `help`."""
    named = dict(signature.parameters)
    if "options" not in named or get_origin(named["options"].annotation) is not Unpack:
        return signature
    [options] = get_args(named.pop("options").annotation)
    fields = (Recipe if name == "tune" else Settings).model_fields
    defaults = {"config": None, "paper": False} | {k: v.default for k, v in fields.items()}
    more = [
        inspect.Parameter(
            key, inspect.Parameter.KEYWORD_ONLY, default=defaults[key], annotation=kind
        )
        for key, kind in options.__annotations__.items()
    ]
    return signature.replace(parameters=[*named.values(), *more])


def public(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of the package's root: it checks its arguments, and warns of unused options."""
    name, signature = function.__name__, inspect.signature(function)
    shown = _spelled_out(signature, name)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{name}(): {error}") from None
        values = bound.arguments
        for key, value in values.items():
            values[key] = _checked(name, key, signature.parameters[key].annotation, value)
        options = values.get("options", {})
        if name not in ("render", "open_report", "tune"):  # They have no `Settings`.
            _checked(name, "config", str | Path | None, options.get("config"))
            named = {k: v for k, v in values.items() if k != "options"}
            warn_of_unused(name, named, options, shown.parameters)
        return function(*bound.args, **bound.kwargs)

    call.__module__ = "spacy_semconc"  # Where pickle will look for it.
    call.__signature__ = shown  # type: ignore[attr-defined]
    return call
