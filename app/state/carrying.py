"""Edits go from one network to the next on their graph, as far as they still have a place."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gcn_core import Graph, InputError, Run, Trainer
from gcn_core.inspection.what_if import Edit, SetWeights, edited_run

Cell = tuple[int, int, float]  # row, column and value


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
    rows, columns = _shape(new, edit.parameter)
    cells = edit.cells if old.graph.class_names == new.graph.class_names else _following_their_classes(edit, old, new)
    return tuple((row, column, value) for row, column, value in cells if row < rows and column < columns)


def _shape(run: Run, parameter: str) -> tuple[int, ...]:
    weights = run.weights(0)
    return np.atleast_2d(weights[parameter]).shape if parameter in weights else (0, 0)


def _following_their_classes(edit: SetWeights, old: Run, new: Run) -> tuple[Cell, ...]:
    """Classes are in the order of their names, so a new name moves their rows or columns of the last layer."""
    with_another_class = Trainer(replace(old.graph, class_names=(*old.graph.class_names, "")), old.config).run
    by_row, by_column = np.not_equal(_shape(old, edit.parameter), _shape(with_another_class, edit.parameter))
    places = _new_places(old.graph, new.graph)
    moved: dict[tuple[int, int], float] = {}
    still_there = {place for place, name in enumerate(old.graph.class_names) if name in new.graph.class_names}
    # Where two classes have become one, the one that kept its name keeps its weights.
    for row, column, value in sorted(edit.cells, key=lambda cell: cell[0 if by_row else 1] not in still_there):
        new_row = places.get(row) if by_row else row
        new_column = places.get(column) if by_column else column
        if new_row is not None and new_column is not None:
            moved.setdefault((new_row, new_column), value)
    return tuple((row, column, value) for (row, column), value in moved.items())


def _new_places(old: Graph, new: Graph) -> dict[int, int]:
    """For each class of the old graph: the one of that name, or else the one that its nodes have now."""
    now = dict(zip(new.node_ids, new.labels.tolist(), strict=True))
    places = {}
    for place, name in enumerate(old.class_names):
        labels = {now.get(old.node_ids[row], -1) for row in np.flatnonzero(old.labels == place)} - {-1}
        if name in new.class_names:
            places[place] = new.class_names.index(name)
        elif len(labels) == 1:
            places[place] = labels.pop()
    return places
