"""How many cores this process may use, and keeping them busy."""

import ctypes
import gc
import os
import platform
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from threading import Event
from typing import Any

from threadpoolctl import ThreadpoolController

Task = Callable[..., Any]
Arguments = Iterable[tuple[Any, ...]]

# Past this, the threads mostly wait for the interpreter.
_MOST_THREADS = 4
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_LIMITS = ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC")


def allotted_cores() -> int:
    """Those of its affinity and its container, or fewer if a scheduler or the user says so."""
    import loky

    limits = (os.environ.get(name, "") for name in _LIMITS)
    return min([loky.cpu_count(), *(int(x) for x in limits if x.isdecimal() and int(x))])


def release_memory() -> None:
    """Between two stages, whose needs would otherwise add up."""
    import pyarrow as pa

    gc.collect()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":  # It holds on to what threads have freed.
        ctypes.CDLL(None).malloc_trim(0)


def in_order(
    submit: Callable[..., Future], task: Task, items: Arguments, window: Callable[[], int]
) -> Iterator[Any]:
    """Results in the order of `items`, with few enough under way to bound memory."""
    futures: deque[Future] = deque()
    try:
        for item in items:
            futures.append(submit(task, *item))
            while futures and len(futures) >= window():
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def in_threads(task: Task, items: Arguments) -> Iterator[Any]:
    threads = min(allotted_cores(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(pool.submit, task, items, lambda: threads + 1)


def one_blas_thread() -> AbstractContextManager:
    """For many small tasks in NumPy, which BLAS's own threads would only slow down."""
    return _libraries().limit(limits=1, user_api="blas")


def on_all_cores(task: Task, items: Arguments) -> list[Any]:
    with one_blas_thread():
        return list(in_threads(task, items))


class Background:
    """Runs tasks in order beside the caller, who waits only when `most` are not yet done.

    Leaving the block waits for all. After an error it waits only for the task that is under way,
    which should give up once `stopped` is set.
    """

    def __init__(self, most: int) -> None:
        self.most, self.stopped = most, Event()
        self._pool = ThreadPoolExecutor(1)
        self._futures: deque[Future] = deque()

    def run(self, task: Task, *arguments: Any) -> None:
        """An earlier task's error is raised here."""
        self._futures.append(self._pool.submit(task, *arguments))
        while self._futures and (self._futures[0].done() or len(self._futures) >= self.most):
            self._futures.popleft().result()

    def __enter__(self) -> "Background":
        return self

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        try:
            while self._futures and not error:
                self._futures.popleft().result()
        finally:
            self.stopped.set()
            self._pool.shutdown(cancel_futures=True)
