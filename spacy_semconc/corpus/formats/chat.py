"""CHAT, the transcripts of CHILDES and TalkBank."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...errors import SemconcError
from ...settings import Settings
from ..files import File
from ..records import Record
from .text import text_records

# Marks of length, pitch, volume and tempo, which the parser leaves on a word.
_PROSODY = re.compile(r"(?<=[^\W\d]):+|[\^↑↓°∆∇⁎⁇≈≋∙ˈˌ☺▁▔§∮≠]")
_COMPOUND = re.compile(r"(?<=\w)[+_](?=\w)")
_TONE = {**dict.fromkeys("„‡", ","), **dict.fromkeys("⇗↗→↘⇘∞≡", " ")}


def _utterance(words: list[str]) -> str:
    """It ends in a plain full stop, question mark or exclamation mark, whatever its code."""
    text = " ".join(word[-1] if word.startswith("+") else word for word in words)
    text = _COMPOUND.sub(" ", _PROSODY.sub("", text)).translate(str.maketrans(_TONE)).strip()
    if not any(map(str.isalpha, text)):
        return ""
    return text if text.endswith((".", "?", "!")) else f"{text} ."


def _speaker_fields(person: Any) -> dict[str, Any]:
    names = ("role", "name", "sex", "group", "language", "corpus")
    fields = {name: value for name in names if (value := getattr(person, name))}
    if person.age:
        fields |= {"age": str(person.age), "months": int(person.age.in_months())}
    return fields


def read_chat(
    file: File, blocks: Iterator[str], settings: Settings, notes: dict[str, Any]
) -> Iterator[Record]:
    """A document is all that one speaker says in a transcript, an utterance a line."""
    from pylangacq import CHAT

    text = "".join(blocks)
    advice = "Each utterance needs a line such as '*CHI:', a tab and the words."
    if not re.search(r"^(@Begin|\*\w+:)", text, re.MULTILINE):
        raise SemconcError(f"{file} is not a CHAT transcript. {advice}")
    # The parser would add such a line to the one above, which may be a tier that is left out.
    if stray := re.search(r"^[^*@%\s]", text, re.MULTILINE):
        number = text.count("\n", 0, stray.start()) + 1
        raise SemconcError(
            f"{file}, line {number} starts with neither *, @ nor %. If it continues the line "
            "above, start it with a tab."
        )
    try:
        chat = CHAT.from_strs([text], parallel=False, strict=False, mor_tier=None, gra_tier=None)
    except ValueError as error:
        raise SemconcError(f"{file} is not readable CHAT ({error}). {advice}") from error
    said: dict[str, list[str]] = defaultdict(list)
    for utterance in chat.utterances():
        words = [token.word for token in utterance.tokens or ()]
        if utterance.participant and (line := _utterance(words)):
            said[utterance.participant].append(line)
    notes["taken_out"]["chat_headers_and_tiers"] += len(re.findall("^[@%]", text, re.MULTILINE))
    [header] = chat.headers()
    people = {person.code: _speaker_fields(person) for person in header.participants}
    shared = {"transcript": file.name} | ({"date": str(header.date)} if header.date else {})
    for code, lines in said.items():
        meta = {"id": f"{file.name}:{code}", "speaker": code} | shared | people.get(code, {})
        yield from text_records(["\n".join(lines)], meta, settings, notes, parsed=True)
