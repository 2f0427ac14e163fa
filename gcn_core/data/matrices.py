"""Arrays from outside, checked before any compiled kernel follows their indices."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..errors import InputError
from . import limits

CSR_PARTS = ("data", "indices", "indptr", "shape")


def numbers(values: Any, what: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must be numbers.")
    return array


def whole_numbers(values: Any, what: str) -> np.ndarray:
    array = numbers(values, what)
    if array.dtype.kind == "f" and not ((np.abs(array) < 2.0**53) & (array == np.round(array))).all():
        raise InputError(f"{what} must be whole numbers.")
    return array.astype(np.int64, copy=False)


def row_numbers(values: Any, num_nodes: int, what: str) -> np.ndarray:
    rows = whole_numbers(values, what)
    if rows.size and not 0 <= rows.min() <= rows.max() < num_nodes:
        raise InputError(f"{what} must lie between 0 and {num_nodes - 1}, not {rows.min()} and {rows.max()}.")
    return rows


def checked_csr(data: Any, indices: Any, indptr: Any, shape: Any, what: str) -> sp.csr_matrix:
    """A sparse matrix from its parts. SciPy's constructor alone would accept indices out of range."""
    rows, columns = whole_numbers(shape, f"The shape of {what}").tolist()
    _check_size((rows, columns), np.size(data), what)
    data = numbers(data, f"The values of {what}")
    indices = row_numbers(indices, columns, f"The column indices of {what}")
    indptr = whole_numbers(indptr, f"The row pointers of {what}")
    fits = indptr.shape == (rows + 1,) and indptr[0] == 0 and data.shape == indices.shape == (indptr[-1],)
    if not fits or indptr.min() < 0 or (np.diff(indptr) < 0).any():
        raise InputError(f"The row pointers of {what} do not match its values. The file is damaged.")
    return sp.csr_matrix((data.astype(np.float64), indices.copy(), indptr.copy()), shape=(rows, columns))


def csr_from_arrays(arrays: Mapping[str, np.ndarray], prefix: str) -> sp.csr_matrix:
    """The matrix whose parts are named `prefix` + "data", and so on."""
    data, indices, indptr, shape = (arrays[prefix + part] for part in CSR_PARTS)
    return checked_csr(data, indices, indptr, shape, f"the matrix {prefix.rstrip('._')}")


def as_csr(matrix: Any, what: str) -> sp.csr_matrix:
    """A float64 copy of a dense or sparse matrix. A vector becomes one column."""
    if sp.issparse(matrix):
        _check_size(matrix.shape, matrix.nnz, what)
        if matrix.format == "csc":
            return checked_csr(matrix.data, matrix.indices, matrix.indptr, matrix.shape[::-1], what).T.tocsr()
        if matrix.format != "csr":
            matrix = sp.coo_matrix(matrix, copy=True).tocsr()  # this constructor checks the indices
        return checked_csr(matrix.data, matrix.indices, matrix.indptr, matrix.shape, what)
    dense = numbers(matrix, f"The values of {what}")
    dense = dense[:, None] if dense.ndim == 1 else dense
    _check_size(dense.shape, int(np.count_nonzero(dense)), what)
    rows, columns = np.nonzero(dense)
    return sp.csr_matrix((dense[rows, columns].astype(np.float64), (rows, columns)), shape=dense.shape)


def _check_size(shape: tuple[int, ...], values: int, what: str) -> None:
    if len(shape) != 2:
        raise InputError(f"Expected a row a node in {what}, and found the shape {shape}.")
    subject = what[0].upper() + what[1:]
    limits.check_count(subject, shape[0], limits.MAX_NODES, "nodes")
    limits.check_count(subject, shape[1], limits.MAX_FEATURES, "columns")
    limits.check_count(subject, values, limits.MAX_FEATURE_VALUES, "values that are not zero")
