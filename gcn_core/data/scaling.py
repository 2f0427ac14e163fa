"""From the features as they were given to the network's input."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp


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


def all_words(num_features: int) -> dict[str, Scaling]:
    return {size: Scaling.plain(size, np.ones(num_features, bool)) for size in ("length", "sum")}
