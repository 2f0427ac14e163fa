"""The network that trains, and that the maps and the inspector open."""

from collections.abc import Callable
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .errors import require_one_of
from .layers import GraphConvolution


class GCN(nn.Module):
    """By default: a graph convolution, ReLU, dropout, a second graph convolution, and log-softmax."""

    def __init__(
        self,
        nfeat: int,
        nhid: int,
        nclass: int,
        dropout: float,
        *,
        layers: int = 2,
        bias: bool = True,
        init: str = "uniform",
        activation: str = "relu",
        input_dropout: bool = False,
        residual: bool = False,
        conv: Callable[..., nn.Module] = GraphConvolution,
        last_conv: Callable[..., nn.Module] | None = None,
    ) -> None:
        super().__init__()
        require_one_of("activation", activation, ("relu", "tanh", "elu", "none"))
        widths = [nfeat, *[nhid] * (layers - 1)]
        self.layers = nn.ModuleList(conv(a, b, bias, init) for a, b in pairwise(widths))
        self.layers.append((last_conv or conv)(widths[-1], nclass, bias, init))
        self.dropout = dropout
        self.activation = activation
        self.input_dropout = input_dropout
        self.residual = residual

    def forward(self, x: Tensor, adj: Tensor) -> Tensor:
        """Log-probabilities, nodes × classes. `x` and `adj` may each be dense or sparse."""
        *hidden_layers, last_layer = self.layers
        if self.input_dropout and self.training:
            x = F.dropout(x.to_dense(), self.dropout)
        previous = None
        for layer in hidden_layers:
            h = layer(x, adj)
            if self.activation == "relu":
                h = F.relu(h)
            elif self.activation == "tanh":
                h = torch.tanh(h)
            elif self.activation == "elu":
                h = F.elu(h)
            if self.residual and previous is not None:
                h = h + previous
            x = F.dropout(h, self.dropout, self.training)
            previous = h
        logits = last_layer(x, adj)
        return F.log_softmax(logits, dim=1)

    def extra_repr(self) -> str:
        return f"activation={self.activation}, dropout={self.dropout}"
