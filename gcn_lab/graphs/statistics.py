"""What a graph is like, before any training."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gcn_core.data.graph import Graph


@dataclass(frozen=True, eq=False)
class Statistics:
    class_sizes: np.ndarray
    unlabelled: int
    degree_counts: np.ndarray  # how many nodes have 0, 1, 2, ... neighbours
    homophily: float
    components: int
    largest_component: int


def homophily(graph: Graph) -> float:
    """The share of edges between labelled nodes that stay within a class; NaN if there are none."""
    a, b = np.repeat(graph.labels, graph.degrees), graph.labels[graph.adjacency.indices]
    same = (a == b)[(a >= 0) & (b >= 0)]
    return float(same.mean()) if len(same) else np.nan


def fingerprint(graph: Graph) -> str:
    """The same for one graph under one split, from any file and in any order of its nodes and classes."""
    nodes = np.column_stack([graph.set_of, graph.degrees, np.diff(graph.features.indptr)]).astype("<i8")
    return hashlib.sha256(nodes[np.lexsort(nodes.T)].tobytes()).hexdigest()[:12]


def statistics(graph: Graph) -> Statistics:
    known = graph.labels >= 0
    count, component = sp.csgraph.connected_components(graph.adjacency, directed=False)
    return Statistics(
        np.bincount(graph.labels[known], minlength=graph.num_classes),
        int((~known).sum()),
        np.bincount(graph.degrees),
        homophily(graph),
        count,
        int(np.bincount(component).max()),
    )


def drawable_nodes(graph: Graph, limit: int) -> np.ndarray:
    """Every node of a small graph; of a large one, those nearest to a well-connected node."""
    if graph.num_nodes <= limit:
        return np.arange(graph.num_nodes)
    _, component = sp.csgraph.connected_components(graph.adjacency, directed=False)
    largest = np.flatnonzero(component == np.bincount(component).argmax())
    start = largest[graph.degrees[largest].argmax()]
    return np.sort(sp.csgraph.breadth_first_order(graph.adjacency, start, return_predecessors=False)[:limit])
