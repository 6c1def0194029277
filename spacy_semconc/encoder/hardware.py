"""What this machine is fast at."""

import os
import platform
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import TypeVar

import torch

from ..errors import SemconcError

T = TypeVar("T")


def choose_device(device: str) -> torch.device:
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    chosen = torch.device(device)
    if chosen.type == "cuda" and (chosen.index or 0) >= torch.cuda.device_count():
        raise SemconcError(
            f"PyTorch finds no device '{device}'. Use --device cpu, or install a CUDA build "
            "of PyTorch."
        )
    return chosen


def choose_precision(precision: str, device: torch.device) -> str:
    """bf16 only where the hardware multiplies it natively: emulated, it is slower than fp32."""
    if precision != "auto":
        return precision
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = has_onednn(device, torch.bfloat16) and torch.cpu._is_avx512_bf16_supported()
    return "bf16" if native else "fp32"


def has_onednn(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether oneDNN's pre-packed matrix products can run here."""
    return (
        device.type == "cpu"
        and platform.machine().lower() in ("x86_64", "amd64")
        and torch.backends.mkldnn.is_available()
        and (dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )


@cache
def survive_forks() -> None:
    """OpenMP's threads do not exist in a forked child, which hangs unless it uses just one."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


def run_streams(work: Callable[[T], None], batches: Sequence[T], device: torch.device) -> None:
    """Give each core batches of its own: cores that share a batch wait for each other."""
    threads = torch.get_num_threads()
    if device.type != "cpu" or threads == 1 or len(batches) < 4 * threads:
        for batch in batches:
            work(batch)
        return
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        for _ in pool.map(work, batches):
            pass
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
