"""One run of a recipe: from the files to the adapter's tensors, and what is known of them."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from torch import Tensor

from ..checkpoints import fingerprint
from ..encoder.encoder import Encoder
from ..encoder.files import ModelFiles
from ..encoder.hardware import choose_device, choose_precision, has_int8, keep_to_allotted_cores
from ..errors import logger
from ..settings import Settings, make_settings
from .held_out import measure
from .losses import Losses
from .recipe import Recipe
from .senses import Senses, embed_glosses
from .student import Student
from .tagged import gloss_examples, read_tagged, split
from .training import train
from .wordnet import read_wordnet


def _glosses(settings: Settings, work: Path, glosses: list[list[str]]) -> np.ndarray:
    encoder = Encoder(settings)
    path = work / f"{fingerprint(encoder.files.revision, settings.precision, glosses)}.npy"
    if not path.exists():
        np.save(work / "draft.npy", embed_glosses(glosses, encoder))
        (work / "draft.npy").replace(path)
    return np.load(path)


def run_recipe(
    recipe: Recipe, base: ModelFiles, text: Path, wordnet_folder: Path, work: Path
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Progress is saved in the folder `work`, and taken up from there."""
    keep_to_allotted_cores()
    device = choose_device(recipe.device)
    if device.type == "mps":  # It keeps a compiled graph for each shape, and each step has its own.
        logger.info("Tuning runs on the CPU, not on MPS.")
        device = choose_device("cpu")
    precision = choose_precision(recipe.precision, device, "")
    if recipe.precision == "auto" and precision == "fp32" and has_int8(device):
        precision = "int8"
    student = Student(base, recipe, device, precision)

    logger.info("Reading WordNet and %s.", text)
    wordnet, tokenize = read_wordnet(wordnet_folder), spacy.blank(recipe.lang).tokenizer
    tagged = read_tagged(text, wordnet, tokenize)
    sentences, held_out = split(tagged, list(gloss_examples(wordnet, tokenize)), wordnet, recipe)
    plain = {"layer": -1, "standardize": False, "precision": precision, "device": str(device)}
    embed = partial(_glosses, make_settings({"model": recipe.gloss_model} | plain), work)
    senses = Senses.of(sentences, wordnet, embed)

    losses = Losses(senses, recipe).to(device)
    glosses = hashlib.sha256(senses.gloss.tobytes()).hexdigest()
    name = fingerprint(recipe.model_dump(exclude={"device"}), base.revision, sentences, glosses)
    steps = train(student, losses, sentences, work / f"{name}.safetensors")
    logger.info("Measuring on the held-out words.")
    return student.trained(), {
        "recipe": recipe.model_dump(mode="json", exclude={"device"}) | {"precision": precision},
        "sentences": len(sentences),
        "uses": int(senses.uses.sum()),
        "steps": steps,
        "held_out_lemmas": sorted({use.lemma for x in held_out for use in x.uses}),
        "held_out": measure(student, held_out),
    }
