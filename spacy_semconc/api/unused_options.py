"""Warnings, before any work, of options that mean nothing for a command or for its input.

Only what the user typed counts: one config, like --paper, serves every command.
"""

import os
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any

from ..errors import SemconcWarning
from ..settings import DEFAULTS, Settings, make_settings
from ..settings.common import ENCODER, FILES
from ..settings.fields import flag
from ..settings.grammaticalization import wants_encoder
from ..written import last_run, store_files

# Names of settings, and why they have no effect.
Unused = Iterator[tuple[Sequence[str], str]]

_CORPORA = ("first", "second", "corpus")
_HARDWARE = ("precision", "device")


def _inputs(command: str, arguments: Mapping[str, Any]) -> list[str | Path]:
    if command == "demo":
        return ["demo:old", "demo:new"]
    given = [arguments.get(name) for name in _CORPORA if command != "examples"]
    paths = [x for x in given if isinstance(x, str | Path)]
    return arguments.get("corpora", paths)


def _is_store(path: str | Path) -> bool:
    return bool(store_files(Path(path).expanduser()))


def _is_pipe(path: str | Path | None) -> bool:
    """It can be read only once, and that is for the command."""
    found = Path(path or ".").expanduser()
    return found.exists() and not (found.is_file() or found.is_dir())


def _by_command(command: str, arguments: Mapping[str, Any], settings: Settings) -> Unused:
    if command in ("grammaticalize", "difficulty"):
        yield ("shift_layer", "standardize"), f"`{command}` measures no shift"
    if command == "examples":
        earlier = last_run(Path(arguments["output"]).expanduser()).get("command")
        if earlier in ("grammaticalize", "difficulty"):
            names = ("corpus", "against", "max_uses", *ENCODER)
            yield names, f"the examples of `{earlier}` are listed already"
    if not settings.metadata:
        yield ("metadata_key",), "there is no --metadata"
        if command != "difficulty" and not settings.corrections:
            yield ("table_encoding",), "there is no --metadata"


def _by_method(
    arguments: Mapping[str, Any], options: Mapping[str, Any], settings: Settings
) -> Unused:
    """Those of `grammaticalize`."""
    if not wants_encoder(settings, options):
        names = [*(x for x in ENCODER if x != "normalize"), "check_language"]
        yield names, "no use is encoded with --no-inverse-kappa, --paper or --measure combined"
    periods = arguments.get("by") or any(map(_is_store, arguments["corpora"]))
    if settings.vectors and not periods:
        yield ("seeds", "repeatable", "min_tokens"), "with --vectors, none are trained"


def _by_stores(command: str, typed: Mapping[str, Any], settings: Settings) -> Unused:
    """Where all input is stores. --where is refused there, and what a store records is checked."""
    of_responses = ("encoding", "table_encoding") if command == "difficulty" else ()
    yield [x for x in FILES if x not in ("where", *of_responses)], "a store was read already"
    if command not in ("compare", "timeline"):
        return  # The others parse and encode a store's text.
    if not (settings.targets or settings.exclude):
        yield ("lang", "pipeline"), "a store was read already"
    # The hardware matters only for checking the other options of the encoder.
    checked = any(name in typed for name in ENCODER if name not in _HARDWARE)
    names = ["check_language", "workers", "scheduler", *(() if checked else _HARDWARE)]
    yield names, "a store is encoded already"


def _by_files(command: str, paths: Sequence[str | Path], settings: Settings) -> Unused:
    from ..corpus.options import unused_options
    from ..corpus.source import Source

    if any(map(_is_pipe, [*paths, settings.metadata])):
        return
    with warnings.catch_warnings():  # The command will say what is wrong with the files.
        warnings.simplefilter("ignore", SemconcWarning)
        found = unused_options([Source(path, settings) for path in paths])
    for name, reason in found.items():
        if not (command == "difficulty" and name in ("encoding", "table_encoding")):
            yield (name,), reason


def _unused(command: str, arguments: Mapping[str, Any], options: Mapping[str, Any]) -> Unused:
    if _is_pipe(options.get("config")):
        return
    settings, inputs = make_settings(options), _inputs(command, arguments)
    yield from _by_command(command, arguments, settings)
    if command == "grammaticalize":
        yield from _by_method(arguments, options, settings)
    if command == "difficulty" and arguments.get("responses"):
        from ..corpus.files import File
        from ..corpus.tables import _WORKBOOKS

        if File(Path(arguments["responses"])).suffix not in _WORKBOOKS:
            yield ("sheet",), "the responses are not a workbook"
    if command == "merge":
        from ..store.store import Store

        stores = (Store.open(x, shards=True) for x in arguments["stores"])
        if arguments.get("partial") and not any(store.shards for store in stores):
            yield ("partial",), "these stores are not shards"
    files = [path for path in inputs if not _is_store(path)]
    in_memory = len(inputs) < sum(arguments.get(name) is not None for name in _CORPORA)
    if inputs and not files and not in_memory:
        yield from _by_stores(command, options, settings)
    elif files and any(name in options for name in FILES):
        yield from _by_files(command, files, settings)


def _same(first: str | Path, second: str | Path) -> bool:
    with suppress(OSError):
        return Path(first).expanduser().samefile(Path(second).expanduser())
    return os.fspath(first) == os.fspath(second)


def warn_of_unused(
    command: str, arguments: Mapping[str, Any], options: Mapping[str, Any], taken: Collection[str]
) -> None:
    """`arguments` are those that the function names, and `options` are the rest."""
    for first, second in combinations(_inputs(command, arguments), 2):
        if _same(first, second):
            effect = "no word can differ" if command == "compare" else "it is read twice"
            message = f"{first} and {second} are the same corpus, so {effect}. Check the paths."
            warnings.warn(message, SemconcWarning, stacklevel=3)
    reasons = {x: f"`{command}` does not use it" for x in Settings.model_fields if x not in taken}
    with suppress(ValueError, OSError):  # Bad input is for the command to report.
        for names, reason in _unused(command, arguments, options):
            reasons = dict.fromkeys(names, reason) | reasons
    for name, value in {**arguments, **options}.items():
        # What only repeats a default asks for nothing.
        if name in reasons and value != getattr(DEFAULTS, name, None):
            off = "no_" * (value is False)
            message = f"{flag(off + name)} has no effect: {reasons[name]}."
            warnings.warn(message, SemconcWarning, stacklevel=3)
