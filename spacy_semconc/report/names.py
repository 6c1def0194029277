"""What a person would call the corpora of a run."""

import re
from pathlib import Path, PurePosixPath

from ..corpus.demo import DEMO_PERIODS
from ..written import last_run
from .wording import Record

_ADDRESSES = "State of the Union addresses"
_SIDES = ("source", "target")


def _path(text: str) -> PurePosixPath:
    return PurePosixPath(text.replace("\\", "/"))


def short_name(path: str) -> str:
    """An input's name without its folders and endings."""
    name = _path(path).name or Path(path).resolve().name
    return re.sub(r"(?<=.)(\.[a-z][a-z0-9]{1,6}){1,2}$", "", name) or path


def _period(value: str) -> str:
    return re.sub(r"^(\d+)-(\d+)$", r"\1–\2", value)


def _parts(path: str, follow: bool) -> tuple[str, str]:
    """A corpus's name, and that of the part of it that `path` is, if any."""
    if path in DEMO_PERIODS:
        first, last = DEMO_PERIODS[path]
        return _ADDRESSES, "" if path == "demo:all" else f"{first}–{last}"
    # A store in an output folder is called as that run called it.
    earlier = last_run(Path(path).parent) if follow and path.endswith(".semconc") else {}
    name, command = short_name(path), earlier.get("command")
    if command == "compare" and name in _SIDES and earlier.get("inputs"):
        corpus, sides = compared(earlier, follow=False)
        side = sides[_SIDES.index(name)]
        return (corpus, side) if corpus else (side, "")
    if command == "timeline" and name == "periods" and earlier.get("inputs"):
        return _parts(earlier["inputs"][0], False)
    return name, ""


def corpus_name(path: str, follow: bool = True) -> str:
    return " ".join(filter(None, _parts(path, follow)))


def group_name(value: str, field: str | None) -> str:
    """A year or a word speaks for itself. Another number needs its field."""
    plain = not field or re.match(r"\d{4}|.*[^\W\d_]{2}", value)
    return _period(value) if plain else f"{field} {_period(value)}"


def compared(run: Record, follow: bool = True) -> tuple[str, list[str]]:
    """The corpus that both sides are from, if there is one, and a name for each side."""
    inputs, groups = run["inputs"], run.get("groups")
    if groups:
        sides = [group_name(groups[side], groups.get("by")) for side in _SIDES]
        return corpus_name(inputs[0], follow), sides
    (first, before), (second, after) = (_parts(path, follow) for path in inputs)
    if first == second and before and after and before != after:
        return first, [before, after]
    candidates = (
        [corpus_name(path, follow) for path in inputs],
        ["/".join(_path(path).parts[-2:]) for path in inputs],
        [f"{first} ({side})" for side in _SIDES],
    )
    return "", next(names for names in candidates if names[0] != names[1])
