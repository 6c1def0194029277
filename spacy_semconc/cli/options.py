"""The options that commands share."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections.abc import Iterable
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from ..settings import Settings
from ..settings.change import SCORING
from ..settings.common import COUNTING, ENCODING, READING, RUNNING
from ..settings.fields import flag

CORPUS = "a file, folder or zip of text, tables, TEI, HTML, CHAT, CoNLL-U, VRT or DocBins"


def add_settings(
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


def add_presets(parser: ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="take settings from a spaCy config")
    parser.add_argument(
        "--paper",
        action="store_true",
        help="the paper's model and procedure; other options override its parts",
    )


def add_analysis(parser: ArgumentParser, **groups: Iterable[str]) -> None:
    add_presets(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="count what would be read, and estimate the time"
    )
    usual = {"reading": READING, "encoding": ENCODING, "counting": COUNTING, "scoring": SCORING}
    for title, names in (usual | groups | {"running": RUNNING}).items():
        add_settings(parser, title, names)


def add_groups(parser: ArgumentParser) -> None:
    parser.add_argument("--by", metavar="FIELD", help="split the corpus by this metadata field")
    parser.add_argument("--bin", type=int, metavar="N", help="in bins of N, such as 10 for decades")


def add_sides(parser: ArgumentParser, what: str) -> None:
    for side in ("source", "target"):
        parser.add_argument(f"--{side}", metavar="VALUE", help=f"the {side}'s {what}")


def add_command(
    commands: Any, name: str, summary: str, writes: str | None = "results"
) -> ArgumentParser:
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
