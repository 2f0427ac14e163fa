"""Dropout whose coin for each value is a hash of (seed, epoch, layer, node, column).

With no generator state, any epoch can be replayed, threads cannot disturb each other, and a node has the
same mask in a receptive field as in the whole graph, so the inspector can show the mask that was really used.
"""

from __future__ import annotations

from dataclasses import dataclass

import numba
import numpy as np
from numba import uint32

from .model import Matrix
from .sparse import Sparse


@dataclass(frozen=True)
class SeededDropout:
    """The dropout of one epoch of a run."""

    seed: int
    epoch: int
    nodes: np.ndarray  # the graph row behind each row of a layer's input

    def __call__(self, h: Matrix, depth: int, rate: float) -> tuple[Matrix, np.ndarray | None]:
        if rate == 0:
            return h, None
        if isinstance(h, Sparse):  # the features, where only the stored entries need a coin
            entries = h.pattern.starts, h.pattern.columns, h.values
            return Sparse(h.pattern, _drop_entries(self.seed, self.epoch, depth, self.nodes, *entries, rate)), None
        mask = self.mask(depth, rate, *h.shape)
        return h * mask, mask

    def mask(self, depth: int, rate: float, rows: int, columns: int) -> np.ndarray:
        """rows × columns: 0 where a value is dropped, and 1 / (1 − rate) where it is kept."""
        return _mask(self.seed, self.epoch, depth, self.nodes[:rows], columns, rate)


@numba.njit(inline="always")
def _mix(key: np.uint32, value: int) -> np.uint32:
    """Fold a value into a 32-bit key so that every bit of either changes about half the bits of the result."""
    x = uint32(key + uint32(value) * uint32(0x9E3779B9))
    x = uint32(uint32(x ^ (x >> uint32(16))) * uint32(0x85EBCA6B))
    x = uint32(uint32(x ^ (x >> uint32(13))) * uint32(0xC2B2AE35))
    return uint32(x ^ (x >> uint32(16)))


@numba.njit(inline="always")
def _layer_key(seed: int, epoch: int, depth: int) -> np.uint32:
    return _mix(_mix(_mix(uint32(1), seed), epoch), depth)


@numba.njit(inline="always")
def _factor(node_key: np.uint32, column: int, rate: float) -> np.float32:
    return np.float32(1 / (1 - rate)) if _mix(node_key, column) >= uint32(int(rate * 2.0**32)) else np.float32(0)


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _mask(seed: int, epoch: int, depth: int, nodes: np.ndarray, columns: int, rate: float) -> np.ndarray:
    mask = np.empty((len(nodes), columns), np.float32)
    for row in range(len(nodes)):
        node_key = _mix(_layer_key(seed, epoch, depth), nodes[row])
        for column in range(columns):
            mask[row, column] = _factor(node_key, column, rate)
    return mask


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _drop_entries(
    seed: int,
    epoch: int,
    depth: int,
    nodes: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rate: float,
) -> np.ndarray:
    keys = np.empty(len(values), np.uint32)
    for row in range(len(starts) - 1):
        keys[starts[row] : starts[row + 1]] = _mix(_layer_key(seed, epoch, depth), nodes[row])
    kept = np.empty_like(values)
    for entry in range(len(values)):
        kept[entry] = values[entry] * _factor(keys[entry], columns[entry], rate)
    return kept
