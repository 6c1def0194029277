"""What this machine is fast at."""

import os
import platform
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from threading import Barrier, Lock
from typing import TypeVar

import numpy as np
import torch
from torch.nn import functional as F

from ..cores import allotted_cores
from ..errors import SemconcError
from . import int8

T = TypeVar("T")

# Set in a worker of a local cluster, where each has a GPU of its own.
own_gpu: torch.device | None = None

# The models and adapters on which int8 was measured to be harmless: see docs/evaluation.md.
INT8_VERIFIED = {
    "86b5e0934494bd15c9632b12f734a8a67f723594": "google-bert/bert-base-uncased",
    "sha256:a96e510e4740b39952e332c97a5505e0f3b9cb64c983cceffb6bf281a86febd5": "english",
}
_STARTING = Lock()
# Pieces in a batch. On a CPU, larger batches fall out of the cache.
_BUDGET = {"cpu": 768, "cuda": 16_384, "mps": 4096}
# A file of the spool is one such batch.
_LARGE_BUDGET = 98_304
# Free bytes on a GPU for the vectors and batches of the chunks under way, with a large model.
_ROOM_TO_SUM, _ROOM_FOR_LARGE = 6 << 30, 16 << 30


def choose_device(device: str) -> torch.device:
    if own_gpu and device in ("auto", "cuda"):
        return own_gpu
    present = {
        "cuda": torch.cuda.device_count(),
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    chosen = torch.device(next(x for x in present if present[x]) if device == "auto" else device)
    if (chosen.index or 0) >= present[chosen.type]:
        raise SemconcError(
            f"PyTorch finds no device '{device}'. Use --device cpu, or install a build of "
            "PyTorch for that device."
        )
    return chosen


def choose_precision(precision: str, device: torch.device, revision: str) -> str:
    """Only what the hardware multiplies natively: emulated, it is slower than fp32."""
    if precision == "auto" and revision in INT8_VERIFIED and has_int8(device):
        return "int8"
    if precision == "int8" and not has_int8(device):
        raise SemconcError(
            "int8 needs an x86 processor with AVX2, and --device cpu. Here, use --precision float."
        )
    if precision not in ("auto", "float"):
        return precision
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = has_onednn(device, torch.bfloat16) and _cpu_has("avx512_bf16")
    return "bf16" if native else "fp32"


def _cpu_has(instructions: str) -> bool:
    """PyTorch's tests are private, so a release may lack them."""
    return bool(getattr(torch.cpu, f"_is_{instructions}_supported", bool)())


def _has_room(device: torch.device, size: int) -> bool:
    return device.type == "cuda" and torch.cuda.mem_get_info(device)[0] > size


def batch_budget(device: torch.device) -> int:
    return _LARGE_BUDGET if _has_room(device, _ROOM_FOR_LARGE) else _BUDGET[device.type]


def even_budget(budget: int, sizes: np.ndarray, cores: int) -> int:
    """At most `budget`, such that sentences of these sizes give each core the same work."""
    share = sizes.sum() / cores
    if share < budget / 4:  # The cores then share a batch.
        return budget
    # A batch ends at a sentence, so it needs some slack.
    return min(budget, int(share / -(-share // budget) + sizes.mean()))


def sums_on(device: torch.device) -> bool:
    """Whether vectors stay on the device until they are summed. A full GPU has better uses."""
    return _has_room(device, _ROOM_TO_SUM)


def _agree(fast: Callable[[], torch.Tensor], plain: torch.Tensor, tolerance: float) -> bool:
    """The fast operators are private: a release of PyTorch may lack them, or change them."""
    try:
        found = fast()
    except (RuntimeError, AttributeError, TypeError):
        return False
    return found.shape == plain.shape and bool((found - plain).abs().max() <= tolerance)


def has_onednn(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether oneDNN's pre-packed matrix products can run here."""
    return (
        device.type == "cpu"
        and platform.machine().lower() in ("x86_64", "amd64")
        and torch.backends.mkldnn.is_available()
        and _packed_products_agree(dtype)
    )


def _trial() -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """An input from -1 to 1, a weight and a bias, with no draw from the user's random numbers."""
    values = torch.arange(64.0 * 81).mul(0.37).square().sin().view(81, 64)
    return values[:16], values[16:80] / 4, values[80]


@cache
def _packed_products_agree(dtype: torch.dtype) -> bool:
    from .backends import packed, packed_product

    x, weight, bias = (part.to(dtype) for part in _trial())
    plain = F.linear(x.float(), weight.float(), bias.float())
    tolerance = 1e-4 if dtype == torch.float32 else 0.05

    def both() -> torch.Tensor:
        return torch.cat([packed_product(x, packed(weight), bias, gelu) for gelu in (False, True)])

    return _agree(both, torch.cat([plain, F.gelu(plain)]), tolerance)


def gains_by_packing(device: torch.device, dtype: torch.dtype) -> bool:
    """In fp32 without AVX-512, PyTorch's own products are the faster by a fifth."""
    wide = dtype != torch.float32 or torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and has_onednn(device, dtype)


def _multiplies(product: type) -> bool:
    """Whether these int8 products give what plain ones do, with GELU too."""
    # They would overflow silently, so the largest possible are tried.
    largest = torch.tensor([[1.0, 1], [1, 0], [0, -1], [-1, -1]]).repeat(16, 32)
    most, full = int8.quantized(largest, torch.zeros(64)), torch.full((16, 64), 255).byte()
    x, weight, bias = _trial()
    whole, steps, bias = parts = int8.quantized(weight / 127, bias)
    x = (x * 127 + 128).byte()
    plain = F.linear(x.float(), whole * steps[:, None], bias)
    in_steps = (F.gelu(plain) / int8.GELU_STEP + int8.GELU_ZERO).clamp(0, 255)
    return (
        _agree(lambda: product(*most)(full), (127 * most[0].sum(1) * most[1]).expand(16, -1), 0.1)
        and _agree(lambda: product(*parts)(x), plain, 1e-3)
        and _agree(lambda: product(*parts)(x, gelu=True), in_steps, 1)
    )


@cache
def has_int8(device: torch.device) -> bool:
    return has_onednn(device, torch.float32) and _cpu_has("avx2") and _multiplies(int8.Product)


def gains_by_convolution() -> bool:
    """Without VNNI it is faster by a twentieth, and by a sixth on one sentence."""
    known: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    vnni = [has for name, has in known.items() if "vnni" in name]
    return bool(vnni) and not any(vnni) and _multiplies(int8.Convolution)


@cache
def survive_forks() -> None:
    """OpenMP's threads do not exist in a forked child, which hangs unless it uses just one."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


def keep_to_allotted_cores() -> None:
    """PyTorch counts the machine's cores, of which a container or a batch job may have few."""
    if (cores := allotted_cores()) < torch.get_num_threads():
        torch.set_num_threads(cores)


@cache
def _streams(threads: int, process: int) -> ThreadPoolExecutor:
    pool, started = ThreadPoolExecutor(threads), Barrier(threads)

    def start(_: int) -> None:
        torch.get_num_threads()  # A thread's first call resets its number to the process's.
        torch.set_num_threads(1)
        started.wait()

    list(pool.map(start, range(threads)))
    torch.set_num_threads(threads)  # For threads that start later.
    return pool


def run_streams(work: Callable[[T], None], batches: Sequence[T], device: torch.device) -> None:
    """Give each core batches of its own: cores that share a batch wait for each other.

    All callers share the streams, so one can prepare its next batches while another's run.
    """
    with _STARTING:
        threads = torch.get_num_threads()
        alone = device.type != "cpu" or threads == 1 or len(batches) < threads
        mapper = map if alone else _streams(threads, os.getpid()).map
    for _ in mapper(work, batches):
        pass
