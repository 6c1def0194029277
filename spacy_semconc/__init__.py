"""Semantic concentration for spaCy.

spaCy imports this package whenever any pipeline loads, so the functions behind the
commands are imported on first use.
"""

from importlib import import_module
from typing import Any

from .errors import SemconcError, SemconcWarning

__version__ = "0.1.0"

_JOBS = {
    "compare": "jobs.compare",
    "demo": "jobs.compare",
    "docbin": "jobs.docbin",
    "difficulty": "jobs.difficulty",
    "download": "jobs.download",
    "evaluate": "evaluation.run",
    "examples": "jobs.examples",
    "grammaticalize": "jobs.grammaticalize",
    "merge": "jobs.stores",
    "open_report": "report.notebook",
    "render": "report.notebook",
    "reduce": "jobs.stores",
    "timeline": "jobs.timeline",
    "tune": "jobs.tune",
    "unknown": "jobs.difficulty",
}

__all__ = ["SemconcError", "SemconcWarning"]
__all__ += list(_JOBS)


def __getattr__(name: str) -> Any:
    if name not in _JOBS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .cli.functions import public

    function = public(getattr(import_module(f".{_JOBS[name]}", __name__), name))
    return globals().setdefault(name, function)
