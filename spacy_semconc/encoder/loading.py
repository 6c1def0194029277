"""A pretrained network and its tokenizer, loaded through transformers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from ..errors import SemconcError, some
from .backends import position_limit
from .files import ModelFiles
from .pieces import Splitter


@contextmanager
def _loading(files: ModelFiles) -> Iterator[None]:
    """Silence reports on the unused prediction head, and turn failures into one message."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # Each file format's library has errors of its own.
        cause = str(error).strip().partition("\n")[0]
        raise SemconcError(
            f"Cannot load the model '{files.name}' ({cause}). It must be a text encoder that "
            "transformers supports without custom code, with a fast tokenizer."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def read_config(files: ModelFiles) -> Any:
    with _loading(files):
        config = transformers.AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
        if not hasattr(config, "num_hidden_layers"):
            raise ValueError("its config gives no number of layers")
        return config


def _read_model(files: ModelFiles) -> Any:
    model, report = transformers.AutoModel.from_pretrained(
        files.folder,
        dtype=torch.float32,
        trust_remote_code=False,
        weights_only=True,
        output_loading_info=True,
    )
    # transformers fills what a checkpoint lacks with random numbers.
    missing = [k for k in report["missing_keys"] if "pooler" not in k and "decoder" not in k]
    if missing:
        raise ValueError(f"its weights lack {some(sorted(missing), 2)}")
    return (model.get_encoder() if model.config.is_encoder_decoder else model).eval()


def load(files: ModelFiles) -> tuple[Splitter, Any]:
    with _loading(files):
        wrapper = transformers.AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
        if not wrapper.is_fast or len(wrapper) <= len(wrapper.all_special_ids):
            raise ValueError("it has no fast tokenizer")
        model = _read_model(files)
        if files.adapter:
            files.adapter.merge_into(model)
    limit = min(wrapper.model_max_length, position_limit(model))
    return Splitter(wrapper.backend_tokenizer, wrapper.unk_token_id, limit), model
