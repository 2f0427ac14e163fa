"""Â, the matrix that says how much each node listens to each of its neighbours."""

import numpy as np
import scipy.sparse as sp

from .errors import require_one_of


def with_self_loops(edges: sp.csr_matrix, self_loops: bool = True) -> tuple[sp.csr_matrix, np.ndarray]:
    """A + I (or A alone), and its row sums, which are the diagonal of D."""
    looped = edges + sp.identity(edges.shape[0], format="csr") * float(self_loops)
    looped.eliminate_zeros()
    return looped, np.asarray(looped.sum(axis=1)).ravel()


def normalise(edges: sp.csr_matrix, normalisation: str = "symmetric", self_loops: bool = True) -> sp.csr_matrix:
    """D^-½ (A+I) D^-½ for "symmetric", D^-1 (A+I) for "row", and A+I for "none"."""
    require_one_of("normalisation", normalisation, ("symmetric", "row", "none"))
    adj, degrees = with_self_loops(edges, self_loops)
    of_row, of_column = np.repeat(degrees, np.diff(adj.indptr)), degrees[adj.indices]
    if normalisation == "symmetric":
        adj.data /= np.sqrt(of_row * of_column)
    elif normalisation == "row":
        adj.data /= of_row
    return adj.astype(np.float32)
