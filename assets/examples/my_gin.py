"""A graph isomorphism network, after Xu et al. (2019). Start the app with `gcn-explorer --model my_gin.py`."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class GINLayer(nn.Module):
    """hᵢ′ = MLP((1 + ε) hᵢ + Σⱼ hⱼ). A sum, unlike a mean, can count the neighbours."""

    def __init__(self, in_features: int, hidden: int, out_features: int) -> None:
        super().__init__()
        self.epsilon = nn.Parameter(torch.zeros(1))
        self.first = nn.Linear(in_features, hidden, bias=False)
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.second = nn.Linear(hidden, out_features)

    def forward(self, h: Tensor, edge_index: Tensor) -> Tensor:
        source, target = edge_index
        h = self.first(h)  # the MLP's first product can come before the sum, where it saves most of the work
        neighbours = torch.zeros_like(h).index_add(0, target, h[source])
        own = (1 + self.epsilon) * h
        h = own + neighbours
        h = F.relu(h + self.bias)
        return self.second(h)


class GIN(nn.Module):
    def __init__(self, nfeat: int, nhid: int, nclass: int, dropout: float) -> None:
        super().__init__()
        self.gin1 = GINLayer(nfeat, nhid, nhid)
        self.gin2 = GINLayer(nhid, nhid, nclass)
        self.dropout = dropout

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        """With its second parameter called edge_index, a model gets the edges as 2 × edges, and no Â."""
        h = self.gin1(x, edge_index)
        h = F.relu(h)
        h = F.dropout(h, self.dropout, self.training)
        return self.gin2(h, edge_index)
