"""Loops over the edges of a CSR pattern: row r's edges are starts[r] to starts[r + 1], and come from `columns`.

Each `…_back` takes the gradient at a result, and gives the gradients at what made it. Unsigned indices spare a check.
"""

from __future__ import annotations

import numpy as np
from numba import uint32

from .compiling import compiler

compiled = compiler(error_model="numpy")
Array = np.ndarray


@compiled
def add_ends(starts: Array, columns: Array, target: Array, source: Array) -> Array:
    out = np.empty((len(columns), target.shape[1]), target.dtype)
    for row in range(len(starts) - 1):
        for edge in range(uint32(starts[row]), uint32(starts[row + 1])):
            for head in range(out.shape[1]):
                out[edge, head] = target[row, head] + source[uint32(columns[edge]), head]
    return out


@compiled
def add_ends_back(starts: Array, columns: Array, slope: Array, targets: int, sources: int) -> tuple[Array, Array]:
    target, source = np.zeros((targets, slope.shape[1]), slope.dtype), np.zeros((sources, slope.shape[1]), slope.dtype)
    for row in range(len(starts) - 1):
        for edge in range(uint32(starts[row]), uint32(starts[row + 1])):
            for head in range(slope.shape[1]):
                target[row, head] += slope[edge, head]
                source[uint32(columns[edge]), head] += slope[edge, head]
    return target, source


@compiled
def less_largest(starts: Array, scores: Array) -> Array:
    out, top = np.empty_like(scores), np.empty(scores.shape[1], scores.dtype)
    for row in range(len(starts) - 1):
        first, end = uint32(starts[row]), uint32(starts[row + 1])
        top[:] = -np.inf
        for edge in range(first, end):
            for head in range(len(top)):
                top[head] = scores[edge, head] if scores[edge, head] > top[head] else top[head]
        for edge in range(first, end):
            for head in range(len(top)):
                out[edge, head] = scores[edge, head] - top[head]
    return out


@compiled
def share_out(starts: Array, odds: Array) -> None:
    total = np.empty(odds.shape[1], odds.dtype)
    for row in range(len(starts) - 1):
        first, end = uint32(starts[row]), uint32(starts[row + 1])
        total[:] = 0
        for edge in range(first, end):
            for head in range(len(total)):
                total[head] += odds[edge, head]
        for edge in range(first, end):
            for head in range(len(total)):
                odds[edge, head] /= total[head]


@compiled
def softmax_back(starts: Array, shares: Array, slope: Array) -> Array:
    out, mean = np.empty_like(shares), np.empty(shares.shape[1], shares.dtype)
    for row in range(len(starts) - 1):
        first, end = uint32(starts[row]), uint32(starts[row + 1])
        mean[:] = 0
        for edge in range(first, end):
            for head in range(len(mean)):
                mean[head] += shares[edge, head] * slope[edge, head]
        for edge in range(first, end):
            for head in range(len(mean)):
                out[edge, head] = shares[edge, head] * (slope[edge, head] - mean[head])
    return out


@compiled
def weighted_sum(starts: Array, columns: Array, bounds: Array, support: Array, attention: Array) -> Array:
    out = np.zeros((len(starts) - 1, support.shape[1]), support.dtype)
    for row in range(len(out)):
        for edge in range(uint32(starts[row]), uint32(starts[row + 1])):
            source = uint32(columns[edge])
            for head in range(attention.shape[1]):
                weight = attention[edge, head]
                for unit in range(bounds[head], bounds[head + 1]):
                    out[row, unit] += weight * support[source, unit]
    return out


@compiled
def weighted_sum_back(
    starts: Array, columns: Array, bounds: Array, support: Array, attention: Array, slope: Array
) -> tuple[Array, Array]:
    at_support, at_attention = np.zeros_like(support), np.empty_like(attention)
    for row in range(len(slope)):
        for edge in range(uint32(starts[row]), uint32(starts[row + 1])):
            source = uint32(columns[edge])
            for head in range(attention.shape[1]):
                weight, total = attention[edge, head], attention.dtype.type(0)
                for unit in range(bounds[head], bounds[head + 1]):
                    total += slope[row, unit] * support[source, unit]
                    at_support[source, unit] += weight * slope[row, unit]
                at_attention[edge, head] = total
    return at_support, at_attention


@compiled
def largest(starts: Array, columns: Array, values: Array) -> tuple[Array, Array]:
    """With the row that each came from, or −1."""
    out = np.zeros((len(starts) - 1, values.shape[1]), values.dtype)
    winners = np.full(out.shape, -1, np.int32)
    for row in range(len(out)):
        for edge in range(starts[row], starts[row + 1]):
            source, is_first = columns[edge], edge == starts[row]
            for unit in range(out.shape[1]):
                if is_first or values[uint32(source), unit] > out[row, unit]:
                    out[row, unit], winners[row, unit] = values[uint32(source), unit], source
    return out, winners


@compiled
def largest_back(winners: Array, slope: Array, nodes: int) -> Array:
    out = np.zeros((nodes, slope.shape[1]), slope.dtype)
    for row in range(len(slope)):
        for unit in range(slope.shape[1]):
            if winners[row, unit] >= 0:
                out[winners[row, unit], unit] += slope[row, unit]
    return out


@compiled
def sparse_largest(
    starts: Array, columns: Array, x_starts: Array, x_columns: Array, x_values: Array, width: int
) -> tuple[Array, Array, Array, Array]:
    """The same of a CSR matrix, as the data, indices and indptr of another, and the row that each value came from.

    A value that is not stored is 0.
    """
    room = min((x_starts[columns + 1] - x_starts[columns]).sum(), (len(starts) - 1) * width)
    data, indices, indptr = np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(len(starts), np.int64)
    winners = np.empty(room, np.int32)
    top, leader, holders = np.empty(width, np.float32), np.empty(width, np.int32), np.zeros(width, np.int32)
    for row in range(len(starts) - 1):
        end = indptr[row]
        for source in columns[starts[row] : starts[row + 1]]:
            for entry in range(x_starts[source], x_starts[source + 1]):
                column = x_columns[entry]
                if not holders[column]:
                    indices[end] = column
                    end += 1
                if not holders[column] or x_values[entry] > top[column]:
                    top[column], leader[column] = x_values[entry], source
                holders[column] += 1
        for place in range(indptr[row], end):
            column = indices[place]
            data[place] = top[column] if holders[column] == starts[row + 1] - starts[row] else max(top[column], 0)
            winners[place] = leader[column]
            holders[column] = 0
        indptr[row + 1] = end
    stored = indptr[-1]
    return data[:stored].copy(), indices[:stored].copy(), indptr, winners[:stored].copy()
