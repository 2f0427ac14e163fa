"""Arithmetic written out in real numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gcn_core.wording import counted


def number(value: float, *, bracket: bool = False) -> str:
    """Four decimals, or three digits of a smaller number, with a true minus sign."""
    text = f"{value:.4f}".rstrip("0").rstrip(".") if 0.01 <= abs(value) < 1e6 else f"{value + 0.0:.3g}"
    return (f"({text})" if bracket and value < 0 else text).replace("-", "−")


@dataclass(frozen=True, eq=False)
class Sum:
    """A dot product written out: its largest terms left × right, and what the others come to."""

    indices: np.ndarray
    left: np.ndarray
    right: np.ndarray
    others: int  # non-zero terms that are not listed
    remainder: float

    @classmethod
    def of(cls, left: np.ndarray, right: np.ndarray, limit: int = 8) -> Sum:
        products = left.astype(np.float64) * right
        present = np.flatnonzero(left)
        ranked = present[np.argsort(-np.abs(products[present]), kind="stable")]
        shown, others = np.sort(ranked[:limit]), ranked[limit:]
        return cls(shown, left[shown], right[shown], len(others), float(products[others].sum()))

    @property
    def products(self) -> np.ndarray:
        return self.left.astype(np.float64) * self.right

    @property
    def total(self) -> float:
        return float(self.products.sum() + self.remainder)

    def written(self) -> str:
        """For example: 0.25 × 0.031 + 0.2 × (−0.012) = 0.00535."""
        pairs = zip(self.left, self.right, strict=True)
        terms = [f"{number(a, bracket=True)} × {number(b, bracket=True)}" for a, b in pairs]
        if self.others:
            terms.append(f"{number(self.remainder, bracket=True)} from {counted(self.others, 'more term')}")
        return f"{' + '.join(terms) or 'nothing'} = {number(self.total)}"
