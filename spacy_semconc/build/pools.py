from ..cores import ONE_THREAD
from .workers import Workers as Pools

__all__ = ["ONE_THREAD", "Pools"]
