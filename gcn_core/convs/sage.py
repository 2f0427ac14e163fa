"""GraphSAGE, after Hamilton, Ying & Leskovec (2017), on all of a node's neighbours and not on a sample."""

import torch
from torch import Tensor, nn

from ..errors import require_one_of
from .edges import neighbour_max, receivers
from .first_weights import new_bias, new_weight


class GraphSAGE(nn.Module):
    """zᵢ = hᵢ W_own + aggregate({hⱼ : j is a neighbour of i}) W + b.

    `adj` has no self-loops. Its entries are 1 / degree for the mean, and the edges' weights for the sum.
    """

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, init: str = "uniform", aggregate: str = "mean"
    ) -> None:
        super().__init__()
        require_one_of("aggregate", aggregate, ("mean", "sum", "max"))
        self.aggregate = aggregate
        self.weight = new_weight(in_features, out_features, init)
        self.own_weight = new_weight(in_features, out_features, init)
        self.bias = new_bias(out_features, init) if bias else None

    def forward(self, input: Tensor, adj: Tensor) -> Tensor:
        own = torch.mm(receivers(adj, input), self.own_weight)
        if self.aggregate == "max":
            largest = neighbour_max(adj, input)
            neighbours = torch.mm(largest, self.weight)
        else:  # a mean or a sum can come after the weights, where there are fewer columns
            support = torch.mm(input, self.weight)
            neighbours = torch.spmm(adj, support)
        output = own + neighbours
        if self.bias is not None:
            output = output + self.bias
        return output

    def extra_repr(self) -> str:
        return "{} -> {}, {}".format(*self.weight.shape, self.aggregate)
