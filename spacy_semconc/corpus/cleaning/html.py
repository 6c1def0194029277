"""The text of HTML: of a whole page, or of the markup that is left in a cell or a text file."""

import re
from collections import Counter
from collections.abc import Mapping
from html.entities import html5

_BLOCKS = frozenset(
    "address article aside blockquote caption center dd details div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary "
    "table tbody td tfoot th thead title tr ul".split()
)
_UNSEEN = frozenset(
    "audio button canvas iframe nav noscript object rp rt script select style svg template "
    "textarea video".split()
)
_INLINE = frozenset(
    "a abbr acronym b bdi bdo big body br cite code col colgroup del dfn em embed font head html "
    "i img input ins kbd label link mark meta nobr o:p option picture q rb ruby s samp small "
    "source span strike strong sub sup time tt u var wbr".split()
)
_ELEMENTS = _BLOCKS | _UNSEEN | _INLINE
_NEED_NO_END = frozenset("br hr li p wbr".split())
# What Project Gutenberg, Aozora Bunko and MediaWiki put in or around a text.
_APPARATUS = frozenset(
    "pg-boilerplate pagenum fnanchor bibliographical_information notation_notes "
    "mw-editsection".split()
)
_FIELDS = {"author": "author", "dc.creator": "author", "date": "date", "dc.date": "date"}
_FIELDS["article:published_time"] = "date"

# An attribute needs a value, or "a<b and c>d" would hold a tag. An unclosed quote ends at a <.
_ATTRIBUTE = r"""\s+[\w:.-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+)"""
_FLAG = (
    r"\s+(?i:allowfullscreen|async|border|checked|controls|defer|disabled|hidden|itemscope"
    r"|noshade|nowrap)"
)
# After one with a value, any name may stand alone.
_ATTRIBUTES = rf"(?:{_FLAG})*(?:{_ATTRIBUTE}(?:{_ATTRIBUTE}|\s+[\w-]+)*)?"
_TAG = re.compile(rf"<(/?)([A-Za-z][\w:-]*)({_ATTRIBUTES})\s*(/?)>")
_ENTITY = r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|(?P<name>[A-Za-z]\w{1,31}));"
_MARKUP = re.compile(rf"{_TAG.pattern}|<!--.{{0,5000}}?-->|{_ENTITY}|<|&", re.DOTALL)
_SIGNS = {"<": re.compile("<[/!?A-Za-z]"), "&": re.compile(_ENTITY)}
_PAGE = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*<(?:!doctype\s+html|html)[\s>]", re.IGNORECASE
)


class _Text:
    """A target for lxml's parser. In a `page`, unlike in a cell, a line break is a space."""

    def __init__(self, page: bool) -> None:
        self.page, self.tags = page, 0
        self.parts: list[str] = []
        self.unseen: list[str] = []
        self.fields: dict[str, str] = {}
        self._open: Counter[str] = Counter()
        self._hidden: list[bool] = [False]

    def _is_apparatus(self, tag: str, attributes: Mapping[str, str]) -> bool:
        if tag in ("header", "footer") and not (self._open["article"] or self._open["main"]):
            return True
        classes = attributes.get("class", "").split()
        return (
            tag == "title"
            or "hidden" in attributes
            or "display:none" in attributes.get("style", "").replace(" ", "")
            or not _APPARATUS.isdisjoint(classes)
            or (tag == "sup" and "reference" in classes)
        )

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.tags += 1
        self._open[tag] += 1
        if tag == "meta":
            name = attributes.get("name") or attributes.get("property") or ""
            if name.lower() in _FIELDS and attributes.get("content"):
                self.fields.setdefault(_FIELDS[name.lower()], attributes["content"])
        # A cell may hold an element's start without its end, so there only names count.
        hidden = tag in _UNSEEN or (self.page and self._is_apparatus(tag, attributes))
        self._hidden.append(hidden or self._hidden[-1])
        if tag == "br" or tag in _BLOCKS:
            self.parts.append("\n" if tag == "br" else "\n\n")

    def end(self, tag: str) -> None:
        self._open[tag] -= 1
        self._hidden.pop()
        if tag in _BLOCKS:
            self.parts.append("\n\n")

    def data(self, text: str) -> None:
        if self._open["title"] and not self._open["svg"]:
            self.fields["title"] = self.fields.get("title", "") + text
        if not self._hidden[-1]:
            flows = self.page and not self._open["pre"]
            self.parts.append(re.sub(r"[ \t\r\n]+", " ", text) if flows else text)
        elif not (self._open["script"] or self._open["style"] or self._open["title"]):
            self.unseen.append(text)

    def close(self) -> str:
        text = "".join(self.parts).strip()
        if self.page:
            text = re.sub(r"(?<! ) *\n *", "\n", text)
        return re.sub(r"\n{3,}", "\n\n", text) if "\n\n" in self.parts else text


