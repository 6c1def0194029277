"""`semconc difficulty`, `unknown`."""

from typing import Any

from ...settings.common import READING
from ...settings.difficulty import DIFFICULTY, RESPONSES
from ..options import CORPUS, add_analysis, add_command, add_settings


def add_to(commands: Any) -> None:
    parser = add_command(
        commands, "difficulty", "score how hard every word is, from learners' answers or without"
    )
    parser.add_argument("corpus", metavar="CORPUS", help=f"{CORPUS}; or a store")
    parser.add_argument(
        "responses",
        metavar="RESPONSES",
        nargs="?",
        help="a CSV, TSV or Excel file (default: grade English words by the shipped model)",
    )
    parser.add_argument("--key", choices=("lemma", "lower", "text"), help="(default: lemma)")
    parser.add_argument("--targets", metavar="FILE", help="more words and phrases to score")
    add_analysis(parser, counting=("keep_repeats", "seed"), scoring=DIFFICULTY, responses=RESPONSES)

    parser = add_command(
        commands, "unknown", "list the words of a text that a learner may not know", None
    )
    parser.add_argument("output", metavar="OUT", help="the output folder of difficulty")
    parser.add_argument("corpus", metavar="TEXT", help=CORPUS)
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument("--learner", help="as named in the responses")
    who.add_argument("--level", help="A1, A2, B1, B2 or C; also lists rare senses of known words")
    parser.add_argument("--all", action="store_true", help="also the words that are probably known")
    parser.add_argument("--model", help="the model's folder, if it has moved")
    parser.add_argument("--adapter", help="the adapter's file, if it has moved")
    add_settings(parser, "reading", READING)
    add_settings(parser, "encoding", ("precision", "device"))
