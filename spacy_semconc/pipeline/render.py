"""A Doc's scores in displaCy."""

from typing import Any

from spacy import displacy
from spacy.tokens import Doc

from ..errors import SemconcError
from .annotations import DEVERBAL, install_extensions

_VALUES = (
    *("change_score", "shift", "verdict", "sense"),
    *("grammaticalization", "adjusted_freq", "difficulty", "level"),
)
_FORMS = {"adjusted_freq": "{:,.0f}", "sense": "sense {}"}

_POSITIVE, _NEGATIVE, _PLAIN = "#F6C9A8", "#B5D8F0", "#C7E9D5"
# As the change scores that go with them.
_VERDICTS = {"broader": _NEGATIVE, "narrower": _POSITIVE}


def render(doc: Doc, value: str = "change_score", *, least: float = 0, **options: Any) -> Any:
    """A Doc in displaCy, with its deverbal spans, and `value` under each word that has one.

    Values nearer to 0 than `least` are not shown. `options` are those of `displacy.render`.
    """
    if not isinstance(doc, Doc):
        raise SemconcError(
            f"render() takes one Doc, not {type(doc).__name__}. Give it nlp(text), from a pipeline "
            "with the semconc_aggregator component."
        )
    if value not in _VALUES:
        raise SemconcError(f"There is no value '{value}'. Choose from: {', '.join(_VALUES)}.")
    install_extensions()
    found = []
    for span in doc.spans.get(DEVERBAL, ()):
        degree = span[0]._.grammaticalization
        found.append(
            (
                span.start,
                span.end,
                "deverbal" + f" {degree or 0:+.2f}" * (degree is not None),
                _PLAIN,
            )
        )
    for token in doc if value != "grammaticalization" else ():
        number = getattr(token._, value)
        if number and isinstance(number, str):
            found.append((token.i, token.i + 1, number, _VERDICTS.get(number, _PLAIN)))
        elif number not in (None, "") and abs(number) >= least:
            label = _FORMS.get(value, "{:+.2f}").format(number)
            found.append((token.i, token.i + 1, label, _NEGATIVE if number < 0 else _POSITIVE))
    spans = [{"start_token": a, "end_token": b, "label": label} for a, b, label, _ in found]
    own = {"colors": {label: colour for *_, label, colour in found}} | options.pop("options", {})
    parsed = {"text": doc.text, "tokens": [token.text for token in doc], "spans": spans}
    return displacy.render(parsed, style="span", manual=True, options=own, **options)
