"""A Dask cluster. Tasks carry their text and return their results, so no disk is shared."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

from ..cores import ONE_THREAD, allotted_cores
from ..errors import SemconcError, logger
from ..settings import Settings

try:
    import dask
    import distributed
except ImportError:
    raise SemconcError(
        '--workers and --scheduler need Dask: python -m pip install "spacy-semconc[dask]"'
    ) from None

_CONNECT_SECONDS = 20
# More tasks than this on one GPU only compete for its memory.
_GPU_THREADS = 2
# A corpus's small last chunk must not wait for the result of a large one before it.
_SPARE_TASKS = 5
_CONFIG = {
    # Loading a model holds the interpreter for longer than Dask expects.
    "distributed.admin.tick.limit": "1h",
    # Watching itself, an idle cluster would take a twentieth of a core.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.large-graph-warning-threshold": "1GB",
    # How soon an idle worker takes over a task that waits behind a long one.
    "distributed.scheduler.work-stealing-interval": "100ms",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


class _OnePerGpu(distributed.WorkerPlugin):
    def __init__(self, count: int) -> None:
        self.count = count

    def setup(self, worker: Any) -> None:
        import torch

        from ..encoder import hardware

        hardware.own_gpu = torch.device("cuda", int(worker.name) % self.count)


def _get_ready() -> None:
    """Seconds of imports, while the command still opens its corpora."""
    for name in ("encoder.network", "build.encoding"):
        import_module(f"..{name}", __package__)


def _gpus(settings: Settings) -> int:
    import torch

    return torch.cuda.device_count() if settings.device in ("auto", "cuda") else 0


def _native_precision(settings: Settings) -> str:
    from ..encoder.encoder import Encoder

    return Encoder(settings).spec.precision


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._threads, self._asked = 1, -1e9

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Any:
        self.window()
        # As one opaque value, or Dask would search every list of tokens for futures.
        return self.client.submit(_Call(task, arguments), pure=False)

    def window(self) -> int:
        """Enough tasks to keep every thread busy. Workers may come and go."""
        if time.monotonic() - self._asked > 5:
            if not self.client.nthreads():
                logger.info("Waiting for a worker to join %s.", self.client.scheduler.address)
                self.client.wait_for_workers(1)
            self._threads, self._asked = sum(self.client.nthreads().values()), time.monotonic()
        return 2 * self._threads + _SPARE_TASKS

    def precisions(self, settings: Settings) -> set[str]:
        """What `auto` comes to on each worker that is there now."""
        if not settings.scheduler and not _gpus(settings):
            return {_native_precision(settings)}
        self.window()
        return set(self.client.run(_native_precision, settings).values())


@contextmanager
def _own_environment() -> Iterator[None]:
    """Dask sets its workers' variables, such as OMP_NUM_THREADS=1, in this process too."""
    before = dict(os.environ)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


class _Call:
    def __init__(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.task, self.arguments = task, arguments

    def __call__(self) -> Any:
        return self.task(*self.arguments)


@_own_environment()
def _local(settings: Settings) -> Any:
    """On loopback, and with keys made for this run: other users of the machine cannot join."""
    gpus = _gpus(settings)
    workers = min(settings.workers or 1, gpus or 1 << 30)
    if workers != settings.workers:
        logger.info("Starting %d workers: one for each GPU.", workers)
    threads = max(1, allotted_cores() // workers)
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=min(threads, _GPU_THREADS) if gpus else threads,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        worker_dashboard_address="127.0.0.1:0",
        security=True,
        memory_limit=0,
        silence_logs=logging.CRITICAL,
        # A thread is a core. Tasks run side by side on one copy of the model.
        # Dask's own threshold has glibc hand back freed memory at once, for every tensor.
        env=ONE_THREAD
        | {"MALLOC_TRIM_THRESHOLD_": str(256 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)},
        plugins=[_OnePerGpu(gpus)] if gpus else [],
    )


@contextmanager
def open_cluster(settings: Settings) -> Iterator[Cluster]:
    if settings.workers and settings.scheduler:
        raise SemconcError(
            "Give --workers for this machine or --scheduler for a cluster, not both."
        )
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_CONFIG))
        place = settings.scheduler or stack.enter_context(_local(settings))
        try:
            client = distributed.Client(place, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise SemconcError(
                f"Cannot reach the Dask scheduler {settings.scheduler} ({error}). Give the address "
                "that `dask scheduler` printed, such as tcp://10.0.0.1:8786."
            ) from error
        try:
            stack.enter_context(client)
            for worker in () if settings.scheduler else client.nthreads():
                ready = client.submit(_get_ready, workers=worker, pure=False)
                distributed.fire_and_forget(ready)
            yield Cluster(client)
        except (distributed.KilledWorker, distributed.client.CancelledError) as error:
            raise ConnectionError(
                "The cluster lost a task again and again, or went away. Its workers may lack "
                "memory. The same command resumes."
            ) from error
