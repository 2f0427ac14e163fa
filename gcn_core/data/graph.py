"""The graph that everything else reads. Readers validate it; code behind them trusts it."""

from __future__ import annotations

import copy
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import scipy.sparse as sp

from ..cached import cached_property
from ..display import html_table
from ..errors import InputError
from ..wording import listed
from .columns import NodeColumns
from .scaling import Scaling

UNLABELLED = -1
Values = TypeVar("Values", np.ndarray, sp.csr_matrix)


def _frozen(values: Values) -> Values:
    """One graph serves many runs and visitors, so an accidental write must fail."""
    if isinstance(values, np.ndarray):
        values.flags.writeable = False
    else:
        values.sum_duplicates()  # SciPy would otherwise do this later, in place
        for array in (values.data, values.indices, values.indptr):
            _frozen(array)
    return values


def _entries(matrix: sp.csr_matrix) -> list[np.ndarray]:
    return [matrix.indptr.astype(np.int32, copy=False), matrix.indices.astype(np.int32, copy=False), matrix.data]


def _digest(texts: list[object], arrays: list[np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps([texts, [len(array) for array in arrays]]).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def automatic_scaling(is_textbook: bool) -> str:
    """What the scaling "auto" comes to."""
    return "sum" if is_textbook else "length"


class _Lent:
    """A sparse field. SciPy's `setdiag` and the like swap a matrix's arrays, so each reader gets its own wrapper."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, graph: Graph | None, owner: type) -> sp.csr_matrix:
        return self if graph is None else copy.copy(vars(graph)[self.name])

    def __set__(self, graph: Graph, matrix: sp.csr_matrix) -> None:
        vars(graph)[self.name] = _frozen(matrix)


@dataclass(frozen=True, eq=False)
class Split:
    """Three disjoint sets of labelled nodes, as sorted int64 row indices."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, sets: np.ndarray) -> Split:
        """From 0, 1 or 2 for each node, as in `Graph.set_of`."""
        return cls(*(np.flatnonzero(sets == index) for index in range(3)))


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    name: str
    node_ids: tuple[str, ...]
    features: sp.csr_matrix  # nodes × features, float32, unscaled
    feature_names: tuple[str, ...]
    scalings: Mapping[str, Scaling]  # how `features` become the network's input, under "length" and "sum"
    adjacency: sp.csr_matrix  # nodes × nodes, float32 edge weights, symmetric, no self-loops
    labels: np.ndarray  # int64 index into class_names, or UNLABELLED
    class_names: tuple[str, ...]
    split: Split
    notes: tuple[str, ...] = ()  # what loading merged, dropped or assumed
    textbook: bool = False  # a built-in graph with its own split, which is scaled as its papers scale it
    columns: NodeColumns = field(default_factory=NodeColumns)

    def __post_init__(self) -> None:
        for rows in (self.labels, *vars(self.split).values()):
            _frozen(rows)

    @property
    def num_nodes(self) -> int:
        return len(self.node_ids)

    @property
    def num_edges(self) -> int:
        return int(self.adjacency.nnz) // 2

    @property
    def num_features(self) -> int:
        return int(self.features.shape[1])

    @property
    def has_features(self) -> bool:
        """Otherwise each node has a one-hot feature of its own."""
        return self.feature_names != self.node_ids

    @property
    def num_classes(self) -> int:
        return len(self.class_names)

    @cached_property
    def degrees(self) -> np.ndarray:
        """How many neighbours each node has."""
        return _frozen(np.diff(self.adjacency.indptr))

    @cached_property
    def set_of(self) -> np.ndarray:
        """For each node: 0 if it trains, 1 if it validates, 2 if it tests, otherwise 3."""
        sets = np.full(self.num_nodes, 3, np.uint8)
        sets[self.split.train], sets[self.split.val], sets[self.split.test] = 0, 1, 2
        return _frozen(sets)

    @cached_property
    def median_weight(self) -> float:
        return float(np.quantile(self.adjacency.data, 0.5, method="lower")) if self.num_edges else 1.0

    @property
    def default_scaling(self) -> str:
        return automatic_scaling(self.textbook)

    def scaling(self, name: str) -> Scaling:
        return Scaling.plain("sum", np.zeros(self.num_features, bool)) if name == "none" else self.scalings[name]

    @cached_property
    def _scaled(self) -> dict[str, sp.csr_matrix]:
        return {}

    def scaled(self, name: str) -> sp.csr_matrix:
        if name not in self._scaled:
            self._scaled[name] = _frozen(self.scaling(name).apply(self.features))
        return copy.copy(self._scaled[name])

    @property
    def scaled_features(self) -> sp.csr_matrix:
        return self.scaled(self.default_scaling)

    @cached_property
    def digest(self) -> str:
        """The same for the same nodes, edges, features and labels, under any name and split."""
        matrices = [part for matrix in (self.adjacency, self.features) for part in _entries(matrix)]
        return _digest([self.node_ids, self.feature_names, self.class_names], [self.labels, *matrices])

    @cached_property
    def key(self) -> str:
        """The same for graphs that train and show alike: it covers the split, the scaling and the columns too."""
        scalings = [self.scalings[name] for name in sorted(self.scalings)]
        columns = [values for each in scalings for values in (each.by_row, each.centre, each.spread, each.compressed)]
        arrays = [*vars(self.split).values(), *columns, *self.columns.arrays().values()]
        return _digest([self.digest, self.textbook, self.columns.described()], arrays)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {node_id: row for row, node_id in enumerate(self.node_ids)}

    def row(self, node_id: str) -> int:
        """The row of a node, from its id in the data."""
        if str(node_id) not in self._rows:
            examples = ", ".join(self.node_ids[:3])
            raise InputError(f"{self.name} has no node with the id {node_id!r:.60}. Its ids look like {examples}.")
        return self._rows[str(node_id)]

    def with_labels(self, labels: np.ndarray, sets: np.ndarray) -> Graph:
        """`sets` is as `set_of`. The copy shares the index of the ids, which is slow to build."""
        graph = replace(self, labels=labels, split=Split.of(sets))
        vars(graph)["_rows"] = self._rows
        return graph

    def names(self, rows: Sequence[int] | np.ndarray) -> list[str]:
        """What these nodes are called: by the column that names them, or else by their ids."""
        ids = [self.node_ids[row] for row in np.asarray(rows, np.int64).tolist()]
        if not self.columns.name:
            return ids
        return [
            name or node_id for name, node_id in zip(self.columns.values(self.columns.name, rows), ids, strict=True)
        ]

    def find(self, words: str) -> np.ndarray:
        """The rows of the nodes that have each of these words in their id or a column, in any letter case."""
        rows, searched = np.arange(self.num_nodes), words.lower().split()[:20]
        if not searched:
            return rows[:0]
        columns = [self.node_ids, *(column.texts(rows) for column in self.columns.cells.values())]
        about_each = (" ".join(cells).lower() for cells in zip(*columns, strict=True))
        return np.flatnonzero([all(word in text for word in searched) for text in about_each])

    def neighbours(self, row: int) -> np.ndarray:
        adjacency = self.adjacency
        return adjacency.indices[adjacency.indptr[row] : adjacency.indptr[row + 1]]

    def __repr__(self) -> str:
        return (
            f"Graph({self.name!r}, {self.num_nodes:,} nodes, {self.num_edges:,} edges, "
            f"{self.num_features:,} features, {self.num_classes:,} classes)"
        )

    def _repr_html_(self) -> str:
        split = ", ".join(f"{len(nodes):,} {name}" for name, nodes in vars(self.split).items())
        rows = [("classes", listed(self.class_names)), ("features", listed(self.feature_names, 5))]
        rows += [("ids", listed(self.node_ids, 5)), ("split", split), *(("note", note) for note in self.notes)]
        rows += [("columns", listed(self.columns.cells))] if self.columns.cells else []
        return html_table(repr(self), rows)


Graph.features, Graph.adjacency = _Lent("features"), _Lent("adjacency")
