"""semconc_aggregator: the statistics of corpora, and the scores that follow from them."""

from .change import ChangeMethods
from .difficulty import DifficultyMethods
from .grammaticalization import GrammaticalizationMethods


class Aggregator(ChangeMethods, GrammaticalizationMethods, DifficultyMethods):
    """Only `add`, `merge` and `reset` change the statistics. Calling it annotates a Doc."""
