"""The commands and their options. Nothing here imports spaCy, so --help is quick."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from .. import __version__
from ..settings import DIFFICULTY, ENCODER, FILES, GRAMMATICALIZATION, RESPONSES, Settings, flag
from ..tuning.recipe import Recipe

_READING = (*FILES, "lang", "pipeline")
_ENCODING = (*ENCODER, "check_language")
_RUNNING = ("text", "workers", "scheduler")
_COUNTING = ("key", "simple_words", "keep_repeats", "unit", "targets", "seed")
_SCORING = ("min_count", "corrected", "exclude")
_CORPUS = "a file, folder or zip of text, tables, TEI, HTML, CHAT, CoNLL-U, VRT or DocBins"


def _settings(
    parser: ArgumentParser, title: str, names: Iterable[str], kind: type[BaseModel] = Settings
) -> None:
    group = parser.add_argument_group(title)
    for name in names:
        field = kind.model_fields[name]
        how: dict[str, Any] = {"metavar": name.rpartition("_")[2].upper()}
        default = field.default
        kinds = [field.annotation, *get_args(field.annotation)]
        if bool in kinds:
            how = {"action": BooleanOptionalAction}
            default = {True: "on", False: "off"}.get(default)
        elif literals := [x for x in kinds if get_origin(x) is Literal]:
            how = {"choices": get_args(literals[0])}
        elif name == "where":
            how = {"action": "append", "metavar": "FIELD=VALUES"}
        elif default == ():
            how = {"metavar": "A,B"}
        note = "" if default in (None, ()) else f" (default: {default})"
        group.add_argument(flag(name), help=f"{field.description}{note}", **how)


def _presets(parser: ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="take settings from a spaCy config")
    parser.add_argument(
        "--paper",
        action="store_true",
        help="the paper's model and procedure; other options override its parts",
    )


def _analysis(parser: ArgumentParser, **groups: Iterable[str]) -> None:
    _presets(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="count what would be read, and estimate the time"
    )
    usual = {"reading": _READING, "encoding": _ENCODING, "counting": _COUNTING, "scoring": _SCORING}
    for title, names in (usual | groups | {"running": _RUNNING}).items():
        _settings(parser, title, names)


def _groups(parser: ArgumentParser) -> None:
    parser.add_argument("--by", metavar="FIELD", help="split the corpus by this metadata field")
    parser.add_argument("--bin", type=int, metavar="N", help="in bins of N, such as 10 for decades")


def _sides(parser: ArgumentParser, what: str) -> None:
    for side in ("source", "target"):
        parser.add_argument(f"--{side}", metavar="VALUE", help=f"the {side}'s {what}")


def make_parser(prog: str) -> ArgumentParser:
    """Options that are not given stay out of the result, so presets and configs can fill them."""
    return _parsers(prog)[0]


def options_of(command: str) -> set[str]:
    """The names of a command's arguments; none for a function that is no command."""
    parser = _parsers("semconc")[1].get(command)
    return {action.dest for action in parser._actions} if parser else set()


