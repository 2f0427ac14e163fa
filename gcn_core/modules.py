"""The network as ordinary torch modules, for your own training loops and for what `run.model()` returns."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn

from .model import Layer, Network, initial_bounds


class GraphConvolution(nn.Module):
    """Z = Â (H W) + b, with Â: nodes × nodes, H: nodes × in, W: in × out and b: out."""

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        super().__init__()
        weight_bound, bias_bound = initial_bounds(in_features, out_features)
        self.weight = nn.Parameter(torch.empty(in_features, out_features).uniform_(-weight_bound, weight_bound))
        self.bias = nn.Parameter(torch.empty(out_features).uniform_(-bias_bound, bias_bound)) if bias else None

    def forward(self, x: Tensor, adj: Tensor) -> Tensor:
        return Layer(self.weight, self.bias)(x, adj)[-1]


class GCN(nn.Module):
    """Graph convolutions with an activation and dropout between them, then log-softmax."""

    def __init__(
        self,
        nfeat: int,
        nhid: int,
        nclass: int,
        dropout: float,
        *,
        layers: int = 2,
        bias: bool = True,
        activation: str = "relu",
        input_dropout: bool = False,
        residual: bool = False,
    ) -> None:
        super().__init__()
        widths = [nfeat, *[nhid] * (layers - 1), nclass]
        self.layers = nn.ModuleList(GraphConvolution(*pair, bias=bias) for pair in pairwise(widths))
        self.activation = {"relu": nn.ReLU, "tanh": nn.Tanh, "none": nn.Identity}[activation]()
        self.dropout, self.input_dropout, self.residual = dropout, input_dropout, residual

    def forward(self, x: Tensor, adj: Tensor) -> Tensor:
        """Log-probabilities, nodes × classes. `x` and `adj` may each be dense or sparse."""
        layers = [partial(_through_module, layer) for layer in self.layers]
        network = Network(layers, self.activation, self.dropout, self.input_dropout, self.residual)
        *_, last = network.forward(x, [adj] * len(layers), _dropout if self.training else None)
        return torch.log_softmax(last.output, dim=1)


def _through_module(layer: nn.Module, h: Tensor, adj: Tensor) -> tuple[None, None, Tensor]:
    """Calling the module itself lets its hooks run."""
    return None, None, layer(h, adj)


def _dropout(h: Tensor, depth: int, rate: float) -> tuple[Tensor, None]:
    if rate == 0 or h.layout == torch.strided:
        return (nn.functional.dropout(h, rate) if rate else h), None
    h = h.to_sparse_coo().coalesce()
    values = nn.functional.dropout(h.values(), rate)
    return torch.sparse_coo_tensor(h.indices(), values, h.shape, check_invariants=False), None
