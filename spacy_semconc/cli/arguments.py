"""The command line's parser. Nothing here imports spaCy, so --help is quick."""

from argparse import ArgumentParser
from typing import Any

from .. import __version__
from .commands import change, difficulty, evaluation, examples, grammaticalization, preparation


def make_parsers(prog: str) -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    """Options that are not given stay out of the result, so presets and configs can fill them."""
    root = ArgumentParser(
        prog=prog, description="Find the words that differ in meaning between corpora."
    )
    root.add_argument("--version", action="version", version=f"spacy-semconc {__version__}")
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for group in (change, examples, evaluation, grammaticalization, difficulty, preparation):
        group.add_to(commands)
    return root, commands.choices


def parse(arguments: list[str], prog: str) -> dict[str, Any]:
    """Options may stand between a command's paths, which argparse's subcommands do not allow."""
    root, commands = make_parsers(prog)
    if arguments and arguments[0] in commands and "--" not in arguments:
        options = commands[arguments[0]].parse_intermixed_args(arguments[1:])
        return vars(options) | {"command": arguments[0]}
    return vars(root.parse_args(arguments))
