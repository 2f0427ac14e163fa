"""A picture of a graph: t-SNE's descent, with the edges themselves as the affinities."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from gcn_core.adjacency import normalise

from .descent import Descent
from .tsne import RELEASE

MAX_PULLS = 100_000  # in a denser graph, each node follows a sample of its edges


def draw_graph(adjacency: sp.csr_matrix) -> np.ndarray:
    """Positions, nodes × 2."""
    start = np.random.default_rng(0).standard_normal((adjacency.shape[0], 2))
    if not adjacency.nnz:
        return start
    if len(start) <= 100:  # t-SNE would pile a few nodes on top of each other
        import networkx as nx

        return np.array(
            list(nx.spring_layout(nx.from_scipy_sparse_array(adjacency), iterations=300, weight=None, seed=0).values())
        )
    if adjacency.nnz > MAX_PULLS:
        adjacency = adjacency.copy()
        share = MAX_PULLS / len(start) / np.repeat(degrees := np.diff(adjacency.indptr), degrees)
        adjacency.data = adjacency.data * (np.random.default_rng(0).random(adjacency.nnz) < share)
        adjacency.eliminate_zeros()
    outgoing = normalise(adjacency, "row", self_loops=False)
    p = outgoing + outgoing.T
    descent = Descent(start * 1e-2)
    descent.run(p / p.sum(), np.concatenate([np.full(100, 4.0), RELEASE.exaggerations]), 0.8)
    xy = descent.positions - np.median(descent.positions, axis=0)
    radii = np.linalg.norm(xy, axis=1, keepdims=True)  # nothing holds on to isolated nodes, so they are fenced in
    return xy * np.minimum(1, 1.3 * np.quantile(radii[np.diff(adjacency.indptr) > 0], 0.95) / np.maximum(radii, 1e-9))
