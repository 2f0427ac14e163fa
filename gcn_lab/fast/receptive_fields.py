"""Receptive fields: a model gives the same result on the part of the graph that some nodes depend on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_core.inputs import to_tensors

from .sparse import Constant, Dense, Sparse


@dataclass(frozen=True, eq=False)
class ReceptiveField:
    """The arguments of a model, for some nodes or for all."""

    nodes: np.ndarray  # the graph row behind each row of x. A later tensor has the first so many of them.
    x: Constant | Tensor
    adjacency: Sparse | Tensor | tuple[Sparse, ...]  # if it is cut, one block for each layer

    @property
    def is_cut(self) -> bool:
        return isinstance(self.adjacency, tuple)

    def arguments(self) -> tuple[Any, Any]:
        """`x` and `adj`, for one pass."""
        return self.x, _Blocks(self.adjacency) if isinstance(self.adjacency, tuple) else self.adjacency

    def places(self, nodes: np.ndarray) -> np.ndarray:
        """The rows of these nodes, which are the first of a field that is cut."""
        return np.arange(len(nodes)) if self.is_cut else np.array(nodes)


class _Blocks(Constant):
    """Â, which gives each layer only the rows that the next one reads."""

    def __init__(self, blocks: Iterable[Sparse]) -> None:
        self._blocks = list(blocks)

    def block(self, last_use: bool = False) -> Sparse:
        return self._blocks.pop(0) if last_use else self._blocks[0]

    def mm(self, dense: Tensor) -> Tensor:
        return self.block(last_use=True).mm(dense)


def constant(matrix: sp.csr_matrix | np.ndarray) -> Constant:
    return Dense(matrix) if isinstance(matrix, np.ndarray) else Sparse.of(matrix)


def cut_adjacency(adjacency: sp.csr_matrix, nodes: np.ndarray, layers: int) -> tuple[np.ndarray, tuple[Sparse, ...]]:
    """The nodes asked for, then those one hop away, then two, and so on; and each layer's block of Â."""
    place = np.full(adjacency.shape[0], -1, np.int32)
    place[nodes] = np.arange(len(nodes))
    blocks: list[Sparse] = []
    for _ in range(layers):
        if blocks and blocks[0].pattern.shape[0] == len(nodes):  # the field has stopped growing
            blocks.insert(0, blocks[0])
            continue
        rows = adjacency[nodes]
        reached = np.zeros(len(place), bool)
        reached[rows.indices] = True
        added = np.flatnonzero(reached & (place < 0))
        place[added] = len(nodes) + np.arange(len(added))
        shape = (len(nodes), len(nodes) + len(added))
        blocks.insert(0, Sparse.of(sp.csr_matrix((rows.data, place[rows.indices], rows.indptr), shape)))
        nodes = np.concatenate([nodes, added])
    return nodes, tuple(blocks)


def edge_index(edges: sp.csr_matrix) -> Tensor:
    """As PyG has it: 2 × edges, sources first."""
    return torch.tensor(np.array(edges.nonzero()[::-1]), dtype=torch.long)


def plain_field(features: sp.csr_matrix | np.ndarray, adjacency: sp.csr_matrix) -> ReceptiveField:
    """Ordinary tensors of the whole graph, which any model can read."""
    return ReceptiveField(np.arange(adjacency.shape[0]), *to_tensors(features, adjacency))
