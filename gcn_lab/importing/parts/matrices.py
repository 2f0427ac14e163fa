"""Arrays from outside, checked before any compiled kernel follows their indices."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_core.data.storage import CSR_PARTS
from gcn_core.errors import InputError

from . import limits


def numbers(values: Any, what: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must be numbers.")
    return array


def whole_numbers(values: Any, what: str) -> np.ndarray:
    array = numbers(values, what)
    if array.dtype.kind == "f" and not ((np.abs(array) < 2.0**53) & (array == np.round(array))).all():
        raise InputError(f"{what} must be whole numbers.")
    return array if array.dtype in (np.int32, np.int64) else array.astype(np.int64)


def row_numbers(values: Any, num_nodes: int, what: str) -> np.ndarray:
    rows = whole_numbers(values, what)
    if rows.size and not 0 <= rows.min() <= rows.max() < num_nodes:
        raise InputError(f"{what} must lie between 0 and {num_nodes - 1}, not {rows.min()} and {rows.max()}.")
    return rows


def checked_csr(data: Any, indices: Any, indptr: Any, shape: Any, what: str, most: int | None = None) -> sp.csr_matrix:
    """A sparse matrix from its parts. SciPy's constructor alone would accept indices out of range."""
    rows, columns = whole_numbers(shape, f"The shape of {what}").tolist()
    _check_size((rows, columns), max(np.size(data), np.size(indices), np.size(indptr) - rows), what, most)
    data = numbers(data, f"The values of {what}")
    indices = row_numbers(indices, columns, f"The column indices of {what}")
    indptr = whole_numbers(indptr, f"The row pointers of {what}")
    fits = indptr.shape == (rows + 1,) and indptr[0] == 0 and data.shape == indices.shape == (indptr[-1],)
    if not fits or indptr.min() < 0 or (np.diff(indptr) < 0).any():
        raise InputError(f"The row pointers of {what} do not match its values. The file is damaged.")
    return sp.csr_matrix(
        (data.astype(_float_type(data.dtype)), indices.astype(np.int32), indptr.astype(np.int32)), shape=(rows, columns)
    )


def csr_from_arrays(arrays: Mapping[str, Any], prefix: str, most: int | None = None) -> sp.csr_matrix:
    """The matrix whose parts are named `prefix` + "data", and so on."""
    data, indices, indptr, shape = (arrays[prefix + part] for part in CSR_PARTS)
    return checked_csr(data, indices, indptr, shape, f"the matrix {prefix.rstrip('._')}", most)


def saved_sparse(arrays: Mapping[str, Any], what: str) -> sp.csr_matrix:
    """From the arrays that scipy.sparse.save_npz writes."""
    layout, shape = np.asarray(arrays["format"]).item(), tuple(np.asarray(arrays["shape"]).tolist())
    _check_size(shape, arrays["data"].size, what, None)
    if layout == b"coo":
        return as_csr(
            sp.coo_matrix((np.asarray(arrays["data"]), np.array([arrays["row"], arrays["col"]])), shape), what
        )
    matrix = checked_csr(
        arrays["data"], arrays["indices"], arrays["indptr"], shape[:: -1 if layout == b"csc" else 1], what
    )
    return matrix.T.tocsr() if layout == b"csc" else matrix


def as_csr(matrix: Any, what: str, most: int | None = None) -> sp.csr_matrix:
    """A copy of a dense, sparse or stored matrix, with at `most` so many values. A vector becomes one column."""
    if sp.issparse(matrix):
        _check_size(matrix.shape, matrix.nnz, what, most)
        if matrix.format == "csc":
            return checked_csr(matrix.data, matrix.indices, matrix.indptr, matrix.shape[::-1], what).T.tocsr()
        if matrix.format != "csr":
            matrix = sp.coo_matrix(matrix, copy=True).tocsr()  # this constructor checks the indices
        return checked_csr(matrix.data, matrix.indices, matrix.indptr, matrix.shape, what)
    matrix = matrix if hasattr(matrix, "blocks") else np.asarray(matrix)
    numbers(np.empty(0, matrix.dtype), f"The values of {what}")
    shape, count = (*matrix.shape, 1) if len(matrix.shape) == 1 else matrix.shape, 0
    _check_size(shape, 0, what, most)
    for block in _blocks(matrix):
        _check_size(shape, count := count + int(np.count_nonzero(block)), what, most, "or more ")
    data, indices, lengths = np.empty(count, _float_type(matrix.dtype)), np.empty(count, np.int32), [np.zeros(1, int)]
    start = 0
    for block in _blocks(matrix):
        rows, columns = np.nonzero(block)
        data[start : start + len(rows)], indices[start : start + len(rows)] = block[rows, columns], columns
        lengths.append(np.bincount(rows, minlength=len(block)))
        start += len(rows)
    parts = data, indices, np.cumsum(np.concatenate(lengths)).astype(np.int32)
    if not (count and shape[1]):
        return sp.csr_matrix(shape, dtype=np.float32)
    return sp.csc_matrix(parts, shape).tocsr() if getattr(matrix, "by_column", False) else sp.csr_matrix(parts, shape)


def _blocks(matrix: Any) -> Iterator[np.ndarray]:
    if hasattr(matrix, "blocks"):
        return matrix.blocks()
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    return iter(np.array_split(matrix, matrix.size // limits.BATCH + 1))


def _float_type(dtype: np.dtype) -> np.dtype:
    """The smaller float that holds these values exactly."""
    return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)


def _check_size(shape: tuple[int, ...], values: int, what: str, most: int | None, more: str = "") -> None:
    if len(shape) != 2:
        raise InputError(f"Expected a row a node in {what}, and found the shape {shape}.")
    subject = what[0].upper() + what[1:]
    limits.check_count(subject, shape[0], limits.MAX_NODES, "nodes")
    limits.check_count(subject, shape[1], limits.MAX_FEATURES, "columns")
    limits.check_count(subject, values, most or limits.MAX_FEATURE_VALUES, f"{more}values that are not zero")
