"""Edits go from one network to the next on their graph, as far as they still have a place."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gcn_core import Graph, InputError, Run
from gcn_lab.inspection.what_if import Edit, SetWeights, edited_run

Cell = tuple[int, int, float]  # row, column and value
Places = dict[int, int]  # new rows or columns, by the old


def count(edits: Sequence[Edit]) -> int:
    """Each typed weight counts as one."""
    return sum(len(edit.cells) if isinstance(edit, SetWeights) else 1 for edit in edits)


def carried_over(edits: Sequence[Edit], old: Run, new: Run) -> list[Edit]:
    kept: list[Edit] = []
    for edit in edits:
        if isinstance(edit, SetWeights):
            if cells := _cells_that_fit(edit, old, new):
                kept.append(replace(edit, cells=cells))
            continue
        with suppress(InputError):
            edited_run(new, [*kept, edit])
            kept.append(edit)
    return kept


def _cells_that_fit(edit: SetWeights, old: Run, new: Run) -> tuple[Cell, ...]:
    weights = new.weights(0)
    if edit.parameter not in weights:
        return ()
    height, width = np.atleast_2d(weights[edit.parameter]).shape
    rows, columns = _new_rows_and_columns(edit.parameter, old, new)
    moved: dict[tuple[int, int], float] = {}  # where two classes have become one, what was typed first stays
    for row, column, value in edit.cells:
        new_row = row if rows is None else rows.get(row)
        new_column = column if columns is None else columns.get(column)
        if new_row is not None and new_column is not None and new_row < height and new_column < width:
            moved.setdefault((new_row, new_column), value)
    return tuple((row, column, value) for (row, column), value in moved.items())


def _new_rows_and_columns(parameter: str, old: Run, new: Run) -> tuple[Places | None, Places | None]:
    """The first layer has a row for each input, and the last a column for each class. None is for those that stay."""
    inputs, classes = _new_inputs(old, new), _new_classes(old.graph, new.graph)
    if old.config.model:  # which of its rows and columns stand for what is not known
        is_same = (old.task.feature_names, old.graph.class_names) == (new.task.feature_names, new.graph.class_names)
        return (None, None) if is_same else ({}, {})
    is_first, is_last = parameter.startswith("layers.0."), parameter.startswith(f"layers.{old.config.layers - 1}.")
    if parameter.endswith(("a_target", "a_source")):  # attention has a row for each of its layer's outputs
        return classes if is_last else None, None
    return inputs if is_first and parameter.endswith("weight") else None, classes if is_last else None


def _new_inputs(old: Run, new: Run) -> Places:
    """By name. An input that has only been renamed keeps its place."""
    before, after = old.task.feature_names, {name: place for place, name in enumerate(new.task.feature_names)}
    if len(before) == len(after):
        return {place: after.get(name, place) for place, name in enumerate(before)}
    return {place: after[name] for place, name in enumerate(before) if name in after}


def _new_classes(old: Graph, new: Graph) -> Places:
    """Classes are in the order of their names. One whose name has gone is the new class that its nodes have now."""
    places = {
        place: new.class_names.index(name) for place, name in enumerate(old.class_names) if name in new.class_names
    }
    for place in set(range(old.num_classes)) - places.keys():
        members = [old.node_ids[row] for row in np.flatnonzero(old.labels == place)]
        labels = {int(new.labels[new.row(member)]) for member in members if member in new.node_ids} - {-1}
        if len(labels) == 1:
            places[place] = labels.pop()
    return places
