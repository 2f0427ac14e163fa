"""Nodes and edges that come one at a time, each with its attributes. The attributes become columns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gcn_core.wording import listed

from ..parts import limits
from ..tables.sheet import Sheet
from ..tables.table import Table, cells_of, stacked

_AT_ONCE = 20_000


class Records:
    def __init__(self, name: str, word: str, limit: int) -> None:
        self.name, self._word, self._limit = name, word, limit
        self.defaults: dict[str, Any] = {}
        self.nested: dict[str, None] = {}  # attributes that hold further attributes, such as drawing styles
        self._waiting: list[Mapping[str, Any]] = []
        self._pieces: list[Table] = []
        self._columns: dict[str, None] = {}
        self._count = 0

    def add(self, record: Mapping[str, Any]) -> None:
        self._waiting.append(record)
        if len(self._waiting) == _AT_ONCE:
            self._pack()

    def pieces(self, *columns: str) -> list[Table]:
        """They all have every column, and these first."""
        self._pack()
        empty = Table(self.name, dict.fromkeys([*columns, *self._columns], cells_of([])), np.arange(0), self._word)
        return [stacked([empty, piece]) for piece in self._pieces]

    def _pack(self) -> None:
        records, self._waiting = self._waiting, []
        keys = dict.fromkeys([*(key for record in records for key in record), *self.defaults])
        numbers, self._count = self._count + np.arange(1, len(records) + 1), self._count + len(records)
        width = len(self._columns.keys() | keys)
        limits.check_count(self.name, self._count, self._limit, f"or more {self._word.lower()}s")
        limits.check_count(self.name, width, limits.MAX_COLUMNS, "or more attributes")
        limits.check_count(self.name, width * self._count, limits.MAX_CELLS, "or more cells")
        columns = {}
        for key in keys:
            values = [record.get(key, self.defaults.get(key)) for record in records]
            if any(isinstance(value, dict) for value in values):
                self.nested[key] = None
            else:
                columns[key], self._columns[key] = cells_of(values), None
        self._pieces.append(Table(self.name, columns, numbers, self._word))


class Network:
    """What the readers of network files fill in."""

    def __init__(self, name: str) -> None:
        self.name, self.directed = name, False
        self.nodes = Records(f"{name} (nodes)", "Node", limits.MAX_NODES)
        self.edges = Records(f"{name} (edges)", "Edge", limits.MAX_EDGE_ROWS)
        self.notes: dict[str, None] = {}

    def add_node(self, node_id: object, attributes: Mapping[Any, Any]) -> None:
        self.nodes.add({"id": node_id} | _apart(attributes, "id"))

    def add_edge(self, source: object, target: object, attributes: Mapping[Any, Any]) -> None:
        self.edges.add({"source": source, "target": target} | _apart(attributes, "source", "target"))

    def sheets(self, drawn: bool = True, encoding: str | None = None) -> list[Sheet]:
        nodes, edges = stacked(self.nodes.pieces("id")), self.edges.pieces("source", "target")
        if nested := self.nodes.nested | self.edges.nested:
            self.notes[f"These hold styles or further attributes, and are not used: {listed(nested)}."] = None
        shared: dict[str, Any] = {"network": self.name, "drawn": drawn, "encoding": encoding}
        ends, length = {"source_column": "source", "target_column": "target"}, sum(map(len, edges))
        return [
            Sheet.of(nodes, role="nodes", known={"id_column": "id"}, notes=tuple(self.notes), **shared),
            Sheet.streamed(lambda: iter(edges), length, role="edges", known=ends, directed=self.directed, **shared),
        ]


def _apart(attributes: Mapping[Any, Any], *taken: str) -> dict[str, Any]:
    return {f"{key} attribute" if key in taken else str(key): value for key, value in attributes.items()}


def read_networkx(graph: Any) -> list[Sheet]:
    network = Network("Your graph")
    limits.check_count(network.name, len(graph), limits.MAX_NODES, "nodes")
    network.directed = graph.is_directed()
    network.nodes.defaults, network.edges.defaults = (
        graph.graph.get(f"{kind}_default", {}) for kind in ("node", "edge")
    )
    for node, attributes in graph.nodes(data=True):
        network.add_node(str(node) if isinstance(node, tuple) else node, attributes)
    for *ends, attributes in graph.edges(data=True):
        source, target = (str(end) if isinstance(end, tuple) else end for end in ends)
        network.add_edge(source, target, attributes)
    return network.sheets(drawn=False)
