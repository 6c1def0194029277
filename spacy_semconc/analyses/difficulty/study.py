"""From a corpus's text and learners' answers to every table of the method."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from ...checkpoints import Mapper, Tables, fill, fingerprint, in_process, load_tables
from ...corpus.fields import Condition
from ...corpus.readers import Reader
from ...corpus.wordlists import read_lines
from ...encoder.encoder import SentenceEncoder
from ...errors import SemconcError, logger, some
from ...learners.responses import Responses, headword
from ...methods.difficulty.best import Features
from ...methods.difficulty.protocol import Split, evaluate
from ...methods.difficulty.rasch import Answers
from ...methods.difficulty.traits import Described
from ...progress import Timings
from ...settings import Settings
from ...store.files import read_table
from ...store.text import Text
from .lexicon import Census, Lexicon
from .model import alone
from .scoring import Result, Scoring
from .uses import Uses, count_words, encode_sample, list_uses

FEWEST_WORDS = 20
# The fit holds this many vectors at most: 0.8 GB with bert-base.
_FITTED_USES = 250_000
_ALONE = 4096


def _alone(words: list[str], encoder: SentenceEncoder) -> Tables:
    vectors, pieces = alone(words, encoder)
    return {"vectors": pa.table({"value": vectors.ravel()}), "pieces": pa.table({"n": pieces})}


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    """At most so many uses of each word that all fit in memory."""
    if len(table) <= _FITTED_USES:
        return table
    draw = pd.Series(pd.util.hash_array(table["place"].to_numpy()), table.index)
    ranks = draw.groupby(table["word"]).rank(method="first")
    return table[ranks <= max(ranks.sort_values().iloc[_FITTED_USES] - 1, 1)]


class Study:
    """Making one checks the options. `recipe` names the lemmatizer for saved work."""

    def __init__(
        self,
        settings: Settings,
        reader: Reader,
        responses: Responses,
        folder: Path,
        recipe: object = None,
        mapper: Mapper = in_process,
        timings: Timings | None = None,
    ) -> None:
        if settings.key == "lemma_pos":
            raise SemconcError("Tests give no parts of speech. Use --key lemma, lower or text.")
        self.settings, self.responses, self.folder = settings, responses, folder
        self.recipe, self.mapper = recipe, mapper
        self.timings = Timings() if timings is None else timings
        self.asked = pd.Index(sorted(set(responses.table["word"])))
        if len(self.asked) < FEWEST_WORDS:
            raise SemconcError(
                f"{responses.account['source']} has answers to {len(self.asked)} words, and "
                f"fitting on some to predict others takes {FEWEST_WORDS}. Add words."
            )
        listed = [headword(x, settings.key) for x in read_lines(settings.targets or ())]
        lexicon = Lexicon({*self.asked, *listed}, settings.key, reader.nlp.tokenizer)
        self.census = Census(lexicon, reader)
        self.domain = Condition.parse(settings.domain) if settings.domain else None
        table = responses.table
        learner, self.names = pd.factorize(table["learner"], sort=True)
        columns = (learner, self.asked.get_indexer(table["word"]), table["level"].to_numpy())
        first, second, third = (torch.tensor(x, dtype=torch.int64) for x in columns)
        self.answers = Answers(first, second, third, len(self.names), responses.levels)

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

    def _require_found(self, freq: pd.Series, what: str) -> None:
        if (found := int((freq[self.asked] > 1).sum())) < FEWEST_WORDS // 2:
            raise SemconcError(
                f"{what} has {found} of the {len(self.asked):,} tested words more than once, and "
                f"the fit needs {FEWEST_WORDS // 2}. Check the words ({some(self.asked, 3)}), or "
                "use a larger corpus."
            )

    def _lone_vectors(
        self, words: pd.Index, encoder: SentenceEncoder, mapper: Mapper
    ) -> tuple[np.ndarray, np.ndarray]:
        chunks = [words[i : i + _ALONE].tolist() for i in range(0, len(words), _ALONE)]
        paths = [self.folder / "alone" / fingerprint(encoder.spec, chunk) for chunk in chunks]
        fill(mapper, _alone, ((path, (x, encoder)) for path, x in zip(paths, chunks, strict=True)))
        vectors = np.concatenate([load_tables(x)["vectors"]["value"].to_numpy() for x in paths])
        pieces = np.concatenate([load_tables(x, "pieces")["pieces"]["n"].to_numpy() for x in paths])
        return vectors.reshape(len(words), -1), pieces

    def _tested(self, uses: Uses, lone: np.ndarray) -> tuple[Described, Features]:
        rows = uses.words.index.get_indexer(self.asked)
        table = _thinned(uses.table[uses.table["word"].isin(rows)])
        return uses.described(rows, table, lone)

    def run(
        self, texts: Sequence[Text], encoder: SentenceEncoder, encoding: Mapper = in_process
    ) -> Result:
        settings, answers = self.settings, self.answers
        with self.timings.of("count"):
            files = list_uses(
                texts, self._inside(texts), self.census, self.folder, self.recipe, self.mapper
            )
            words = count_words(files, self.census.lexicon.entries)
        self._require_found(words["freq"], "The corpus")
        if self.domain:
            self._require_found(words["freq_inside"], f"--domain {settings.domain}")
        missing = self.asked[words["freq"][self.asked] == 0].tolist()
        if missing:
            logger.info(
                "%s tested words are not in the corpus, and have frequency 0: %s.",
                f"{len(missing):,}",
                some(missing),
            )
        with self.timings.of("encode"):
            table = encode_sample(
                texts, files, words, settings.sample, settings.seed, encoder, self.folder, encoding
            )
            lone, words["pieces"] = self._lone_vectors(words.index, encoder, encoding)
        uses = Uses(words, table[table["whole"]], self.folder / "vectors.npy")
        with self.timings.of("fit"):
            split, domains = Split.of(answers, settings.seed), {}
            if self.domain:
                inside = words.assign(
                    freq=words["freq_inside"], documents=words["documents_inside"]
                )
                described, features = self._tested(
                    Uses(inside, table[table["inside"]], uses.path), lone
                )
                domains[settings.domain] = evaluate(
                    described.cloud, features, answers, split, settings
                ).metrics
                del described
            described, features = self._tested(uses, lone)
            found = evaluate(described.cloud, features, answers, split, settings)
            scoring = Scoring(self.asked, answers, described.cloud, features, found, settings)
            del described
        with self.timings.of("score"):
            given, entries = self.responses.table, self.census.lexicon.entries
            result = scoring.result(uses, lone, given, entries, texts, encoder.spec)
        sizes = {
            "training_answers": int(split.training.sum()),
            "test_answers": int((~split.training).sum()),
            "unseen_words": len(answers.word[split.unseen].unique()),
            "validation_words": len(answers.word[split.validation].unique()),
        }
        more = {"domains": domains, "split": sizes, "missing_words": missing}
        return replace(result, metrics=result.metrics | more)
