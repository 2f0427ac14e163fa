"""Graph attention, after Veličković et al. (2018)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .edges import add_ends, edge_softmax, head_of_unit, receivers, weighted_sum
from .first_weights import new_bias, new_weight


class GraphAttention(nn.Module):
    """zᵢ = Σⱼ αᵢⱼ hⱼ W + b, where αᵢⱼ = softmaxⱼ(LeakyReLU(a · hᵢW + a′ · hⱼW)).

    The heads share out the units, and each has its own α. `adj` says only where the edges are.
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        init: str = "uniform",
        heads: int = 1,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.heads, self.dropout = min(heads, out_features), dropout
        self.weight = new_weight(in_features, out_features, init)
        self.a_target = new_weight(out_features, 1, "glorot")
        self.a_source = new_weight(out_features, 1, "glorot")
        self.bias = new_bias(out_features, init) if bias else None
        self.in_head = head_of_unit(out_features, self.heads)[:, None] == torch.arange(self.heads)  # units × heads

    def forward(self, input: Tensor, adj: Tensor) -> Tensor:
        support = torch.mm(input, self.weight)
        as_target = torch.mm(receivers(adj, support), self.a_target * self.in_head)  # nodes × heads
        as_source = torch.mm(support, self.a_source * self.in_head)
        scores = add_ends(adj, as_target, as_source)  # edges × heads
        scores = F.leaky_relu(scores, 0.2)
        attention = edge_softmax(adj, scores)
        if self.dropout:
            attention = F.dropout(attention, self.dropout, self.training)
        output = weighted_sum(adj, support, attention)
        if self.bias is not None:
            output = output + self.bias
        return output

    def extra_repr(self) -> str:
        return "{} -> {}, heads={}".format(*self.weight.shape, self.heads)
