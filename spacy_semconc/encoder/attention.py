"""Self-attention over sentences that lie end to end, without padding."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

# How many sentences of which length follow each other.
Groups = list[tuple[int, int]]


def fused(attention: Any) -> tuple[Tensor, Tensor]:
    """The weight and bias that give scaled queries, keys and values in one product."""
    parts = {
        attention.query: attention.attention_head_size**-0.5,
        attention.key: 1,
        attention.value: 1,
    }
    weights, biases = zip(*((x.weight * k, x.bias * k) for x, k in parts.items()), strict=True)
    return torch.cat(weights).detach(), torch.cat(biases).detach()


def attend(qkv: Tensor, groups: Groups, heads: int) -> Tensor:
    """`qkv` has queries, already scaled, keys and values side by side. Spare rows give zeros."""
    attended = qkv.new_empty(len(qkv), qkv.shape[1] // 3)
    start = 0
    for count, length in groups:
        end = start + count * length
        q, k, v = qkv[start:end].view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
        # Batched products are a fifth faster, but oneDNN keeps a kernel for each shape: 1 GB.
        mixed = F.scaled_dot_product_attention(q, k, v, scale=1)
        attended[start:end].view(count, length, heads, -1).copy_(mixed.transpose(1, 2))
        start = end
    attended[start:] = 0
    return attended
