"""The methods paragraphs of `compare`, `timeline` and `evaluate`: what this very run did."""

from collections.abc import Collection, Sequence

from ..analyses.judging import Judged
from ..analyses.senses import Senses
from ..methods import verdicts
from ..methods.significance import FDR
from ..store.vectors import KEPT_USES
from . import wording
from .wording import Record

SOURCES = [wording.CONCENTRATION, wording.FALSE_DISCOVERIES]
_AGREEMENTS = {
    "spearman": "Spearman's correlation with graded change",
    "accuracy": "the accuracy of a split in two by 2-means",
    "entropy_pearson": "Pearson's correlation with the gain in sense entropy",
}


def _vectors(run: Record, corpus: str, names: Sequence[str]) -> str:
    text = f" The corpus was “{corpus}”." if corpus else ""
    precision = run["store"]["vectors"]["precision"]
    return (
        f"{wording.software(run)}{text} {wording.corpora(run, names)} Each sentence was encoded "
        f"in {precision} with {wording.encoder(run)}."
    )


def _words(run: Record, where: str) -> str:
    settings, store = run["settings"], run["store"]
    chosen = " listed" * bool(store["targets"] or settings["targets"])
    classes = (
        f" tagged {pos.replace(',', ' or ')}" if (pos := settings["pos"] or store["pos"]) else ""
    )
    left_out = ", less a list of excluded words" * bool(settings["exclude"])
    return (
        f"We scored the{chosen} {wording.KEYS[store['key']]} with at least {settings['min_count']} "
        f"uses{classes} {where}{left_out}."
    )


def _senses(senses: Senses | None, corpora: str) -> str:
    if senses is None:
        return ""
    edited = f" We merged or renamed the senses of {wording.many(len(senses.edited), 'word')}."
    return (
        f"Up to {KEPT_USES} random uses of a word from each {corpora} were clustered together by "
        f"average linkage, without regard to their {corpora}, and each use went to the sense with "
        f"the nearest centre.{edited * bool(senses.edited)}"
    )


def _measures(run: Record) -> str:
    vectors = run["store"]["vectors"]
    corrected = ", corrected for sample size" * run["settings"]["corrected"]
    standardised = ", with standardised dimensions" * bool(vectors["standardization"])
    for_kappa, for_shift = (
        "sense vectors" if vectors["adapter"] else f"vectors in {wording.layers(vectors[name])}"
        for name in ("layer", "shift_layer")
    )
    return (
        "A word's concentration (kappa) is that of a von Mises–Fisher distribution of its "
        f"{for_kappa} (Nagata et al. 2024){corrected}, and its change score is the logarithm of "
        "the ratio of two concentrations. Its shift is the cosine distance between the means of "
        f"its {for_shift}{standardised}."
    )


def _units(run: Record, result: Judged, names: Sequence[str]) -> str:
    units: dict[str, list[str]] = {}
    for name, corpus in zip(names, run["corpora"].values(), strict=True):
        units.setdefault(corpus["resampling"]["unit"], []).append(name)
    each = [
        f"the {x}" + f" in {wording.listed(own)}" * (len(units) > 1) for x, own in units.items()
    ]
    inflated = (
        f" Variances over runs of sentences were taken {result.inflation:.1f} times, to allow for "
        "the topics of so few texts."
    )
    return (
        f"The unit of every test and 95% interval was {', and '.join(each)} (seed "
        f"{run['settings']['seed']}), and q-values are those of Benjamini and Hochberg (1995)."
        + inflated
        * (result.inflation > 1)
    )


def _verdicts(result: Judged) -> str:
    if result.basis == "senses":
        return (
            "The senses' shares were compared by a permutation test. A word got a verdict if q was "
            f"under {FDR} and a sense's share moved by at least {100 * verdicts.LEAST_MOVE:.0f} "
            f"points, and either that sense's odds changed {verdicts.CAME_OR_WENT}-fold or the "
            f"word's shift was at least {verdicts.LEAST_SHIFT_IN_SPREAD} of the spread of its "
            "uses. It was called broader or narrower if the entropy of its senses rose or fell by "
            f"{verdicts.LEAST_BREADTH} bits, unless one sense replaced another or the other "
            "measures disagreed, and otherwise shifted."
        )
    return (
        f"A word got a verdict if its shift had q under {FDR}, and an interval that lay at least "
        f"{verdicts.LEAST_EXCESS} above the shift that is usual for words of its frequency and "
        "spread. It was called "
        "broader or narrower if its change score was also surely below or above both 0 and the "
        "median word's, and otherwise shifted."
    )


def _paragraph(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def comparison(run: Record, corpus: str, names: Sequence[str], result: Judged) -> str:
    return _paragraph(
        _vectors(run, corpus, names),
        _words(run, "in each corpus"),
        _senses(result.senses, "corpus"),
        _measures(run),
        _verdicts(result),
        _units(run, result, names),
    )


def timeline(run: Record, corpus: str, result: Judged) -> str:
    field, width = run["groups"]["by"], run["groups"]["bin"]
    between = "stretches of periods" if result.basis == "senses" else "periods"
    return _paragraph(
        _vectors(run, corpus, ()),
        f"Periods were by {field}{f', in bins of {width}' * bool(width)}." if field else "",
        _words(run, "in each of two periods"),
        _senses(result.senses, "period"),
        _measures(run),
        f"A word's change was taken between the two {between} that differ most surely, and dated "
        "to the span that the data allow. Its trend is the least-squares slope of log kappa.",
        _verdicts(result),
        _units(run, result, list(run["corpora"])),
    )


def evaluation(
    run: Record, name: str, sides: Sequence[str], senses: Senses | None, measured: Collection[str]
) -> str:
    """`measured` are the kinds of agreement for which there were gold values."""
    most, kinds = run["max_uses"], [x for kind, x in _AGREEMENTS.items() if kind in measured]
    return _paragraph(
        _vectors(run, name, sides),
        f"We drew at most {most:,} uses of each word from each corpus." if most else "",
        _senses(senses, "corpus"),
        _measures(run),
        f"Agreement with the gold values was measured as {wording.listed(kinds)}, with 95% "
        f"intervals from a bootstrap over words (seed {run['settings']['seed']})."
        if kinds
        else "",
    )
