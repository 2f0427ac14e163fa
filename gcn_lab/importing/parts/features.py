"""From feature values as a reader found them to the float32 matrix in a Graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from gcn_core.data.scaling import Scaling
from gcn_core.errors import InputError
from gcn_core.wording import counted, listed, quoted

from . import limits
from .scalings import choose_scalings

_FLOAT32 = np.finfo(np.float32)


@dataclass(frozen=True)
class Features:
    matrix: sp.csr_matrix  # nodes × features, float32 or float64, NaN where missing; cleaned in place
    names: Sequence[str] | None = None  # None numbers them from 0
    scalings: Mapping[str, Scaling] | None = None  # None chooses them from the values


def clean_features(
    features: Features, num_nodes: int, notes: list[str]
) -> tuple[sp.csr_matrix, tuple[str, ...], Mapping[str, Scaling]]:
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
    if (huge := np.flatnonzero((matrix.data > _FLOAT32.max) | (matrix.data < _FLOAT32.min))).size:
        raise InputError(
            f"The feature {quoted(names[matrix.indices[huge[0]]])} holds {matrix.data[huge[0]]:g}. "
            "Values must be finite and below 3e38."
        )

    scalings = features.scalings or choose_scalings(matrix)
    centred_values = num_nodes * int(np.count_nonzero(scalings["length"].centre))
    limits.check_count("The graph", max(matrix.nnz, centred_values), limits.MAX_FEATURE_VALUES, "feature values")
    _fill_missing(matrix, names, scalings["length"], notes)
    if matrix.dtype != np.float32:
        scalings = _shift_large_columns(matrix, names, scalings, notes)
    if (compressed := np.flatnonzero(scalings["length"].compressed)).size:
        notes.append(
            f"A few values of {listed((names[column] for column in compressed), 5)} lie far from the rest. "
            "The default scaling draws them in, so that they do not flatten the others."
        )
    matrix.data = matrix.data.astype(np.float32, copy=False)
    matrix.eliminate_zeros()
    return matrix, tuple(names), scalings


def _fill_missing(matrix: sp.csr_matrix, names: list[str], scaling: Scaling, notes: list[str]) -> None:
    missing = np.isnan(matrix.data)
    if missing.any():
        columns = matrix.indices[missing]
        matrix.data[missing] = scaling.centre[columns]
        notes.append(
            f"Filled {counted(missing.sum(), 'missing value')} in "
            f"{listed((names[column] for column in np.unique(columns)), 5)}: "
            "with the centre of a standardised column, and with 0 in any other."
        )


def _shift_large_columns(
    matrix: sp.csr_matrix, names: list[str], scalings: Mapping[str, Scaling], notes: list[str]
) -> Mapping[str, Scaling]:
    """float32 keeps seven digits, too few to tell close timestamps apart, so those count from their centre."""
    centre, spread = scalings["length"].centre, scalings["length"].spread
    shift = np.zeros(len(names))
    candidates = np.flatnonzero((np.abs(centre) > 1e3 * spread) & ~scalings["sum"].by_row)
    values = matrix[:, candidates].toarray()
    columns = candidates[values.all(axis=0) & (values != values.astype(np.float32)).any(axis=0)]
    if not columns.size:
        return scalings
    shift[columns] = np.where(spread >= 1, np.round(centre), centre)[columns]
    matrix.data -= shift[matrix.indices]
    for column in columns:
        names[column] += f" {'−' if shift[column] > 0 else '+'} {abs(shift[column]):.15g}"
    shown = listed((names[column] for column in columns), 5)
    notes.append(f"Large values that lie close together are kept as differences: {shown}.")
    return {name: replace(scaling, centre=scaling.centre - shift) for name, scaling in scalings.items()}
