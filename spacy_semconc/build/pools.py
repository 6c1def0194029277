"""Running tasks on this machine's cores: in threads, or in processes beside this one."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, islice, starmap
from math import inf
from multiprocessing import current_process
from typing import Any

import pyarrow as pa

from ..cores import Arguments, Task, allotted_cores, in_order

# Another process takes about this long to load spaCy, so less work than this stays here.
_POOL_SECONDS = 3
# Each process holds spaCy, at 0.5 GB, and one writer cannot keep up with more.
_MOST_PROCESSES = 8
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Pools(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        # While the network runs one chunk, the next is tokenised and the last is summed.
        self.chunks_at_once = 2
        pa.set_cpu_count(min(pa.cpu_count(), allotted_cores()))

    def encoding(self, task: Task, items: Arguments) -> Iterator[Any]:
        """For tasks that use every core of a process by themselves."""
        if allotted_cores() == 1:
            return starmap(task, items)
        pool = ThreadPoolExecutor(self.chunks_at_once)
        self.callback(pool.shutdown, wait=False, cancel_futures=True)
        return in_order(pool.submit, task, items, lambda: self.chunks_at_once + 1)

    def reading(self, task: Task, items: Arguments) -> Iterator[Any]:
        """For tasks that tokenise or parse, and so use one core."""
        stream, done, seconds = iter(items), 0, 0.0
        # A worker of the user's own multiprocessing pool may start no processes.
        patience = inf if allotted_cores() == 1 or current_process().daemon else _POOL_SECONDS
        while seconds < patience and (item := next(stream, None)):
            start = time.perf_counter()
            result = task(*item)
            done, seconds = done + 1, seconds + time.perf_counter() - start
            yield result
        ahead = list(islice(stream, 3 * done))
        if len(ahead) < max(3 * done, 1):
            yield from starmap(task, ahead)
        else:
            yield from self._elsewhere(task, chain(ahead, stream))

    def _elsewhere(self, task: Task, items: Arguments) -> Iterator[Any]:
        """In loky's pool, since the standard library's would run a user's script again."""
        import loky

        size = min(allotted_cores(), _MOST_PROCESSES)
        pool = loky.ProcessPoolExecutor(size, env=ONE_THREAD, timeout=30)
        try:
            yield from in_order(pool.submit, task, items, lambda: 2 * size)
        finally:
            pool.shutdown(kill_workers=True)
