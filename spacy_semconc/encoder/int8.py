"""BERT's layers with 8-bit matrix products, through oneDNN.

Every product's input is scaled channel by channel to fill 8 bits, and the scales are folded into
the layers before and after, so a few large channels do not crowd out the rest. The scales come
from the reference text alone: all corpora get the same network.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from .attention import Groups, attend, fused

# A channel's range is this much more than the reference text needs, or this many deviations.
_MARGIN, _DEVIATIONS = 1.25, 5.5
# How much of the channels' unevenness moves from the inputs into the weights.
_SMOOTHING = 0.5
# GELU's output shares one scale, up to this value. A neuron that goes higher gets copies.
_CEILING = 7.0
_GELU_FLOOR = -0.17
_GELU_STEP = (_CEILING - _GELU_FLOOR) / 255
_GELU_ZERO = round(-_GELU_FLOOR / _GELU_STEP)
_BLOCK = 64
_ROWS = 512


def _range(values: Tensor, readers: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's middle and step. `readers` are the weights that take these values."""
    middle = values.mean(0)
    reach = torch.maximum(_MARGIN * (values - middle).abs().amax(0), _DEVIATIONS * values.std(0))
    reach = reach.clamp(min=1e-6)
    steps = reach**_SMOOTHING / readers.abs().amax(0).clamp(min=1e-6) ** (1 - _SMOOTHING)
    return middle, torch.maximum(steps * (reach / steps).median(), reach) / 127


def _bytes(x: Tensor) -> Tensor:
    """Rounded, and moved from -127..127 to oneDNN's unsigned range."""
    return x.clamp(-127, 127).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)


class Product:
    """x @ weight.T + bias, for bytes that stand for x + `zero`."""

    def __init__(self, weight: Tensor, bias: Tensor, zero: int = 128) -> None:
        self.steps = weight.abs().amax(1).clamp(min=1e-12) / 127
        whole = (weight / self.steps[:, None]).round()
        self.bias = bias - zero * whole.sum(1) * self.steps
        self.weight = torch.ops.onednn.qlinear_prepack(
            whole.to(torch.int8), [_ROWS, weight.shape[1]]
        )
        self.zeros = torch.zeros(len(weight), dtype=torch.int64)

    def __call__(self, x: Tensor, gelu: bool = False) -> Tensor:
        """In fp32, or through GELU into bytes."""
        after: tuple[Any, ...] = (1.0, 0, torch.float32, "none", [], "")
        if gelu:
            after = (_GELU_STEP, _GELU_ZERO, None, "gelu", [], "none")
        return torch.ops.onednn.qlinear_pointwise(
            x, 1.0, 0, self.weight, self.steps, self.zeros, self.bias, *after
        )


def _reading(weight: Tensor, bias: Tensor, middle: Tensor, step: Tensor) -> Product:
    return Product(weight * step, bias + weight @ middle)


def _with_copies(up: Any, down: Any, inner: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Copy k of a neuron takes over where copy k - 1 reaches the ceiling."""
    needs = _MARGIN * inner.amax(0) / _CEILING
    most = int(needs.max()) + _BLOCK
    urgency = needs[:, None] / torch.arange(1, most + 1)
    count = -(-int((urgency > 1).sum()) // _BLOCK) * _BLOCK
    chosen = urgency.flatten().topk(count).indices
    neurons = torch.cat([torch.arange(len(needs)), chosen // most])
    shifts = F.pad((chosen % most + 1) * _CEILING, (len(needs), 0))
    return up.weight[neurons], up.bias[neurons] - shifts, down.weight[:, neurons]


class Int8Layer:
    """Its input and output are states in steps from their middles: `leave` gives them back."""

    def __init__(
        self,
        layer: Any,
        x: Tensor,
        groups: Groups,
        before: tuple[Tensor, Tensor],
        following: Tensor,
    ) -> None:
        attention, mix = layer.attention.self, layer.attention.output.dense
        up, down = layer.intermediate.dense, layer.output.dense
        self.heads = attention.num_attention_heads
        (weight, bias), width = fused(attention), x.shape[1]

        attended = attend(F.linear(x, weight, bias), groups, self.heads)
        mixed = layer.attention.output.LayerNorm(mix(attended) + x)
        inner = F.gelu(up(mixed))
        self.reference = layer.output.LayerNorm(down(inner) + mixed)

        # Attention averages its values, so their scale passes through it.
        values, between = _range(attended, mix.weight), _range(mixed, up.weight)
        self.after = _range(self.reference, following)
        weight[-width:] /= values[1][:, None]
        bias[-width:] = (bias[-width:] - values[0]) / values[1]
        self.qkv = _reading(weight, bias, *before)
        self.mix = _reading(mix.weight, mix.bias + before[0], *values)
        up_weight, up_bias, down_weight = _with_copies(up, down, inner)
        self.up = _reading(up_weight, up_bias, *between)
        self.down = Product(down_weight * _GELU_STEP, down.bias + between[0], _GELU_ZERO)
        self.steps = before[1], between[1]
        norms = zip(
            (layer.attention.output.LayerNorm, layer.output.LayerNorm),
            (between, self.after),
            strict=True,
        )
        self.norms = [
            ((width,), x.weight / step, (x.bias - middle) / step, x.eps)
            for x, (middle, step) in norms
        ]

    def __call__(self, x: Tensor, groups: Groups) -> Tensor:
        attended = attend(self.qkv(_bytes(x)), groups, self.heads)
        x = F.layer_norm(self.mix(_bytes(attended)).addcmul_(x, self.steps[0]), *self.norms[0])
        inner = self.up(_bytes(x), gelu=True)
        return F.layer_norm(self.down(inner).addcmul_(x, self.steps[1]), *self.norms[1])

    def leave(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.after[0], x, self.after[1])


def quantize(
    layers: Sequence[Any], x: Tensor, groups: Groups
) -> tuple[tuple[Tensor, Tensor], list[Int8Layer]]:
    """The middle and step of the first input, and the layers. `x` embeds the reference text."""

    def readers(layer: Any) -> Tensor:
        return fused(layer.attention.self)[0]

    first = before = _range(x, readers(layers[0]))
    made = []
    for layer, following in zip(layers, [*layers[1:], layers[-1]], strict=True):
        made.append(Int8Layer(layer, x, groups, before, readers(following)))
        x, before = vars(made[-1]).pop("reference"), made[-1].after
    return first, made
