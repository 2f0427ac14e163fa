"""The trained network on an edited copy of its graph."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar, cast

import numpy as np
import scipy.sparse as sp

from gcn_core.data.graph import Graph
from gcn_core.errors import InputError

from ..replay.config import Config
from ..replay.edits import Edit, Isolate, SetEdge, SetFeature, SetWeights, Silence, read_edit, write_edit
from ..replay.evaluation import Activations, activations
from ..replay.replay import Editing, Replay

__all__ = [
    "Edit",
    "Isolate",
    "SetEdge",
    "SetFeature",
    "SetWeights",
    "Silence",
    "edited_run",
    "read_edit",
    "what_if",
    "write_edit",
]

R = TypeVar("R", bound=Replay)


def what_if(run: Replay, edits: Sequence[Edit], epoch: int | None = None) -> Activations:
    """A full forward pass after the edits, made in order. The graph and the run stay as they are."""
    copy, silenced = edited_run(run, edits), [edit.unit for edit in edits if isinstance(edit, Silence)]
    return activations(copy.learner(epoch).model, copy.task.whole_field, silenced)


def edited_run(run: R, edits: Sequence[Edit]) -> R:
    """A copy to open up, in which every epoch has the edits. Its history is still the original's.

    A silenced unit shows there as zeros in the last layer's weights for it.
    """
    if run.editing:
        return edited_run(cast(R, run.editing.original), [*run.editing.edits, *edits])
    graph = edited(run.graph, edits)
    places = _places_in_state(run.shapes)
    fixed: dict[int, float] = {}
    for edit in edits:
        if isinstance(edit, SetWeights):
            fixed |= _typed(places, edit)
    for edit in edits:
        if isinstance(edit, Silence):
            fixed |= _silenced(places, edit.unit, run.config)
    task = run.task if graph is run.graph else replace(run.task, graph=graph)
    return replace(run, task=task, editing=Editing(run, tuple(edits), fixed), saved_test_accuracy=None)


class _Place(NamedTuple):
    """Of a parameter among a checkpoint's weights, where it lies row after row."""

    start: int
    rows: int
    columns: int


def _places_in_state(shapes: Mapping[str, list[int]]) -> dict[str, _Place]:
    places, start = {}, 0
    for name, shape in shapes.items():
        places[name] = _Place(start, math.prod(shape[:-1]), shape[-1] if shape else 1)
        start += math.prod(shape)
    return places


def _typed(places: Mapping[str, _Place], edit: SetWeights) -> dict[int, float]:
    if edit.parameter not in places:
        raise InputError(f"This network has no parameter {edit.parameter!r:.40}. It has {', '.join(places)}.")
    start, rows, columns = places[edit.parameter]
    values = {}
    for row, column, value in edit.cells:
        if not (0 <= row < rows and 0 <= column < columns):
            raise InputError(f"{edit.parameter} is {rows} × {columns}, so it has no row {row}, column {column}.")
        if not abs(value) <= 1e6:
            raise InputError(f"A weight is a number within ±1,000,000, not {value:g}.")
        values[start + row * columns + column] = value
    return values


def _silenced(places: Mapping[str, _Place], unit: int, config: Config) -> dict[int, float]:
    if config.model:
        raise InputError("Silencing a unit needs to know the model's layers, so it is for the built-in models only.")
    if config.layers == 1 or not 0 <= unit < config.hidden:
        raise InputError(f"This network has no hidden unit {unit}.")
    values: dict[int, float] = {}
    for name, (start, _, columns) in places.items():
        if name.startswith(f"layers.{config.layers - 1}.") and name.endswith("weight"):
            values |= {start + unit * columns + column: 0.0 for column in range(columns)}
    return values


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
