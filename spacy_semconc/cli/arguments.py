"""The command line's parser. Nothing here imports spaCy, so --help is quick."""

from argparse import ArgumentParser

from .. import __version__
from .commands import change, difficulty, evaluation, examples, grammaticalization, preparation


def make_parser(prog: str) -> ArgumentParser:
    """Options that are not given stay out of the result, so presets and configs can fill them."""
    root = ArgumentParser(
        prog=prog, description="Find the words that differ in meaning between corpora."
    )
    root.add_argument("--version", action="version", version=f"spacy-semconc {__version__}")
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for group in (change, examples, evaluation, grammaticalization, difficulty, preparation):
        group.add_to(commands)
    return root
