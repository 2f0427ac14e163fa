"""Choosing how each feature is scaled, from what its values are like."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import scipy.sparse as sp

from gcn_core.data.scaling import Scaling

_WIDE = 32  # more columns than this are a vocabulary, not a list of measurements
_BLOCK = 2**20  # values looked at in one go, which bounds the memory


class Kind(IntEnum):
    """What a feature is known to be."""

    UNKNOWN = 0
    WORD = 1
    MEASUREMENT = 2


def choose_scalings(features: sp.csr_matrix, kinds: np.ndarray | None = None) -> dict[str, Scaling]:
    """The scaling under each row size. "sum" is the textbook's, where any counts are words. NaN is passed over."""
    columns = _Columns.of(features)
    kinds = np.full(features.shape[1], Kind.UNKNOWN) if kinds is None else kinds
    counts = _counts(columns, kinds == Kind.UNKNOWN)
    # Posts, comments and likes are counts too, but there the size of the row is what matters.
    words = counts if (counts & (columns.filled <= 0.5)).sum() > _WIDE else np.zeros_like(counts)
    known = kinds == Kind.WORD
    return {
        "length": _with_outliers_drawn_in(_standardised("length", columns, words | known), columns, features),
        "sum": _standardised("sum", columns, counts | known),
    }


@dataclass(frozen=True)
class _Columns:
    """What each column's values are like. Every field has the shape (features,)."""

    filled: np.ndarray  # the share that is not zero
    size: np.ndarray  # the mean magnitude of those
    mean: np.ndarray
    deviation: np.ndarray
    signed: np.ndarray
    whole: np.ndarray
    binary: np.ndarray

    @classmethod
    def of(cls, features: sp.csr_matrix) -> _Columns:
        rows, width = features.shape
        sums, around = np.zeros((6, width)), np.zeros((2, width))
        for values, columns in _blocks(features):
            terms = (None, values, np.abs(values), values < 0, values != np.round(values), values != 1)
            sums += [np.bincount(columns, term, width) for term in terms]
        count, total, magnitude, negative, fractional, not_one = sums
        known = np.maximum(rows - np.bincount(features.indices[np.isnan(features.data)], minlength=width), 1)
        mean = total / known
        for values, columns in _blocks(features):
            values -= mean[columns]
            around += [np.bincount(columns, term, width) for term in (values, values**2)]
        left_over = (around[0] - (known - count) * mean) / known  # by rounding
        variance = (around[1] + (known - count) * mean**2) / known - left_over**2
        return cls(
            filled=count / known,
            size=magnitude / np.maximum(count, 1),
            mean=mean + left_over,
            deviation=np.sqrt(np.maximum(variance, 0)),
            signed=negative > 0,
            whole=fractional == 0,
            binary=not_one == 0,
        )


def _blocks(features: sp.csr_matrix) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The values that are neither zero nor missing, and their columns."""
    for start in range(0, features.nnz, _BLOCK):
        values, columns = features.data[start : start + _BLOCK], features.indices[start : start + _BLOCK]
        kept = np.abs(values) > 0
        yield values[kept].astype(np.float64), columns[kept].astype(np.intp)


def _counts(columns: _Columns, among: np.ndarray) -> np.ndarray:
    """Three or more columns that are never negative, often zero and alike in size."""
    sparse, has_zeros = columns.filled <= 0.5, columns.filled < 1
    likely = among & ~columns.signed & (columns.size > 0) & (sparse | (columns.whole & has_zeros))
    if likely.sum() < 3:
        return np.zeros_like(likely)
    wide = likely.sum() > _WIDE
    # A rare word may be used heavily. A column that is never zero, like age, is a word only if small.
    tolerance = np.where(sparse & wide, 100, np.where(has_zeros, 10, 3))
    alike = columns.size <= tolerance * np.median(columns.size[likely])
    same_kind = sparse | (columns.whole == (columns.whole[likely].mean() > 0.5))
    counts = among & ~columns.signed & alike & same_kind
    # A few counts among measurements (children and cars beside income) are measurements too.
    return counts if wide or counts[among].all() else np.zeros_like(likely)


def _standardised(row_size: str, columns: _Columns, by_row: np.ndarray) -> Scaling:
    measured = ~by_row & ~columns.binary
    # Centring fills in a column's zeros, so many sparse columns are only brought to a common size.
    may_fill = (columns.filled > 0.5) | (measured.sum() <= _WIDE)
    centred = measured & may_fill & (columns.deviation > 1e-15 * columns.size)
    spread = np.where(centred, columns.deviation, np.where(measured, columns.size, 1.0))
    return Scaling(row_size, by_row, np.where(centred, columns.mean, 0.0), spread, np.zeros_like(by_row))


def _with_outliers_drawn_in(scaling: Scaling, columns: _Columns, features: sp.csr_matrix) -> Scaling:
    """Where a few far values set a column's deviation, it is scaled by where four fifths of them lie instead."""
    measured = ~scaling.by_row & ~columns.binary
    if not measured.any():
        return scaling
    picks = slice(None) if features.nnz <= _BLOCK else np.random.default_rng(0).integers(features.nnz, size=_BLOCK)
    values, owners = features.data[picks].astype(np.float64), features.indices[picks]
    kept = measured[owners] & (np.abs(values) > 0)
    values, owners, dense = values[kept], owners[kept], columns.filled > 0.5
    middle = np.where(dense, _quantiles(values, owners, len(dense), 0.5), 0.0)
    distances = np.abs(values - middle[owners])
    usual = _quantiles(distances[distances > 0], owners[distances > 0], len(dense), 0.8)
    mean_square = columns.deviation**2 + (columns.mean - middle) ** 2
    far = (usual > 0) & (mean_square > (3 * usual) ** 2 * np.where(dense, 1, columns.filled))
    centre, spread = np.where(far, middle, scaling.centre), np.where(far, usual, scaling.spread)
    return Scaling(scaling.row_size, scaling.by_row, centre, spread, far)


def _quantiles(values: np.ndarray, columns: np.ndarray, width: int, share: float) -> np.ndarray:
    """For each column, the value that this share of its others lie below; 0 if it has none."""
    counts = np.bincount(columns, minlength=width)
    places = np.cumsum(counts) - counts + (share * (counts - 1)).astype(int)
    by_value = np.argsort(values)
    ordered = np.append(values[by_value[np.argsort(columns[by_value], kind="stable")]], 0)
    return np.where(counts > 0, ordered[places], 0.0)
