"""Make a model of levels: the step `levels` of project.yml."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from ..analyses.difficulty.grading import make_levels
from ..encoder.encoder import Encoder
from ..errors import SemconcError
from ..settings import make_settings
from .options import add_settings


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser("python -m spacy_semconc.cli.make_levels", description=__doc__)
    parser.add_argument("ratings", type=Path, help="a word and its ratings on each line")
    parser.add_argument("graded", type=Path, help="a CSV file with headword and CEFR")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model's JSON file")
    parser.add_argument("--credit", action="append", default=[], help="a source, for reports")
    add_settings(parser, "encoding", ("lang", "adapter", "model", "precision", "device"))
    given = {k: v for k, v in vars(parser.parse_args(argv)).items() if v is not None}
    ratings, graded, output, credit = map(given.pop, ("ratings", "graded", "output", "credit"))
    try:
        settings = make_settings(given)
        if not settings.chosen_adapter:
            raise SemconcError("Levels are made from sense vectors. Give --adapter.")
        output.parent.mkdir(parents=True, exist_ok=True)
        levels = make_levels(ratings, graded, Encoder(settings), settings.lang, credit)
        levels.write(output)
    except (SemconcError, OSError) as error:
        sys.exit(f"Error: {error}")
    print(f"Fitted {len(levels.own):,} words. Cut-offs: {levels.cut_offs}. Wrote {output}")


if __name__ == "__main__":
    main()
