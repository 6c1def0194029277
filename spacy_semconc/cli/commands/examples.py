"""`semconc senses` and `semconc examples`."""

from argparse import ArgumentParser
from typing import Any

from ..options import add_command, add_settings


def _add(commands: Any, name: str, summary: str) -> ArgumentParser:
    parser = add_command(commands, name, summary, None)
    parser.add_argument("output", metavar="OUT", help="an analysis's output folder, or a store")
    parser.add_argument("word", metavar="WORD")
    parser.add_argument(
        "--senses", metavar="FILE", help="senses that you merged or renamed, as in senses.tsv"
    )
    return parser


def add_to(commands: Any) -> None:
    _add(commands, "senses", "show a word's senses, and their shares in each corpus")
    parser = _add(commands, "examples", "show the sentences that set a word apart")
    parser.add_argument("--sense", help="the central uses of this sense, by its number or label")
    parser.add_argument("--random", action="store_true", help="a fair, dated sample of each corpus")
    parser.add_argument("--seed", type=int, help="for --random (default: that of the analysis)")
    parser.add_argument("--corpus", help="source, target or a period (default: the broader side)")
    parser.add_argument("--dwug", metavar="FILE", help="also write a DWUG uses.csv, to annotate")
    parser.add_argument("--against", help="in a timeline, the period to set it against")
    parser.add_argument("-n", type=int, help="how many (default: 10)")
    parser.add_argument(
        "--max-uses",
        type=int,
        metavar="N",
        help="rank up to N uses (default: the 256 that are kept; 1000 with a plain model)",
    )
    parser.add_argument("--model", help="the model's folder, if it has moved")
    parser.add_argument("--adapter", help="the adapter's file, if it has moved")
    add_settings(parser, "encoding", ("precision", "device"))
