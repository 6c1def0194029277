"""Where a command's tasks run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any

from ..cores import Arguments, Task, in_order
from ..settings import Settings
from .pools import Pools

if TYPE_CHECKING:
    from .cluster import Cluster

_SPACY = Lock()


def _alone(task: Task, *arguments: Any) -> Any:
    """A worker's threads share one spaCy pipeline, which is not made for that."""
    with _SPACY:
        return task(*arguments)


class Workers(Pools):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings

    @cached_property
    def cluster(self) -> "Cluster | None":
        if self.settings.workers is None and self.settings.scheduler is None:
            return None
        from .cluster import open_cluster

        return self.enter_context(open_cluster(self.settings))

    def encoding(self, task: Task, items: Arguments) -> Iterator[Any]:
        if self.cluster:
            return in_order(self.cluster.submit, task, items, self.cluster.window)
        return super().encoding(task, items)

    def reading(self, task: Task, items: Arguments) -> Iterator[Any]:
        # The machine that calls on a cluster may be one that must not do the work itself.
        return (self._elsewhere if self.settings.scheduler else super().reading)(task, items)

    def _elsewhere(self, task: Task, items: Arguments) -> Iterator[Any]:
        if self.cluster:
            return self.encoding(_alone, ((task, *item) for item in items))
        return super()._elsewhere(task, items)
