"""The functions of `convs.edges` for our own sparse Â, as compiled loops that autograd can follow."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_core.convs import edges

from . import edge_loops as loops
from .sparse import OVER_EDGES, Constant, Dense, Pattern, Sparse


def pattern_of(adj: Constant | Tensor) -> Pattern:
    """Where the edges of the layer in progress are."""
    if isinstance(adj, Constant):
        return adj.block().pattern
    target, source = (end.numpy() for end in edges.ends(adj))
    return Pattern(sp.csr_matrix((np.ones(len(target)), (target, source)), tuple(adj.shape)))


def _array(tensor: Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.detach().numpy())


class _Looped(torch.autograd.Function):
    """`work` takes arrays, and gives its result with a function from that result's gradient to theirs."""

    @staticmethod
    def forward(context: Any, work: Any, *tensors: Tensor) -> Tensor:
        result, context.back = work(*map(_array, tensors))
        return torch.from_numpy(result)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return None, *map(torch.from_numpy, context.back(_array(gradient)))


def _apply(work: Any, *tensors: Tensor) -> Tensor:
    return (
        _Looped.apply(work, *tensors) if torch.is_grad_enabled() else torch.from_numpy(work(*map(_array, tensors))[0])
    )


def _receivers(adj: Constant, h: Constant | Tensor) -> Constant | Tensor:
    rows = adj.block().pattern.shape[0]
    return h.first_rows(rows) if isinstance(h, Constant) else h[:rows]


def _add_ends(adj: Constant, as_target: Tensor, as_source: Tensor) -> Tensor:
    where = adj.block().pattern.parts

    def work(target: np.ndarray, source: np.ndarray) -> tuple[np.ndarray, Any]:
        return loops.add_ends(*where, target, source), lambda slope: loops.add_ends_back(
            *where, slope, len(target), len(source)
        )

    return _apply(work, as_target, as_source)


def _edge_softmax(adj: Constant, scores: Tensor) -> Tensor:
    starts = adj.block().pattern.starts

    def work(values: np.ndarray) -> tuple[np.ndarray, Any]:
        shares = np.exp(loops.less_largest(starts, values))
        loops.share_out(starts, shares)
        return shares, lambda slope: [loops.softmax_back(starts, shares, slope)]

    return _apply(work, scores)


def _weighted_sum(adj: Constant, support: Tensor, attention: Tensor) -> Tensor:
    where, heads = adj.block(last_use=True).pattern.parts, attention.shape[1]
    bounds = (-(-np.arange(heads + 1) * support.shape[1] // heads)).astype(np.uint32)  # where each head's units begin

    def work(*arrays: np.ndarray) -> tuple[np.ndarray, Any]:
        arguments = (*where, bounds, *arrays)
        return loops.weighted_sum(*arguments), lambda slope: loops.weighted_sum_back(*arguments, slope)

    return _apply(work, support, attention)


def largest_among_neighbours(pattern: Pattern, x: Sparse) -> tuple[sp.csr_matrix, np.ndarray]:
    """Each column's largest value among each node's neighbours, and for each stored value, the row that it is from."""
    width = x.pattern.shape[1]
    data, indices, indptr, winners = loops.sparse_largest(*pattern.parts, *x.pattern.parts, x.values, width)
    return sp.csr_matrix((data, indices, indptr), (pattern.shape[0], width)), winners


def _neighbour_max(adj: Constant, h: Constant | Tensor) -> Constant | Tensor:
    pattern = adj.block(last_use=True).pattern

    def work(values: np.ndarray) -> tuple[np.ndarray, Any]:
        largest, winners = loops.largest(*pattern.parts, values)
        return largest, lambda slope: [loops.largest_back(winners, slope, len(values))]

    def of_features() -> Constant:
        if isinstance(h, Dense):
            return Dense(work(h.values)[0])
        assert isinstance(h, Sparse)
        largest, _ = largest_among_neighbours(pattern, h)
        return Sparse.of(largest)

    if not isinstance(h, Constant):
        return _apply(work, h)
    if pattern not in h.maxima:  # the features are the same in every epoch
        h.maxima[pattern] = of_features()
    return h.maxima[pattern]


OVER_EDGES.update(
    {
        edges.receivers: _receivers,
        edges.add_ends: _add_ends,
        edges.edge_softmax: _edge_softmax,
        edges.weighted_sum: _weighted_sum,
        edges.neighbour_max: _neighbour_max,
    }
)
