"""Semantic concentration for spaCy.

spaCy imports this package whenever any pipeline loads, so the functions behind the
commands are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import SemconcError, SemconcWarning

if TYPE_CHECKING:
    from .api.compare import compare as compare
    from .api.compare import demo as demo
    from .api.difficulty import difficulty as difficulty
    from .api.difficulty import unknown as unknown
    from .api.docbin import docbin as docbin
    from .api.download import download as download
    from .api.evaluate import evaluate as evaluate
    from .api.examples import examples as examples
    from .api.grammaticalize import grammaticalize as grammaticalize
    from .api.senses import senses as senses
    from .api.stores import merge as merge
    from .api.stores import reduce as reduce
    from .api.timeline import timeline as timeline
    from .api.tune import tune as tune
    from .pipeline.render import render as render
    from .report.notebook import open_report as open_report
    from .settings import Settings as Settings

__version__ = "0.1.0"

_FUNCTIONS = {
    "compare": "api.compare",
    "demo": "api.compare",
    "docbin": "api.docbin",
    "difficulty": "api.difficulty",
    "download": "api.download",
    "evaluate": "api.evaluate",
    "examples": "api.examples",
    "grammaticalize": "api.grammaticalize",
    "merge": "api.stores",
    "open_report": "report.notebook",
    "render": "pipeline.render",
    "reduce": "api.stores",
    "senses": "api.senses",
    "timeline": "api.timeline",
    "tune": "api.tune",
    "unknown": "api.difficulty",
}

__all__ = ["SemconcError", "SemconcWarning", "Settings"]
__all__ += list(_FUNCTIONS)


def __getattr__(name: str) -> Any:
    if name == "Settings":
        return import_module(".settings", __name__).Settings
    if name not in _FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .api.signatures import public

    function = public(getattr(import_module(f".{_FUNCTIONS[name]}", __name__), name))
    return globals().setdefault(name, function)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
