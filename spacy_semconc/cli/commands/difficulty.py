"""`semconc difficulty`, `unknown`."""

from typing import Any

from ...settings.common import READING
from ...settings.difficulty import DIFFICULTY, RESPONSES
from ..options import CORPUS, add_analysis, add_command, add_settings


def add_to(commands: Any) -> None:
    parser = add_command(
        commands, "difficulty", "fit learners' answers, and score how hard every word is"
    )
    parser.add_argument("corpus", metavar="CORPUS", help=f"{CORPUS}; or a store")
    parser.add_argument("responses", metavar="RESPONSES", help="a CSV, TSV or Excel file")
    parser.add_argument("--key", choices=("lemma", "lower", "text"), help="(default: lemma)")
    parser.add_argument("--targets", metavar="FILE", help="more words and phrases to score")
    add_analysis(parser, counting=("keep_repeats", "seed"), scoring=DIFFICULTY, responses=RESPONSES)

    parser = add_command(
        commands, "unknown", "list the words of a text that a learner may not know", None
    )
    parser.add_argument("output", metavar="OUT", help="the output folder of difficulty")
    parser.add_argument("corpus", metavar="TEXT", help=CORPUS)
    parser.add_argument("--learner", required=True, help="as named in the responses")
    parser.add_argument("--all", action="store_true", help="also the words that are probably known")
    parser.add_argument("--model", help="the model's folder, if it has moved")
    add_settings(parser, "reading", READING)
    add_settings(parser, "encoding", ("precision", "device"))
