"""What a run did, in sentences for a paper's methods section."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...settings import Settings
from ...store.blocks import FEW_UNITS, unit_of
from . import contextual, word2vec
from .survey import CORPUS
from .tagging import ANY, PAPER, PARSER, Tagger


def _tagging(tagger: Tagger, sources: set[str], corrections: int) -> list[str]:
    names = {PARSER: "an automatic parse", CORPUS: "the corpus's own parse"}
    parse = " and ".join(name for source, name in names.items() if source in sources)
    said, labels = [], tagger.labels or []
    if ANY in labels and tagger.plain:
        said.append("Every use of a listed word or phrase was tagged.")
    elif labels and parse:
        paper = "prep or advcl (case, mark or fixed in Universal Dependencies)"
        listed = " or ".join(paper if label == PAPER else label for label in labels)
        said.append(f"A use was tagged where its dependency label in {parse} was {listed}.")
    elif parse:
        said.append(
            f"A use was tagged as prepositional by rules over {parse}: it had a complement, and no "
            "subject, auxiliary or particle. Uses that may still be a participle's were not "
            "tagged, but were measured with the tagged ones."
        )
    if tagger.patterns:
        written = "; ".join(pattern.written for pattern in tagger.patterns)
        said.append(f"Constructions were found by spaCy's Matcher, with the patterns: {written}.")
    if corrections:
        said.append(f"The kind of {corrections:,} uses was then corrected from a list.")
    return said


def describe(
    settings: Settings,
    tagger: Tagger,
    metrics: Mapping[str, Any],
    hits: pd.DataFrame,
    encoded: bool,
    static_interval: str,
) -> dict[str, str]:
    """`methods`, and `interval`: what the degree's interval covers."""
    said = _tagging(tagger, set(hits["labelled_by"]), metrics["corrections"])
    function = f"{metrics['function_words']} function words"
    content = f"{metrics['content_words']} content words"
    if metrics["verbs"]:
        content = f"{metrics['content_words']} forms of the {metrics['verbs']} most frequent verbs"
    if encoded and settings.corrected:
        said.append(
            f"Up to {contextual.MAX_USES} random uses of a candidate were encoded, each with "
            f"{contextual.WINDOW} tokens on either side."
        )
    elif encoded:
        said.append("All measured uses were encoded in their sentences.")
    if settings.vectors:
        said.append(f"Static word vectors came from {settings.vectors.name}.")
    elif runs := metrics["seeds"]:
        said.append(
            f"Word2vec (CBOW, {word2vec.WIDTH} dimensions, window {word2vec.WINDOW}, minimum count "
            f"{word2vec.MIN_COUNT}) was trained {'once' if runs == 1 else f'{runs} times'} on the "
            "lower-cased text, with a candidate's measured uses as a word of their own."
        )
    if metrics["measure"] == "combined":
        covers = static_interval
        said.append(
            "Following Nagata, Kawasaki, Otani and Takamura, the degree is half the cosine of that "
            f"word with the mean of {function}, less half its cosine with the mean of {content}."
        )
        if "documents" in covers:
            said.append("Its 95% interval is from runs on complementary halves of the documents.")
        elif metrics["seeds"] > 1:
            said.append("Its 95% interval is Student's, over the runs.")
    else:
        many = len({*map(unit_of, hits["block"].unique().tolist())}) >= FEW_UNITS
        units = "documents" if many else "runs of sentences"
        covers = f"the sampling of {units}"
        with_share = metrics["measure"] == "overall"
        said.append(
            "The uses' mean contextual vector was placed on the line from the mean of "
            f"{content} (0) to that of {function} (1), after the two poles of Nagata, Kawasaki, "
            "Otani and Takamura, and so was that of the tokens on either side of them. The degree "
            f"is the mean of the two places{' and of the share of tagged uses' * with_share}. Its "
            f"95% interval is from a jackknife over blocks of {units}"
            f"{', widened by that of the share' * with_share}."
        )
        if with_share and tagger.always_tagged:
            said.append("For a phrase whose every use was tagged, the share was left out.")
    said.append(f"Candidates with under {settings.min_uses} such uses were not scored.")
    return {"interval": covers, "methods": " ".join(said)}