@cache
def _parsers(prog: str) -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    root = ArgumentParser(
        prog=prog, description="Find the words that differ in meaning between corpora."
    )
    root.add_argument("--version", action="version", version=f"spacy-semconc {__version__}")
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, writes: str | None = "results") -> ArgumentParser:
        parser = commands.add_parser(
            name, help=summary, description=summary, argument_default=SUPPRESS, allow_abbrev=False
        )
        parser.add_argument("-q", "--quiet", action="store_true", help="no progress or notes")
        if writes == "results":
            parser.add_argument(
                "-o", "--output", default="output", metavar="OUT", help="folder (default: output)"
            )
        elif writes:
            parser.add_argument("-o", "--output", required=True, metavar="OUT", help=writes)
        return parser

    parser = command("demo", "compare early and recent State of the Union addresses")
    _analysis(parser)

    parser = command("compare", "score every word of two corpora")
    parser.add_argument("first", metavar="SOURCE", help=f"{_CORPUS}; or a store")
    parser.add_argument("second", metavar="TARGET", nargs="?", help="the same; not with --by")
    _groups(parser)
    _sides(parser, "values of that field: one, a list, a range such as 1810-1860, or a glob")
    _analysis(parser)

    parser = command("examples", "show the sentences that set a word apart", None)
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
    _settings(parser, "encoding", ("precision", "device"))

    parser = command("timeline", "follow every word through periods or groups")
    parser.add_argument("corpus", metavar="CORPUS", help=f"{_CORPUS}; or a store")
    _groups(parser)
    parser.add_argument("--reference", help="the period that drift is from (default: the first)")
    _analysis(parser)

    parser = command("evaluate", "test the measures against a benchmark's gold values")
    parser.add_argument("dataset", metavar="DATASET", help="a DWUG or SemEval-2020 folder")
    _sides(parser, "grouping, if there are more than two")
    parser.add_argument(
        "--max-uses", type=int, metavar="N", help="sample N uses a word and side (default: all)"
    )
    _presets(parser)
    _settings(parser, "reading", ("encoding", "lang"))
    _settings(parser, "encoding", _ENCODING)
    _settings(parser, "scoring", ("corrected", "seed"))
    _settings(parser, "running", _RUNNING[1:])

    parser = command("grammaticalize", "score how far words have become prepositions")
    parser.add_argument("corpora", metavar="CORPUS", nargs="+", help=f"{_CORPUS}; or one store")
    _groups(parser)
    _analysis(parser, counting=("keep_repeats", "seed"), scoring=(*GRAMMATICALIZATION, "corrected"))

    parser = command("difficulty", "fit learners' answers, and score how hard every word is")
    parser.add_argument("corpus", metavar="CORPUS", help=f"{_CORPUS}; or a store")
    parser.add_argument("responses", metavar="RESPONSES", help="a CSV, TSV or Excel file")
    parser.add_argument("--key", choices=("lemma", "lower", "text"), help="(default: lemma)")
    parser.add_argument("--targets", metavar="FILE", help="more words and phrases to score")
    _analysis(parser, counting=("keep_repeats", "seed"), scoring=DIFFICULTY, responses=RESPONSES)

    parser = command("unknown", "list the words of a text that a learner may not know", None)
    parser.add_argument("output", metavar="OUT", help="the output folder of difficulty")
    parser.add_argument("corpus", metavar="TEXT", help=_CORPUS)
    parser.add_argument("--learner", required=True, help="as named in the responses")
    parser.add_argument("--all", action="store_true", help="also the words that are probably known")
    parser.add_argument("--model", help="the model's folder, if it has moved")
    _settings(parser, "reading", _READING)
    _settings(parser, "encoding", ("precision", "device"))

    parser = command("reduce", "encode a corpus once, to compare it often", "the store's folder")
    parser.add_argument("corpus", metavar="CORPUS", help=_CORPUS)
    _groups(parser)
    parser.add_argument("--shard", metavar="I/N", help="encode part I of N, for `merge` to join")
    parser.add_argument(
        "--min-count",
        metavar="N",
        help="keep no sums for words with fewer uses (default: keep all)",
    )
    _analysis(parser, scoring=())

    parser = command("merge", "join shards, or stores of different documents", "the new store")
    parser.add_argument("stores", metavar="STORE", nargs="+")
    parser.add_argument("--partial", action="store_true", help="allow missing shards, for now")
    _settings(parser, "running", ("text",))

    parser = command("download", "fetch the models, to run without a network later", None)
    parser.add_argument("--parser", action="store_true", help="also the English spaCy pipeline")
    _presets(parser)
    _settings(parser, "what to fetch", ("lang", "adapter", "model", "pipeline"))

    parser = command("tune", "tune an encoder on word senses", "the adapter's file")
    parser.add_argument("text", metavar="TEXT", help="sense-tagged sentences, as JSON Lines")
    parser.add_argument("wordnet", metavar="WORDNET", help="the folder of WordNet's database")
    parser.add_argument("--config", metavar="FILE", help="take settings from its [tuning] section")
    _settings(parser, "recipe", Recipe.model_fields, Recipe)

    parser = command("docbin", "tokenise or parse a corpus into DocBins", "the DocBins' folder")
    parser.add_argument("corpus", metavar="CORPUS", help=_CORPUS)
    _presets(parser)
    _settings(parser, "reading", _READING)
    return root, commands.choices
