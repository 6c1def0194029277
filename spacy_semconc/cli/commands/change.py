"""`semconc demo`, `compare`, `timeline`."""

from typing import Any

from ..options import CORPUS, add_analysis, add_command, add_groups, add_sides


def add_to(commands: Any) -> None:
    parser = add_command(commands, "demo", "compare early and recent State of the Union addresses")
    add_analysis(parser)

    parser = add_command(commands, "compare", "score every word of two corpora")
    parser.add_argument("first", metavar="SOURCE", help=f"{CORPUS}; or a store")
    parser.add_argument("second", metavar="TARGET", nargs="?", help="the same; not with --by")
    add_groups(parser)
    add_sides(parser, "values of that field: one, a list, a range such as 1810-1860, or a glob")
    add_analysis(parser)

    parser = add_command(commands, "timeline", "follow every word through periods or groups")
    parser.add_argument("corpus", metavar="CORPUS", help=f"{CORPUS}; or a store")
    add_groups(parser)
    parser.add_argument("--reference", help="the period that drift is from (default: the first)")
    add_analysis(parser)
