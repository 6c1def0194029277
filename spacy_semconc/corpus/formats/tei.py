"""TEI, and the XML edition of the British National Corpus, which is a dialect of it."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ...settings.common import UNIVERSAL_POS
from ..files import File
from ..records import Record
from ..sentences import sentence_starts
from ..tokens import Tokens
from .text import text_records
from .xml import Element, elements, name_of

_DOCUMENTS = ("TEI", "TEI.2", "tei", "bncDoc")
_ROOTS = dict.fromkeys((*_DOCUMENTS, "teiCorpus", "teiCorpus.2"), "tei")
_ROOTS |= {"bncDoc": "bnc", "html": "html"}
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"

# The editor's words, the printer's, and what the author struck out.
_NOT_TEXT = frozenset(
    "teiHeader header note noteGrp fw figDesc gap del speaker desc incident kinesic vocal event "
    "pause facsimile standOff index interp interpGrp linkGrp fs binaryObject formula rt".split()
)
_BLOCKS = frozenset(
    "ab argument back body byline castItem cell closer dateline div div1 div2 div3 docAuthor "
    "docImprint epigraph figure front head item label lg opener p postscript row s salute signed "
    "sp stage text titlePart trailer u".split()
)
_BETWEEN_WORDS = frozenset("note pause vocal incident kinesic event".split())
_BREAKS = frozenset("lb pb cb".split())
# Of the readings in a <choice> or an <app>, the edited one.
_PREFERRED = frozenset("corr reg expan lem".split())
_TOKENS = frozenset("w c pc".split())
# Characters that XML cannot hold: they stand for a line's end, and for one inside a word.
_LINE, _JOIN = "\1", "\2"
_JOINED = re.compile(rf"(?:[-¬\xad]\s*)?{_JOIN}[\s{_LINE}{_JOIN}]*|[¬\xad]\s*{_LINE}[\s{_LINE}]*")
_HYPHEN_AT_END = re.compile(rf"\b(\w+)-\s*{_LINE}[\s{_LINE}]*(?=(\w*))")

_BNC_POS = {"SUBST": "NOUN", "ART": "DET", "PREP": "ADP", "INTERJ": "INTJ", "UNC": "X"}
_C5_POS = {"NP0": "PROPN", "CJC": "CCONJ", "CJS": "SCONJ", "CJT": "SCONJ"}
# The BNC's own classes make adjectives of "this" and "two", and a preposition of "to go".
_C5_POS |= {"DT0": "DET", "CRD": "NUM", "VM0": "AUX", "TO0": "PART", "POS": "PART", "XX0": "PART"}


def xml_format(file: File, settings: Settings, rootless: str | None = None) -> str | None:
    """By its root. None for XML of another kind."""
    with suppress(SemconcError):
        return _ROOTS.get(name_of(next(elements(file, settings, "start"))))
    return rootless


def _contents(element: Element, taken: Counter[str], tokens: bool = False) -> Iterator[Any]:
    """Strings, with "\\n" where a block starts or ends. With `tokens`, a <w> comes whole."""
    if element.text:
        yield element.text.replace("\n", " ")
    children = list(element)
    chosen = None
    if children and name_of(element) in ("choice", "app"):
        chosen = next((x for x in children if name_of(x) in _PREFERRED), children[0])
    for child in children:
        name = name_of(child)
        if tokens and name in _TOKENS and chosen in (None, child):
            yield child
        elif name in _NOT_TEXT or chosen not in (None, child):
            if "Header" not in name and (words := len("".join(child.itertext()).split())):
                taken["xml_note_words"] += words
            yield " " if name in _BETWEEN_WORDS and (child.tail or " ")[0].isalpha() else ""
        elif name in _BREAKS:
            yield _JOIN if child.get("break") == "no" else _LINE
        else:
            edge = "\n" if name in _BLOCKS else " " if name in ("l", "space") else ""
            yield edge
            yield from _contents(child, taken, tokens)
            yield edge
        if child.tail and (chosen is None or child.tail.strip()):
            yield child.tail.replace("\n", " ")


def _unhyphenated(text: str) -> str:
    """A hyphen at a line's end is the printer's if the text elsewhere has the word without it."""
    if not re.search(rf"-\s*{_LINE}", text):
        return text
    words = set(re.findall(r"\w+", text.lower()))
    return _HYPHEN_AT_END.sub(
        lambda x: x[1] if x[2] and (x[1] + x[2]).lower() in words else f"{x[1]}-", text
    )


def _text(element: Element, taken: Counter[str]) -> str:
    text = "".join(_contents(element, taken))
    if _JOIN in text or _LINE in text:
        text = re.sub(rf"(?<!\s)\s+(?={_JOIN})", "", text)
        text = _unhyphenated(_JOINED.sub("", text)).replace(_LINE, " ")
    return "\n\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def _analysis(token: Element) -> tuple[str, str, str]:
    """Its lemma, its tag and its universal part of speech, as far as it has them."""
    lemma, pos = token.get("lemma") or token.get("hw") or "", token.get("pos", "")
    if c5 := token.get("c5"):
        pos = _C5_POS.get(c5[:3]) or _BNC_POS.get(pos, pos or "PUNCT")
        return lemma, c5, pos if pos in UNIVERSAL_POS else "X"
    stated = re.match(r"UPosTag=([A-Z]+)", token.get("msd", ""))
    universal = stated[1] if stated else pos
    return lemma, pos or token.get("type", ""), universal if universal in UNIVERSAL_POS else ""


def _tokens(body: Element, taken: Counter[str]) -> Tokens | None:
    """None unless every word is in a <w>."""
    tokens, starts, analyses, own = Tokens([], []), [0], [], Counter[str]()
    for item in _contents(body, own, tokens=True):
        if not isinstance(item, str):
            text = _text(item, own) if len(item) else item.text or ""
            if word := " ".join(text.split()):
                if tokens.words and item.get("join") in ("left", "both"):
                    tokens.spaces[-1] = False
                tokens.words.append(word)
                # In the BNC, a token holds the space that follows it.
                spaced = item.get("join") not in ("right", "both") and not item.get("c5")
                tokens.spaces.append(spaced or text[-1].isspace())
                analyses.append(_analysis(item))
        elif item == "\n" and starts[-1] < len(tokens):
            tokens.spaces[-1] = True
            starts.append(len(tokens))
        elif any(map(str.isalpha, item)):
            return None
        elif marks := item.replace(_LINE, "").replace(_JOIN, "").split():
            tokens.words += marks
            tokens.spaces += [True] * len(marks)
            analyses += [("", "", "")] * len(marks)
    taken.update(own)
    tokens.starts = [start for start in starts if start < len(tokens)]
    if tokens.words and body.find(".//{*}s") is None:
        tokens.starts = sentence_starts(tokens.words, tokens.spaces, tokens.starts)
    columns = zip(("lemmas", "tags", "pos"), zip(*analyses, strict=True), strict=False)
    tokens.columns = {name: list(values) for name, values in columns if any(values)}
    return tokens


def _first(header: Element, *paths: str) -> Iterator[Element]:
    for path in paths:
        yield from header.iterfind("./" + "".join(f"/{{*}}{name}/" for name in path.split())[:-1])


def _words(element: Element) -> str:
    """The parts of a name may have no space between them."""
    leaves = [name_of(x) for x in element.iter()]
    glue = " " if "surname" in leaves else ""
    return " ".join(glue.join(element.itertext()).split())


def _date(header: Element) -> str:
    """When the text was written or first printed, before when its file was made."""
    paths = ("creation", "creation date", "sourceDesc date", "publicationStmt date")
    found = list(_first(header, *paths))
    for date in sorted(found, key=lambda x: x.getparent().get("type") != "firstEdition"):
        stated = [date.get(name) for name in ("when", "when-iso", "value", "date")]
        ends = [date.get(name) for name in ("from", "notBefore", "to", "notAfter")]
        span = "-".join(dict.fromkeys(end[:4] for end in ends if end))
        value = next(
            filter(None, stated), span or (_words(date) if name_of(date) == "date" else "")
        )
        if re.search("[1-9]", value):
            return value
    return ""


def _fields(document: Element, body: Element) -> dict[str, str]:
    fields = {"type": body.get("type", "")}
    if name_of(document) == "bncDoc":
        fields["mode"] = "spoken" if name_of(body) == "stext" else "written"
    header = document.find("{*}teiHeader")
    if header is not None:
        for name in ("title", "author"):
            found = _first(header, f"titleStmt {name}", f"sourceDesc {name}", name)
            fields[name] = next(filter(None, map(_words, found)), "")
        fields["date"] = _date(header)
        genres = (x for x in _first(header, "classCode") if x.get("scheme") == "DLEE")
        fields["genre"] = next(map(_words, genres), "")
    return {name: value for name, value in fields.items() if value}


def read_tei(file: File, settings: Settings, notes: dict[str, Any]) -> Iterator[Record]:
    """A document for each <TEI> or <bncDoc>. XML that has none is one document."""
    taken = notes["taken_out"]
    for count, document in enumerate(elements(file, settings, "end", _DOCUMENTS), 1):
        bodies = [x for x in document if name_of(x) in ("text", "wtext", "stext")]
        if count > 1 and not bodies and document.getparent() is None:
            break
        body = bodies[0] if len(bodies) == 1 else document
        name = document.get(_XML_ID)
        if document.getparent() is not None:
            name = name or f"{file.name}:{count}"
        elif name_of(document) != "bncDoc":
            name = None
        meta = {"id": name or file.name} | _fields(document, body)
        if document.find("{*}teiHeader") is not None:
            taken["xml_headers"] += 1
        if body.find(".//{*}w") is not None and (tokens := _tokens(body, taken)):
            yield Record(tokens, meta)
        else:
            yield from text_records([_text(body, taken)], meta, settings, notes, parsed=True)
        document.clear()
