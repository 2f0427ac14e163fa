"""What the network reads: a graph as the two tensors `x` and `adj`."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from .adjacency import normalise
from .data.graph import Graph

LARGEST_DENSE = 2**27  # values in x


def feature_matrix(graph: Graph, scaling: str = "sum", inputs: str = "both") -> sp.csr_matrix:
    """X. A network that learns from the graph alone gets a one-hot feature for each node."""
    if inputs == "graph":
        return sp.identity(graph.num_nodes, np.float32, "csr")
    return graph.scaled(scaling)


def edge_weights(graph: Graph, unit: float = 1.0) -> sp.csr_matrix:
    """A, in a unit that says what a self-loop weighs."""
    edges = graph.adjacency
    edges.data = edges.data / np.float64(unit)
    return edges


def adjacency_matrix(
    graph: Graph, normalisation: str = "symmetric", self_loops: bool = True, unit: float = 1.0, inputs: str = "both"
) -> sp.csr_matrix:
    """Â. In a network that learns from the features alone, each node is its own only neighbour."""
    if inputs == "features":
        return sp.identity(graph.num_nodes, np.float32, "csr")
    return normalise(edge_weights(graph, unit), normalisation, self_loops)


def to_tensors(features: sp.csr_matrix | np.ndarray, adjacency: sp.csr_matrix) -> tuple[Tensor, Tensor]:
    """`x` is dense unless that would be huge, and `adj` is sparse."""
    if isinstance(features, np.ndarray):
        x = torch.from_numpy(features)
    elif features.shape[0] * features.shape[1] <= LARGEST_DENSE:
        x = torch.from_numpy(features.toarray())
    else:
        x = _sparse_tensor(features)
    return x, _sparse_tensor(adjacency)


def _sparse_tensor(matrix: sp.csr_matrix) -> Tensor:
    entries = matrix.tocoo()
    places = torch.tensor(np.array([entries.row, entries.col]))
    values = torch.tensor(entries.data)
    return torch.sparse_coo_tensor(places, values, matrix.shape, check_invariants=False).coalesce()
