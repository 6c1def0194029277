"""`semconc tune`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from ..atomic import staging
from ..build.resume import WORK, working
from ..encoder.adapter import About, Adapter, write_adapter
from ..encoder.files import find_model
from ..errors import SemconcError, logger
from ..settings import read_config, validated
from ..tuning.recipe import Recipe, RecipeOptions
from ..tuning.run import run_recipe


def _recipe(config: str | Path | None, options: Mapping[str, Any]) -> Recipe:
    values = read_config(Path(config)).get("tuning") if config else {}
    if values is None:
        raise SemconcError(f"The config {config} has no [tuning] section.")
    return validated(Recipe, {**values, **options})


def tune(
    text: str | Path,
    wordnet: str | Path,
    output: str | Path,
    *,
    config: str | Path | None = None,
    **options: Unpack[RecipeOptions],
) -> dict[str, Any]:
    """Tune a base model on sense-tagged `text` and the WordNet in a folder, and write an adapter.

    `options` are the fields of `Recipe`, and override the [tuning] section of `config`. The result
    is the record of the training, with the figures on held-out words.
    """
    recipe, out = _recipe(config, options), Path(output).expanduser().resolve()
    if out.exists():
        try:
            Adapter.read(str(out), out)
        except SemconcError:
            raise SemconcError(f"{output} exists and is no adapter. Give -o a new file.") from None
    base = find_model(recipe.model)
    with working(out.with_name(f"{WORK}-{out.name}"), out) as work:
        inputs = Path(text).expanduser(), Path(wordnet).expanduser()
        tensors, training = run_recipe(recipe, base, *inputs, work)
        about = About(
            model=base.name,
            revision=base.revision,
            weights=base.weights_hash(),
            layers=recipe.layers,
            width=recipe.width,
            training=training,
        )
        with staging(out.parent, work) as new:
            write_adapter(tensors, about, new / out.name)
    figures = ", ".join(f"{name} {value}" for name, value in training["held_out"].items())
    logger.info("On held-out words: %s.", figures or "too few to measure")
    logger.info("Use it with --adapter %s", output)
    return training
