"""A baseline that learns nothing. The other two are networks: see `Config.inputs`."""

from __future__ import annotations

import numpy as np

from ..adjacency import normalise
from ..data.graph import Graph
from ..fast.sparse import Sparse


def label_propagation(graph: Graph, steps: int = 50) -> np.ndarray:
    """A class for each node, after Zhu & Ghahramani (2002); −1 where no label arrives.

    In each step a node takes the mean of its neighbours' label scores, and training nodes keep their own.
    """
    train = graph.split.train
    averaging = Sparse.of(normalise(graph.adjacency, "row", self_loops=False))
    known = np.eye(graph.num_classes, dtype=np.float32)[graph.labels[train]]
    scores = np.zeros((graph.num_nodes, graph.num_classes), np.float32)
    scores[train] = known
    for _ in range(steps):
        scores = averaging.times(scores)
        scores[train] = known
    return np.where(scores.any(axis=1), scores.argmax(axis=1), -1)
