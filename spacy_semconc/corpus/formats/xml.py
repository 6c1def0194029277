"""Parsing XML without opening any other file or address."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from html.entities import name2codepoint
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ..files import File, open_text

_BLOCK = 1 << 14
# An element of lxml, which has no types.
Element = Any


@cache
def _resolver() -> Any:
    from lxml import etree

    names = name2codepoint.keys() - {"amp", "lt", "gt", "quot"}
    entities = "".join(f'<!ENTITY {name} "&#{name2codepoint[name]};">' for name in sorted(names))

    class Characters(etree.Resolver):
        """Answers every request for a DTD or an entity. Old TEI takes &mdash; from its DTD."""

        def resolve(self, url: str, public_id: str, context: Any) -> Any:
            return self.resolve_string(entities, context)

    return Characters()


def _blocks(file: File, settings: Settings) -> Iterator[Any]:
    """The parser follows a file's own declaration, unless --encoding was given."""
    given = settings.encoding != Settings.model_fields["encoding"].default
    with open_text(file, settings.encoding) if given else file.open() as stream:
        first = stream.read(_BLOCK)
        # Editors put empty lines before the declaration, where XML allows none.
        yield first.lstrip()
        yield from iter(partial(stream.read, _BLOCK), first[:0])


def name_of(element: Element) -> str:
    """Without its namespace."""
    return str(element.tag).rpartition("}")[2]


def elements(
    file: File, settings: Settings, event: str, names: Sequence[str] = ()
) -> Iterator[Element]:
    """Elements as they start or end. After those of `names` comes the root, if it is not one."""
    from lxml import etree

    # libxml2 bounds how far entities may expand, as long as huge_tree is off.
    parser = etree.XMLPullParser(
        [event],
        tag=[f"{{*}}{name}" for name in names] or None,
        load_dtd=True,
        resolve_entities=True,
        no_network=True,
        collect_ids=False,
        remove_comments=True,
        remove_pis=True,
    )
    parser.resolvers.add(_resolver())
    try:
        for block in _blocks(file, settings):
            try:
                parser.feed(block)
            finally:  # What came before a fault tells which kind of XML has it.
                yield from (element for _, element in parser.read_events())
        root = parser.close()
        yield from (element for _, element in parser.read_events())
    except etree.XMLSyntaxError as error:
        fix = "Correct it there. Entities from other files are not read."
        if "encoding" in error.msg.lower():
            fix = "Save it as UTF-8, or name its encoding, as in --encoding cp1252."
        raise SemconcError(f"{file} is not well-formed XML: {error.msg}. {fix}") from None
    if name_of(root) not in names:
        yield root
