"""The trained network on an edited copy of its graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import scipy.sparse as sp

from ..config import Config
from ..data.graph import Graph
from ..errors import InputError
from ..runs.evaluation import Activations, activations
from ..runs.learner import Checkpoint
from ..runs.replay import Replay


@dataclass(frozen=True)
class SetEdge:
    """Add an edge, of the graph's median weight unless one is given, or cut it with a weight of 0."""

    source: str
    target: str
    weight: float | None = None


@dataclass(frozen=True)
class Isolate:
    node: str


@dataclass(frozen=True)
class SetFeature:
    """Change a feature as it is in the data; scaling follows."""

    node: str
    feature: int
    value: float


@dataclass(frozen=True)
class Silence:
    """Hold one unit of the last hidden layer at zero, in every node."""

    unit: int


@dataclass(frozen=True)
class SetWeights:
    """Put numbers of one's own in a parameter, such as layers.0.weight. A bias has one row."""

    parameter: str
    cells: tuple[tuple[int, int, float], ...]  # row, column and value


Edit = SetEdge | Isolate | SetFeature | Silence | SetWeights
R = TypeVar("R", bound=Replay)


def what_if(run: Replay, edits: Sequence[Edit], epoch: int | None = None) -> Activations:
    """A full forward pass after the edits, made in order. The graph and the run stay as they are."""
    copy, silenced = edited_run(run, edits), [edit.unit for edit in edits if isinstance(edit, Silence)]
    return activations(copy.learner(epoch).model, copy.task.whole_field, silenced)


def edited_run(run: R, edits: Sequence[Edit]) -> R:
    """A copy to open up, in which every epoch has the edits. Its history is still the original's.

    A silenced unit shows there as zeros in the last layer's weights for it.
    """
    graph, original = edited(run.graph, edits), run.learner(0)
    original.optimiser.state[0] = np.nan  # it now marks the weights that no edit sets
    weights = {
        name: original.optimiser.slots[name][0].reshape(-1, parameter.shape[-1] if parameter.ndim else 1)
        for name, parameter in original.model.named_parameters()
    }
    for edit in edits:
        if isinstance(edit, SetWeights):
            _set_weights(weights, edit)
    for edit in edits:
        if isinstance(edit, Silence):
            _silence(weights, edit.unit, run.config)
    places = np.flatnonzero(~np.isnan(original.optimiser.state[0]))
    values = original.optimiser.state[0, places]

    def state_at(epoch: int) -> Checkpoint:
        checkpoint = run.learner(epoch).checkpoint()
        checkpoint.state[0, places] = values
        return checkpoint

    task = run.task if graph is run.graph else replace(run.task, graph=graph)
    return replace(run, task=task, edited_states=state_at, saved_test_accuracy=None)


def _set_weights(weights: dict[str, np.ndarray], edit: SetWeights) -> None:
    if edit.parameter not in weights:
        raise InputError(f"This network has no parameter {edit.parameter!r:.40}. It has {', '.join(weights)}.")
    rows, columns = weights[edit.parameter].shape
    for row, column, value in edit.cells:
        if not (0 <= row < rows and 0 <= column < columns):
            raise InputError(f"{edit.parameter} is {rows} × {columns}, so it has no row {row}, column {column}.")
        if not abs(value) <= 1e6:
            raise InputError(f"A weight is a number within ±1,000,000, not {value:g}.")
        weights[edit.parameter][row, column] = value


def _silence(weights: dict[str, np.ndarray], unit: int, config: Config) -> None:
    if config.model:
        raise InputError("Silencing a unit needs to know the model's layers, so it is for the built-in models only.")
    if config.layers == 1 or not 0 <= unit < config.hidden:
        raise InputError(f"This network has no hidden unit {unit}.")
    for name, matrix in weights.items():
        if name.startswith(f"layers.{config.layers - 1}.") and name.endswith("weight"):
            matrix[unit] = 0


def edited(graph: Graph, edits: Sequence[Edit]) -> Graph:
    """An edit that changes nothing is refused, as its result would seem to say that the thing does not matter."""
    usual_weight = graph.median_weight
    for index, edit in enumerate(edits):
        if isinstance(edit, SetEdge | Isolate | SetFeature):
            graph = _edited(graph, edit, usual_weight)
        elif isinstance(edit, Silence) and edit in edits[:index]:
            raise InputError(f"Unit {edit.unit} is already silenced.")
    return graph


def _edited(graph: Graph, edit: SetEdge | Isolate | SetFeature, usual_weight: float) -> Graph:
    if isinstance(edit, SetFeature):
        if not 0 <= edit.feature < graph.num_features:
            raise InputError(f"feature must be from 0 to {graph.num_features - 1}, not {edit.feature}.")
        if not abs(edit.value) < 1e30 or (edit.value < 0 and graph.scalings["sum"].by_row[edit.feature]):
            raise InputError(f"{graph.feature_names[edit.feature]} cannot be {edit.value}: it is out of range.")
        if graph.features[graph.row(edit.node), edit.feature] == graph.features.dtype.type(edit.value):
            raise InputError(f"{graph.feature_names[edit.feature]} of {edit.node} is already {edit.value:g}.")
        return replace(
            graph, features=_with_entries(graph.features, [graph.row(edit.node)], [edit.feature], edit.value)
        )
    if isinstance(edit, Isolate):
        node = graph.row(edit.node)
        others, weight = graph.neighbours(node).tolist(), 0.0
        if not others:
            raise InputError(f"{edit.node} has no edges to cut.")
    else:
        node, others = graph.row(edit.source), [graph.row(edit.target)]
        weight = usual_weight if edit.weight is None else edit.weight
        if others == [node] or not 0 <= weight < 1e30:
            raise InputError("An edge joins two different nodes, and its weight is 0 or more.")
        if graph.adjacency[node, others[0]] == graph.adjacency.dtype.type(weight):
            state = "already joined" if weight else "not joined, so there is no edge to cut"
            raise InputError(f"{edit.source} and {edit.target} are {state}.")
    own = [node] * len(others)
    return replace(graph, adjacency=_with_entries(graph.adjacency, own + others, others + own, weight))


def _with_entries(matrix: sp.csr_matrix, rows: list[int], columns: list[int], value: float) -> sp.csr_matrix:
    chosen = sp.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), matrix.shape)
    edited = matrix - matrix.multiply(chosen) + chosen * value
    edited.eliminate_zeros()
    return edited
