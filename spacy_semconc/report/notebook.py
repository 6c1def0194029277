"""Showing results in a notebook."""

import html
from pathlib import Path

from ..errors import SemconcError
from .html import REPORT


class Report:
    """The report of an output folder. A notebook shows it, shut off from the notebook's page."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f"Report({str(self.path)!r})"

    def _repr_html_(self) -> str:
        page = html.escape(self.path.read_text("utf-8"))
        style = "width:100%;height:800px;border:1px solid #ccc"
        allowed = "allow-scripts allow-downloads"
        return f'<iframe sandbox="{allowed}" style="{style}" srcdoc="{page}"></iframe>'


def open_report(output: str | Path) -> Report:
    """The report in the output folder of a command, or that file itself."""
    path = Path(output).expanduser()
    path = path if path.suffix == ".html" and path.is_file() else path / REPORT
    if not path.is_file():
        raise SemconcError(f"{output} has no {REPORT}. Give the -o folder of an analysis.")
    return Report(path)
