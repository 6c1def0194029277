"""Low-rank adaptation (Hu et al. 2022): a frozen linear map, and a small change that is trained."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..encoder.int8 import Product, quantized


class _Int8Map:
    """x @ weight.T in 8 bits, with a scale for each row of x.

    Its rounding disturbs training less than dropout would, and on a CPU saves a third of the time.
    """

    def __init__(self, weight: Tensor) -> None:
        self.product = Product(*quantized(weight.contiguous(), torch.zeros(len(weight))))

    def __call__(self, x: Tensor) -> Tensor:
        step = torch.maximum(x.amax(1), -x.amin(1)).clamp_(min=1e-30).div_(127)[:, None]
        return self.product(torch.addcmul(torch.tensor(128.5), x, 1 / step).byte()).mul_(step)


class _Int8Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: "LowRank") -> Tensor:
        ctx.layer = layer
        middle = x.mean(0)  # A few channels are always large, and would use up the bits.
        return layer.ahead(x - middle).add_(F.linear(middle, layer.weight, layer.bias))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.back(gradient.contiguous()), None


class LowRank(nn.Module):
    """A linear layer whose weight is `weight + up @ down`. With rank 0 it stays as it is."""

    def __init__(self, linear: nn.Linear, rank: int, int8: bool) -> None:
        super().__init__()
        self.weight, self.bias, self.rank, self.int8 = linear.weight, linear.bias, rank, int8
        outputs, inputs = linear.weight.shape
        if rank:
            self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
            self.up = nn.Parameter(torch.zeros(outputs, rank))
        if int8:
            self.ahead, self.back = _Int8Map(self.weight), _Int8Map(self.weight.T)

    def forward(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        y = _Int8Linear.apply(rows, self) if self.int8 else F.linear(rows, self.weight, self.bias)
        if self.rank:
            y = y.addmm_(F.linear(rows, self.down), self.up.T.to(y.dtype))
        return y.view(*x.shape[:-1], -1)


def adapt(layer: nn.Module, rank: int, int8: bool) -> None:
    """Make every linear map in a layer a LowRank."""
    for parent in list(layer.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, LowRank(child, rank, int8))
