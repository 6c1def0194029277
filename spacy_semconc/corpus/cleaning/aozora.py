"""Aozora Bunko's readings, notes, legend and colophon."""

import re
from collections import Counter

_LEGEND = re.compile(
    r"^-{10,}\s*[【《［]テキスト中に現れる記号について.*?^-{10,}", re.MULTILINE | re.DOTALL
)
_COLOPHON = re.compile(
    r"^(?:［＃本文終わり］|底本[：:]).{0,4000}?(?:ボランティアの皆さんです。|\Z)",
    re.MULTILINE | re.DOTALL,
)
# A note may quote text that has a note of its own.
_NOTE = re.compile(r"※?［＃(?:[^［］\n]|［[^［］\n]*］)*］")
_READING = re.compile(r"｜([^｜《》\n]*)《[^《》\n]*》|《[^《》\n]*》")
_KANA_ON_KANJI = re.compile(r"(?<=[\u3400-\u9fff々])《[ぁ-ヿ]+》")
_JIS_CODE = re.compile(r"(?<!\d)([12])-(\d\d?)-(\d\d?)(?!\d)")
_CODE_POINT = re.compile(r"U\+((?!D[89A-F])[2-9A-F][0-9A-F]{3,4})")


def _is_aozora(text: str) -> bool:
    """Chinese puts titles in the same brackets, and so at times does Japanese."""
    if "［＃" in text or "テキスト中に現れる記号" in text:
        return True
    if "底本" in text and "青空文庫" in text:
        return True
    readings = len(_KANA_ON_KANJI.findall(text)) if "《" in text else 0
    if not readings:
        return False
    other_signs = "｜" in text or _COLOPHON.search(text)
    return bool(other_signs) or readings >= max(3, 0.9 * text.count("《"))


def _character(note: re.Match[str]) -> str:
    """A note after ※ describes a character that Shift JIS lacks, often with its code."""
    if not note[0].startswith("※"):
        return ""
    if (point := _CODE_POINT.search(note[0])) and int(point[1], 16) < 0x40000:
        return chr(int(point[1], 16))
    if code := _JIS_CODE.search(note[0]):
        plane, row, cell = map(int, code.groups())
        packed = b"\x8f" * (plane - 1) + bytes([(0xA0 + row) % 256, (0xA0 + cell) % 256])
        return packed.decode("euc_jis_2004", "replace")
    return "※"


def without_aozora(text: str, taken: Counter[str]) -> str:
    if not (("《" in text or "＃" in text or "底" in text) and _is_aozora(text)):
        return text
    text, legends = _LEGEND.subn("", text)
    text, colophons = _COLOPHON.subn("", text)
    text, readings = _READING.subn(r"\1", text)
    taken.update(+Counter(aozora_readings=readings, aozora_notes=legends + colophons))
    return without_notes(text, taken)


def without_notes(text: str, taken: Counter[str]) -> str:
    """Aozora's web pages have the notes of its text files, but their 《》 are the author's."""
    text, notes = _NOTE.subn(_character, text) if "［＃" in text else (text, 0)
    taken.update(+Counter(aozora_notes=notes))
    return text
