"""Models as users write them."""

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import GATConv, GCNConv, MessagePassing


class OfPyG(nn.Module):
    def __init__(self, nfeat, nhid, nclass, dropout):
        super().__init__()
        self.conv1, self.conv2, self.dropout = GATConv(nfeat, nhid, dropout=0.2), GCNConv(nhid, nclass), dropout

    def forward(self, x, edge_index):
        x = F.elu(self.conv1(x, edge_index))
        x = F.dropout(x, p=self.dropout, training=self.training)
        return self.conv2(x, edge_index)


class Homework(MessagePassing):
    def __init__(self, inputs, outputs):
        super().__init__(aggr="mean")
        self.lin = nn.Linear(inputs, outputs)

    def forward(self, x, edge_index):
        return self.propagate(edge_index, x=self.lin(x))

    def message(self, x_j):
        return 2 * x_j


class Unusual(nn.Module):
    """It drops edges, keeps running means, has parameters of no and three dimensions, and leaves dropout on."""

    def __init__(self, nfeat, nhid, nclass, dropout):
        super().__init__()
        self.conv, self.norm = Homework(nfeat, nhid), nn.BatchNorm1d(nhid)
        self.scale, self.out = nn.Parameter(torch.tensor(1.0)), nn.Parameter(torch.randn(2, 2 * nhid, nclass) / 5)

    def forward(self, x, edge_index):
        if self.training:
            edge_index = edge_index[:, torch.rand(edge_index.shape[1]) > 0.3]
        h = self.norm(self.conv(x, edge_index)).relu_()
        left, right = torch.cat([h, F.dropout(h)], 1).chunk(2, 1)
        return self.scale * (torch.cat([left, right], 1) @ self.out).mean(0)


class OneLayer(nn.Module):
    def __init__(self, nfeat, nhid, nclass, dropout):
        super().__init__()
        self.lin = nn.Linear(nfeat, nclass)

    def forward(self, x, adj):
        return adj.to_dense() @ self.lin(x)
