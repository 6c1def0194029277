"""Docs whose vectors are planted, so that the senses of *bank* are known and no model exists."""

import zlib
from itertools import product

import numpy as np
import spacy
from made_up import VECTORS
from spacy.tokens import Doc

from spacy_semconc.corpus.documents import lay_out
from spacy_semconc.pipeline.annotations import set_vectors

SPEC = VECTORS.model_copy(update={"width": 32, "adapter": "nowhere", "adapter_revision": "0"})
# Of each document's ten uses of *bank*, how many are of money. The rest are of a river.
OF_MONEY = {"1850": 0, "1900": 2, "2000": 6}
DOCUMENTS = 12
FILLERS = [*map("".join, product("cdfghjklmnpqstvxz", repeat=3))]


def make_doc(nlp, text, seed=0):
    """*bank* before *loan* has one vector, and elsewhere another."""
    doc, rng = Doc(nlp.vocab, text.split()), np.random.default_rng(seed)
    doc[0].is_sent_start = True
    for token in doc[1:]:
        token.is_sent_start = token.nbor(-1).text == "."
    words = [token.lower_ for token in doc]
    meanings = [a + "$" * (b == "loan") for a, b in zip(words, [*words[1:], ""], strict=True)]
    centres = [np.random.default_rng(zlib.crc32(x.encode())).normal(size=32) for x in meanings]
    vectors = np.array(centres) + 0.2 * rng.normal(size=(len(doc), 32))
    set_vectors(doc, lay_out(doc), SPEC, vectors[:, None], np.ones(len(doc)))
    return doc


def documents(nlp, period, count=DOCUMENTS, first=0):
    """The last period alone has *modem*. *yawl* stands once in the first, and twice in the last."""
    for number in range(first, first + count):
        rng = np.random.default_rng(year := int(period) + number)
        uses = ["bank loan"] * OF_MONEY[period] + ["river bank"] * (10 - OF_MONEY[period])
        uses += ["modem"] * 2 * (period == "2000") + ["yawl"] * (year in (1850, 2000, 2001))
        fillers = rng.choice(FILLERS, (len(uses), 4))
        lines = [f"We {a} {b} {x} {c} {d} ." for x, (a, b, c, d) in zip(uses, fillers, strict=True)]
        doc = make_doc(nlp, " ".join(lines), year)
        doc.user_data |= {"id": f"d{year}", "year": year, "word": "own"}
        yield doc


def planted(*periods, **config):
    nlp = spacy.blank("en")
    aggregator = nlp.add_pipe("semconc_aggregator", config=config)
    for period in periods:
        aggregator.add(documents(nlp, period), period)
    return nlp, aggregator
