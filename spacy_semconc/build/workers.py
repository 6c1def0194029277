"""Where a command's tasks run: in threads, in processes beside this one, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from importlib import import_module
from itertools import chain, islice, starmap
from multiprocessing import current_process
from threading import Lock
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .. import checkpoints
from ..cores import ONE_THREAD, Arguments, Task, allotted_cores, in_order
from ..settings import DEFAULTS, Settings

if TYPE_CHECKING:
    from .cluster import Cluster

# Fewer are done before another process has loaded spaCy.
_FEWEST_TASKS = 4
# Each holds spaCy, at 0.6 GB, and one process cannot feed more.
_MOST_PROCESSES = 8
# loky would take a pipeline and its caches for a leak, and start the process again.
_ENVIRONMENT = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}
_SPACY = Lock()


def _alone(task: Task, *arguments: Any) -> Any:
    """A worker's threads share one spaCy pipeline, which is not made for that."""
    with _SPACY:
        return task(*arguments)


def _start_process(module: str) -> None:
    checkpoints.on_callers_disk = True
    import_module(module)


class Workers(ExitStack):
    """A process of the pool imports `needs` before it is given a task."""

    def __init__(self, settings: Settings = DEFAULTS, needs: str = "spacy") -> None:
        super().__init__()
        self.settings, self.needs = settings, needs
        # While the network runs one chunk, the next is tokenised and the last is summed.
        self.chunks_at_once = 2
        self._pool: Any = None
        self.callback(self._stop_pool)
        pa.set_cpu_count(min(pa.cpu_count(), allotted_cores()))

    @cached_property
    def cluster(self) -> "Cluster | None":
        if self.settings.workers is None and self.settings.scheduler is None:
            return None
        from .cluster import open_cluster

        return self.enter_context(open_cluster(self.settings))

    def encoding(self, task: Task, items: Arguments) -> Iterator[Any]:
        """For tasks that use every core of a process by themselves."""
        self._stop_pool()
        if self.cluster:
            return in_order(self.cluster.submit, task, items, self.cluster.window)
        if allotted_cores() == 1:
            return starmap(task, items)
        pool = ThreadPoolExecutor(self.chunks_at_once)
        self.callback(pool.shutdown, wait=False, cancel_futures=True)
        return in_order(pool.submit, task, items, lambda: self.chunks_at_once + 1)

    def reading(self, task: Task, items: Arguments) -> Iterator[Any]:
        """For tasks that use one core, as tokenising and parsing do."""
        first = list(islice(stream := iter(items), _FEWEST_TASKS))
        items, many = chain(first, stream), len(first) == _FEWEST_TASKS
        # The machine that calls on a cluster may be one that must not do the work itself.
        if self.settings.scheduler or (many and self.cluster):
            return self.encoding(_alone, ((task, *item) for item in items))
        # A worker of the user's own multiprocessing pool may start no processes.
        others = 0 if current_process().daemon else min(allotted_cores(), _MOST_PROCESSES) - 1
        if others and (many or self._pool):
            return self._with_others(task, items, others)
        return starmap(task, items)

    def _with_others(self, task: Task, items: Arguments, others: int) -> Iterator[Any]:
        """This process takes a task itself whenever the others are busy or not yet started.

        They are loky's, since the standard library's would run a user's script again.
        """
        import loky

        if not self._pool:
            self._pool = loky.ProcessPoolExecutor(
                others,
                initializer=_start_process,
                initargs=(self.needs,),
                env=_ENVIRONMENT,
                timeout=30,
            )
            self._started = self._pool.submit(int)
        started, sent = self._started, list[Future]()

        def submit(task: Task, *item: Any) -> Future:
            sent[:] = [future for future in sent if not future.done()]
            if started.done() and len(sent) < 2 * others:
                sent.append(self._pool.submit(task, *item))
                return sent[-1]
            (future := Future[Any]()).set_result(task(*item))
            return future

        return in_order(submit, task, items, lambda: 4 * (others + 1))

    def _stop_pool(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
            self._pool = None
