"""BERT's layers with int8 matrix products, through oneDNN.

Every product's input is scaled channel by channel to fill 8 bits, and the scales are folded into
the layers before and after, so a few large channels do not crowd out the rest. The scales come
from the reference text alone: all corpora get the same network. Whoever changes what `quantize`
gives must raise the version in prepared.py.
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
GELU_STEP = (_CEILING - _GELU_FLOOR) / 255
GELU_ZERO = round(-_GELU_FLOOR / GELU_STEP)
_ROUNDING = torch.tensor(GELU_ZERO + 0.5)
_BLOCK = 64
_ROWS = 512
_TO_FLOAT: tuple[Any, ...] = (1.0, 0, torch.float32, "none", [], "")
# A convolution's stride, padding, dilation and groups.
_ONE_BY_ONE = [1, 1], [0, 0], [1, 1], 1

# The tensors of each part of one layer.
Parts = dict[str, tuple[Tensor, ...]]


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


def quantized(weight: Tensor, bias: Tensor, zero: int = 128) -> tuple[Tensor, Tensor, Tensor]:
    """The arguments of the Product x @ weight.T + bias, for bytes that stand for x + `zero`.

    Without VNNI, a processor adds each two neighbouring products in 16 bits. No two neighbouring
    weights sum to more than 128, so that cannot overflow, and all processors run one network.
    """
    pairs = F.pad(weight, (0, weight.shape[1] % 2)).unflatten(1, (-1, 2)).sum(2)
    steps = torch.cat([weight, pairs], 1).abs().amax(1).clamp(min=1e-12) / 127
    whole = (weight / steps[:, None]).round()
    return whole.to(torch.int8), steps, bias - zero * whole.sum(1) * steps


class Product:
    def __init__(self, weight: Tensor, steps: Tensor, bias: Tensor) -> None:
        self.weight = torch.ops.onednn.qlinear_prepack(weight, [_ROWS, weight.shape[1]])
        self.steps, self.bias = steps, bias
        self.zeros = torch.zeros(len(weight), dtype=torch.int64)

    def __call__(self, x: Tensor, gelu: bool = False) -> Tensor:
        """In fp32, or through GELU into bytes."""
        after = (GELU_STEP, GELU_ZERO, None, "gelu", [], "none") if gelu else _TO_FLOAT
        return torch.ops.onednn.qlinear_pointwise.default(
            x, 1.0, 0, self.weight, self.steps, self.zeros, self.bias, *after
        )


class Convolution:
    """The same product. Without VNNI, oneDNN keeps only a convolution's weights packed."""

    def __init__(self, weight: Tensor, steps: Tensor, bias: Tensor) -> None:
        packed = torch.ops.onednn.qconv_prepack(
            weight[..., None, None], steps, 1.0, 0, *_ONE_BY_ONE, [1, weight.shape[1], 1, _ROWS]
        )
        zeros = torch.zeros(len(weight), dtype=torch.int64)
        self.arguments = 1.0, 0, packed, steps, zeros, bias, *_ONE_BY_ONE, *_TO_FLOAT

    def __call__(self, x: Tensor, gelu: bool = False) -> Tensor:
        image = x.view(1, 1, *x.shape).permute(0, 3, 1, 2)
        y = torch.ops.onednn.qconv_pointwise.default(image, *self.arguments)
        y = y.permute(0, 2, 3, 1).view(x.shape[0], -1)
        if not gelu:
            return y
        torch.add(_ROUNDING, torch.ops.aten.gelu_.default(y), alpha=1 / GELU_STEP, out=y)
        return y.clamp_(max=255).short().byte()  # Twice as fast as straight to bytes.


def _reading(weight: Tensor, bias: Tensor, middle: Tensor, step: Tensor) -> tuple[Tensor, ...]:
    return quantized(weight * step, bias + weight @ middle)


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


def _norm(norm: Any, residual: Tensor, middle: Tensor, step: Tensor) -> tuple[Tensor, ...]:
    """The step of the residual, and a LayerNorm whose output is in steps from its middle."""
    return residual.clone(), norm.weight / step, (norm.bias - middle) / step


def _quantize_layer(
    layer: Any, x: Tensor, groups: Groups, before: tuple[Tensor, ...], following: Tensor
) -> tuple[Tensor, Parts]:
    """The layer's output for the reference text `x`, and its parts."""
    attention = layer.attention.self
    mix, mix_norm = layer.attention.output.dense, layer.attention.output.LayerNorm
    up, down, down_norm = layer.intermediate.dense, layer.output.dense, layer.output.LayerNorm
    (weight, bias), width = fused(attention), x.shape[1]
    attended = attend(F.linear(x, weight, bias), groups, attention.num_attention_heads)
    mixed = mix_norm(mix(attended) + x)
    inner = F.gelu(up(mixed))
    output = down_norm(down(inner) + mixed)

    values, between = _range(attended, mix.weight), _range(mixed, up.weight)
    after = _range(output, following)
    # Attention averages its values, so their scale passes through it.
    weight[-width:] /= values[1][:, None]
    bias[-width:] = (bias[-width:] - values[0]) / values[1]
    up_weight, up_bias, down_weight = _with_copies(up, down, inner)
    return output, {
        "qkv": _reading(weight, bias, *before),
        "mix": _reading(mix.weight, mix.bias + before[0], *values),
        "mix_norm": _norm(mix_norm, before[1], *between),
        "up": _reading(up_weight, up_bias, *between),
        "down": quantized(down_weight * GELU_STEP, down.bias + between[0], GELU_ZERO),
        "down_norm": _norm(down_norm, between[1], *after),
        "output": after,
    }


def quantize(layers: Sequence[Any], x: Tensor, groups: Groups) -> list[Parts]:
    """The range of the embeddings, then each layer's parts. `x` embeds the reference text."""

    def readers(layer: Any) -> Tensor:
        return fused(layer.attention.self)[0]

    made: list[Parts] = [{"output": _range(x, readers(layers[0]))}]
    for layer, following in zip(layers, [*layers[1:], layers[-1]], strict=True):
        x, parts = _quantize_layer(layer, x, groups, made[-1]["output"], readers(following))
        made.append(parts)
    return made


class Int8Layer:
    """Its input and output are states in steps from their middles: `leave` gives them back."""

    def __init__(self, parts: Parts, heads: int, epsilon: float, product: type) -> None:
        self.heads, self.epsilon = heads, epsilon
        products = (product(*parts[name]) for name in ("qkv", "mix", "up", "down"))
        self.qkv, self.mix, self.up, self.down = products
        self.mix_norm, self.down_norm = parts["mix_norm"], parts["down_norm"]
        self.middle, self.step = parts["output"]

    def _added(self, y: Tensor, x: Tensor, norm: tuple[Tensor, ...]) -> Tensor:
        return F.layer_norm(y.addcmul_(x, norm[0]), x.shape[1:], norm[1], norm[2], self.epsilon)

    def __call__(self, x: Tensor, groups: Groups) -> Tensor:
        attended = attend(self.qkv(_bytes(x)), groups, self.heads)
        x = self._added(self.mix(_bytes(attended)), x, self.mix_norm)
        return self._added(self.down(self.up(_bytes(x), gelu=True)), x, self.down_norm)

    def leave(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.middle, x, self.step)