def _parse(markup: str, target: _Text, taken: Counter[str]) -> str:
    from lxml import etree

    # Without huge_tree, a page that never closes its <font> tags would be cut short.
    parser = etree.HTMLParser(target=target, huge_tree=True)
    # Browsers break the line at </br>. The parser would drop it, and join two words.
    parser.feed(re.sub(r"(?i)</br\s*>", "<br>", markup))
    text: str = parser.close()
    taken.update(+Counter(html_hidden_words=len(" ".join(target.unseen).split())))
    return text


def page_text(markup: str, taken: Counter[str]) -> tuple[str, dict[str, str]]:
    """What a browser shows, less the site's menus, and the page's title, author and date."""
    target = _Text(page=True)
    text = _parse(markup, target, taken)
    taken.update(+Counter(html_tags=target.tags))
    fields = {name: " ".join(x.split()) for name, x in target.fields.items() if x.strip()}
    return text, fields


def _html_names(text: str) -> set[str]:
    """The names that are HTML in this text. A lone <a> is a letter, and <ERR> an annotation."""
    tags = list(_TAG.finditer(text))
    ends = Counter(tag[2].lower() for tag in tags if tag[1])
    starts = Counter(tag[2].lower() for tag in tags if not tag[1])
    alone = {tag[2].lower() for tag in tags if tag[3] or tag[4]} | _NEED_NO_END
    # Without its end, a <script> or a <title> would swallow the rest of the text.
    unclosed = (starts - ends).keys() & {*_UNSEEN, "title"}
    names = (ends.keys() | alone) & (_ELEMENTS - unclosed)
    if schemes := ends.keys() - _ELEMENTS:
        # Annotation schemes have their own <i> and <A>, as in <NS><i>goed</i><c>went</c></NS>.
        inside = {tag.end() for tag in tags if tag[2].lower() in schemes and not tag[1]}
        own = (x[2] for x in tags if x.start() in inside or x[0] in ("<A>", "<B>"))
        names -= {name.lower() for name in own} & {"a", "b", "i", "s", "u", "del", "ins"}
    return names


def without_html(text: str, taken: Counter[str], again: bool = True) -> str:
    """Only HTML's own tags and entities go. Any other < or & is text."""
    if not any(mark in text and sign.search(text) for mark, sign in _SIGNS.items()):
        return text
    if _PAGE.match(text):
        return page_text(text, taken)[0]
    names, found = _html_names(text), Counter[str]()

    def escaped(match: re.Match[str]) -> str:
        if (match[2] or "").lower() in names or match[0].startswith("<!--"):
            found["html_tags"] += 1
        elif match[0].startswith("&#") or f"{match['name']};" in html5:
            found["html_entities"] += 1
        else:
            return match[0].replace("&", "&amp;").replace("<", "&lt;")
        return match[0]

    markup = _MARKUP.sub(escaped, text)
    if not found:
        return text
    taken.update(found)
    # The text may be one part of a document, and so keeps the space at its ends.
    before, after = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
    plain = before + _parse(markup, _Text(page=False), taken) + after
    # Feeds escape their HTML, and some their entities, a second time.
    return without_html(plain, taken, False) if again and not found["html_tags"] else plain
