"""From the text of a corpus, or of its periods, to every table of the method."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ...checkpoints import Mapper, fill, fingerprint, in_process, load_tables
from ...corpus.readers import Reader
from ...corpus.wordlists import read_lines
from ...encoder.encoder import SentenceEncoder
from ...errors import SemconcError, logger, some
from ...methods.grammaticalization.agreement import agreement, disagreements
from ...methods.grammaticalization.inventory import CANDIDATES, PREPOSITIONS
from ...methods.grammaticalization.measures import FEWEST_POLE_WORDS, Poles, degrees, over_seeds
from ...progress import Timings, progress_bar
from ...settings import Settings
from ...store.text import Text
from . import word2vec
from .contextual import inverse_kappas
from .examples import count_uses, examples, require_uses
from .survey import HITS, PREPOSITIONAL, Survey
from .tagging import Tagger, fold, tagged_type
from .training import count_types, verb_forms, write_slices

COLUMNS = [
    *["word", "freq", "preposition", "verb", "combined", "inverse_kappa", "grammaticalization"],
    *["low", "high", "uses", "share", "note"],
]
PERIOD_COLUMNS = ["word", "period", *(name for name in COLUMNS[1:] if name != "inverse_kappa")]
_VERB_SAMPLE = 500_000


@dataclass(frozen=True)
class Result:
    """`periods` is empty for a corpus of one part. `vectors` are the files of the whole."""

    table: pd.DataFrame
    metrics: dict[str, Any]
    prepositions: pd.DataFrame
    disagreements: pd.DataFrame
    periods: pd.DataFrame
    examples: pd.DataFrame
    vectors: list[Path]


@dataclass(frozen=True)
class Part:
    """A corpus or one of its periods."""

    texts: Sequence[Text]
    tokens: int
    surveys: list[Path] = field(default_factory=list)


def make_tagger(settings: Settings, tokenize: Callable) -> Tagger:
    candidates = read_lines(settings.candidates) if settings.candidates else CANDIDATES
    labels = None if settings.labels is None else settings.labels.replace(",", " ").split()
    return Tagger(candidates, labels, tokenize)


def _listed(words: Path | tuple[str, ...] | None) -> list[str]:
    return sorted({"_".join(fold(line).split()) for line in read_lines(words or ())})


def _lacking(poles: Poles, known: Mapping[str, int]) -> str:
    for name, words in vars(poles).items():
        if (found := sum(word in known for word in words)) < FEWEST_POLE_WORDS:
            return (
                f"{found} of the {len(words)} {name} words ({some(words, 3)}) often enough, and a "
                f"pole needs {FEWEST_POLE_WORDS}"
            )
    return ""


def _require_poles(poles: Poles, known: Mapping[str, int], where: object) -> None:
    if lacking := _lacking(poles, known):
        raise SemconcError(
            f"{where} has {lacking}. List single words of this corpus in --function-words and "
            "--content-words."
        )


class Study:
    """Making one checks the word lists and vectors. `recipe` names the parser for saved work."""

    def __init__(
        self,
        settings: Settings,
        reader: Reader,
        tagger: Tagger,
        folder: Path,
        recipe: object = None,
        mapper: Mapper = in_process,
        timings: Timings | None = None,
    ) -> None:
        word2vec.require_gensim()
        self.settings, self.reader, self.tagger = settings, reader, tagger
        self.folder, self.recipe, self.mapper = folder, recipe, mapper
        self.timings = Timings() if timings is None else timings
        self.function = _listed(settings.function_words) or PREPOSITIONS
        self.content = _listed(settings.content_words)
        self.given = word2vec.vector_files(settings.vectors) if settings.vectors else []

    def _too_small(self, tokens: int) -> str:
        least = self.settings.min_tokens
        return f"{tokens:,} tokens; stable vectors need {least:,}" if tokens < least else ""

    def _survey(self, parts: Sequence[Part], tokens: int) -> pd.DataFrame:
        """Every use of a candidate, in an order that is random and fixed by the seed."""
        share = 0 if self.content else min(1, _VERB_SAMPLE / tokens)
        survey = Survey(self.tagger, self.reader, share, self.settings.seed)
        tagging = self.tagger.candidates, self.tagger.labels
        recipe = self.recipe, tagging, HITS.names, share, self.settings.seed
        texts = [(number, text) for number, part in enumerate(parts) for text in part.texts]
        places = []
        with progress_bar("Parsing", sum(len(text) for _, text in texts), "files") as bar:

            def jobs() -> Iterator[tuple[Path, tuple]]:
                for i, (number, text) in enumerate(texts):
                    for file in range(len(text)):
                        path = self.folder / "surveys" / fingerprint(recipe, text.identity, file)
                        parts[number].surveys.append(path)
                        places.append((path, {"part": number, "text": i, "file": file}))
                        yield path, (text.table(file),)
                        bar.update()

            fill(self.mapper, survey, jobs())
        tables = (load_tables(path, "hits")["hits"].to_pandas().assign(**x) for path, x in places)
        return pd.concat(tables).sample(frac=1, random_state=self.settings.seed % 2**32)

    def _train(self, surveys: Sequence[Path], counts: Mapping[str, int], label: str) -> list[Path]:
        settings = self.settings
        seeds = range(settings.seed, settings.seed + settings.seeds)
        name = fingerprint([path.name for path in surveys], settings.repeatable)
        results = {seed: self.folder / f"vectors-{name}" / f"seed-{seed}.bin" for seed in seeds}
        slices = list(write_slices(self.folder, surveys))
        todo = sum(not path.exists() for path in results.values())
        with progress_bar(label, 5 * todo * sum(x.tokens for x in slices)) as bar:
            word2vec.train(slices, counts, results, settings.repeatable, bar.update)
        return list(results.values())

    def _measure(self, files: Sequence[Path], poles: Poles) -> list[pd.DataFrame]:
        types = [*map(tagged_type, self.tagger.candidates), *poles.function]
        runs = []
        for file in files:
            vectors = word2vec.load_vectors(file)
            _require_poles(poles, vectors.key_to_index, file)
            runs.append(degrees(vectors.vectors, vectors.key_to_index, types, poles))
        return runs

    def _with_degrees(self, counts: pd.DataFrame, measured: pd.DataFrame | None) -> pd.DataFrame:
        if measured is not None:
            own = measured.reindex(counts.index.map(tagged_type)).set_axis(counts.index)
            lacks = own["combined"].isna() & (counts["note"] == "")
            counts = counts.assign(note=counts["note"].mask(lacks, "not among the vectors"))
            counts = counts.join(own[counts["note"] == ""])
        return counts.reset_index().reindex(columns=COLUMNS)

    def _period(self, name: str, part: Part, hits: pd.DataFrame, poles: Poles) -> pd.DataFrame:
        counts, measured = count_uses(hits, self.tagger.candidates, self.settings.min_uses), None
        if small := self._too_small(part.tokens):
            logger.info("The period %s gets no degrees: it has %s.", name, small)
            counts["note"] = f"period too small: {small}"
        elif (counts["note"] == "").any():
            types = count_types(part.surveys)
            if lacking := _lacking(poles, types):
                counts["note"] = f"the period has {lacking}"
            else:
                files = self._train(part.surveys, types, f"Training {name}")
                measured = over_seeds(self._measure(files, poles))
        return self._with_degrees(counts, measured).assign(period=name)

    def run(
        self,
        parts: Mapping[str, Part],
        encoder: SentenceEncoder | None = None,
        encoding: Mapper = in_process,
    ) -> Result:
        """With an `encoder`, also `inverse_kappa`. Several parts are periods."""
        settings, tokens = self.settings, sum(part.tokens for part in parts.values())
        if (small := self._too_small(tokens)) and not self.given:
            raise SemconcError(
                f"The corpus is too small for word2vec: it has {small}. Add text, or give "
                "--vectors from a larger run. --min-tokens lowers the limit, at your own risk."
            )
        with self.timings.of("parse"):
            hits = self._survey(list(parts.values()), tokens)
        texts = [text for part in parts.values() for text in part.texts]
        surveys = [path for part in parts.values() for path in part.surveys]
        counts = count_uses(hits, self.tagger.candidates, self.settings.min_uses)
        require_uses(counts, tokens, settings.min_uses)
        content, verbs = (
            (self.content, None)
            if self.content
            else verb_forms(self.tagger, self.function, surveys)
        )
        poles = Poles(self.function, content)
        with self.timings.of("train"):
            files = self.given
            if not files:
                _require_poles(poles, types := count_types(surveys), "The corpus")
                files = self._train(surveys, types, "Training")
            runs = self._measure(files, poles)
            measured = over_seeds(runs)
            table = self._with_degrees(counts, measured)
            if table["combined"].isna().all():
                raise SemconcError(
                    f"{settings.vectors} has no vectors of tagged uses, such as "
                    f"{tagged_type(counts['freq'].idxmax())}. Give those of an earlier run with "
                    "these candidates."
                )
            periods = [
                self._period(name, part, hits[hits["part"] == i], poles)
                for i, (name, part) in enumerate(parts.items())
                if len(parts) > 1
            ]
        if encoder:
            scored = table["word"][table["note"] == ""]
            tagged = hits[(hits["kind"] == PREPOSITIONAL) & hits["word"].isin(scored)]
            with self.timings.of("encode"):
                found = inverse_kappas(
                    texts, tagged, encoder, settings.corrected, self.folder, encoding
                )
            table["inverse_kappa"] = table["word"].map(found).astype(float)
        table = table.sort_values(
            ["grammaticalization", "freq"], ascending=False, ignore_index=True
        )
        names = {tagged_type(word): word for word in self.tagger.candidates}
        by_seed = pd.concat(
            [run["combined"].reindex([*names]).rename(names) for run in runs],
            axis=1,
            ignore_index=True,
        )
        own = measured[measured.index.isin(poles.function)].rename_axis("word").reset_index()
        metrics = agreement(table, by_seed, settings.seed) | {
            "tokens": tokens,
            "seeds": len(files),
            "function_words": len(own),
            "function_words_missing": sorted(set(poles.function) - set(own["word"])),
            "content_words": len(content),
            "verbs": verbs,
        }
        by_period = pd.concat(periods or [pd.DataFrame()]).reindex(columns=PERIOD_COLUMNS)
        return Result(
            table,
            metrics,
            own.sort_values("grammaticalization", ascending=False, ignore_index=True),
            disagreements(table),
            by_period.sort_values("word", kind="stable", ignore_index=True),
            examples(texts, hits if settings.text else hits[:0]),
            [] if self.given else files,
        )
