"""`semconc examples`."""

from typing import Any

from ..options import add_command, add_settings


def add_to(commands: Any) -> None:
    parser = add_command(commands, "examples", "show the sentences that set a word apart", None)
    parser.add_argument("output", metavar="OUT", help="the output folder of an analysis")
    parser.add_argument("word", metavar="WORD")
    parser.add_argument("--corpus", help="source, target or a period (default: the broader side)")
    parser.add_argument("--dwug", metavar="FILE", help="also write a DWUG uses.csv, to annotate")
    parser.add_argument("--against", help="in a timeline, the period to set it against")
    parser.add_argument("-n", type=int, help="how many (default: 10)")
    parser.add_argument(
        "--max-uses", type=int, metavar="N", help="rank a sample past N uses (default: 1000)"
    )
    parser.add_argument("--model", help="the model's folder, if it has moved")
    parser.add_argument("--adapter", help="the adapter's file, if it has moved")
    add_settings(parser, "encoding", ("precision", "device"))
