"""From the text of a corpus, or of its periods, to every table of the method."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ...checkpoints import Mapper, fill, fingerprint, in_process, load_tables
from ...corpus.readers import Reader
from ...corpus.wordlists import read_lines
from ...encoder.encoder import SentenceEncoder
from ...errors import SemconcError, SemconcWarning, logger, some
from ...methods.grammaticalization.agreement import agreement, disagreements
from ...methods.grammaticalization.inventory import CANDIDATES, PREPOSITIONS
from ...methods.grammaticalization.measures import Poles, overall
from ...progress import Timings, progress_bar
from ...settings import Settings
from ...store.text import Text
from .contextual import Encoding, references
from .corrections import read_corrections
from .counts import count_uses, require_uses
from .description import describe
from .examples import complements, examples
from .patterns import Tokenize, fold
from .rule import MEASURED
from .static import DEGREE, STATIC, WordVectors, require_poles
from .survey import HITS, Survey
from .tagging import USER, Tagger
from .training import count_types, verb_forms

COLUMNS = [
    *["word", "freq", *STATIC, "inverse_kappa", *DEGREE, "uses", "share", "note", "remedy"],
    *["overall", "function_likeness", "word_likeness", "slot_likeness", "divergence", "spread"],
    *["share_low", "share_high", "measured"],
    *["per_million", "documents", "corrected", "pattern"],
]
PERIOD_COLUMNS = ["word", "period", *COLUMNS[1:], "tokens"]
# The `period` of all periods together.
ALL = ""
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
    complements: pd.DataFrame
    vectors: list[Path]


@dataclass(frozen=True)
class Part:
    """A corpus or one of its periods."""

    texts: Sequence[Text]
    tokens: int
    surveys: list[Path] = field(default_factory=list)


def make_tagger(settings: Settings, tokenize: Tokenize) -> Tagger:
    candidates = read_lines(settings.candidates) if settings.candidates else CANDIDATES
    labels = None if settings.labels is None else settings.labels.replace(",", " ").split()
    corrections = read_corrections(settings.corrections, settings) if settings.corrections else {}
    return Tagger(candidates, labels, tokenize, corrections)


def _listed(words: Path | tuple[str, ...] | None) -> list[str]:
    return sorted({"_".join(fold(line).split()) for line in read_lines(words or ())})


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
        self.static = WordVectors(settings, tagger.candidates, folder)
        self.settings, self.reader, self.tagger = settings, reader, tagger
        self.folder, self.recipe, self.mapper = folder, recipe, mapper
        self.timings = Timings() if timings is None else timings
        self.function = _listed(settings.function_words) or PREPOSITIONS
        self.content = _listed(settings.content_words)

    def _survey(self, parts: Mapping[str, Part], tokens: int) -> pd.DataFrame:
        """Every use of a candidate."""
        share, tagger = 0 if self.content else min(1, _VERB_SAMPLE / tokens), self.tagger
        survey = Survey(tagger, self.reader, share, self.settings.seed)
        tagging = tagger.lines, tagger.labels, tagger.corrections
        recipe = self.recipe, tagging, HITS.names, share, self.settings.seed
        texts = [(name, text) for name, part in parts.items() for text in part.texts]
        places = []
        with progress_bar("Parsing", sum(len(text) for _, text in texts), "files") as bar:

            def jobs() -> Iterator[tuple[Path, tuple]]:
                for i, (name, text) in enumerate(texts):
                    period = name if len(parts) > 1 else ALL
                    for file in range(len(text)):
                        path = self.folder / "surveys" / fingerprint(recipe, text.identity, file)
                        parts[name].surveys.append(path)
                        places.append((path, {"period": period, "text": i, "file": file}))
                        yield path, (text.table(file),)
                        bar.update()

            fill(self.mapper, survey, jobs())
        tables = (load_tables(path, "hits")["hits"].to_pandas().assign(**x) for path, x in places)
        return pd.concat(tables, ignore_index=True)

    def _check_corrections(self, hits: pd.DataFrame) -> None:
        found, given = set(hits["key"]), self.tagger.corrections
        lost = sorted(row for key, (row, _) in given.items() if key not in found)
        advice = "Leave `word`, `left` and `right` as they are, and give the same corpus."
        if lost and len(lost) == len(given):
            raise SemconcError(f"No row of the corrections is a use in this corpus. {advice}")
        if lost:
            message = f"{len(lost)} rows of the corrections match no use: {some(lost)}. {advice}"
            warnings.warn(message, SemconcWarning, stacklevel=2)
        if given:
            changed = (hits["labelled_by"] == USER).sum()
            logger.info("The corrections change the kind of %s uses.", f"{changed:,}")

    def _poles(self, surveys: Sequence[Path]) -> tuple[Poles, int | None]:
        content, verbs = (self.content, None) if self.content else verb_forms(self.tagger, surveys)
        poles = Poles(self.function, content)
        if not self.static.given:
            require_poles(poles, count_types(surveys), "The corpus")
        return poles, verbs

    def run(
        self,
        parts: Mapping[str, Part],
        encoder: SentenceEncoder | None = None,
        encoding: Mapper = in_process,
    ) -> Result:
        """Several parts are periods. Without an `encoder`, the degree is word2vec's."""
        settings, tagger = self.settings, self.tagger
        measure = settings.measure if encoder else "combined"
        if measure == "overall" and tagger.always_tagged == tagger.candidates:
            measure = "function_likeness"
        tokens = sum(part.tokens for part in parts.values())
        if measure == "combined":
            self.static.require_text(tokens)
        with self.timings.of("parse"):
            hits = self._survey(parts, tokens)
        self._check_corrections(hits)
        texts = [text for part in parts.values() for text in part.texts]
        whole = Part(texts, tokens, [path for part in parts.values() for path in part.surveys])
        periods = dict(parts) if len(parts) > 1 else {}
        # Each use counts in the whole, and again in its period.
        uses = pd.concat([hits.assign(period=ALL), *[hits] * bool(periods)], ignore_index=True)
        counts = {
            name: count_uses(
                uses[uses["period"] == name], tagger, part.tokens, settings.min_uses, name != ALL
            ).assign(tokens=part.tokens)
            for name, part in ({ALL: whole} | periods).items()
        }
        require_uses(counts[ALL], tokens, settings.min_uses)
        poles, verbs = self._poles(whole.surveys)

        with self.timings.of("train"):
            static = self.static.of_whole(whole.surveys, tokens, poles, counts[ALL], measure)
            counts[ALL] = static.joined(counts[ALL], measure)
            for name, part in periods.items():
                facts = part.surveys, part.tokens, poles, counts[name], measure
                counts[name] = self.static.of_period(name, *facts).joined(counts[name], measure)
        rows = pd.concat(counts, names=["period"]).reset_index()
        function = static.table[static.table.index.isin(poles.function)].rename_axis("word")
        if encoder:
            with self.timings.of("encode"):
                scored = rows.loc[rows["note"] == "", ["period", "word"]]
                words = {x: tagger.own_words[x] for x in scored["word"]}
                others = references(
                    texts, poles, words, self.reader, self.mapper, bool(verbs), settings.seed
                )
                work = Encoding(texts, encoder, settings.corrected, self.folder / "uses", encoding)
                found, own = work.measure(uses[uses["kind"].isin(MEASURED)].merge(scored), others)
            if measure == "combined":
                found = found.drop(columns=DEGREE)
            else:
                rows = rows.drop(columns=DEGREE)
                function = function[STATIC].join(own.set_index("word")[DEGREE], how="outer")
            rows = rows.merge(found, "left", ["period", "word"])
            # A share that is 1 by definition says nothing, so there the likeness stands alone.
            alone, likeness = rows["word"].isin(tagger.always_tagged), rows["function_likeness"]
            rows["overall"] = likeness.where(alone, overall(likeness, rows["share"]))
            if measure == "overall":
                for name, share in zip(DEGREE, ("share", "share_low", "share_high"), strict=True):
                    rows[name] = rows[name].where(alone, overall(rows[name], rows[share]))
                    function[name] = overall(function[name], 1)
            unknown = rows["grammaticalization"].isna() & (rows["note"] == "")
            rows.loc[unknown, ["note", "remedy"]] = "unknown to the encoder", "another --model"

        table = rows[rows["period"] == ALL].reindex(columns=COLUMNS)
        table = table.sort_values(["grammaticalization", "freq"], ascending=False)
        by_period = rows[rows["period"] != ALL].reindex(columns=PERIOD_COLUMNS)
        metrics = agreement(table, static.by_seed, settings.seed) | {
            "measure": measure,
            "tokens": tokens,
            "seeds": len(static.files),
            "function_words": len(function),
            "function_words_missing": sorted(set(poles.function) - set(function.index)),
            "content_words": len(poles.content),
            "in_both_poles": sorted(set(poles.function) & set(poles.content)),
            "verbs": verbs,
            "corrections": int(table["corrected"].sum()),
        }
        metrics |= describe(settings, tagger, metrics, hits, bool(encoder), static.covers)
        return Result(
            table.reset_index(drop=True),
            metrics,
            function.sort_values("grammaticalization", ascending=False).reset_index(),
            disagreements(table),
            by_period.sort_values("word", kind="stable", ignore_index=True),
            examples(texts, hits if settings.text else hits[:0], settings.listed_uses),
            complements(uses if settings.text else uses[:0]),
            [] if self.static.given else static.files,
        )
