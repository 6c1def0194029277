"""Running the network as far as the last layer needed, and no further.

A back end takes the piece ids of some sentences, end to end and longest first, and their lengths.
It returns for each wanted layer the vectors of all those pieces. Layer 0 is the embeddings.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext, suppress
from threading import local
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..lists import ranges
from .attention import Groups, attend, fused
from .hardware import gains_by_packing
from .int8 import Int8Layer
from .on_device import sent

Backend = Callable[[np.ndarray, np.ndarray], dict[int, Tensor]]

# Not cuDNN's, which PyTorch may prefer: it plans anew for each shape, in some 60 ms.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def home(device: torch.device) -> torch.device:
    """Where a back end's output lies. MPS keeps a compiled graph for each shape, so it gets few."""
    return torch.device("cpu") if device.type == "mps" else device


def packed(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 512)


def packed_product(x: Tensor, weight: Tensor, bias: Tensor, gelu: bool) -> Tensor:
    after, kind = ("gelu", "none") if gelu else ("none", "")
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, after, [], kind)


class Dense:
    """A linear layer, on weights pre-packed for oneDNN where that is faster."""

    def __init__(
        self, weight: Tensor, bias: Tensor, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.weight, self.bias = (x.detach().to(device, dtype) for x in (weight, bias))
        self.packed = gains_by_packing(device, dtype)
        if self.packed:
            self.weight = packed(self.weight)

    def __call__(self, x: Tensor, gelu: bool = False) -> Tensor:
        if self.packed:
            return packed_product(x, self.weight, self.bias, gelu)
        if gelu and x.is_cuda and x.dtype == torch.bfloat16:
            # In one kernel. Its tanh form of GELU is off by 0.0005, less than bf16's rounding.
            return torch._addmm_activation(self.bias, x, self.weight.T, use_gelu=True)
        y = F.linear(x, self.weight, self.bias)
        return F.gelu(y) if gelu else y


class _BertLayer:
    def __init__(self, layer: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.heads = layer.attention.self.num_attention_heads
        self.qkv = Dense(*fused(layer.attention.self), device, dtype)
        linears = layer.attention.output.dense, layer.intermediate.dense, layer.output.dense
        self.mix, self.up, self.down = (Dense(x.weight, x.bias, device, dtype) for x in linears)
        self.mix_norm = layer.attention.output.LayerNorm.to(device, dtype)
        self.down_norm = layer.output.LayerNorm.to(device, dtype)

    def __call__(self, x: Tensor, groups: Groups) -> Tensor:
        x = self.mix_norm(self.mix(attend(self.qkv(x), groups, self.heads)).add_(x))
        return self.down_norm(self.down(self.up(x, gelu=True)).add_(x))

    def leave(self, x: Tensor) -> Tensor:
        return x


class Embeddings(NamedTuple):
    """BERT's, for pieces that lie end to end."""

    words: Tensor
    places: Tensor
    weight: Tensor
    bias: Tensor

    @classmethod
    def of(cls, model: Any, device: torch.device) -> "Embeddings":
        """Copies, so that the weights' file is no longer mapped and counted as memory."""
        own = model.embeddings
        first = getattr(own, "padding_idx", -1) + 1  # RoBERTa's family numbers places from it.
        places = own.position_embeddings.weight[first:] + own.token_type_embeddings.weight[0]
        parts = own.word_embeddings.weight, places, *own.LayerNorm.parameters()
        return cls(*(part.detach().to(device, copy=True) for part in parts))

    def __call__(self, ids: np.ndarray, lengths: np.ndarray, epsilon: float) -> Tensor:
        words, places = sent(np.stack([ids, ranges(0, lengths)]), self.words.device)
        x = F.embedding(words, self.words).add_(F.embedding(places, self.places))
        return F.layer_norm(x, self.weight.shape, self.weight, self.bias, epsilon)


class UnpaddedBert:
    """BERT and its relatives without padding: only attention sees where sentences end."""

    @staticmethod
    def fits(config: Any) -> bool:
        return (
            config.model_type in ("bert", "roberta", "xlm-roberta", "camembert")
            and config.hidden_act == "gelu"
            and getattr(config, "position_embedding_type", "absolute") == "absolute"
            and not getattr(config, "is_decoder", False)
        )

    def __init__(
        self,
        embeddings: Embeddings,
        epsilon: float,
        enter: Callable[[Tensor], Tensor],
        layers: Sequence[_BertLayer | Int8Layer],
        wanted: Collection[int],
        few_shapes: bool,
    ) -> None:
        """`enter` makes the first layer's input of the embeddings."""
        self.embeddings, self.enter, self.layers = embeddings, enter, layers
        self.epsilon, self.wanted, self.few_shapes = epsilon, wanted, few_shapes

    def __call__(self, ids: np.ndarray, lengths: np.ndarray) -> dict[int, Tensor]:
        total = len(ids)
        # oneDNN may compile a large kernel for each shape. A spare sentence rounds the rows up.
        if self.few_shapes and (spare := -total % (16 if total > 128 else 4)):
            ids, lengths = np.append(ids, [0] * spare), np.append(lengths, spare)
        x = self.embeddings(ids, lengths, self.epsilon)
        groups, states = Groups(lengths, x.device), {0: x[:total]} if 0 in self.wanted else {}
        x = self.enter(x)
        for number, layer in enumerate(self.layers, 1):
            x = layer(x, groups)
            if number in self.wanted:
                states[number] = layer.leave(x[:total])
        return states


def layers_of(model: Any) -> nn.ModuleList | None:
    """None if they are not one plain list, as in ALBERT, which runs one layer many times."""
    stacks = (m for m in model.modules() if isinstance(m, nn.ModuleList))
    return next((m for m in stacks if len(m) == model.config.num_hidden_layers), None)


def position_limit(model: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", 0)
    if positions <= 0:
        positions = 512
    # RoBERTa's family numbers positions from its padding id.
    padding = getattr(getattr(model, "embeddings", None), "padding_idx", None)
    return positions - (0 if padding is None else padding + 1)


def _round_up(size: int) -> int:
    """To 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on."""
    step = 1 << max((size - 1).bit_length() - 2, 0)
    return -(-size // step) * step


class _DeepEnough(Exception):
    pass


class Padded:
    """Any other encoder, through its own forward pass."""

    def __init__(
        self, model: Any, layers: Collection[int], device: torch.device, dtype: torch.dtype
    ) -> None:
        self.wanted, self.device, self.few_shapes = layers, device, device.type == "mps"
        if self.few_shapes:  # Its fused attention is wrong on strided input in torch 2.8 to 2.11.
            model.set_attn_implementation("eager")
        self.model = model.to(device, dtype)
        self.pad_id = getattr(model.config, "pad_token_id", None) or 0
        self.longest = position_limit(model)
        self.hooks: list[Any] = []
        self.caught = local()
        if max(layers) < model.config.num_hidden_layers:
            self._stop_early()

    def _probe(self) -> Tensor:
        with torch.inference_mode():
            states = self(np.arange(5, 13), np.array([5, 3]))
        return torch.cat([states[number] for number in self.wanted])

    def _stop_early(self) -> None:
        """Catch each wanted layer on its way into the next, if this architecture allows it."""
        stack = layers_of(self.model)
        if stack is None:
            return
        expected = self._probe()

        def catch(number: int) -> Callable[..., None]:
            def hook(_: nn.Module, args: tuple[Tensor, ...], kwargs: dict[str, Tensor]) -> None:
                self.caught.states[number] = args[0] if args else kwargs["hidden_states"]
                if number == max(self.wanted):
                    raise _DeepEnough

            return hook

        self.hooks = [
            stack[n].register_forward_pre_hook(catch(n), with_kwargs=True) for n in self.wanted
        ]
        with suppress(IndexError, KeyError):  # Some layers take transposed or padded input.
            if torch.equal(self._probe(), expected):
                return
        while self.hooks:
            self.hooks.pop().remove()

    def __call__(self, ids: np.ndarray, lengths: np.ndarray) -> dict[int, Tensor]:
        rows, columns = len(lengths), int(lengths.max())
        if self.few_shapes:
            rows, columns = _round_up(rows), min(_round_up(columns), max(columns, self.longest))
        real = np.arange(columns) < np.pad(lengths, (0, rows - len(lengths)))[:, None]
        padded = np.full(real.shape, self.pad_id, np.int64)
        padded[real] = ids
        heeded = real | ~real.any(1, keepdims=True)  # A row that heeds nothing may give NaN.
        inputs, mask = sent(np.stack([padded, heeded]), self.device)
        states = self.caught.states = {}
        with suppress(_DeepEnough), sdpa_kernel(_ATTENTION) if inputs.is_cuda else nullcontext():
            output = self.model(
                input_ids=inputs, attention_mask=mask, output_hidden_states=not self.hooks
            )
            states = output.hidden_states
        there = home(self.device)
        kept = tuple(sent(np.array(real.nonzero()), there))
        return {number: states[number].to(there)[kept] for number in self.wanted}


def float_backend(model: Any, layers: Collection[int], device: torch.device, bf16: bool) -> Backend:
    dtype = torch.bfloat16 if bf16 else torch.float32
    if device.type == "mps" or not UnpaddedBert.fits(model.config):
        return Padded(model, layers, device, dtype)
    needed = [_BertLayer(layer, device, dtype) for layer in model.encoder.layer[: max(layers)]]
    embeddings, epsilon = Embeddings.of(model, device), model.config.layer_norm_eps
    on_cpu = device.type == "cpu"
    return UnpaddedBert(embeddings, epsilon, lambda x: x.to(dtype), needed, layers, on_cpu)
