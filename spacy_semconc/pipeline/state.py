"""All that an aggregator knows: its store, and the scores that the extensions show."""

import uuid
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import srsly

from ..analyses import compare as change
from ..analyses.senses import find_senses
from ..encoder.spec import VectorSpec
from ..errors import SemconcWarning, some
from ..methods.senses import Inventory
from ..settings import Settings
from ..store.corpus import Corpus, side_by_side
from ..store.store import Store
from .annotations import OF_CHANGE

if TYPE_CHECKING:
    from ..analyses.difficulty.model import Model

_MODEL = "difficulty"

Tables = dict[str, dict[str, Any]]


def kappas(corpus: Corpus, settings: Settings) -> pd.Series:
    return change.concentrations(corpus, settings)["kappa"]


def _scoring(settings: Settings) -> str:
    return settings.model_dump_json(include={"min_count", "corrected"})


@dataclass(frozen=True)
class State:
    """Replaced as a whole, so an interrupted change leaves the one before.

    `order` and `chosen` outlast a corpus's reset: added again, it is still the source, or
    still the second period. `tables` gets those of `OF_CHANGE` when they are first asked for.
    `edits` has merged and renamed senses, by the corpora in which the senses were found.
    """

    settings: Settings
    store: Store | None = None
    order: list[str] = field(default_factory=list)
    chosen: tuple[str, str] | None = None
    about: dict[str, Any] = field(default_factory=dict)
    tables: Tables = field(default_factory=dict)
    model: "Model | None" = None
    edits: dict[frozenset[str], pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def empty(cls, settings: Settings) -> "State":
        return cls(settings).holding(None)

    @cached_property
    def corpora(self) -> dict[str, Corpus]:
        found = side_by_side(self.store.corpora) if self.store else {}
        return {name: found[name] for name in self.order if name in found}

    @property
    def has_vectors(self) -> bool:
        return bool(self.store and self.store.spec.vectors.width)

    @property
    def pair(self) -> tuple[str, str] | None:
        """The source and target of the extensions: the last compared, or the only two."""
        names = list(self.corpora)
        if self.chosen and set(self.chosen) <= set(names):
            return self.chosen
        return (names[0], names[1]) if len(names) == 2 else None

    @cached_property
    def of_senses(self) -> dict[str, Corpus]:
        """The corpora in which the extensions' senses are found: the pair, or else all."""
        return side_by_side({name: self.corpora[name] for name in self.pair or self.corpora})

    def _next(self, stale: Iterable[str], about: dict[str, Any], **changes: Any) -> "State":
        tables = {value: table for value, table in self.tables.items() if value not in stale}
        about = self.about | about | {"id": uuid.uuid4().hex}
        return replace(self, about=about, tables=tables, **changes)

    def holding(self, store: Store | None) -> "State":
        """The next state, with these statistics. Nothing is scored yet."""
        corpora, settings = store.corpora if store else {}, self.settings
        order = list(dict.fromkeys([*self.order, *corpora]))
        same = {k for k, x in self.corpora.items() if k in corpora and corpora[k].info == x.info}
        edits = {names: table for names, table in self.edits.items() if names <= same}
        if lost := [x for k, table in self.edits.items() if k not in edits for x in table["word"]]:
            warnings.warn(
                f"The corpora have changed, so the senses of {some(dict.fromkeys(lost))} are found "
                "anew, without your edits. Edit them again once all text is added.",
                SemconcWarning,
                stacklevel=3,
            )
        about: dict[str, Any] = {"key": settings.key, "scoring": _scoring(settings)}
        about |= {"corpora": [x for x in order if x in corpora], "min_count": settings.min_count}
        return self._next(OF_CHANGE, about, store=store, order=order, edits=edits)

    def compared(self, pair: tuple[str, str], result: change.Comparison, min_count: int) -> "State":
        """The next state, in which the extensions give this comparison."""
        state = self._next(OF_CHANGE, {"min_count": min_count}, chosen=pair)
        state._take(result, OF_CHANGE)
        return state

    def edited(self, names: Iterable[str], edits: pd.DataFrame | None) -> "State":
        key = frozenset(names)
        kept = {k: v for k, v in (self.edits | {key: edits}).items() if v is not None}
        return self._next(["verdict"] if key == set(self.of_senses) else [], {}, edits=kept)

    def showing(
        self, table: pd.DataFrame, values: Sequence[str], model: "Model | None" = None
    ) -> "State":
        """The next state, in which the extensions give these columns of an analysis."""
        about = {"difficulty_key": model.key} if model else {}
        state, rows = self._next(values, about, model=model or self.model), table.set_index("word")
        state.tables.update({value: rows[value].dropna().to_dict() for value in values})
        return state

    def table(self, value: str) -> dict[str, Any]:
        """The values by word. Only verdicts wait for the senses of all words."""
        if value in OF_CHANGE and value not in self.tables:
            verdicts = value == "verdict"
            values = [x for x in OF_CHANGE if verdicts or x != "verdict"]
            self._take(self._compare(verdicts), [x for x in values if x not in self.tables])
        return self.tables.get(value, {})

    def _compare(self, with_senses: bool) -> change.Comparison | None:
        if not (self.store and self.has_vectors and self.pair):
            return None
        min_count = self.about.get("min_count", self.settings.min_count)
        sides, spec = [self.of_senses[name] for name in self.pair], self.store.spec
        words = pd.Index.intersection(*(change.frequent_words(x, min_count) for x in sides))
        # An earlier `compare` may have left words out.
        wanted = set(words).intersection(self.tables.get("change_score", words))
        if not wanted:
            return None
        return change.compare_corpora(
            sides[0],
            sides[1],
            self.settings.model_copy(update={"min_count": min_count}),
            wanted.__contains__,
            spec.targets is None,
            spec=spec if with_senses else None,
            names=self.pair,
            edits=self.edits.get(frozenset(self.pair)),
        )

    def _take(self, result: change.Comparison | None, values: Sequence[str]) -> None:
        def by_word(column: str) -> dict[str, Any]:
            rows = result and zip(
                result.scores["word"], result.scores[column].tolist(), strict=True
            )
            return dict(rows or ())

        tables = {value: by_word(value) for value in values if value != "kappa"}
        if "kappa" in values:
            corpora = self.corpora if self.has_vectors else {}
            found = {name: kappas(x, self.settings).to_dict() for name, x in corpora.items()}
            for name, side in zip(self.pair or (), ("source", "target"), strict=False):
                found.setdefault(name, {}).update(by_word(f"kappa_{side}"))
            tables["kappa"] = {}
            for name, own in found.items():
                for word, kappa in own.items():
                    tables["kappa"].setdefault(word, {})[name] = kappa
        if result and result.senses:
            self._inventories.update(result.senses.inventories)
        self.tables.update(tables)

    @cached_property
    def _inventories(self) -> dict[str, Inventory]:
        return {}

    def senses(self, words: Sequence[str | None], vectors: np.ndarray, spec: str) -> np.ndarray:
        """The sense of each use, or 0. A word's senses are found when it is first met."""
        found, corpora = np.zeros(len(words), np.int32), self.of_senses
        if not (self.store and all(corpus.keeps_uses for corpus in corpora.values())):
            return found
        ours, rows = self.store.spec.vectors, defaultdict(list)
        if ours.conflicts(VectorSpec.model_validate_json(spec)):
            return found
        for i, word in enumerate(words):
            if word:
                rows[word].append(i)
        if new := [word for word in rows if word not in self._inventories]:
            edits = self.edits.get(frozenset(corpora))
            senses = find_senses(corpora, new, ours, edits=edits, describe=False)
            self._inventories.update(senses.inventories)
        for word, own in rows.items():
            if len(inventory := self._inventories[word]):
                found[own] = inventory.assign(vectors[own])
        return found

    def write(self, folder: Path, text: bool) -> None:
        """Without `text`, a sense loses a name that quotes the corpus."""
        self.table("verdict")
        folder.mkdir()
        if self.store:
            self.store.write(folder / "store", text=text)
        if self.model:
            self.model.write(folder / _MODEL)
        edits = [
            (
                sorted(names),
                x.assign(label=x["label"].where(text | ~x["quotes"], "")).to_dict("list"),
            )
            for names, x in self.edits.items()
        ]
        tables = {value: self.table(value) for value in (*self.tables, *OF_CHANGE)}
        fields = {"order": self.order, "chosen": self.chosen, "about": self.about}
        srsly.write_msgpack(folder / "scores.msgpack", fields | {"tables": tables, "edits": edits})

    @classmethod
    def read(cls, folder: Path, scratch: Path, settings: Settings) -> "State":
        """The statistics are copied to `scratch`, so that `folder` may be replaced or deleted."""
        saved: Any = srsly.read_msgpack(folder / "scores.msgpack")
        store = Store.open(folder / "store").write(scratch) if saved["about"]["corpora"] else None
        chosen = saved["chosen"] and tuple(saved["chosen"])
        state = cls(settings, store, list(saved["order"]), chosen, saved["about"], saved["tables"])
        for names, rows in saved.get("edits", ()):
            state.edits[frozenset(names)] = pd.DataFrame({k: list(v) for k, v in rows.items()})
        if (folder / _MODEL).is_dir():
            from ..analyses.difficulty.model import Model

            state = replace(state, model=Model.read(folder / _MODEL))
        return state if state.about["scoring"] == _scoring(settings) else state.holding(store)
