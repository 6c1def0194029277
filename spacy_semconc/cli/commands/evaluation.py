"""`semconc evaluate`."""

from typing import Any

from ...settings.common import ENCODING
from ..options import add_command, add_presets, add_settings, add_sides


def add_to(commands: Any) -> None:
    parser = add_command(
        commands, "evaluate", "test the measures against a benchmark's gold values"
    )
    parser.add_argument("dataset", metavar="DATASET", help="a DWUG or SemEval-2020 folder")
    add_sides(parser, "grouping, if there are more than two")
    parser.add_argument(
        "--max-uses", type=int, metavar="N", help="sample N uses a word and side (default: all)"
    )
    add_presets(parser)
    add_settings(parser, "reading", ("encoding", "lang"))
    add_settings(parser, "encoding", ENCODING)
    add_settings(parser, "scoring", ("corrected", "seed"))
    add_settings(parser, "running", ("workers", "scheduler"))
