"""What a run did, in sentences for its report."""

from typing import Any

from ...methods.difficulty.counting import RARE_SHARE
from ...settings import Settings
from .levels import Levels

_SPACES = {"identity": "the vectors' own space", "plane": "a plane that was learned with it"}


def rule(metrics: dict[str, Any], responses: bool) -> str:
    """Which uses count."""
    if metrics["counting"] == "all":
        return (
            "Leaving out uses did not predict the answers to validation words better than raw "
            "frequency, so every use counts."
        )
    if metrics["counting"] == "region":
        return (
            "Adjusted frequency counts the uses within a radius of the use nearest the word's "
            f"centroid. The radius was learned in {_SPACES[metrics['projection']]}."
        )
    others = (
        "that learners know, which were told from the senses' vectors and shares by a rule fitted "
        "to the answers"
        if responses
        else f"that have at least {RARE_SHARE:.0%} of its uses"
    )
    return f"Adjusted frequency counts a word's most frequent sense, and those others {others}."


def method(
    settings: Settings, share: float, plain: bool, responses: bool, levels: Levels | None
) -> str:
    """What was encoded, and where difficulties and levels come from."""
    most = "All uses" if settings.sample >= 10**9 else f"Up to about {settings.sample:,} uses"
    where = f", drawn from a random {share:.0%} of the sentences," * (share < 1)
    said = [f"{most} of each word{where} were clustered into senses by their vectors."]
    vectors = (
        "concentration, its uses' mean vector and its vector as a sentence of its own"
        if plain
        else "its vector as a sentence of its own and the embeddings of its word pieces"
    )
    if responses:
        said.append(
            "A learner knows a word with a probability that is logistic in ability less "
            "difficulty. Difficulty is a ridge regression on a word's frequency, spread over "
            f"documents, length, {vectors}, updated by a tested word's own answers."
        )
    if levels:
        said.append(
            f"{'Levels come' if responses else 'Difficulty comes'} from a ridge regression on the "
            f"word out of context, fitted beforehand to learners' ratings of {len(levels.own):,} "
            "words. The cut-offs of the levels A1 to B2 were set on a graded word list; C is an "
            "extrapolation beyond it."
        )
    return " ".join(said)
