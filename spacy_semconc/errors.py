"""What the user is told."""

import logging
from collections.abc import Iterable

logger = logging.getLogger("spacy_semconc")


class SemconcError(ValueError):
    """Input or settings that cannot be used. The message says what, where and how to fix it."""


class SemconcWarning(UserWarning):
    """Something was left out, or a result is weaker than it looks."""


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, for a message."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
