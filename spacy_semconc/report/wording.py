"""What several pages say: explanations, a methods paragraph, and the works to cite."""

from collections.abc import Iterable
from typing import Any

from ..store.corpus import RUNS

CONCENTRATION = (
    "Ryo Nagata, Hiroya Takamura, Naoki Otani and Yoshifumi Kawasaki. "
    "意味の集中度に基づいた意味変化検出 (Semantic change detection based on semantic "
    "concentration)."
)
DEVERBAL = (
    "Ryo Nagata, Yoshifumi Kawasaki, Naoki Otani and Hiroya Takamura. "
    "動詞派生前置詞の文法化の定量化 "
    "(Quantifying the grammaticalization of deverbal prepositions)."
)
SCALES = [
    "Tomoaki Hayashi. 2015. Prepositionality of deverbal prepositions: differences in degree of "
    "grammaticalization. Papers in Linguistic Science 21, 129–151.",
    "Bernd Kortmann and Ekkehard König. 1992. Categorial reanalysis: the case of deverbal "
    "prepositions. Linguistics 30, 671–698.",
]
FREQUENCY = (
    "Yo Ehara. 文脈化単語表現空間上の範囲の学習による語の多義性を考慮した頻度計数法 "
    "(Polysemy-aware frequency counting by learning a region in a contextual word vector space)."
)
KEYS = {
    "lower": "lower-cased forms",
    "text": "forms",
    "lemma": "lemmas",
    "lemma_pos": "tagged lemmas",
}

SHIFT = "How far the typical use moved, whether or not it became more varied. 0 is not at all."
Q = "The risk that a finding is chance. Of the words with q under 0.05, about one in twenty is."

Record = dict[str, Any]


def cautions(run: Record) -> list[str]:
    few = any(x["resampling"]["unit"] == RUNS for x in run["corpora"].values())
    return ["With so few documents, q is about these texts, and not about others like them."] * few


def software(run: Record) -> str:
    versions = run["versions"]
    return f"We used spacy-semconc {versions['spacy-semconc']} with spaCy {versions['spacy']}."


def _size(counts: Iterable[dict[str, int]]) -> str:
    tokens, documents = map(sum, zip(*((x["tokens"], x["documents"]) for x in counts), strict=True))
    return f"{tokens:,} tokens in {documents:,} document" + "s" * (documents != 1)


def sizes(run: Record) -> str:
    corpora = run["corpora"]
    if list(corpora) == ["source", "target"]:
        return " and ".join(f"{_size([x])} in the {name}" for name, x in corpora.items())
    return _size(corpora.values()) + f", in {len(corpora)} periods" * (len(corpora) > 1)


def corpora(run: Record) -> str:
    once = "were counted once" + " in each corpus or period" * (len(run["corpora"]) > 1)
    repeats = "were kept" if run["settings"]["keep_repeats"] else once
    return f"Repeated documents and sentences {repeats}, which left {sizes(run)}."


def encoder(run: Record) -> str:
    def revision(name: str) -> str:
        return f"(revision {run[name].removeprefix('sha256:')[:10]})"

    base = f"{run['model']} {revision('revision')}"
    if not run["adapter"]:
        return base
    adapter = f"{short_name(run['adapter'])} {revision('adapter_revision')}"
    return f"{base}, tuned on word senses by the adapter {adapter},"


def layers(numbers: list[int]) -> str:
    return (
        f"layer {numbers[0]}"
        if len(numbers) == 1
        else f"the mean of layers {numbers[0]}–{numbers[-1]}"
    )


def concentration(run: Record) -> str:
    settings, vectors = run["settings"], run["store"]["vectors"]
    units = " or ".join(sorted({x["resampling"]["unit"] for x in run["corpora"].values()}))
    corrected = ", corrected for sample size" * settings["corrected"]
    standardised = ", with standardised dimensions" * bool(vectors["standardization"])
    for_kappa, for_shift = (
        "sense vectors" if vectors["adapter"] else f"vectors in {layers(vectors[name])}"
        for name in ("layer", "shift_layer")
    )
    return (
        f"{software(run)} {corpora(run)} Each sentence was encoded with {encoder(run)} in "
        f"{vectors['precision']}. We scored {KEYS[run['store']['key']]} with at least "
        f"{settings['min_count']} uses in each corpus compared. A word's concentration (kappa) is "
        f"that of a von Mises–Fisher distribution of its {for_kappa} "
        f"(Nagata, Takamura, Otani and Kawasaki){corrected}, and its change score is the logarithm "
        "of the ratio of two concentrations. Shift is the cosine distance of the mean "
        f"{for_shift}{standardised}, with unbiased lengths. Intervals (95%) "
        f"come from a jackknife over blocks whose unit is the {units} (seed {settings['seed']}); "
        "shift was tested by reversing the blocks' signs. The q-values are Benjamini and "
        "Hochberg's."
    )


def short_name(path: str) -> str:
    """An input's name without its folders."""
    return path.replace("\\", "/").rstrip("/").split("/")[-1]
