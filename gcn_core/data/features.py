"""From feature values as a reader found them to the float32 matrix in a Graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from ..errors import InputError
from . import limits
from .messages import counted, listed, quoted
from .scaling import Scaling

_FLOAT32 = np.finfo(np.float32)


@dataclass(frozen=True)
class Features:
    matrix: sp.csr_matrix  # nodes × features, float64, NaN where missing; cleaned in place
    names: Sequence[str] | None = None  # None numbers them from 0
    scaling: Scaling | None = None  # None chooses it from the values


def clean_features(
    features: Features, num_nodes: int, notes: list[str]
) -> tuple[sp.csr_matrix, tuple[str, ...], Scaling]:
    matrix = features.matrix
    rows, columns = matrix.shape
    limits.check_count("The graph", columns, limits.MAX_FEATURES, "features")
    names = [f"feature {index}" for index in range(columns)] if features.names is None else list(features.names)
    if rows != num_nodes:
        raise InputError(f"There are {num_nodes:,} nodes but {rows:,} rows of features.")
    if len(names) != columns:
        raise InputError(f"There are {columns:,} features but {len(names):,} feature names.")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if (huge := np.flatnonzero(np.abs(matrix.data) > _FLOAT32.max)).size:
        raise InputError(
            f"The feature {quoted(names[matrix.indices[huge[0]]])} holds {matrix.data[huge[0]]:g}. "
            "Values must be finite and below 3e38."
        )

    scaling = features.scaling or Scaling.choose(matrix)
    centred_values = num_nodes * int(np.count_nonzero(scaling.centre))
    limits.check_count("The graph", max(matrix.nnz, centred_values), limits.MAX_FEATURE_VALUES, "feature values")
    _fill_missing(matrix, names, scaling, notes)
    scaling = _shift_large_columns(matrix, names, scaling, notes)
    matrix = matrix.astype(np.float32)
    matrix.eliminate_zeros()
    return matrix, tuple(names), scaling


def _fill_missing(matrix: sp.csr_matrix, names: list[str], scaling: Scaling, notes: list[str]) -> None:
    missing = np.isnan(matrix.data)
    if missing.any():
        columns = matrix.indices[missing]
        matrix.data[missing] = scaling.centre[columns]
        notes.append(
            f"Filled {counted(missing.sum(), 'missing value')} in "
            f"{listed((names[column] for column in np.unique(columns)), 5)}: "
            "with the mean in a standardised column, and with 0 in any other."
        )


def _shift_large_columns(matrix: sp.csr_matrix, names: list[str], scaling: Scaling, notes: list[str]) -> Scaling:
    """float32 keeps seven digits, too few to tell close timestamps apart, so those count from their mean."""
    full = np.bincount(matrix.indices, minlength=len(names)) == matrix.shape[0]
    shift = np.where(full & (np.abs(scaling.centre) > 1e3 * scaling.spread), scaling.centre, 0.0)
    rounded = matrix.data != matrix.data.astype(np.float32)
    shift[np.bincount(matrix.indices[rounded], minlength=len(names)) == 0] = 0
    shift = np.where(scaling.spread >= 1, np.round(shift), shift)
    if not shift.any():
        return scaling
    matrix.data -= shift[matrix.indices]
    columns = np.flatnonzero(shift)
    for column in columns:
        names[column] += f" {'−' if shift[column] > 0 else '+'} {abs(shift[column]):.15g}"
    shown = listed((names[column] for column in columns), 5)
    notes.append(f"Large values that lie close together are kept as differences: {shown}.")
    return replace(scaling, centre=scaling.centre - shift)
