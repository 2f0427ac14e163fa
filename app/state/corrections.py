"""A visitor's changes to labels. They belong to a graph as it first was, and to the copies that were made from it."""

from __future__ import annotations

from dataclasses import dataclass, replace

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

    def made_a_copy(self, graph: Graph) -> bool:
        """Whether this graph has been relabelled, and is not the first."""
        return graph.digest != self.digests[0]

    @property
    def code(self) -> str:
        return f"gcn.relabel({self.origin}, {dict(self.steps)!r})"


class Corrections:
    def __init__(self) -> None:
        self._by_digest: dict[str, Relabelling] = {}  # of the first graph

    def find(self, graph: Graph) -> Relabelling | None:
        return next((each for each in self._by_digest.values() if graph.digest in each.digests), None)

    def of(self, graph: Graph, origin: str) -> Relabelling:
        """Until it has been retrained, it follows the graph's split."""
        known = self.find(graph)
        if known and known.made_a_copy(graph):
            return known
        fresh = Relabelling.of(graph, origin)
        return replace(fresh, steps=known.steps, digests=known.digests) if known else fresh

    def keep(self, relabelling: Relabelling, graph: Graph) -> None:
        relabelling.applied(graph)  # which refuses what cannot be
        self._by_digest[relabelling.digests[0]] = relabelling

    def forget(self, gone: set[str], remaining: set[str]) -> None:
        """Both are digests. Changes go with the last graph that they belong to."""
        for first, relabelling in list(self._by_digest.items()):
            if gone & {*relabelling.digests} and not remaining & {*relabelling.digests}:
                del self._by_digest[first]

    def changed_in(self, graph: Graph, rows: np.ndarray) -> int:
        """How many of these nodes have another label in this graph than they first had."""
        known = self.find(graph)
        return int((known.labels[rows] != graph.labels[rows]).sum()) if known else 0

    @property
    def is_empty(self) -> bool:
        return not any(each.steps for each in self._by_digest.values())

    def twin(self) -> Corrections:
        twin = Corrections()
        twin._by_digest = dict(self._by_digest)
        return twin
