"""Taking out of running text what its author did not write."""

from collections import Counter
from collections.abc import Iterable, Iterator

from .aozora import without_aozora
from .gutenberg import without_gutenberg
from .html import without_html


def cleaned(parts: Iterable[str], taken: Counter[str]) -> Iterator[str]:
    """The parts of one document. `taken` counts what goes."""
    plain = (without_aozora(without_html(part, taken), taken) for part in parts)
    return without_gutenberg(plain, taken)
