"""From the features as they were given to the network's input."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import scipy.sparse as sp

_WIDE = 32  # more columns than this are a vocabulary, not a list of measurements
_BLOCK = 2**20  # values looked at in one go, which bounds the memory


class Kind(IntEnum):
    """What a feature is known to be."""

    UNKNOWN = 0
    WORD = 1
    MEASUREMENT = 2


@dataclass(frozen=True, eq=False)
class Scaling:
    """Words are divided by their row's size. Any other column becomes (x − centre) / spread, or the asinh of that."""

    row_size: str  # "length" or "sum"
    by_row: np.ndarray  # (features,) bool
    centre: np.ndarray  # (features,) float64; 0 where by_row
    spread: np.ndarray  # (features,) float64, positive; 1 where by_row
    compressed: np.ndarray  # (features,) bool: where asinh follows, to draw outliers in

    def __post_init__(self) -> None:
        for values in (self.by_row, self.centre, self.spread, self.compressed):
            values.flags.writeable = False

    @classmethod
    def plain(cls, row_size: str, by_row: np.ndarray) -> Scaling:
        """Columns that are not words stay as they are."""
        return cls(row_size, by_row, np.zeros(len(by_row)), np.ones(len(by_row)), np.zeros(len(by_row), bool))

    def row_sizes(self, features: sp.csr_matrix) -> np.ndarray:
        """What each row's words are divided by."""
        words = self.by_row.astype(np.float64)
        sizes = features @ words if self.row_size == "sum" else np.sqrt(features.astype(float).power(2) @ words)
        return np.where(sizes > 0, sizes, 1.0)

    def apply(self, features: sp.csr_matrix) -> sp.csr_matrix:
        sizes = np.repeat(self.row_sizes(features), np.diff(features.indptr))
        values = features.data / np.where(self.by_row[features.indices], sizes, self.spread[features.indices])
        offsets = self.centre / self.spread  # taken from every row, so they are kept apart from the sparse values
        if self.compressed.any():
            chosen = self.compressed[features.indices]
            own = offsets[features.indices[chosen]]
            values[chosen] = np.arcsinh(values[chosen] - own) + np.arcsinh(own)
            offsets = np.where(self.compressed, np.arcsinh(offsets), offsets)
        scaled = sp.csr_matrix((values, features.indices, features.indptr), features.shape)
        if offsets.any():
            scaled = scaled - sp.csr_matrix(np.ones((features.shape[0], 1))) @ sp.csr_matrix(offsets)
        return scaled.astype(np.float32)

    def apply_densely(self, features: sp.csr_matrix) -> np.ndarray:
        scaled, step = np.empty(features.shape, np.float32), max(1, _BLOCK // features.shape[1])
        for start in range(0, len(scaled), step):
            self.apply(features[start : start + step]).toarray(out=scaled[start : start + step])
        return scaled


def all_words(num_features: int) -> dict[str, Scaling]:
    return {size: Scaling.plain(size, np.ones(num_features, bool)) for size in ("length", "sum")}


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
