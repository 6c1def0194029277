"""A pretrained network and its tokenizer, loaded through transformers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from ..errors import SemconcError, some
from .backends import make_backend
from .files import ModelFiles
from .hardware import keep_to_allotted_cores, run_streams
from .pieces import Window, batch_windows, cut_windows, range_means, split_pieces

# Pieces in a batch. On a CPU, larger batches fall out of the cache.
_BUDGET = {"cpu": 768, "cuda": 16384, "mps": 4096}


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


def _position_limit(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", 0)
    if positions <= 0:
        positions = 512
    # RoBERTa's family numbers positions from its padding id.
    padding = getattr(getattr(model, "embeddings", None), "padding_idx", None)
    return min(tokenizer.model_max_length, positions - (0 if padding is None else padding + 1))


class Network:
    """Token vectors for each of `views`, where a view is the mean of some layers."""

    def __init__(
        self,
        files: ModelFiles,
        views: Sequence[Sequence[int]],
        device: torch.device,
        precision: str,
        reference: Sequence[Sequence[str]],
    ) -> None:
        self.views, self.device = views, device
        keep_to_allotted_cores()
        with _loading(files):
            wrapper = transformers.AutoTokenizer.from_pretrained(
                files.folder, trust_remote_code=False
            )
            if not wrapper.is_fast or len(wrapper) <= len(wrapper.all_special_ids):
                raise ValueError("it has no fast tokenizer")
            model = _read_model(files)
        self.tokenizer: Tokenizer = wrapper.backend_tokenizer
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a corpus is text.
        self.unknown_id = wrapper.unk_token_id
        probe = self.tokenizer.encode("a")
        body = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix = np.array(probe.ids[: body[0]], np.int64)
        self.suffix = np.array(probe.ids[body[-1] + 1 :], np.int64)
        self.specials = len(self.prefix) + len(self.suffix)
        self.window = _position_limit(model, wrapper) - self.specials
        self.width: int = model.config.hidden_size
        # With a long sentence and lone words, since corpora have those too.
        texts = [*map(" ".join, reference), " ".join(chain(*reference[:8])), *reference[3][:6]]
        rows = [np.array(self.tokenizer.encode(text).ids[: self.window]) for text in texts]
        layers = {n for view in views for n in view}
        self.backend = make_backend(model, layers, device, precision, sorted(rows, key=len))
        self.budget = _BUDGET[device.type]

    def __call__(
        self, sentences: Sequence[Sequence[str]], normalize: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Vectors (tokens x views x width) and each token's number of pieces, 0 if unknown."""
        pieces = split_pieces(self.tokenizer, sentences, normalize)
        ends = pieces.sentence_ends.tolist()
        windows = [
            window
            for start, end in zip([0, *ends], ends, strict=False)
            for window in cut_windows(start, end, self.window)
        ]
        shape = (len(self.views), self.width)
        states = np.empty((len(pieces.ids), *shape), np.float32)
        batches = list(batch_windows(windows, self.budget, self.specials))
        run_streams(lambda batch: self._fill(states, pieces.ids, batch), batches, self.device)

        unknown = np.concatenate([[0], np.cumsum(pieces.ids == self.unknown_id)])
        last = np.where(unknown[pieces.last] > unknown[pieces.first], pieces.first, pieces.last)
        pooling = range_means(pieces.first, last, len(states))
        vectors = pooling @ states.reshape(len(states), shape[0] * shape[1])
        return vectors.reshape(-1, *shape), last - pieces.first

    @torch.inference_mode()
    def _states(self, rows: list[np.ndarray]) -> np.ndarray:
        layers = self.backend(rows)
        states = torch.zeros(sum(map(len, rows)), len(self.views), self.width, device=self.device)
        for i, view in enumerate(self.views):
            for number in view:
                states[:, i].add_(layers[number], alpha=1 / len(view))
        return states.cpu().numpy()

    def _fill(self, out: np.ndarray, ids: np.ndarray, batch: list[Window]) -> None:
        rows = [np.concatenate([self.prefix, ids[w.start : w.end], self.suffix]) for w in batch]
        try:
            states = self._states(rows)
        except torch.OutOfMemoryError:
            states = None  # Out here, the error no longer holds the batch's tensors.
        if states is None:
            if len(batch) == 1:
                raise MemoryError(f"One sentence does not fit on {self.device}. Use --device cpu.")
            self.budget = min(self.budget, sum(map(len, rows)) // 2)
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                self._fill(out, ids, half)
            return
        position = len(self.prefix)
        for w, row in zip(batch, rows, strict=True):
            shift = position - w.start
            out[w.keep_start : w.keep_end] = states[w.keep_start + shift : w.keep_end + shift]
            position += len(row)
