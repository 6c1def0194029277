"""`semconc reduce`, `merge`, `download`, `tune`, `docbin`."""

from typing import Any

from ...settings.common import READING
from ...tuning.recipe import Recipe
from ..options import CORPUS, add_analysis, add_command, add_groups, add_presets, add_settings


def add_to(commands: Any) -> None:
    parser = add_command(
        commands, "reduce", "encode a corpus once, to compare it often", "the store's folder"
    )
    parser.add_argument("corpus", metavar="CORPUS", help=CORPUS)
    add_groups(parser)
    parser.add_argument("--shard", metavar="I/N", help="encode part I of N, for `merge` to join")
    parser.add_argument(
        "--min-count",
        metavar="N",
        help="keep no vectors for words with fewer uses (default: keep all)",
    )
    add_analysis(parser, scoring=())

    parser = add_command(
        commands, "merge", "join shards, or stores of different documents", "the new store"
    )
    parser.add_argument("stores", metavar="STORE", nargs="+")
    parser.add_argument("--partial", action="store_true", help="allow missing shards, for now")
    add_settings(parser, "running", ("text",))

    parser = add_command(
        commands, "download", "fetch the models, to run without a network later", None
    )
    parser.add_argument("--parser", action="store_true", help="also the English spaCy pipeline")
    add_presets(parser)
    add_settings(parser, "what to fetch", ("lang", "adapter", "model", "pipeline"))

    parser = add_command(commands, "tune", "tune an encoder on word senses", "the adapter's file")
    parser.add_argument("text", metavar="TEXT", help="sense-tagged sentences, as JSON Lines")
    parser.add_argument("wordnet", metavar="WORDNET", help="the folder of WordNet's database")
    parser.add_argument("--config", metavar="FILE", help="take settings from its [tuning] section")
    add_settings(parser, "recipe", Recipe.model_fields, Recipe)

    parser = add_command(
        commands, "docbin", "tokenise or parse a corpus into DocBins", "the DocBins' folder"
    )
    parser.add_argument("corpus", metavar="CORPUS", help=CORPUS)
    add_presets(parser)
    add_settings(parser, "reading", READING)
