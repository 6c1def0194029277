"""Where tasks run: in this process, in a pool beside it, or on a Dask cluster."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain, islice
from math import inf
from threading import Lock
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ..cores import Arguments, Task, allotted_cores, in_order
from ..settings import Settings
from ..store.checkpoints import in_process

if TYPE_CHECKING:
    from .cluster import Cluster

# Another process takes about this long to load spaCy, so less work than this stays here.
_POOL_SECONDS = 3
# Each process holds spaCy, at 0.5 GB, and one writer cannot keep up with more.
_MOST_PROCESSES = 8
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_CHUNKS_AT_ONCE = 2
_SPACY = Lock()


def _alone(task: Task, *arguments: Any) -> Any:
    """A worker's threads share one spaCy pipeline, which is not made for that."""
    with _SPACY:
        return task(*arguments)


@contextmanager
def _pool(size: int) -> Iterator[Executor]:
    """loky's, since the standard library's would run a user's script again in each process."""
    import loky

    pool = loky.ProcessPoolExecutor(size, env=_ONE_THREAD, timeout=30)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


class Workers(ExitStack):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        pa.set_cpu_count(min(pa.cpu_count(), allotted_cores()))

    @cached_property
    def cluster(self) -> "Cluster | None":
        if self.settings.workers is None and self.settings.scheduler is None:
            return None
        from .cluster import open_cluster

        return self.enter_context(open_cluster(self.settings))

    def encoding(self, task: Task, items: Arguments) -> Iterator[Any]:
        """For tasks that use every core of a process by themselves."""
        if self.cluster:
            return in_order(self.cluster.submit, task, items, self.cluster.window)
        if allotted_cores() == 1:
            return in_process(task, items)
        # While the network runs one chunk, the next is tokenised and the last is summed.
        pool = ThreadPoolExecutor(_CHUNKS_AT_ONCE)
        self.callback(pool.shutdown, wait=False, cancel_futures=True)
        return in_order(pool.submit, task, items, lambda: _CHUNKS_AT_ONCE + 1)

    def reading(self, task: Task, items: Arguments) -> Iterator[Any]:
        """For tasks that tokenise or parse, and so use one core."""
        size, stream = min(allotted_cores(), _MOST_PROCESSES), iter(items)
        done, seconds = 0, 0.0
        # The machine that calls on a cluster may be one that must not do the work itself.
        patience = 0 if self.settings.scheduler else _POOL_SECONDS if size > 1 else inf
        while seconds < patience and (item := next(stream, None)):
            start = time.perf_counter()
            result = task(*item)
            done, seconds = done + 1, seconds + time.perf_counter() - start
            yield result
        ahead = list(islice(stream, 3 * done))
        rest = chain(ahead, stream)
        if len(ahead) < 3 * done or (patience and not ahead):
            yield from in_process(task, ahead)
        elif self.cluster:
            yield from self.encoding(_alone, ((task, *item) for item in rest))
        else:
            with _pool(size) as pool:
                yield from in_order(pool.submit, task, rest, lambda: 2 * size)
