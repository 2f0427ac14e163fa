"""What makes the model fast: a sparse × dense product, and working on no more nodes than needed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from .kernel import sparse_times_dense


def with_self_loops(adjacency: sp.csr_matrix, self_loops: bool = True) -> tuple[sp.csr_matrix, np.ndarray]:
    """A + I (or A alone), and its row sums, which are the diagonal of D."""
    looped = adjacency + sp.identity(adjacency.shape[0], format="csr") * float(self_loops)
    looped.eliminate_zeros()
    return looped, np.asarray(looped.sum(axis=1)).ravel()


def normalise(adjacency: sp.csr_matrix, normalisation: str = "symmetric", self_loops: bool = True) -> sp.csr_matrix:
    """Â: D^-½ (A+I) D^-½ for "symmetric", D^-1 (A+I) for "row", and A+I for "none"."""
    looped, degrees = with_self_loops(adjacency, self_loops)
    of_row, of_column = np.repeat(degrees, np.diff(looped.indptr)), degrees[looped.indices]
    if normalisation != "none":
        looped.data /= np.sqrt(of_row * of_column) if normalisation == "symmetric" else of_row
    return looped.astype(np.float32)


class Pattern:
    """Where the stored entries of a CSR matrix are."""

    def __init__(self, matrix: sp.csr_matrix) -> None:
        self.shape = matrix.shape
        self.starts, self.columns = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)

    def filled(self, values: np.ndarray) -> sp.csr_matrix:
        return sp.csr_matrix((values, self.columns, self.starts), self.shape, copy=True)

    @cached_property
    def transposed(self) -> tuple[Pattern, np.ndarray]:
        """The transpose's pattern, and where each of its entries comes from."""
        flipped = self.filled(np.arange(len(self.columns))).T.tocsr()
        return Pattern(flipped), flipped.data


@dataclass(eq=False)
class Sparse:
    """A constant sparse matrix that remembers its transpose, which every backward pass needs."""

    pattern: Pattern
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sp.csr_matrix) -> Sparse:
        return cls(Pattern(matrix), matrix.data.astype(np.float32))

    def scipy(self) -> sp.csr_matrix:
        return self.pattern.filled(self.values)

    @cached_property
    def T(self) -> Sparse:
        pattern, origin = self.pattern.transposed
        return Sparse(pattern, self.values.take(origin))

    def __matmul__(self, dense: np.ndarray) -> np.ndarray:
        if dense.dtype != np.float32 or len(dense) != self.pattern.shape[1]:  # SciPy takes doubles, and checks shapes
            return self.scipy() @ dense
        return sparse_times_dense(self.pattern.starts, self.pattern.columns, self.values, np.ascontiguousarray(dense))


@dataclass(frozen=True, eq=False)
class Field:
    """The part of a graph that some nodes' outputs depend on."""

    nodes: np.ndarray  # graph rows: the nodes asked for, then those one hop away, then two, ...
    features: Sparse  # nodes × features
    adjacencies: tuple[Sparse, ...]  # for each layer, Â from the nodes it reads to the fewer nodes it writes


def receptive_field(features: sp.csr_matrix, adjacency: sp.csr_matrix, nodes: np.ndarray, layers: int) -> Field:
    """Slice X and Â to what `nodes` need. The forward pass gives the same result with far less work."""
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
    return Field(nodes, Sparse.of(features[nodes]), tuple(blocks))
