"""A visitor's changes to one graph's labels, counted from the graph as it first was."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gcn_core import Graph, relabel


@dataclass(frozen=True, eq=False)
class Relabelling:
    """It holds no graph, only what it takes to get the first one back from any that was made from it."""

    name: str
    origin: str  # Python that gives the first graph
    labels: np.ndarray
    sets: np.ndarray
    digests: tuple[str, ...]  # of the first graph, and then of those that were made from it
    steps: tuple[tuple[str, str], ...] = ()  # an id and its new label, or ""

    @classmethod
    def of(cls, graph: Graph, origin: str) -> Relabelling:
        return cls(graph.name, origin, graph.labels, graph.set_of, (graph.digest,))

    def first(self, graph: Graph) -> Graph:
        return graph.with_labels(self.labels, self.sets)

    def applied(self, graph: Graph) -> Graph:
        return relabel(self.first(graph), dict(self.steps))

    @property
    def code(self) -> str:
        return f"gcn.relabel({self.origin}, {dict(self.steps)!r})"
