"""What each command prints when it is done."""

from pathlib import Path
from typing import Any

from ...api.dry_run import Plan
from ...report.html import REPORT
from .change import show_comparison, show_timeline
from .difficulty import show_difficulty, show_unknown
from .dry_run import show_plan
from .evaluation import show_evaluation
from .examples import show_examples, show_senses
from .grammaticalization import show_grammaticalization

_REPORTING = ("compare", "demo", "timeline", "evaluate", "grammaticalize", "difficulty")


def show(command: str, result: Any, output: str, prog: str) -> None:
    out = Path(output)
    if isinstance(result, Plan):
        show_plan(result)
    elif command == "grammaticalize":
        show_grammaticalization(result, out)
    elif command == "difficulty":
        show_difficulty(result, out)
    elif command == "unknown":
        show_unknown(result)
    elif command in ("compare", "demo"):
        show_comparison(result, out, prog)
    elif command == "examples":
        show_examples(result)
    elif command == "senses":
        show_senses(result)
    elif command == "timeline":
        show_timeline(result, out, prog)
    elif command == "evaluate":
        show_evaluation(result, out)
    if command in _REPORTING and not isinstance(result, Plan):
        print(f"To explore, open {out / REPORT}")
