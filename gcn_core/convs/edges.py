"""Work along a graph's edges, in plain PyTorch. An edge carries a message from its source to its target.

An entry (i, j) of `adj` is an edge from j to i. A tensor "on the edges" has a row for each entry, in their order.
"""

import torch
from torch import Tensor
from torch.overrides import wrap_torch_function

over_edges = wrap_torch_function(lambda adj, *tensors: (adj,))  # so that a quicker kind of `adj` can take over


def ends(adj: Tensor) -> tuple[Tensor, Tensor]:
    target, source = adj.to_sparse().coalesce().indices()
    return target, source


def head_of_unit(units: int, heads: int) -> Tensor:
    return torch.arange(units) * heads // units


@over_edges
def receivers(adj: Tensor, h: Tensor) -> Tensor:
    """The rows of the nodes that `adj` has rows for. On a whole graph, that is all of them."""
    return h


@over_edges
def neighbour_max(adj: Tensor, h: Tensor) -> Tensor:
    """Each column's largest value among a node's neighbours, or 0 if it has none."""
    (target, source), h = ends(adj), h.to_dense()
    places = target[:, None].expand(-1, h.shape[1])
    return torch.zeros_like(h).scatter_reduce(0, places, h[source], "amax", include_self=False)


@over_edges
def add_ends(adj: Tensor, as_target: Tensor, as_source: Tensor) -> Tensor:
    """On the edges: the target's row of one tensor plus the source's row of the other."""
    target, source = ends(adj)
    return as_target[target] + as_source[source]


@over_edges
def edge_softmax(adj: Tensor, scores: Tensor) -> Tensor:
    """On the edges: positive numbers that add up to 1 over the edges into each node."""
    (target, _), zeros = ends(adj), scores.new_zeros(adj.shape[0], scores.shape[1])
    largest = zeros.scatter_reduce(0, target[:, None].expand_as(scores), scores.detach(), "amax", include_self=False)
    odds = torch.exp(scores - largest[target])  # taking the largest away changes nothing, and prevents overflow
    return odds / zeros.index_add(0, target, odds)[target]


@over_edges
def weighted_sum(adj: Tensor, support: Tensor, attention: Tensor) -> Tensor:
    """Each node's sum of its sources' rows, with every unit weighted by its own head's attention."""
    target, source = ends(adj)
    messages = attention[:, head_of_unit(support.shape[1], attention.shape[1])] * support[source]
    return torch.zeros_like(support).index_add(0, target, messages)
