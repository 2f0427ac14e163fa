"""P: how strongly each pair of points should stay together."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
from numba import uint64

from . import tree
from .tree import compiled

BLOCK = 128  # points compared in one vectorised loop
FAR = np.float32(1e15)  # where the unused places of a block sit
UNREACHED = np.float32(1e29)  # a squared distance beyond every real one and short of FAR's


def affinities(points: np.ndarray, perplexity: float) -> sp.csr_matrix:
    """Symmetric and summing to 1, over each point's nearest 2 × perplexity. `points` is at about unit scale."""
    n = len(points)
    perplexity = min(perplexity, max(1.5, (n - 1) / 3))
    neighbours, distances = nearest(points, min(n - 1, round(2 * perplexity)))
    weights = _calibrate(distances, np.float32(np.log(perplexity)))
    starts = np.arange(n + 1, dtype=np.int32) * neighbours.shape[1]
    conditional = sp.csr_matrix((weights.ravel() / np.float32(2 * n), neighbours.ravel(), starts), (n, n))
    return conditional + conditional.T


def nearest(points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's k nearest others, in no order, and the squared distances to them."""
    n = len(points)
    leaves, order = tree.leaf_count(n, BLOCK), np.arange(n, dtype=np.uint32)
    tree.sort(np.ascontiguousarray(points.T), order, leaves)
    starts = np.arange(leaves + 1) * n // leaves
    leaf = np.repeat(np.arange(leaves), np.diff(starts))
    place = np.arange(n) - starts[leaf]
    width = (int(place.max()) // 32 + 1) * 32
    blocks, members = np.full((leaves, points.shape[1], width), FAR), np.full((leaves, width), -1, np.int32)
    blocks[leaf, :, place], members[leaf, place] = points[order], order
    low, high = (np.ascontiguousarray(end.reduceat(points[order], starts[:-1]).T) for end in (np.minimum, np.maximum))
    neighbours, distances = np.empty((n, k), np.int32), np.empty((n, k), np.float32)
    _search(blocks, members, low, high, neighbours, distances)
    return neighbours, distances


@compiled
def _search(
    blocks: np.ndarray,
    members: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    neighbours: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Visit the blocks from a point's own outwards, skipping those whose box is beyond its k-th best so far."""
    (leaves, axes, width), k = blocks.shape, neighbours.shape[1]
    gaps, squared = np.empty(leaves, np.float32), np.empty(width, np.float32)
    found, found_at = np.empty(4 * k + width, np.int32), np.empty(4 * k + width, np.float32)
    for home in range(leaves):
        for place in range(width):
            point = members[home, place]
            if point < 0:
                break
            gaps[:] = 0
            for axis in range(axes):
                x = blocks[home, axis, place]
                for leaf in range(leaves):
                    gap = max(max(low[axis, leaf] - x, x - high[axis, leaf]), np.float32(0))
                    gaps[leaf] += gap * gap
            count, reach = uint64(0), UNREACHED
            for turn in range(leaves):
                leaf = home ^ turn  # siblings first, then cousins
                if gaps[leaf] >= reach:
                    continue
                squared[:] = 0
                for axis in range(axes):
                    x = blocks[home, axis, place]
                    for other in range(width):
                        gap = blocks[leaf, axis, other] - x
                        squared[other] += gap * gap
                if turn == 0:
                    squared[place] = UNREACHED
                for other in range(width):
                    found[count], found_at[count] = members[leaf, other], squared[other]
                    count += uint64(squared[other] < reach)
                if count >= 3 * k or (reach == UNREACHED and count > k):
                    count, reach = _keep_nearest(found, found_at, count, k, k + k // 4)
            _keep_nearest(found, found_at, count, k, k)
            for j in range(k):
                neighbours[point, j], distances[point, j] = found[j], found_at[j]


@compiled
def _keep_nearest(
    found: np.ndarray, found_at: np.ndarray, count: np.uint64, fewest: int, most: int
) -> tuple[np.uint64, np.float32]:
    """Bisect for a distance that keeps between `fewest` and `most`; counting vectorises where sorting cannot."""
    bits = found_at.view(np.int32)  # non-negative floats are ordered like their bits
    low, high = np.int32(-1), np.int32(0)
    for i in range(count):
        high = max(high, bits[i])
    within = count
    while within > most and high - low > 1:
        middle = np.int32(max((low + high) // 2, high - 2**24))  # try a quarter of the distance before less
        inside = np.int32(0)
        for i in range(count):
            inside = np.int32(inside + (bits[i] <= middle))
        if inside >= fewest:
            high, within = middle, uint64(inside)
        else:
            low = middle
    surplus, kept = np.int64(within) - most, uint64(0)  # only ties can leave a surplus
    for i in range(count):
        tied = surplus > 0 and bits[i] == high
        surplus -= tied
        keep = (bits[i] <= high) & (not tied)
        found[kept], bits[kept] = found[i], bits[i]
        kept += uint64(keep)
    bits[len(bits) - 1] = high
    return kept, found_at[len(bits) - 1]


@compiled
def _calibrate(distances: np.ndarray, entropy: np.float32) -> np.ndarray:
    """A Gaussian over each row of squared distances, its width found by Newton's method to have this entropy."""
    f32, k = np.float32, distances.shape[1]
    weights, excess = np.empty_like(distances), np.empty(k, f32)
    for point in range(len(distances)):
        closest, total = distances[point, 0], f32(0)
        for j in range(k):
            closest = min(closest, distances[point, j])
        for j in range(k):
            total += distances[point, j] - closest
        for j in range(k):
            excess[j] = (distances[point, j] - closest) / max(total / f32(k), f32(1e-30))
        precision = f32(3)
        for _ in range(25):
            total, mean, square = f32(0), f32(0), f32(0)
            for j in range(k):
                energy = min(precision * excess[j], f32(30))
                weight = _decay(energy)
                weights[point, j] = weight
                total, mean, square = (
                    total + weight,
                    mean + weight * energy,
                    square + weight * energy * energy,
                )
            mean, square = mean / total, square / total
            error = np.log(total) + mean - entropy  # its slope in log precision is minus the energy's variance
            if abs(error) < 1e-3:
                break
            precision *= f32(np.exp(min(max(error / max(square - mean * mean, f32(1e-6)), -0.7), 0.7)))
        for j in range(k):
            weights[point, j] /= total
    return weights


@compiled
def _decay(x: np.float32) -> np.float32:
    """exp(−x) for x from 0 to 30, as a series for exp(−x/32) squared five times, because np.exp does not vectorise."""
    f32 = np.float32
    t = x * f32(-1 / 32)
    y = f32(1) + t * (f32(1) + t * (f32(1 / 2) + t * (f32(1 / 6) + t * (f32(1 / 24) + t * f32(1 / 120)))))
    for _ in range(5):
        y *= y
    return y
