"""What several pages say: explanations, parts of a methods paragraph, and the works to cite."""

from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath
from typing import Any

from ..store.corpus import RUNS

_NLP = "Proceedings of the 30th Annual Meeting of the Association for Natural Language Processing"
CONCENTRATION = (
    "Ryo Nagata, Hiroya Takamura, Naoki Otani and Yoshifumi Kawasaki. 2024. "
    "意味の集中度に基づいた意味変化検出 (Semantic change detection based on semantic "
    f"concentration). {_NLP}."
)
DEVERBAL = (
    "Ryo Nagata, Yoshifumi Kawasaki, Naoki Otani and Hiroya Takamura. 2024. "
    "動詞派生前置詞の文法化の定量化 "
    f"(Quantifying the grammaticalization of deverbal prepositions). {_NLP}."
)
SCALES = [
    "Tomoaki Hayashi. 2015. Prepositionality of deverbal prepositions: differences in degree of "
    "grammaticalization. Papers in Linguistic Science 21, 129–151.",
    "Bernd Kortmann and Ekkehard König. 1992. Categorial reanalysis: the case of deverbal "
    "prepositions. Linguistics 30, 671–698.",
]
FREQUENCY = (
    "Yo Ehara. 2019. 文脈化単語表現空間上の範囲の学習による語の多義性を考慮した頻度計数法 "
    "(Polysemy-aware frequency counting by learning a region in a contextual word vector space). "
    "IPSJ SIG Technical Reports, Natural Language Processing."
)
FALSE_DISCOVERIES = (
    "Yoav Benjamini and Yosef Hochberg. 1995. Controlling the false discovery rate: a practical "
    "and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, "
    "289–300."
)
_SEMEVAL = (
    "Dominik Schlechtweg, Barbara McGillivray, Simon Hengchen, Haim Dubossarsky and Nina "
    "Tahmasebi. 2020. SemEval-2020 Task 1: unsupervised lexical semantic change detection. "
    "Proceedings of the 14th Workshop on Semantic Evaluation."
)
_GRAPHS = (
    "Dominik Schlechtweg, Nina Tahmasebi, Simon Hengchen, Haim Dubossarsky and Barbara "
    "McGillivray. 2021. DWUG: a large resource of diachronic word usage graphs in four languages. "
    "Proceedings of EMNLP 2021."
)
BENCHMARKS = {"SemEval-2020": [_SEMEVAL], "word usage graphs": [_GRAPHS]}
KEYS = {
    "lower": "lower-cased forms",
    "text": "forms",
    "lemma": "lemmas",
    "lemma_pos": "tagged lemmas",
}

SENSE_CHANGE = "How much the shares of a word's senses differ, from 0 (not at all) to 1."
SHIFT = "Shift is how far a word's typical use moved. 0 is not at all."
CHANGE_SCORE = (
    "The log ratio of the word's two concentrations. It is negative if its later uses are more "
    "varied. Style moves it too, so it is no verdict."
)
Q = "The risk that a difference is chance. Of those with q under 0.05, about one in twenty is."
NO_TEXT = "This run left out the text (--no-text), so it has no sentences."
EXAMPLES = "semconc examples ."

Record = dict[str, Any]


def many(count: int, thing: str) -> str:
    return f"{count:,} {thing}" + "s" * (count != 1)


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def cautions(run: Record) -> list[str]:
    few = any(x["resampling"]["unit"] == RUNS for x in run["corpora"].values())
    return ["With so few documents, q is about these texts, and not about others like them."] * few


def software(run: Record) -> str:
    versions = run["versions"]
    return f"We used spacy-semconc {versions['spacy-semconc']} with spaCy {versions['spacy']}."


def size(counts: Iterable[dict[str, int]]) -> str:
    tokens, documents = map(sum, zip(*((x["tokens"], x["documents"]) for x in counts), strict=True))
    return f"{many(tokens, 'token')} in {many(documents, 'document')}"


def sizes(run: Record, names: Sequence[str] = ()) -> str:
    """With `names`, of each corpus apart."""
    corpora = run["corpora"].values()
    if names:
        return listed([f"{size([x])} ({name})" for name, x in zip(names, corpora, strict=True)])
    return size(corpora) + f", in {len(corpora)} periods" * (len(corpora) > 1)


def corpora(run: Record, names: Sequence[str] = ()) -> str:
    if run["settings"]["keep_repeats"]:
        return f"We read {sizes(run, names)}, and kept any repeated text."
    within = (" in each corpus" if names else " in each period") * (len(run["corpora"]) > 1)
    once = f"Repeated documents and sentences were counted once{within}"
    return f"{once}, which left {sizes(run, names)}."


def encoder(run: Record) -> str:
    def named(kind: str, revision: str) -> str:
        path = PureWindowsPath(run[kind])  # It takes either slash.
        name = path.name if path.root else run[kind]
        return f"{name} (revision {run[revision].removeprefix('sha256:')[:10]})"

    base = named("model", "revision")
    if not run["adapter"]:
        return base
    return f"{base}, tuned on word senses by the adapter {named('adapter', 'adapter_revision')}"


def layers(numbers: list[int]) -> str:
    return (
        f"layer {numbers[0]}"
        if len(numbers) == 1
        else f"the mean of layers {numbers[0]}–{numbers[-1]}"
    )
