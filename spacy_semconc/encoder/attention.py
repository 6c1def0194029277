"""Self-attention over sentences that lie end to end, without padding."""

from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .on_device import sent


class Groups:
    """Sentences that lie end to end on a device."""

    def __init__(self, lengths: np.ndarray, device: torch.device) -> None:
        # How many of which length follow each other.
        self.runs = [(len(list(same)), length) for length, same in groupby(lengths.tolist())]
        self.longest, self.bounds = int(lengths.max()), None
        if device.type == "cuda":
            self.bounds = sent(np.append(0, np.cumsum(lengths)).astype(np.int32), device)


def fused(attention: Any) -> tuple[Tensor, Tensor]:
    """The weight and bias that give scaled queries, keys and values in one product."""
    parts = {
        attention.query: attention.attention_head_size**-0.5,
        attention.key: 1,
        attention.value: 1,
    }
    weights, biases = zip(*((x.weight * k, x.bias * k) for x, k in parts.items()), strict=True)
    return torch.cat(weights).detach(), torch.cat(biases).detach()


def _attend_at_once(qkv: Tensor, groups: Groups, heads: int) -> Tensor:
    """CUDA's kernel for mixed lengths. On sentences it is twice as fast as FlashAttention."""
    q, k, v = qkv.view(1, len(qkv), 3, heads, -1).unbind(2)
    sizes = groups.bounds, groups.bounds, groups.longest, groups.longest
    mixed = torch.ops.aten._efficient_attention_forward(q, k, v, None, *sizes, 0, 0, scale=1)[0]
    return mixed.view(len(qkv), -1)


@cache
def can_attend_at_once(device: torch.device, dtype: torch.dtype, width: int, heads: int) -> bool:
    """That kernel is not public, and not built for every GPU and size of head. So it is tried."""
    groups = Groups(np.array([70, 3, 3]), device)
    qkv = sent(np.random.default_rng(0).uniform(-1, 1, (76, width)), device).to(dtype)
    try:
        found = _attend_at_once(qkv, groups, heads)
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, AttributeError):
        return False
    return torch.allclose(found.float(), _attend_by_length(qkv.float(), groups, heads), atol=0.02)


def attend(qkv: Tensor, groups: Groups, heads: int) -> Tensor:
    """`qkv` has queries, already scaled, keys and values side by side."""
    at_once = qkv.is_cuda and can_attend_at_once(qkv.device, qkv.dtype, qkv.shape[1], heads)
    return (_attend_at_once if at_once else _attend_by_length)(qkv, groups, heads)


def _attend_by_length(qkv: Tensor, groups: Groups, heads: int) -> Tensor:
    parts, start = [], 0
    for count, length in groups.runs:
        rows = qkv[start : (start := start + count * length)]
        q, k, v = rows.view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4).unbind()
        # Batched products are no faster, and oneDNN would keep a kernel for each shape.
        mixed = F.scaled_dot_product_attention(q, k, v, scale=1)
        parts.append(mixed.transpose(1, 2).reshape(count * length, -1))
    return torch.cat(parts) if len(parts) > 1 else parts[0]
