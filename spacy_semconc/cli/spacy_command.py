"""`python -m spacy semconc`: hands its arguments to the same parser."""

import typer
from spacy.cli import app


@app.command(
    "semconc",
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def semconc(context: typer.Context) -> None:
    """Find the words that differ in meaning between corpora."""
    from .main import main

    raise typer.Exit(main(context.args, "python -m spacy semconc"))
