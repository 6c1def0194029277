"""`semconc grammaticalize`."""

from typing import Any

from ...settings.grammaticalization import GRAMMATICALIZATION
from ..options import CORPUS, add_analysis, add_command, add_groups


def add_to(commands: Any) -> None:
    parser = add_command(commands, "grammaticalize", "score how far words have become grammar")
    parser.add_argument("corpora", metavar="CORPUS", nargs="+", help=f"{CORPUS}; or one store")
    add_groups(parser)
    add_analysis(
        parser, counting=("keep_repeats", "seed"), scoring=(*GRAMMATICALIZATION, "corrected")
    )
