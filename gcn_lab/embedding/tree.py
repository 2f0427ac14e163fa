"""A balanced k-d tree with no pointers, for finding neighbours and for summing distant forces.

Cell c has the children 2c and 2c + 1, the root is 1, and with L leaves, leaf l is cell L + l. After `sort`,
it holds the points order[l·n // L : (l + 1)·n // L].
"""

from __future__ import annotations

import numpy as np

from ..fast.compiling import compiler

# Unsigned indices and these flags let the loops vectorise. Inputs are finite, which is what fastmath assumes.
compiled = compiler(fastmath=True, error_model="numpy")


def leaf_count(points: int, capacity: int) -> int:
    """The smallest power of two that leaves no more than `capacity` points in a leaf."""
    return 1 << ((points - 1) // capacity).bit_length()


@compiled
def sort(coordinates: np.ndarray, order: np.ndarray, leaves: int) -> None:
    """Rearrange `order`: halve each cell at the median of its widest axis. `coordinates` is axes × points."""
    n = len(order)
    keys = np.empty(n, np.float32)
    cells = 1
    while cells < leaves:
        for cell in range(cells):
            start, end = cell * n // cells, (cell + 1) * n // cells
            widest, width = 0, np.float32(-1)
            for axis in range(len(coordinates)):
                low = high = coordinates[axis, order[start]]
                for i in range(start, end):
                    low, high = min(low, coordinates[axis, order[i]]), max(high, coordinates[axis, order[i]])
                if high - low > width:
                    widest, width = axis, high - low
            for i in range(start, end):
                keys[i] = coordinates[widest, order[i]]
            _partition(keys, order, start, end - 1, (2 * cell + 1) * n // (2 * cells))
        cells *= 2


@compiled
def _partition(keys: np.ndarray, order: np.ndarray, first: int, last: int, middle: int) -> None:
    """Hoare's selection: afterwards no key before `middle` is above any key from `middle` on."""
    while first < last:
        pivot, i, j = keys[middle], first, last
        while i <= j:
            while i < last and keys[i] < pivot:  # the bounds hold even if a key is NaN
                i += 1
            while j > first and keys[j] > pivot:
                j -= 1
            if i <= j:
                keys[i], keys[j] = keys[j], keys[i]
                order[i], order[j] = order[j], order[i]
                i, j = i + 1, j - 1
        if j < middle:
            first = i
        if i > middle:
            last = j
