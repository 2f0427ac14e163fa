"""Changing labels, and predicting the nodes that have none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gcn_core.cached import cached_property
from gcn_core.data.graph import UNLABELLED, Graph
from gcn_core.errors import InputError
from gcn_core.wording import listed, quoted

from ..experiments.setup import Setup
from ..graphs.columns import beside
from ..importing.parts.labels import as_text
from ..replay.config import Config
from ..replay.evaluation import Activations
from ..runs.run import Run
from ..runs.trainer import train

if TYPE_CHECKING:
    import pandas as pd


def given(graph: Graph, config: Config | None) -> Config:
    if not isinstance(graph, Graph) or not isinstance(config, Config | None):
        raise InputError('This takes a Graph and then a Config, such as gcn.load("cora") and gcn.Config().')
    return config or Config()


def neighbours_in_words(graph: Graph, row: int) -> str:
    """Their labels, such as "3 Theory, 1 Rules, 2 unlabelled"."""
    counts = Counter(graph.labels[graph.neighbours(row)].tolist())
    unlabelled, commonest = counts.pop(UNLABELLED, 0), counts.most_common(3)
    parts = [(count, f"× {graph.class_names[label]}") for label, count in commonest]
    parts += [(counts.total() - sum(count for _, count in commonest), "other"), (unlabelled, "unlabelled")]
    return ", ".join(f"{count} {name}" for count, name in parts if count) or "none"


def about_nodes(graph: Graph, rows: np.ndarray, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Each node's id, these columns, its neighbours' labels and its own columns, indexed by its row."""
    import pandas as pd

    ids, around = [graph.node_ids[row] for row in rows], [neighbours_in_words(graph, row) for row in rows]
    return beside(pd.DataFrame({"id": ids, **columns, "neighbours": around}, index=rows), graph.columns, rows)


def relabel(graph: Graph, labels: Mapping[Any, Any]) -> Graph:
    """A copy in which these ids have these classes, or with None, no label.

    A corrected node stays in its set. One that had no label trains.
    """
    new, sets, number = (
        graph.labels.copy(),
        graph.set_of.copy(),
        {name: at for at, name in enumerate(graph.class_names)},
    )
    for node_id, label in labels.items():
        row, name = graph.row(node_id), as_text(label)
        if name and name not in number:
            raise InputError(f"{graph.name} has no class {quoted(name)}. It has {listed(graph.class_names)}.")
        new[row] = number.get(name, UNLABELLED)
        sets[row] = 3 if not name else 0 if graph.labels[row] == UNLABELLED else graph.set_of[row]
    if not (sets == 0).any():
        raise InputError("That would leave no label to train on.")
    return graph.with_labels(new, sets)


def label_changes(before: Graph, after: Graph) -> pd.DataFrame:
    """id, old_label and new_label, for each node whose label differs."""
    import pandas as pd

    rows, names = np.flatnonzero(before.labels != after.labels), np.array([*before.class_names, ""], object)
    ids = [before.node_ids[row] for row in rows]
    return pd.DataFrame(
        {"id": ids, "old_label": names[before.labels[rows]], "new_label": names[after.labels[rows]]}, rows
    )


def refit_setup(setup: Setup) -> Setup:
    """Every label trains, so none is left to test or to stop early on."""
    return setup.varied({"train_percent": 100, "val_percent": 0, "patience": 0})


@dataclass(frozen=True, eq=False)
class Refit:
    run: Run

    @cached_property
    def activations(self) -> Activations:
        return self.run.activations()

    @cached_property
    def ranking(self) -> np.ndarray:
        """The unlabelled nodes' rows, the surest first."""
        rows = np.flatnonzero(self.run.graph.labels == UNLABELLED)
        return rows[np.argsort(-self.activations.confidence[rows], kind="stable")]

    def table_of(self, rows: np.ndarray) -> pd.DataFrame:
        graph, found = self.run.graph, self.activations
        names, order = np.array(graph.class_names, object), np.argsort(-found.logits[rows], axis=1, kind="stable")
        guesses = {"prediction": names[order[:, 0]], "confidence": found.confidence[rows]}
        return about_nodes(graph, rows, guesses | {"runner_up": names[order[:, :2][:, -1]]})

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every unlabelled node, the surest first."""
        return self.table_of(self.ranking)

    def to_label(self, count: int = 20) -> pd.DataFrame:
        """The least certain nodes, whose labels would teach it most."""
        return self.table_of(self.ranking[::-1][:count])


def predict(graph: Graph, config: Config | None = None, progress: Callable[[int], object] | None = None) -> Refit:
    """Train on every label, and rank the nodes that have none."""
    setup = refit_setup(Setup(graph, given(graph, config)))
    return Refit(train(setup.graph(), setup.config, progress))
