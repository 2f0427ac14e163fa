"""Gradient descent on KL(P‖Q), where q_ij ∝ 1 / (1 + |y_i − y_j|²)."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
from numba import uint64

from . import tree
from .tree import compiled

LEAF = 24  # points that share one list of what pushes them
THETA = 0.7  # a cell counts as one mass where its diagonal is under this share of its distance
RESORT = 10  # steps between rebuilds of the tree; between them its boxes still follow the points
MAX_MOVE = 5.0


class Descent:
    """Positions with their momentum and per-coordinate gains, so that descent can pause and go on."""

    def __init__(self, positions: np.ndarray) -> None:
        self._y = np.array(positions.T, np.float32, order="C")
        self._velocity, self._gains = np.zeros_like(self._y), np.ones_like(self._y)
        self._order = np.arange(len(positions), dtype=np.uint32)

    @property
    def positions(self) -> np.ndarray:
        return self._y.T.copy()

    def run(self, p: sp.csr_matrix, exaggerations: np.ndarray, momentum: float) -> None:
        """Take a step for each exaggeration: the factor on attraction, which pulls clusters tight."""
        leaves = tree.leaf_count(len(self._order), LEAF)
        entries = p.indptr.astype(np.uint32), p.indices.view(np.uint32), p.data
        state = self._y, self._velocity, self._gains, self._order
        _descend(*state, leaves, *entries, exaggerations.astype(np.float32), np.float32(momentum))


@compiled
def _descend(
    y: np.ndarray,
    velocity: np.ndarray,
    gains: np.ndarray,
    order: np.ndarray,
    leaves: int,
    starts: np.ndarray,
    columns: np.ndarray,
    p: np.ndarray,
    exaggerations: np.ndarray,
    momentum: np.float32,
) -> None:
    f32, n = np.float32, y.shape[1]
    pull, push = np.empty_like(y), np.empty_like(y)
    for step, exaggeration in enumerate(exaggerations):
        if step % RESORT == 0:
            tree.sort(y, order, leaves)
        _attraction(y, starts, columns, p, pull)
        normaliser = f32(1 / _repulsion(y, order, leaves, push))
        rate = f32(n / exaggeration)
        for axis in range(2):
            for i in range(n):
                gradient = exaggeration * pull[axis, i] - normaliser * push[axis, i]
                downhill = gradient * velocity[axis, i] < 0
                gains[axis, i] = gains[axis, i] + f32(0.2) if downhill else max(gains[axis, i] * f32(0.8), f32(0.01))
                move = momentum * velocity[axis, i] - rate * gains[axis, i] * gradient
                velocity[axis, i] = min(max(move, f32(-MAX_MOVE)), f32(MAX_MOVE))
                y[axis, i] += velocity[axis, i]


@compiled
def _attraction(y: np.ndarray, starts: np.ndarray, columns: np.ndarray, p: np.ndarray, pull: np.ndarray) -> None:
    """Σ_j p_ij w_ij (y_i − y_j), with w = 1 / (1 + distance²)."""
    f32, xs, ys = np.float32, y[0], y[1]
    for i in range(len(xs)):
        fx, fy = f32(0), f32(0)
        for entry in range(uint64(starts[i]), uint64(starts[i + 1])):
            dx, dy = xs[i] - xs[columns[entry]], ys[i] - ys[columns[entry]]
            force = p[entry] / (f32(1) + dx * dx + dy * dy)
            fx, fy = fx + force * dx, fy + force * dy
        pull[0, i], pull[1, i] = fx, fy


@compiled
def _repulsion(y: np.ndarray, order: np.ndarray, leaves: int, push: np.ndarray) -> float:
    """Σ_j w_ij² (y_i − y_j) by Barnes-Hut, a leaf at a time. Returns Σ w_ij over all pairs."""
    f32, n = np.float32, y.shape[1]
    cells = _summarise(y, order, leaves)
    xs, ys, masses = np.zeros(n + 32, f32), np.zeros(n + 32, f32), np.zeros(n + 32, f32)
    total = 0.0
    for leaf in range(leaves):
        _, _, _, _, left, right, bottom, top = cells[leaves + leaf]
        count, cell = uint64(0), 1
        while cell:
            cx, cy = cells[cell, 0], cells[cell, 1]
            dx, dy = max(max(left - cx, cx - right), f32(0)), max(max(bottom - cy, cy - top), f32(0))
            if cells[cell, 3] < f32(THETA**2) * (f32(0.1) + dx * dx + dy * dy):
                xs[count], ys[count], masses[count] = cx, cy, cells[cell, 2]
                count += uint64(1)
            elif cell < leaves:
                cell *= 2
                continue
            else:
                for place in range(uint64((cell - leaves) * n // leaves), uint64((cell - leaves + 1) * n // leaves)):
                    xs[count], ys[count], masses[count] = y[0, order[place]], y[1, order[place]], 1
                    count += uint64(1)
            while cell & 1:  # on to the next cell that is not below this one
                cell >>= 1
            cell += cell > 0
        while count & uint64(15):  # whole vectors only
            masses[count] = 0
            count += uint64(1)
        for place in range(leaf * n // leaves, (leaf + 1) * n // leaves):
            i = order[place]
            fx, fy, weight = f32(0), f32(0), f32(0)
            for j in range(count):
                dx, dy = y[0, i] - xs[j], y[1, i] - ys[j]
                w = f32(1) / (f32(1) + dx * dx + dy * dy)
                force = masses[j] * w * w
                fx, fy, weight = fx + force * dx, fy + force * dy, weight + masses[j] * w
            push[0, i], push[1, i] = fx, fy
            total += float(weight) - 1  # less the point itself
    return max(total, 1e-6)


@compiled
def _summarise(y: np.ndarray, order: np.ndarray, leaves: int) -> np.ndarray:
    """A row per cell: centre x and y, points, squared diagonal, then the box's left, right, bottom and top."""
    n = y.shape[1]
    cells = np.empty((2 * leaves, 8), np.float32)
    for cell in range(2 * leaves - 1, 0, -1):
        start, end = (cell - leaves) * n // leaves, (cell - leaves + 1) * n // leaves
        a, b = 2 * cell, 2 * cell + 1
        cells[cell, 2] = end - start if cell >= leaves else cells[a, 2] + cells[b, 2]
        cells[cell, 3] = 0
        for axis in range(2):
            if cell >= leaves:
                total, low, high = np.float32(0), y[axis, order[start]], y[axis, order[start]]
                for place in range(start, end):
                    value = y[axis, order[place]]
                    total, low, high = total + value, min(low, value), max(high, value)
            else:
                total = cells[a, axis] * cells[a, 2] + cells[b, axis] * cells[b, 2]
                low = min(cells[a, 4 + 2 * axis], cells[b, 4 + 2 * axis])
                high = max(cells[a, 5 + 2 * axis], cells[b, 5 + 2 * axis])
            cells[cell, axis], cells[cell, 4 + 2 * axis], cells[cell, 5 + 2 * axis] = (
                total / cells[cell, 2],
                low,
                high,
            )
            cells[cell, 3] += (high - low) * (high - low)
    return cells
