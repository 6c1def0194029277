"""From a corpus's text, and learners' answers if there are any, to the result."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...checkpoints import Mapper, in_process
from ...corpus.fields import Condition
from ...corpus.readers import Reader
from ...corpus.wordlists import read_lines
from ...encoder.encoder import SentenceEncoder
from ...errors import SemconcError, logger, some
from ...learners.responses import Responses, headword
from ...methods.difficulty.protocol import SENSES, counting
from ...progress import Timings
from ...settings import DEFAULTS, Settings
from ...settings.difficulty import NEED_RESPONSES
from ...settings.fields import flag
from ...store.files import read_table
from ...store.text import Text
from . import wording
from .alone import alone
from .fitting import LEARNER_COLUMNS, Fitted, Quiz
from .levels import Levels
from .lexicon import Census, Lexicon
from .model import Model
from .sampling import draw_sample, encode_sample, rates_of, share_of
from .scoring import (
    COLUMNS,
    SENSE_COLUMNS,
    Result,
    list_shown,
    score_senses,
    score_words,
    with_senses,
)
from .senses import Counted, count_senses
from .stored import Stored
from .uses import Listed, Uses, count_words, list_forms, list_uses


def require_no_fit(settings: Settings) -> None:
    for name in NEED_RESPONSES:
        if getattr(settings, name) != getattr(DEFAULTS, name):
            raise SemconcError(
                f"{flag(name)} is about learners' answers. Give their responses, or leave it out."
            )


class Study:
    """Making one checks the options. `recipe` names the lemmatizer for saved work.

    It needs `responses`, or `levels`, or both.
    """

    def __init__(
        self,
        settings: Settings,
        reader: Reader,
        responses: Responses | None,
        levels: Levels | None,
        folder: Path,
        recipe: object = None,
        mapper: Mapper = in_process,
        timings: Timings | None = None,
    ) -> None:
        if settings.key == "lemma_pos":
            raise SemconcError("Tests give no parts of speech. Use --key lemma, lower or text.")
        if responses is None:
            require_no_fit(settings)
        self.settings, self.levels, self.folder = settings, levels, folder
        self.recipe, self.mapper = recipe, mapper
        self.timings = Timings() if timings is None else timings
        self.quiz = Quiz(responses, settings) if responses else None
        listed = [headword(x, settings.key) for x in read_lines(settings.targets or ())]
        entries = {*(self.quiz.asked if self.quiz else ()), *listed}
        self.census = Census(Lexicon(entries, settings.key, reader.nlp.tokenizer), reader)
        self.domain = Condition.parse(settings.domain) if settings.domain else None

    def _inside(self, texts: Sequence[Text]) -> list[np.ndarray]:
        rows = [read_table(text.folder / "documents.parquet").to_pylist() for text in texts]
        domain = self.domain or (lambda fields: False)
        found = [
            np.array([domain({"id": x["id"]} | json.loads(x["meta"])) for x in own], bool)
            for own in rows
        ]
        if self.domain and not any(map(np.any, found)):
            first = rows[0][0]
            raise SemconcError(
                f"No document fits --domain {self.settings.domain}. The first, {first['id']}, has "
                f"the fields {first['meta'][:200]}."
            )
        return found

    def _count(self, texts: Sequence[Text]) -> tuple[list[Listed], pd.DataFrame, list[str]]:
        """The uses, the words, and the tested words that the corpus lacks."""
        files = list_uses(
            texts, self._inside(texts), self.census, self.folder, self.recipe, self.mapper
        )
        words = count_words(files, self.census.lexicon.entries)
        if not words["freq"].any():
            raise SemconcError("The corpus has only numbers and marks. Check its files.")
        words["forms"] = list_forms(files, words.index)
        if not self.quiz:
            return files, words, []
        self.quiz.require_found(words["freq"], "The corpus")
        if self.domain:
            self.quiz.require_found(words["freq_inside"], f"--domain {self.settings.domain}")
        if missing := self.quiz.asked[words["freq"][self.quiz.asked] == 0].tolist():
            logger.info(
                "%s tested words are not in the corpus, and have frequency 0: %s.",
                f"{len(missing):,}",
                some(missing),
            )
        return files, words, missing

    def _in_domain(self, uses: Uses, sample: pd.DataFrame, lone: np.ndarray) -> dict[str, Any]:
        if not (self.quiz and self.settings.domain):
            return {}
        words = uses.words
        words = words.assign(freq=words["freq_inside"], documents=words["documents_inside"])
        inside = Uses(words, sample[sample["inside"]], uses.path, uses.spec)
        return {self.settings.domain: self.quiz.evaluate(inside, lone)}

    def run(
        self,
        texts: Sequence[Text],
        encoder: SentenceEncoder,
        encoding: Mapper = in_process,
        stored: Mapping[int, Stored] | None = None,
        travelling: SentenceEncoder | None = None,
    ) -> Result:
        """`encoding` may send the encoder as `travelling`."""
        settings, spec, stored = self.settings, encoder.spec, stored or {}
        plain, path = not spec.adapter, self.folder / "vectors.npy"
        with self.timings.of("count"):
            files, words, missing = self._count(texts)
            rates = rates_of(words, self.census.lexicon.entries, settings, plain)
            sample = draw_sample(files, words, rates, stored, settings.seed)
        with self.timings.of("encode"):
            sample, tokens = encode_sample(
                texts, sample, stored, travelling or encoder, path, encoding
            )
            lone, words["pieces"] = alone(
                words.index, encoder, encoding, self.folder / "alone", travelling
            )
        uses = Uses(words, sample[sample["whole"]], path, spec)
        with self.timings.of("senses"):
            senses = count_senses(uses)
        with self.timings.of("fit"):
            domains = self._in_domain(uses, sample, lone)
            fitted = self.quiz.fit(uses, lone, senses) if self.quiz else None
        share = 1 if stored else share_of(words["freq"].sum(), settings, plain)
        levels = self.levels
        metrics = fitted.metrics if fitted else counting(SENSES) | {"models": {}}
        metrics |= {
            "domains": domains,
            "missing_words": missing,
            "encoded_tokens": tokens,
            "rule": wording.rule(metrics, bool(fitted)),
            "method": wording.method(settings, share, plain, bool(fitted), levels),
            "levels": levels and levels.model_dump(include={"cut_offs", "credit"}),
        }
        with self.timings.of("score"):
            spare = sample[~sample["whole"]]
            return self._result(uses, spare, senses, lone, fitted, metrics, texts)

    def _result(
        self,
        uses: Uses,
        spare: pd.DataFrame,
        counted: Counted,
        lone: np.ndarray,
        fitted: Fitted | None,
        metrics: dict[str, Any],
        texts: Sequence[Text],
    ) -> Result:
        """`spare` uses have no vectors. They are shown where it is plain how they count."""
        readable = texts if self.settings.text else None
        words, centres, placed = score_words(uses, lone, fitted, self.levels)
        senses = score_senses(counted, uses, lone, fitted, readable)
        words = with_senses(words, senses, metrics["counting"] == SENSES)
        placed["sense"] = counted.sense
        firsts = np.searchsorted(senses["word"], placed["word"])
        placed["counted"] &= senses["counted"].to_numpy()[firsts + counted.sense - 1]
        clear = uses.sampled == 0 if metrics["projection"] else words["senses"].to_numpy() == 1
        spare = spare[clear[spare["word"]]].assign(sense=1, counted=True)
        shown = list_shown(
            pd.concat([placed, spare]), words.index, self.census.lexicon.entries, readable
        )
        senses["word"] = words.index[senses["word"]]
        learners = fitted.learners if fitted else pd.DataFrame(columns=LEARNER_COLUMNS)
        plane = fitted.region.projection if fitted else None
        modelled = counted.centres.any(1)
        model = Model(
            self.settings.key,
            uses.spec,
            words[["freq", "adjusted_freq", "difficulty", "graded"]],
            learners.set_index("learner")[["ability", "radius"]],
            centres,
            None if plane is None else plane.numpy(),
            np.append(fitted.best.weights, fitted.best.offset) if fitted else np.zeros(0),
            senses.loc[modelled, ["word", "sense", "share", "counted", "sampled"]],
            counted.centres[modelled],
            self.levels,
        )
        radius = float(fitted.plane.log_radius.exp()) if fitted else np.nan
        return Result(
            words.sort_values("freq", ascending=False, kind="stable").reset_index()[COLUMNS],
            senses[SENSE_COLUMNS],
            metrics,
            learners.replace(np.inf, np.nan),
            shown,
            model,
            radius if np.isfinite(radius) else np.nan,
        )
