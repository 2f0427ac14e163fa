"""From the features as they were given to the network's input."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp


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
