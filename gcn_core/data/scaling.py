"""From the features as they were given to the network's input."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

_WIDE = 32  # more columns than this are a vocabulary, not a list of measurements


@dataclass(frozen=True, eq=False)
class Scaling:
    """Count columns are divided by their sum in each row; the others become (x − centre) / spread."""

    by_row: np.ndarray  # (features,) bool
    centre: np.ndarray  # (features,) float64; 0 where by_row
    spread: np.ndarray  # (features,) float64, positive; 1 where by_row

    @classmethod
    def rows(cls, num_features: int) -> Scaling:
        """Every column is a count, as in a bag of words."""
        return cls(np.ones(num_features, bool), np.zeros(num_features), np.ones(num_features))

    @classmethod
    def choose(cls, features: sp.csr_matrix) -> Scaling:
        """Counts go by row, 0/1 columns stay, and measurements are standardised. NaN is passed over."""
        columns = _Columns.of(features)
        by_row = _count_columns(columns)
        measured = ~by_row & ~columns.binary & (columns.size > 0)
        # Centring fills in a column's zeros, so many sparse columns are only brought to a common size.
        may_fill = (columns.filled > 0.5) | (measured.sum() <= _WIDE)
        centred = measured & may_fill & (columns.deviation > 1e-15 * columns.size)
        spread = np.where(centred, columns.deviation, np.where(measured, columns.size, 1.0))
        return cls(by_row, np.where(centred, columns.mean, 0.0), spread)

    def row_totals(self, features: sp.csr_matrix) -> np.ndarray:
        """What each row's count columns are divided by."""
        totals = features @ self.by_row.astype(np.float64)
        return np.where(totals > 0, totals, 1.0)

    def apply(self, features: sp.csr_matrix) -> sp.csr_matrix:
        totals = np.repeat(self.row_totals(features), np.diff(features.indptr))
        divisors = np.where(self.by_row[features.indices], totals, self.spread[features.indices])
        scaled = sp.csr_matrix((features.data / divisors, features.indices, features.indptr), features.shape)
        if self.centre.any():
            every_row = sp.csr_matrix(np.ones((features.shape[0], 1)))
            scaled = scaled - every_row @ sp.csr_matrix(self.centre / self.spread)
        return scaled.astype(np.float32)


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
        finite = np.isfinite(features.data)
        known = np.maximum(rows - np.bincount(features.indices[~finite], minlength=width), 1)
        kept = finite & (features.data != 0)
        values, columns = features.data[kept].astype(np.float64), features.indices[kept]

        def total(weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(columns, weights, minlength=width)

        count, mean = total(), total(values) / known
        mean += (total(values - mean[columns]) - (known - count) * mean) / known  # what rounding left over
        squares = total((values - mean[columns]) ** 2) + (known - count) * mean**2
        return cls(
            filled=count / known,
            size=total(np.abs(values)) / np.maximum(count, 1),
            mean=mean,
            deviation=np.sqrt(squares / known),
            signed=total(values < 0) > 0,
            whole=total(values != np.round(values)) == 0,
            binary=total(values != 1) == 0,
        )


def _count_columns(columns: _Columns) -> np.ndarray:
    """Which columns form a bag of words: three or more, never negative, often zero and alike in size."""
    sparse, has_zeros = columns.filled <= 0.5, columns.filled < 1
    likely = ~columns.signed & (columns.size > 0) & (sparse | (columns.whole & has_zeros))
    if likely.sum() < 3:
        return np.zeros_like(likely)
    wide = likely.sum() > _WIDE
    # A rare word may be used heavily. A column that is never zero, like age, is a word only if small.
    tolerance = np.where(sparse & wide, 100, np.where(has_zeros, 10, 3))
    alike = columns.size <= tolerance * np.median(columns.size[likely])
    same_kind = sparse | (columns.whole == (columns.whole[likely].mean() > 0.5))
    counts = ~columns.signed & alike & same_kind
    # A few counts among measurements (children and cars beside income) are measurements too.
    return counts if wide or counts.all() else np.zeros_like(likely)
