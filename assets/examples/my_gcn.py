"""The textbook GCN, to edit. Start the app with `gcn-explorer --model my_gcn.py`, change a line, and save."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class GraphConvolution(nn.Module):
    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__()
        bound = out_features**-0.5
        self.weight = nn.Parameter(torch.empty(in_features, out_features).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(out_features).uniform_(-bound, bound))

    def forward(self, input: Tensor, adj: Tensor) -> Tensor:
        support = torch.mm(input, self.weight)
        output = torch.spmm(adj, support)  # what happens if you do this twice, or not at all?
        return output + self.bias


class MyGCN(nn.Module):
    def __init__(self, nfeat: int, nhid: int, nclass: int, dropout: float) -> None:
        super().__init__()
        self.gc1 = GraphConvolution(nfeat, nhid)
        self.gc2 = GraphConvolution(nhid, nclass)
        self.dropout = dropout

    def forward(self, x: Tensor, adj: Tensor) -> Tensor:
        h = self.gc1(x, adj)
        h = F.relu(h)
        h = F.dropout(h, self.dropout, self.training)
        logits = self.gc2(h, adj)
        return F.log_softmax(logits, dim=1)
