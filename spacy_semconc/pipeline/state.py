"""All that an aggregator knows: its store, and the scores that the extensions show."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import srsly

from ..analyses import compare as change
from ..settings import Settings
from ..store.corpus import Corpus, side_by_side
from ..store.store import Store
from .annotations import OF_CHANGE

if TYPE_CHECKING:
    from ..analyses.difficulty.model import Model

_MODEL = "difficulty"


def kappas(corpus: Corpus, settings: Settings) -> pd.Series:
    return change.concentrations(corpus, settings)["kappa"]


def _scoring(settings: Settings) -> str:
    return settings.model_dump_json(include={"min_count", "corrected"})


@dataclass(frozen=True)
class State:
    """Replaced as a whole, so an interrupted change leaves the one before.

    `order` and `chosen` outlast a corpus's reset: added again, it is still the source, or
    still the second period.
    """

    store: Store | None
    order: list[str]
    chosen: tuple[str, str] | None
    about: dict[str, Any]
    tables: dict[str, dict[str, Any]]
    model: "Model | None" = None

    @classmethod
    def empty(cls, settings: Settings) -> "State":
        return cls(None, [], None, {}, {}).scored(None, settings)

    @property
    def corpora(self) -> dict[str, Corpus]:
        found = side_by_side(self.store.corpora) if self.store else {}
        return {name: found[name] for name in self.order if name in found}

    @property
    def pair(self) -> tuple[str, str] | None:
        """The source and target of the extensions: the last compared, or the only two."""
        names = list(self.corpora)
        if self.chosen and set(self.chosen) <= set(names):
            return self.chosen
        return (names[0], names[1]) if len(names) == 2 else None

    def scored(
        self,
        store: Store | None,
        settings: Settings,
        chosen: tuple[str, str] | None = None,
        scores: pd.DataFrame | None = None,
    ) -> "State":
        """The next state. `scores` are those of `chosen`, if they are at hand."""
        order = list(dict.fromkeys([*self.order, *(store.corpora if store else ())]))
        tables: dict[str, dict[str, Any]] = self.tables | {value: {} for value in OF_CHANGE}
        about = {"id": uuid.uuid4().hex, "key": settings.key, "scoring": _scoring(settings)}
        state = State(store, order, chosen or self.chosen, self.about | about, tables, self.model)
        corpora, pair = state.corpora, state.pair
        state.about["corpora"] = list(corpora)
        if not (store and store.spec.vectors.width):
            return state
        for name, corpus in corpora.items():
            for word, kappa in kappas(corpus, settings).items():
                tables["kappa"].setdefault(word, {})[name] = kappa
        if pair and scores is None and any(set(pair) <= set(x) for x in tables["kappa"].values()):
            scores = change.compare_corpora(corpora[pair[0]], corpora[pair[1]], settings).scores
        if pair and scores is not None:
            for name, column in zip(pair, ("kappa_source", "kappa_target"), strict=True):
                for word, kappa in zip(scores["word"], scores[column].tolist(), strict=True):
                    tables["kappa"].setdefault(word, {})[name] = kappa
            for value in ("change_score", "shift"):
                tables[value] = dict(zip(scores["word"], scores[value].tolist(), strict=True))
        return state

    def showing(
        self, table: pd.DataFrame, values: Sequence[str], model: "Model | None" = None
    ) -> "State":
        """The next state, in which the extensions give these columns of an analysis."""
        rows = table.set_index("word")
        tables = self.tables | {value: rows[value].dropna().to_dict() for value in values}
        about = (
            self.about | {"id": uuid.uuid4().hex} | ({"difficulty_key": model.key} if model else {})
        )
        return replace(self, about=about, tables=tables, model=model or self.model)

    def write(self, folder: Path, text: bool) -> None:
        folder.mkdir()
        if self.store:
            self.store.write(folder / "store", text=text)
        if self.model:
            self.model.write(folder / _MODEL)
        fields = {k: v for k, v in vars(self).items() if k not in ("store", "model")}
        srsly.write_msgpack(folder / "scores.msgpack", fields)

    @classmethod
    def read(cls, folder: Path, scratch: Path, settings: Settings) -> "State":
        """The statistics are copied to `scratch`, so that `folder` may be replaced or deleted."""
        saved: Any = srsly.read_msgpack(folder / "scores.msgpack")
        store = Store.open(folder / "store").write(scratch) if saved["about"]["corpora"] else None
        chosen = saved["chosen"] and tuple(saved["chosen"])
        state = cls(store, list(saved["order"]), chosen, saved["about"], saved["tables"])
        if (folder / _MODEL).is_dir():
            from ..analyses.difficulty.model import Model

            state = replace(state, model=Model.read(folder / _MODEL))
        same = state.about["scoring"] == _scoring(settings)
        return state if same else state.scored(store, settings)
